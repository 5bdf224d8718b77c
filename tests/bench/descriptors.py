"""Make sets of descriptors to match. FEATURES is a directory of NPY keypoint files.

descriptors.py random DIR ROWS TYPE LENGTH    query.npy and train.npy: bytes, or floats of unit length
descriptors.py real DIR ROWS FEATURES         the same files, from the keypoints of different frames
descriptors.py album DIR SETS ROWS FEATURES   keypoint files of one size, which repeat if there are too few keypoints
"""

import sys
from pathlib import Path

import numpy as np


def random_rows(count: int, dtype: str, length: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    if dtype == "uint8":
        return rng.integers(0, 256, (count, length), np.uint8)
    rows = rng.standard_normal((count, length), np.float32)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def pool(features: str) -> np.ndarray:
    return np.concatenate([np.load(path) for path in sorted(Path(features).iterdir())])


def save_halves(folder: Path, rows: np.ndarray, count: int) -> None:
    if len(rows) < 2 * count:
        sys.exit(f"descriptors.py: the frames have {len(rows)} keypoints, not {2 * count}; use richer photographs")
    np.save(folder / "query.npy", rows[:count])
    np.save(folder / "train.npy", rows[count : 2 * count])


def main() -> None:
    mode, folder, count = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    folder.mkdir()
    if mode == "random":
        save_halves(folder, random_rows(2 * count, sys.argv[4], int(sys.argv[5])), count)
    elif mode == "real":
        save_halves(folder, pool(sys.argv[4])["descriptor"], count)
    else:
        for index, points in enumerate(np.resize(pool(sys.argv[5]), (count, int(sys.argv[4])))):
            np.save(folder / f"{index:04d}.npy", points)


if __name__ == "__main__":
    main()
