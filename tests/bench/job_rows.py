"""Rows that time a whole process over files, or take its peak memory."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import CORES, DISTINCT, FRAME, HERE, Bench, Result, Rows, Run, Skip, Target, run

HUGE = (12500, 8000)
SMALL = (500, 375)
THUMBNAIL = (128, 96)
MANY_FRAMES = 20160
ONE_FILE_RUNS = 12
REPEATS = 3
COMPARED_FRAMES = 24
JPEG_NOISE_DB = 35  # the PSNR that quality 95 leaves of a small, detailed picture
MIB = 1 << 20

# gpuimg's arguments, by the job's name, which opencv_batch.py shares where it is the peer
JOBS: dict[str, tuple[str, ...]] = {
    "blur": ("filter", "gaussian", "-s", "2", "-w", "13", "-Q", "90"),
    "harris": ("harris", "-n", "1000"),
    "orb": ("orb", "-n", "2000", "-F", "npy"),
    "spectrum": ("fft", "-s", "-F", "pnm"),
    "training": ("convert", "-R", "-C", "3", "-r", "224x224", "-f", "fill", "-t", "u8", "-n", "-F", "jpg"),
}


def run_batch(bench: Bench, job: str, runner: str, inputs: Path) -> Run:
    """`runner` is "opencv", "nvidia" or one of gpuimg's devices."""
    with tempfile.TemporaryDirectory(dir=bench.scratch) as out:
        if runner == "opencv":
            result = run(sys.executable, HERE / "opencv_batch.py", job, inputs, out)
        elif runner == "nvidia":
            if not bench.nvidia:
                raise Skip("the peer needs nvJPEG and NPP")
            # The threads, batch and connections with which it was fastest on an H100
            result = run(bench.nvidia, inputs, out, "8", "7", CUDA_DEVICE_MAX_CONNECTIONS="32")
        else:
            result = run(bench.gpuimg, *JOBS[job], "-D", runner, "-o", out, inputs)
        if len(os.listdir(out)) != len(os.listdir(inputs)):
            sys.exit(f"bench.py: {job} on {runner} did not write a file for each input")
    return result


RUNS: dict[tuple[str, str, Path], Run] = {}


def batch(bench: Bench, job: str, runner: str, count: int, size: tuple[int, int] = FRAME, kind: str = "jpg") -> Run:
    """One run serves all the rows that ask for it."""
    bench.require_device(runner)
    key = (job, runner, bench.corpus(count, size, kind))
    if key not in RUNS:
        RUNS[key] = run_batch(bench, *key)
    return RUNS[key]


def fastest(bench: Bench, job: str, device: str, inputs: Path, repeats: int = REPEATS) -> Run:
    return min((run_batch(bench, job, device, inputs) for _ in range(repeats)), key=lambda done: done.seconds)


def against_opencv(
    bench: Bench,
    job: str,
    device: str,
    counts: tuple[int, int],
    size: tuple[int, int] = FRAME,
    kind: str = "jpg",
    peer_job: str | None = None,
) -> Result:
    """`counts` are the files that gpuimg gets, and how many of them OpenCV gets, whose start-up is not counted."""
    count, subset = counts[0], min(counts)
    ours = count / batch(bench, job, device, count, size, kind).seconds
    version, seconds = batch(bench, peer_job or job, "opencv", subset, size, kind).output.split()[-2:]
    peer = subset / float(seconds)
    return Result(
        f"{ours:.0f} images/s, {count} files", f"OpenCV {version} x{CORES} {peer:.0f}/s, {subset} of them", ours / peer
    )


def short_job_rate(bench: Bench, job: str, device: str) -> Result:
    return against_opencv(bench, job, device, (bench.files, bench.files))


def gpu_rate(job: str, count: int, per_core: int, size: tuple[int, int], kind: str) -> Callable[[Bench], Result]:
    """`per_core` files keep an OpenCV process busy for about 3 s."""
    return partial(against_opencv, job=job, device="gpu", counts=(count, per_core * CORES), size=size, kind=kind)


