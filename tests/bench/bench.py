"""Time gpuimg's kernels and whole jobs beside their peers, print one table, and chart it.

A ratio is gpuimg's speed over its peer's, or over the target's where there is no peer; in the rows on memory it is a
size over the size it is held against, and against cuFFT or the better device a time over its time.
"""

# A child's peak memory counts from its parent's, so large modules are imported only in other processes, or last.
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
from report import Measured, draw_chart, print_line, print_row

ROWS = feature_rows.ROWS | fourier_rows.ROWS | job_rows.ROWS

# Names for several rows, and how the names of those rows start
GROUPS = {
    "jobs": ("",),
    "auto": ("auto-",),
    "match": ("match-",),
    "codecs": ("codecs-",),
    "fourier": ("fft", "register", "track"),
    "linear": ("linear-",),
}


def kernel_rows(program: Path, arguments: Sequence[str]) -> Iterator[Measured]:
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


def describe_hardware(gpuimg: Path) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    devices = subprocess.run([gpuimg, "devices"], capture_output=True, text=True, check=False)
    gpus = " ".join((devices.stdout + devices.stderr).split())
    return f"CPU: {cpu}, {CORES} cores\nGPU: {gpus}"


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
    parser.add_argument("--files", type=int, default=3000, help="files in the shorter jobs (default: %(default)s)")
    parser.add_argument("--scratch", type=Path, default="/dev/shm", help="room for 7 GB (default: %(default)s)")
    parser.add_argument("--chart", type=Path, default=ROOT / "build/bench.svg")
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


def measure_rows(arguments: argparse.Namespace, photos: Sequence[Path]) -> Iterator[Measured]:
    names = arguments.rows or ["kernels", "jobs"]
    kernels = [name for name in names if name not in (*ROWS, *GROUPS)]
    if kernels and arguments.kernels:
        yield from kernel_rows(arguments.kernels, ["-v"] * arguments.v + ([] if "kernels" in kernels else kernels))
    elif kernels:
        yield " ".join(kernels), Result("skipped: timing kernels needs a build with nvcc"), None

    with tempfile.TemporaryDirectory(prefix="gpuimg-bench-", dir=arguments.scratch) as scratch:
        bench = Bench(arguments, photos, Path(scratch))
        for name, (measure, target) in ROWS.items():
            if name in names or any(name.startswith(GROUPS.get(group, ())) for group in names):
                try:
                    yield name, measure(bench), target
                except Skip as reason:
                    yield name, Result(f"skipped: {reason}"), target


def main() -> None:
    arguments = parse_arguments()
    os.environ.pop("GPUIMG_DEVICE", None)
    photos, hardware = find_photos(arguments.photos), describe_hardware(arguments.gpuimg)
    print(f"{hardware}\nPhotographs: {len(photos)} from {photos[0].parent}\n")
    print_line("row", "gpuimg", "peer", "ratio", "target")
    rows = []
    for row in measure_rows(arguments, photos):
        print_row(*row)
        rows.append(row)
    draw_chart(rows, hardware, arguments.chart)


if __name__ == "__main__":
    main()
