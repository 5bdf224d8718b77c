"""Rows that time the detectors and the matching."""

import importlib.util
import sys
from functools import cache, partial
from pathlib import Path

from harness import HERE, REPEATS, RESIDENT_FRAMES, Bench, Corpus, Result, Rows, Skip, Target, run
from runs import median_of

MATCH_ROWS = {"gpu": 32768, "cpu": 8192}
ALBUM = (500, 2000)  # sets, and descriptors in each
SIFT_ALBUM = (500, 8000)

# By the name of a kind of descriptor: the command that finds real ones, and numpy's type and length for random ones
DESCRIPTORS: dict[str, tuple[tuple[str, ...], str, int]] = {
    "l2-64": (("surf", "-n", "4000"), "float32", 64),
    "l2-128": (("surf", "-e", "-n", "4000"), "float32", 128),
    "hamming": (("orb", "-n", "2000"), "uint8", 32),
}


def detector_time(bench: Bench, detector: str, gpu_target_ms: float | None = None) -> Result:
    """On the CPU where there is no target for the GPU."""
    bench.require_device("gpu" if gpu_target_ms else "cpu")
    bench.require_command(detector)
    options = [] if gpu_target_ms else ["-c"]
    output = run(bench.features, *options, detector, *bench.frames(RESIDENT_FRAMES)).output
    together, in_flight, alone, keypoints = map(float, output.split())
    return Result(
        f"{together:.3f} ms a frame, {in_flight:.0f} in flight",
        f"({alone:.3f} ms alone, {keypoints:.0f} keypoints)",
        gpu_target_ms / together if gpu_target_ms else None,
    )


@cache
def real_features(bench: Bench, kind: str) -> Path:
    command, folder = DESCRIPTORS[kind][0], bench.scratch / f"features-{kind}"
    bench.require_command(command[0])
    frames = bench.folder(Corpus(96 if bench.has_gpu else 24))
    run(bench.gpuimg, *command, "-D", "gpu" if bench.has_gpu else "cpu", "-F", "npy", "-o", f"{folder}/", frames)
    return folder


@cache
def two_sets(bench: Bench, kind: str, source: str, device: str) -> Path:
    """A directory with query.npy and train.npy."""
    folder = bench.scratch / f"{kind}-{source}-{device}"
    recipe = [real_features(bench, kind)] if source == "real" else DESCRIPTORS[kind][1:]
    run(sys.executable, HERE / "descriptors.py", source, folder, *map(str, (MATCH_ROWS[device], *recipe)))
    return folder


def ask_match_peer(peer: str, sets: Path) -> tuple[str, float]:
    """In a process that ends. One that kept the GPU open would shorten CUDA's start in every later row."""
    if not importlib.util.find_spec(peer):
        raise Skip(f"the peer needs {peer} for Python")
    output = run(sys.executable, HERE / "match_peers.py", peer, sets).output
    name, _, milliseconds = output.splitlines()[-1].rpartition("\t")
    if not milliseconds.strip():
        raise Skip(name)
    return name, float(milliseconds)


def two_nearest(bench: Bench, kind: str, source: str, device: str) -> Result:
    bench.require_device(device)
    sets = two_sets(bench, kind, source, device)
    ours = float(run(bench.match, *["-c"] * (device == "cpu"), sets / "query.npy", sets / "train.npy").output)
    text = f"{ours:.3f} ms, {MATCH_ROWS[device]} squared"
    if (kind, device) == ("hamming", "gpu"):
        return Result(text, "(the target is 1.5 ms)", 1.5 / ours)
    try:
        name, peer = ask_match_peer("torch" if device == "gpu" else "cv2", sets)
    except Skip as reason:
        return Result(text, f"skipped: {reason}")
    return Result(text, f"{name} {peer:.2f} ms", peer / ours)


def match_all(bench: Bench) -> Result:
    bench.require_device("gpu")
    album, pairs = bench.scratch / "album", ALBUM[0] * (ALBUM[0] - 1) // 2
    run(sys.executable, HERE / "descriptors.py", "album", album, *map(str, ALBUM), real_features(bench, "hamming"))
    ours = median_of([run(bench.gpuimg, "match", "-D", "gpu", "-a", "-t", "0.8", album) for _ in range(REPEATS)])
    if ours.output.count("\n") != pairs:
        sys.exit(f"bench.py: match -a did not print {pairs} rows")
    rate = pairs / ours.seconds
    return Result(f"{rate:.0f} pairs/s, {ours.seconds:.2f} s", "(the target is 50000 pairs/s)", rate / 50000)


def match_all_sift(bench: Bench) -> Result:
    bench.require_device("gpu")
    features, album = bench.scratch / "features-sift", bench.scratch / "album-sift"
    run(
        bench.gpuimg,
        "sift",
        "-D",
        "gpu",
        "-t",
        "0.01",
        "-n",
        "8000",
        "-F",
        "npy",
        "-o",
        f"{features}/",
        bench.folder(Corpus(96)),
    )
    run(sys.executable, HERE / "descriptors.py", "album", album, *map(str, SIFT_ALBUM), features)
    ours = run(bench.gpuimg, "match", "-D", "gpu", "-a", "-x", "-t", "0.8", album)
    if ours.output.count("\n") != SIFT_ALBUM[0] * (SIFT_ALBUM[0] - 1) // 2:
        sys.exit("bench.py: match -a did not print a row for each pair")
    return Result(f"{ours.seconds:.1f} s", "(the target is 20 s)", 20 / ours.seconds)


ROWS: Rows = {
    "sift": (lambda bench: detector_time(bench, "sift", gpu_target_ms=1), Target(1)),
    "surf": (lambda bench: detector_time(bench, "surf", gpu_target_ms=1), Target(1)),
    "orb": (lambda bench: detector_time(bench, "orb", gpu_target_ms=0.25), Target(1)),
    "fast": (lambda bench: detector_time(bench, "fast", gpu_target_ms=0.1), Target(1)),
    "surf-cpu": (lambda bench: detector_time(bench, "surf"), None),
    **{
        f"match-{kind}{'-real' * (source == 'real')}{'-cpu' * (device == 'cpu')}": (
            partial(two_nearest, kind=kind, source=source, device=device),
            Target(2 if device == "cpu" else 1 if kind == "hamming" else 10),
        )
        for device in ("gpu", "cpu")
        for kind in DESCRIPTORS
        for source in ("random", "real")
    },
    "match-all": (match_all, Target(1)),
    "match-all-sift": (match_all_sift, Target(1)),
}