def least_psnr(bench: Bench, job: str, device: str, peer_job: str) -> float:
    """Between gpuimg's pictures and OpenCV's."""
    inputs = bench.corpus(COMPARED_FRAMES)
    with tempfile.TemporaryDirectory(dir=bench.scratch) as ours, tempfile.TemporaryDirectory(dir=bench.scratch) as peer:
        run(bench.gpuimg, *JOBS[job], "-D", device, "-o", ours, inputs)
        run(sys.executable, HERE / "opencv_batch.py", peer_job, inputs, peer)
        pairs = [(Path(ours, name), Path(peer, name)) for name in os.listdir(inputs)]
        return min(float(run(bench.gpuimg, "compare", "-t", "255", *pair).output.split()[1]) for pair in pairs)


def training_rate(bench: Bench, device: str, reduced: bool = False) -> Result:
    """A `reduced` peer shrinks while it decodes. That gives other pictures, so their PSNR is only reported."""
    peer_job, per_core = ("training-reduced", 600) if reduced else ("training", 200)
    counts = (MANY_FRAMES, per_core * CORES) if device == "gpu" else (bench.files, bench.files)
    result = against_opencv(bench, "training", device, counts, peer_job=peer_job)
    psnr = least_psnr(bench, "training", device, peer_job)
    if psnr < JPEG_NOISE_DB and not reduced:
        return Result(f"not OpenCV's pictures: {psnr:.1f} dB", ratio=0)
    return replace(result, ours=f"{result.ours}, {psnr:.0f} dB")


def against_nvidia(bench: Bench) -> Result:
    """The best of a few runs on each side, since ours is bound by the host, whose speed varies."""
    bench.require_device("gpu")
    inputs = bench.corpus(MANY_FRAMES)
    ours = MANY_FRAMES / fastest(bench, "blur", "gpu", inputs).seconds
    text = f"{ours:.0f} images/s, {MANY_FRAMES} files"
    try:
        peer = MANY_FRAMES / fastest(bench, "blur", "nvidia", inputs).seconds
    except Skip as reason:
        return Result(text, f"skipped: {reason}")
    return Result(text, f"nvJPEG and NPP {peer:.0f} images/s", ours / peer)


def peak_on_host(bench: Bench) -> Result:
    batch(bench, "blur", "gpu", MANY_FRAMES)
    peaks = [done.resident / MIB for (_, runner, _), done in RUNS.items() if runner == "gpu"]
    return Result(f"{max(peaks):.0f} MiB, the most of {len(peaks)} jobs", "(the limit is 2048 MiB)", max(peaks) / 2048)


def peak_on_device(bench: Bench) -> Result:
    """A run of its own, since watching the GPU could change a time."""
    if not bench.has_gpu or not shutil.which("nvidia-smi"):
        raise Skip("no usable GPU, or no nvidia-smi")
    inputs = bench.corpus(MANY_FRAMES)
    command = ["nvidia-smi", "--query-gpu=index,memory.used", "--format=csv,noheader,nounits", "--loop-ms=20"]
    before = subprocess.check_output(command[:-1], text=True)
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log) as watcher:
        try:
            run_batch(bench, "blur", "gpu", inputs)
        finally:
            watcher.terminate()
            watcher.wait()
        log.seek(0)
        during = log.read()
    sample = re.compile(r"^(\d+), (\d+)\n", re.MULTILINE)
    idle = dict(sample.findall(before))
    peak = max((int(used) - int(idle[gpu]) for gpu, used in sample.findall(during)), default=0)
    if peak <= 0:
        raise Skip("nvidia-smi showed no memory in use")
    return Result(f"{peak} MiB for blur", "(the limit is 4096 MiB)", peak / 4096)


def best_time(*command: str | Path) -> float:
    return min(run(*command).seconds for _ in range(ONE_FILE_RUNS))


def one_file(bench: Bench) -> Result:
    (source,), out = bench.corpus(1).iterdir(), bench.scratch / "one.jpg"
    command: tuple[str | Path, ...] = (bench.gpuimg, *JOBS["blur"], "-o", out, source)
    # The loader logs every library that is looked for, whether or not it is installed.
    if "libcuda.so" in run(*command, LD_DEBUG="libs").output:
        return Result("started CUDA", ratio=0)
    ours = best_time(*command)
    text = f"{ours * 1e3:.1f} ms, CUDA not started"
    if not shutil.which("vips"):
        return Result(text, "skipped: vips is not installed")
    peer = best_time("vips", "gaussblur", source, f"{out}[Q=90]", "2", "--min-ampl", "0.01")  # 13 taps
    return Result(text, f"vips gaussblur {peer * 1e3:.1f} ms", peer / ours)


