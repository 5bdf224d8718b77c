"""Rows that time a whole process over files, or take its peak memory."""

import shutil
import statistics
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import CORES, MIB, Bench, Corpus, Failure, Result, Rows, Run, Skip, Target, run
from runs import GPU_RUNS, JOBS, Batch, median_run

MANY_FRAMES = Corpus(20160)
ONE_FILE_RUNS = 11
HOST_MIB, DEVICE_MIB = 2048, 6144
LEAST_PSNR = 18  # another crop or a wrong turn gives less; shrinking while decoding, more

# The training set from each kind of JPEG: its files, how many keep an OpenCV process busy for 1.5 s, and the target
TRAINING = {
    "jpg": (Corpus(20000), 110, 14),
    "small": (Corpus(100000, "small"), 440, 10),
    "fine": (Corpus(6000, "fine"), 60, 10),
    "phone-900": (Corpus(900, "phone"), 27, 4),
    "phone-4000": (Corpus(4000, "phone"), 27, 8),
    "huge": (Corpus(400, "huge"), 6, 6),
    "progressive": (Corpus(3000, "progressive"), 42, 4),
    "product": (Corpus(3000, "product"), 63, 4),
    "scan": (Corpus(3000, "scan"), 72, 3.5),
}
TRAINING_WITH_PNG = {
    "png": (Corpus(3000, "png3"), 24, 12),
    "screen": (Corpus(6000, "screen"), 72, 10),
    "mixed": (Corpus(6000, "mixed"), 72, 8),
}


def measure(bench: Bench, job: str, runner: str, corpus: Corpus) -> Run:
    return median_run(bench, Batch(job, runner, corpus))


def race(bench: Bench, ours: Batch, peer: Batch) -> Result:
    done = median_run(bench, ours)
    rate = ours.corpus.count / done.seconds
    memory = f"{done.resident / MIB:.0f}" + (f", {done.on_device / MIB:.0f}" if done.on_device else "")
    result = Result(f"{rate:,.0f} images/s, {ours.corpus.count:,} files", memory=memory)
    try:
        theirs = median_run(bench, peer)
    except Skip as reason:
        return replace(result, peer=f"skipped: {reason}")
    name = {"nvidia": "nvJPEG and NPP", "earlier": "the earlier gpuimg", "vips": f"vipsthumbnail x{CORES}"}.get(
        peer.runner
    )
    name = name or f"OpenCV {theirs.output.split()[-2]} x{CORES}"
    peer_rate = peer.corpus.count / theirs.seconds
    return replace(result, peer=f"{name} {peer_rate:,.0f}/s, {peer.corpus.count:,} files", ratio=rate / peer_rate)


def on_same_files(bench: Bench, job: str, peer: str, corpus: Corpus) -> Result:
    return race(bench, *(Batch(job, runner, bench.scaled(corpus)) for runner in ("gpu", peer)))


def against_opencv(bench: Bench, job: str, corpus: Corpus, per_core: int, device: str = "gpu") -> Result:
    """OpenCV's start-up is not counted, so it need get only `per_core` files a process."""
    ours = Batch(job, device, bench.scaled(corpus))
    peer = Batch(job, "opencv", bench.scaled(replace(corpus, count=per_core * CORES)))
    result = race(bench, ours, peer)
    if job not in ("training", "draft"):
        return result
    psnr = least_psnr(bench, ours.kept(bench), peer.kept(bench))
    if psnr < LEAST_PSNR:
        raise Failure(f"the pictures are not OpenCV's: {psnr:.1f} dB, at {result.ours} against {result.peer}")
    return replace(result, ours=f"{result.ours}, {psnr:.0f} dB")


def against_faster_peer(bench: Bench, kind: str) -> Result:
    """The training set with no GPU. vipsthumbnail's start-up is counted, as gpuimg's is."""
    corpus = Corpus(120 * CORES, kind)
    by_opencv = against_opencv(bench, "training", corpus, 120, "cpu")
    by_vips = race(bench, *(Batch("training", runner, bench.scaled(corpus)) for runner in ("cpu", "vips")))
    ratio = min(by_opencv.ratio, by_vips.ratio) if by_opencv.ratio and by_vips.ratio else None
    return replace(by_opencv, peer=f"{by_opencv.peer}; {by_vips.peer}", ratio=ratio)


