"""Time gpuimg's kernels and whole jobs beside their peers, print one table, and chart it.

A ratio is gpuimg's speed over its peer's, or over the target's where there is no peer; in the rows on memory it is a
size over the size it is held against, and against cuFFT, the better device or fewer files a time over its time.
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

import dataset_rows
import feature_rows
import fourier_rows
import job_rows
import sweep_rows
import thumbnail_rows
from harness import CORES, ROOT, Bench, Failure, Result, Skip, Target
from report import HEADINGS, Measured, cells_of, draw_chart, print_line, write_table

ROWS = feature_rows.ROWS | fourier_rows.ROWS | job_rows.ROWS | sweep_rows.ROWS | thumbnail_rows.ROWS
ROWS |= dataset_rows.ROWS
FAILED = Result("FAILED")
SWEEP = "10,20,50,100,200,500,1000,2000,5000,10000"

# Names for several rows, and how the names of those rows start
GROUPS = {
    "jobs": ("",),
    "auto": ("auto-",),
    "match": ("match-",),
    "jpeg": (
        *(f"train-{name}" for name in job_rows.TRAINING),
        "blur-jpg",
        "blur-phone",
        "blur-raw",
        "harris-jpg",
        "orb-jpg",
        "peak-",
    ),
    "png": (*(f"train-{name}" for name in job_rows.TRAINING_WITH_PNG), "blur-png"),
    "train": ("train-",),
    "datasets": ("shards-", "hash-", "linear-members-", "memory-members-"),
    "measure": ("measure-",),
    "earlier": ("earlier-",),
    "sweep": ("sweep-",),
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


def counts(text: str) -> list[int]:
    numbers = sorted({int(word) for word in text.split(",")})
    if len(numbers) < 2 or numbers[0] < 1:
        raise argparse.ArgumentTypeError("give two or more counts above 0, as in 10,100")
    return numbers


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
    parser.add_argument("--earlier", type=Path, help="an earlier gpuimg, the peer of blur-raw and of the earlier rows")
    parser.add_argument("--share", type=float, default=1, help="take this share of each row's files, for a trial")
    parser.add_argument("--counts", type=counts, default=SWEEP, help="of files in the sweep (default: %(default)s)")
    parser.add_argument(
        "--longest", type=float, default=1, help="seconds after which the CPU leaves the sweep (default: %(default)s)"
    )
    parser.add_argument("--scratch", type=Path, default="/dev/shm", help="room for 8 GB (default: %(default)s)")
    parser.add_argument("--chart", type=Path, default=ROOT / "build/bench.svg", help="the table goes beside it, as .md")
    parser.add_argument("-v", action="store_true", help="also print the time of every NPP call")
    arguments = parser.parse_args()
    if arguments.share <= 0:
        parser.error("--share must be above 0")
    return arguments


def find_photos(folder: Path | None) -> list[Path]:
    if not folder:
        return [ROOT / "tests/data/photo.jpg"]
    photos = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not photos:
        sys.exit(f"bench.py: no JPEGs in {folder}; name another directory with PHOTOS or --photos")
    return photos


def measure_rows(arguments: argparse.Namespace, photos: Sequence[Path]) -> Iterator[Measured]:
    names = arguments.rows or ["kernels", "jobs"]
    kernels = [name for name in names if name not in (*ROWS, *GROUPS)]
    if kernels and arguments.kernels:
        options = ["-p", str(photos[0]), *["-v"] * arguments.v]
        yield from kernel_rows(arguments.kernels, options + ([] if "kernels" in kernels else kernels))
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
                except Failure as reason:
                    print(f"bench.py: {name}: {reason}", file=sys.stderr)
                    yield name, FAILED, target


def main() -> None:
    arguments = parse_arguments()
    os.environ.pop("GPUIMG_DEVICE", None)
    photos, hardware = find_photos(arguments.photos), describe_hardware(arguments.gpuimg)
    print(f"{hardware}\nPhotographs: {len(photos)} from {photos[0].parent}\n")
    print_line(HEADINGS)
    rows: list[Measured] = []
    for row in measure_rows(arguments, photos):
        print_line(cells_of(*row))
        rows.append(row)
        write_table(rows, arguments.chart.with_suffix(".md"))
    draw_chart(rows, hardware, arguments.chart)
    sys.exit(any(result == FAILED for _, result, _ in rows))


if __name__ == "__main__":
    main()
