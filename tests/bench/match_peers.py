"""Time the usual ways to find the two nearest: match_peers.py torch|cv2 DIR

DIR has query.npy and train.npy. Prints the peer's name, a tab and its milliseconds; or why it cannot run, and a tab.
"""

import importlib
import statistics
import sys
import time
from pathlib import Path

import numpy as np


def time_torch(query: np.ndarray, train: np.ndarray) -> str:
    """|t|^2 - 2 q.t by cuBLAS, then top-k. The norms are ready beforehand and the result stays on the GPU."""
    torch = importlib.import_module("torch")  # optional, so the type checker must not look for it

    if not torch.cuda.is_available():
        return "this torch has no CUDA\t"
    queries, trains = torch.from_numpy(query).cuda(), torch.from_numpy(train).cuda()
    norms, times = (trains * trains).sum(1), []
    for _ in range(7):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        torch.addmm(norms, queries, trains.T, alpha=-2).topk(2, largest=False)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return f"cuBLAS and top-k\t{statistics.median(times)}"


def time_opencv(query: np.ndarray, train: np.ndarray) -> str:
    """batchDistance is BFMatcher's work without the making of Python objects."""
    import cv2

    norm, depth = (cv2.NORM_HAMMING, cv2.CV_32S) if query.dtype == np.uint8 else (cv2.NORM_L2, cv2.CV_32F)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        cv2.batchDistance(query, train, depth, normType=norm, K=2)
        times.append(1e3 * (time.perf_counter() - start))
    return f"OpenCV {cv2.__version__} x{cv2.getNumThreads()}\t{min(times)}"


def main() -> None:
    measure = time_torch if sys.argv[1] == "torch" else time_opencv
    folder = Path(sys.argv[2])
    print(measure(np.load(folder / "query.npy"), np.load(folder / "train.npy")))


if __name__ == "__main__":
    main()