def least_psnr(bench: Bench, ours: Path, theirs: Path) -> float:
    pairs = zip(sorted(ours.iterdir()), sorted(theirs.iterdir()), strict=False)
    return min(float(run(bench.gpuimg, "compare", "-t", "255", *pair).output.split()[1]) for pair in pairs)


def peak_memory(bench: Bench, on_device: bool, limit: int) -> Result:
    """The most of the jobs of many files that have run on the GPU."""
    measure(bench, "blur", "gpu", bench.scaled(MANY_FRAMES))
    peaks = {batch: done.on_device if on_device else done.resident for batch, done in GPU_RUNS.items()}
    batch = max((batch for batch in peaks if batch.corpus.count > 1), key=peaks.__getitem__)
    if not peaks[batch]:
        raise Skip("nvidia-smi showed no memory in use")
    peak = peaks[batch] / MIB
    return Result(f"{peak:,.0f} MiB, {batch.job} of {batch.corpus.kind}", f"(the limit is {limit:,} MiB)", peak / limit)


def median_time(*command: str | Path) -> float:
    return statistics.median(run(*command).seconds for _ in range(ONE_FILE_RUNS))


def one_file(bench: Bench) -> Result:
    (source,), out = bench.frames(1), bench.scratch / "one.jpg"
    command: tuple[str | Path, ...] = (bench.gpuimg, *JOBS["blur"], "-o", out, source)
    # The loader logs every library that is looked for, whether or not it is installed.
    if "libcuda.so" in run("env", "LD_DEBUG=libs", *command).output:
        return Result("started CUDA", ratio=0)
    ours = median_time(*command)
    text = f"{ours * 1e3:.1f} ms, CUDA not started"
    if not shutil.which("vips"):
        return Result(text, "skipped: vips is not installed")
    peer = median_time("vips", "gaussblur", source, f"{out}[Q=90]", "2", "--min-ampl", "0.01")  # 13 taps
    return Result(text, f"vips gaussblur {peer * 1e3:.1f} ms", peer / ours)


def auto_against_better_device(bench: Bench, count: int) -> Result:
    """A CPU that takes several times the GPU's time cannot be the better, so one run of it is enough."""
    gpu, auto = (measure(bench, "blur", device, Corpus(count)).seconds for device in ("gpu", "auto"))
    cpu = Batch("blur", "cpu", Corpus(count)).run(bench).seconds
    if cpu < 3 * gpu:
        cpu = measure(bench, "blur", "cpu", Corpus(count)).seconds
    return Result(f"{auto:.3f} s for {count} files", f"-D cpu {cpu:.3f} s, -D gpu {gpu:.3f} s", auto / min(cpu, gpu))


def memory_by_files(bench: Bench, device: str, fewer: int) -> Result:
    corpora = [bench.scaled(Corpus(count)) for count in (4 * fewer, fewer)]
    many, few = (measure(bench, "blur", device, corpus).resident / MIB for corpus in corpora)
    return Result(f"{many:.0f} MiB for {corpora[0].count} files", f"{few:.0f} MiB for {corpora[1].count}", many / few)


def memory_of_100_megapixels(bench: Bench, device: str) -> Result:
    resident = measure(bench, "blur", device, Corpus(1, "jpg", (12500, 8000))).resident / MIB
    decoded = 100e6 * 3 / MIB
    return Result(f"{resident:.0f} MiB resident", f"{decoded:.0f} MiB decoded", resident / decoded)


def memory_of_sift(bench: Bench) -> Result:
    peak = measure(bench, "sift", "gpu", Corpus(1, "huge")).on_device / MIB
    if not peak:
        raise Skip("nvidia-smi showed no memory in use")
    return Result(f"{peak:,.0f} MiB on the device", f"(the limit is {DEVICE_MIB:,} MiB)", peak / DEVICE_MIB)


def growth(bench: Bench, job: str, device: str, corpora: tuple[Corpus, Corpus]) -> Result:
    """Of a job ten times another: the ratio is of their times for the same amount of work."""
    large, small = (measure(bench, job, device, corpus) for corpus in corpora)
    ours, peer = (f"{done.seconds:.2f} s, {done.resident / MIB:.0f} MiB" for done in (large, small))
    return Result(ours, f"a tenth of it: {peer}", large.seconds / small.seconds / 10)


