"""Time gpuimg's kernels and whole jobs beside their peers, and print one table.

A ratio is gpuimg's speed over its peer's, or over the target's where there is no peer; in the rows on memory it is a
size over the size it is held against, and against cuFFT a time over its time.
"""

# A child's peak memory counts from its parent's, so OpenCV and numpy are imported only in other processes.
import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import feature_rows
import fourier_rows
import job_rows
from harness import CORES, ROOT, Bench, Result, Skip, Target

ROWS = feature_rows.ROWS | fourier_rows.ROWS | job_rows.ROWS

# Names for several rows, and how the names of those rows start
GROUPS = {
    "jobs": ("",),
    "match": ("match-",),
    "codecs": ("codecs-",),
    "fourier": ("fft", "register", "track"),
    "linear": ("linear-",),
}


def kernel_rows(program: Path, arguments: Sequence[str]) -> Iterator[tuple[str, Result, Target | None]]:
    with subprocess.Popen([str(program), *arguments], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        for line in process.stdout:
            name, ours, peer, ratio, target = line.split("\t")
            yield (
                name,
                Result(ours, peer, float(ratio) if ratio else None),
                Target(float(target)) if float(target) else None,
            )
    if process.returncode:
        sys.exit(process.returncode)


def print_line(name: str, ours: str, peer: str, ratio: str, target: str) -> None:
    print(f"{name:23} {ours:35} {peer:41} {ratio:>6}  {target}".rstrip(), flush=True)


def print_row(name: str, result: Result, target: Target | None) -> None:
    if not target:
        print_line(name, result.ours, result.peer, "" if result.ratio is None else f"{result.ratio:.2f}", "")
        return
    goal = f"{'<=' if target.at_most else '>='} {target.ratio:g}"
    if result.ratio is None:
        print_line(name, result.ours, result.peer, "", goal if result.peer else "")
    else:
        verdict = "met" if target.met_by(result.ratio) else "MISSED"
        print_line(name, result.ours, result.peer, f"{result.ratio:.2f}", f"{goal:7} {verdict}")


def print_hardware(gpuimg: Path) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    devices = subprocess.run([gpuimg, "devices"], capture_output=True, text=True, check=False)
    print(f"CPU: {cpu}, {CORES} cores\nGPU: {(devices.stdout + devices.stderr).strip()}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"kernels, a row of bench-kernels, or: {' '.join(GROUPS | ROWS)}")
    parser.add_argument("--gpuimg", type=Path, default=ROOT / "build/gpuimg")
    parser.add_argument("--features", type=Path, default=ROOT / "build/bench-features")
    parser.add_argument("--match", type=Path, default=ROOT / "build/bench-match")
    parser.add_argument("--fft", type=Path, default=ROOT / "build/bench-fft")
    parser.add_argument("--track", type=Path, default=ROOT / "build/bench-track")
    parser.add_argument("--kernels", type=Path, help="the bench-kernels program")
    parser.add_argument("--nvidia", type=Path, help="the bench-nvidia program")
    parser.add_argument("--photos", type=Path, help="a directory of large JPEGs to cut the inputs from")
    parser.add_argument(
        "--files", type=int, default=3000, help="files in the -cpu and memory-files rows (default: %(default)s)"
    )
    parser.add_argument("--scratch", type=Path, default="/dev/shm", help="room for 7 GB (default: %(default)s)")
    parser.add_argument("-v", action="store_true", help="also print the time of every NPP call")
    arguments = parser.parse_args()
    if arguments.files < 1:
        parser.error("--files must be at least 1")
    return arguments


def find_photos(folder: Path | None) -> list[Path]:
    beside = ROOT.parent / "shared/bench/photos"
    if not folder and not beside.is_dir():
        return [ROOT / "tests/data/photo.jpg"]
    photos = sorted(path for path in (folder or beside).glob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not photos:
        sys.exit(f"bench.py: no JPEGs in {folder or beside}; name another directory with PHOTOS or --photos")
    return photos


def main() -> None:
    arguments = parse_arguments()
    os.environ.pop("GPUIMG_DEVICE", None)
    names = arguments.rows or ["kernels", "jobs"]
    kernels = [name for name in names if name not in (*ROWS, *GROUPS)]
    photos = find_photos(arguments.photos)
    print_hardware(arguments.gpuimg)
    print(f"Photographs: {len(photos)} from {photos[0].parent}\n")
    print_line("row", "gpuimg", "peer", "ratio", "target")

    if kernels and arguments.kernels:
        options = ["-v"] * arguments.v + ([] if "kernels" in kernels else kernels)
        for row in kernel_rows(arguments.kernels, options):
            print_row(*row)
    elif kernels:
        print_line(" ".join(kernels), "skipped: timing kernels needs a build with nvcc", "", "", "")

    with tempfile.TemporaryDirectory(prefix="gpuimg-bench-", dir=arguments.scratch) as scratch:
        bench = Bench(arguments, photos, Path(scratch))
        for name, (measure, target) in ROWS.items():
            if name in names or any(name.startswith(GROUPS.get(group, ())) for group in names):
                try:
                    print_row(name, measure(bench), target)
                except Skip as reason:
                    print_row(name, Result(f"skipped: {reason}"), target)


if __name__ == "__main__":
    main()