def auto_against_better_device(bench: Bench, count: int) -> Result:
    bench.require_device("gpu")
    inputs, repeats = bench.corpus(count), REPEATS if count <= DISTINCT else 1
    auto, cpu, gpu = (fastest(bench, "blur", device, inputs, repeats).seconds for device in ("auto", "cpu", "gpu"))
    return Result(f"{auto:.3f} s for {count} files", f"-D cpu {cpu:.3f} s, -D gpu {gpu:.3f} s", auto / min(cpu, gpu))


def memory_by_files(bench: Bench, device: str) -> Result:
    # On the GPU both counts are past 1,000, where gpuimg opens eight queues instead of one, which takes 80 MiB once.
    counts = (4 * bench.files, bench.files) if device == "gpu" else (bench.files, max(bench.files // 4, 1))
    many, few = (batch(bench, "blur", device, count).resident / MIB for count in counts)
    return Result(f"{many:.0f} MiB for {counts[0]} files", f"{few:.0f} MiB for {counts[1]} files", many / few)


def memory_of_huge(bench: Bench, device: str) -> Result:
    resident, decoded = batch(bench, "blur", device, 1, HUGE).resident / MIB, HUGE[0] * HUGE[1] * 3 / MIB
    return Result(f"{resident:.0f} MiB resident", f"{decoded:.0f} MiB decoded", resident / decoded)


def growth(large: Run, small: Run) -> Result:
    """Of a job ten times another: the ratio is of their times for the same amount of work."""
    ours, peer = (f"{done.seconds:.2f} s, {done.resident / MIB:.0f} MiB" for done in (large, small))
    return Result(ours, f"a tenth of it: {peer}", large.seconds / small.seconds / 10)


def growth_with_files(bench: Bench, device: str) -> Result:
    return growth(*(batch(bench, "blur", device, count, THUMBNAIL) for count in (200000, 20000)))


def growth_with_pixels(bench: Bench, job: str, device: str) -> Result:
    bench.require_device(device)
    return growth(*(fastest(bench, job, device, bench.corpus(1, size)) for size in ((16000, 12500), (5000, 4000))))


ROWS: Rows = {
    "codecs-blur": (against_nvidia, Target(3)),
    "codecs-harris": (gpu_rate("harris", MANY_FRAMES, 60, FRAME, "jpg"), Target(15)),
    "codecs-orb": (gpu_rate("orb", MANY_FRAMES, 60, FRAME, "jpg"), Target(8)),
    "codecs-png": (gpu_rate("blur", 2000, 20, FRAME, "png"), Target(4)),
    "codecs-small": (gpu_rate("blur", 100000, 900, SMALL, "varied"), Target(4)),
    "codecs-host-memory": (peak_on_host, Target(1, at_most=True)),
    "codecs-device-memory": (peak_on_device, Target(1, at_most=True)),
    "codecs-training": (lambda bench: training_rate(bench, "gpu"), Target(8)),
    "codecs-training-reduced": (lambda bench: training_rate(bench, "gpu", reduced=True), None),
    **{
        f"{job}-{device}": (partial(short_job_rate, job=job, device=device), Target(target))
        for job, gpu_target in (("blur", 1), ("harris", 2), ("orb", 2))
        for device, target in (("gpu", gpu_target), ("cpu", 1))
    },
    "training-cpu": (lambda bench: training_rate(bench, "cpu"), Target(1)),
    "one-file": (one_file, Target(3)),
    **{
        f"auto-{count}": (partial(auto_against_better_device, count=count), Target(1.25, at_most=True))
        for count in (1, 10, 100, 10000)
    },
    "memory-files-gpu": (lambda bench: memory_by_files(bench, "gpu"), Target(1.1, at_most=True)),
    "memory-files-cpu": (lambda bench: memory_by_files(bench, "cpu"), Target(1.1, at_most=True)),
    "memory-100mp-gpu": (lambda bench: memory_of_huge(bench, "gpu"), Target(3, at_most=True)),
    "memory-100mp-cpu": (lambda bench: memory_of_huge(bench, "cpu"), Target(3, at_most=True)),
    **{
        f"linear-files-{device}": (partial(growth_with_files, device=device), Target(1.2, at_most=True))
        for device in ("gpu", "cpu")
    },
    **{
        f"linear-{job}-{device}": (partial(growth_with_pixels, job=job, device=device), Target(1.2, at_most=True))
        for device in ("gpu", "cpu")
        for job in ("blur", "harris", "orb")
    },
}