MORE_FILES = (Corpus(200000, "jpg", (128, 96)), Corpus(20000, "jpg", (128, 96)))
MORE_PIXELS = (Corpus(1, "jpg", (16000, 12500)), Corpus(1, "jpg", (5000, 4000)))

ROWS: Rows = {
    **{
        f"train-{name}": (partial(against_opencv, job="training", corpus=corpus, per_core=per_core), Target(target))
        for name, (corpus, per_core, target) in (TRAINING | TRAINING_WITH_PNG).items()
    },
    "blur-jpg": (lambda bench: on_same_files(bench, "blur", "nvidia", MANY_FRAMES), Target(5)),
    "blur-phone": (lambda bench: on_same_files(bench, "blur", "nvidia", Corpus(4000, "phone")), Target(3.5)),
    "blur-raw": (lambda bench: on_same_files(bench, "raw", "earlier", Corpus(6000)), Target(3)),
    "harris-jpg": (lambda bench: against_opencv(bench, "harris", MANY_FRAMES, 36), Target(30)),
    "orb-jpg": (lambda bench: against_opencv(bench, "orb", MANY_FRAMES, 30), Target(25)),
    **{
        f"earlier-{corpus.kind}": (partial(on_same_files, job="training", peer="earlier", corpus=corpus), Target(1))
        for corpus in (Corpus(600, "png3"), Corpus(1500, "screen"), Corpus(1500, "mixed"))
    },
    "blur-png": (lambda bench: against_opencv(bench, "blur", Corpus(2000, "png"), 15), Target(20)),
    "blur-small": (lambda bench: against_opencv(bench, "blur", Corpus(100000, "varied"), 600), Target(4)),
    "peak-host": (lambda bench: peak_memory(bench, False, HOST_MIB), Target(1, at_most=True)),
    "peak-device": (lambda bench: peak_memory(bench, True, DEVICE_MIB), Target(1, at_most=True)),
    **{
        f"{job}-{device}": (
            partial(against_opencv, job=job, corpus=Corpus(3000), per_core=45, device=device),
            Target(target),
        )
        for job, gpu_target in (("blur", 1), ("harris", 2), ("orb", 2))
        for device, target in (("gpu", gpu_target), ("cpu", 1))
    },
    "sift-jpg": (lambda bench: against_opencv(bench, "sift", Corpus(4000), 5), Target(30)),
    "sift-cpu": (lambda bench: against_opencv(bench, "sift", Corpus(5 * CORES), 5, "cpu"), Target(1)),
    **{
        f"measure-{job}-cpu": (
            partial(against_opencv, job=job, corpus=Corpus(40 * CORES), per_core=40, device="cpu"),
            Target(1),
        )
        for job in ("canny", "equalize", "clahe", "adaptive", "label", "find")
    },
    "training-cpu": (lambda bench: against_opencv(bench, "training", Corpus(3000), 160, "cpu"), Target(1)),
    **{f"train-{kind}-cpu": (partial(against_faster_peer, kind=kind), Target(1.2)) for kind in ("tif", "webp")},
    "one-file": (one_file, Target(3)),
    **{
        f"auto-{count}": (partial(auto_against_better_device, count=count), Target(1.25, at_most=True))
        for count in (1, 10, 100, 10000)
    },
    "memory-files-gpu": (lambda bench: memory_by_files(bench, "gpu", 3000), Target(1.1, at_most=True)),
    "memory-files-cpu": (lambda bench: memory_by_files(bench, "cpu", 750), Target(1.1, at_most=True)),
    "memory-sift-48mp": (memory_of_sift, Target(1, at_most=True)),
    "memory-100mp-gpu": (lambda bench: memory_of_100_megapixels(bench, "gpu"), Target(3, at_most=True)),
    "memory-100mp-cpu": (lambda bench: memory_of_100_megapixels(bench, "cpu"), Target(3, at_most=True)),
    **{
        f"linear-{name}-{device}": (partial(growth, job=job, device=device, corpora=corpora), Target(1.2, at_most=True))
        for device in ("gpu", "cpu")
        for name, job, corpora in (
            ("files", "blur", MORE_FILES),
            *((job, job, MORE_PIXELS) for job in ("blur", "harris", "orb")),
        )
    },
}
