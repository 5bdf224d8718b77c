"""Time gpuimg's kernels and whole jobs beside their peers, and print one table.

A ratio is gpuimg's speed over its peer's, or over the target's where there is no peer; in the rows on memory it is a
size over the size it is held against, and against cuFFT a time over its time.
"""

# A child's peak memory counts from its parent's, so OpenCV and numpy are imported only in other processes.
import argparse
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CORES = len(os.sched_getaffinity(0))
FRAME = (1920, 1080)
HUGE = (12500, 8000)
SMALL = (500, 375)
THUMBNAIL = (128, 96)
DISTINCT = 240  # further files of a corpus are hard links, so a large one takes little room
MANY_FRAMES = 20160
EXIT_SKIP = 77
ONE_FILE_RUNS = 12
GROWTH_RUNS = 3
DETECTOR_FRAMES = 16  # together larger than an H100's L2 cache
COMPARED_FRAMES = 24
JPEG_NOISE_DB = 35  # the PSNR that quality 95 leaves of a small, detailed picture
MIB = 1 << 20
MATCH_ROWS = {"gpu": 32768, "cpu": 8192}
FFT_SIDE = 4096
SIZES = (200, 800, 600)  # photographs, and the width and height of the largest
ALBUM = (500, 2000)  # sets, and descriptors in each

# gpuimg's arguments, by the name of the same job in opencv_batch.py
JOBS: dict[str, tuple[str, ...]] = {
    "blur": ("filter", "gaussian", "-s", "2", "-w", "13", "-Q", "90"),
    "harris": ("harris", "-n", "1000"),
    "orb": ("orb", "-n", "2000", "-F", "npy"),
    "training": ("convert", "-R", "-C", "3", "-r", "224x224", "-f", "fill", "-t", "u8", "-n", "-F", "jpg"),
}

# By the name of a kind of descriptor: the command that finds real ones, and numpy's type and length for random ones
DESCRIPTORS: dict[str, tuple[tuple[str, ...], str, int]] = {
    "l2-64": (("surf", "-n", "4000"), "float32", 64),
    "l2-128": (("surf", "-e", "-n", "4000"), "float32", 128),
    "hamming": (("orb", "-n", "2000"), "uint8", 32),
}


class Skip(Exception):
    """A row cannot be measured on this machine."""


@dataclass(frozen=True)
class Run:
    seconds: float
    resident: int
    output: str


@dataclass(frozen=True)
class Result:
    ours: str
    peer: str = ""
    ratio: float | None = None


@dataclass(frozen=True)
class Target:
    ratio: float
    at_most: bool = False

    def met_by(self, ratio: float) -> bool:
        return ratio <= self.ratio if self.at_most else ratio >= self.ratio


def run(*command: str | Path, **environment: str) -> Run:
    """Time a whole process."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | environment
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) == EXIT_SKIP:
        raise Skip(output.strip())
    if status:
        sys.exit(f"bench.py: this failed: {' '.join(map(str, command))}\n{output}")
    return Run(seconds, usage.ru_maxrss * 1024, output)


class Bench:
    """The inputs and the runs that rows share, each made when first needed."""

    def __init__(self, arguments: argparse.Namespace, photos: Sequence[Path], scratch: Path) -> None:
        self.gpuimg: Path = arguments.gpuimg.resolve()
        self.features: Path = arguments.features.resolve()
        self.match: Path = arguments.match.resolve()
        self.fft: Path = arguments.fft.resolve()
        self.track: Path = arguments.track.resolve()
        self.nvidia: Path | None = arguments.nvidia and arguments.nvidia.resolve()
        self.files: int = arguments.files
        self.photos, self.scratch = photos, scratch
        self.runs: dict[tuple[str, str, Path], Run] = {}

    @cached_property
    def has_gpu(self) -> bool:
        command = [str(self.gpuimg), "convert", "-D", "gpu", str(ROOT / "tests/data/grey.png")]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    def require_command(self, name: str) -> None:
        if subprocess.run(
            [self.gpuimg, name, ROOT / "tests/data/grey.png"], capture_output=True, check=False
        ).returncode:
            raise Skip(f"this build has no {name}")

    def corpus(self, count: int, size: tuple[int, int] = FRAME, kind: str = "jpg") -> Path:
        """`kind` is one of corpus.py's."""
        if not importlib.util.find_spec("cv2"):
            raise Skip("cutting the inputs needs OpenCV for Python")
        folder = self.scratch / f"{count}-{kind}-of-{size[0]}x{size[1]}"
        if folder.exists():
            return folder
        if count <= DISTINCT:
            run(sys.executable, HERE / "corpus.py", kind, folder, *map(str, (count, *size)), *self.photos)
            return folder
        originals = sorted(self.corpus(DISTINCT, size, kind).iterdir())
        folder.mkdir()
        for index in range(count):
            os.link(originals[index % DISTINCT], f"{folder}/{index:06d}{originals[0].suffix}")
        return folder

    def run_batch(self, job: str, runner: str, inputs: Path) -> Run:
        with tempfile.TemporaryDirectory(dir=self.scratch) as out:
            if runner == "opencv":
                result = run(sys.executable, HERE / "opencv_batch.py", job, inputs, out)
            elif runner == "nvidia":
                if not self.nvidia:
                    raise Skip("the peer needs nvJPEG and NPP")
                # The threads, batch and connections with which it was fastest on an H100
                result = run(self.nvidia, inputs, out, "8", "7", CUDA_DEVICE_MAX_CONNECTIONS="32")
            else:
                result = run(self.gpuimg, *JOBS[job], "-D", runner, "-o", out, inputs)
            if len(os.listdir(out)) != len(os.listdir(inputs)):
                sys.exit(f"bench.py: {job} on {runner} did not write a file for each input")
        return result

    def batch(self, job: str, runner: str, count: int, size: tuple[int, int] = FRAME, kind: str = "jpg") -> Run:
        """`runner` is "opencv", "nvidia" or one of gpuimg's devices."""
        if runner == "gpu" and not self.has_gpu:
            raise Skip("no usable GPU")
        key = (job, runner, self.corpus(count, size, kind))
        if key not in self.runs:
            self.runs[key] = self.run_batch(*key)
        return self.runs[key]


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
    ours = count / bench.batch(job, device, count, size, kind).seconds
    version, seconds = bench.batch(peer_job or job, "opencv", subset, size, kind).output.split()[-2:]
    peer = subset / float(seconds)
    return Result(
        f"{ours:.0f} images/s, {count} files", f"OpenCV {version} x{CORES} {peer:.0f}/s, {subset} of them", ours / peer
    )


def cpu_rate(bench: Bench, job: str) -> Result:
    return against_opencv(bench, job, "cpu", (bench.files, bench.files))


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
    ours = MANY_FRAMES / bench.batch("blur", "gpu", MANY_FRAMES).seconds
    text = f"{ours:.0f} images/s, {MANY_FRAMES} files"
    try:
        peer = MANY_FRAMES / bench.batch("blur", "nvidia", MANY_FRAMES).seconds
    except Skip as reason:
        return Result(text, f"skipped: {reason}")
    return Result(text, f"nvJPEG and NPP {peer:.0f} images/s", ours / peer)


def peak_on_host(bench: Bench) -> Result:
    bench.batch("blur", "gpu", MANY_FRAMES)
    peaks = [done.resident / MIB for (_, runner, _), done in bench.runs.items() if runner == "gpu"]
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
            bench.run_batch("blur", "gpu", inputs)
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


def detector_time(bench: Bench, detector: str, gpu_target_ms: float | None = None) -> Result:
    """On the CPU where there is no target for the GPU."""
    if gpu_target_ms and not bench.has_gpu:
        raise Skip("no usable GPU")
    bench.require_command(detector)
    options = [] if gpu_target_ms else ["-c"]
    output = run(bench.features, *options, detector, *sorted(bench.corpus(DETECTOR_FRAMES).iterdir())).output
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
    frames = bench.corpus(96 if bench.has_gpu else 24)
    run(bench.gpuimg, *command, "-D", "gpu" if bench.has_gpu else "cpu", "-F", "npy", "-o", f"{folder}/", frames)
    return folder


@cache
def two_sets(bench: Bench, kind: str, source: str, device: str) -> Path:
    """A directory with query.npy and train.npy."""
    folder = bench.scratch / f"{kind}-{source}-{device}"
    recipe = [real_features(bench, kind)] if source == "real" else DESCRIPTORS[kind][1:]
    run(sys.executable, HERE / "descriptors.py", source, folder, *map(str, (MATCH_ROWS[device], *recipe)))
    return folder


@cache
def match_peer(peer: str) -> "subprocess.Popen[str]":
    """One process serves every row, since importing torch takes longer than they do."""
    if not importlib.util.find_spec(peer):
        raise Skip(f"the peer needs {peer} for Python")
    command = [sys.executable, str(HERE / "match_peers.py"), peer]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask_match_peer(peer: str, sets: Path) -> tuple[str, float]:
    process = match_peer(peer)
    assert process.stdin
    assert process.stdout
    print(sets, file=process.stdin, flush=True)
    name, _, milliseconds = process.stdout.readline().rpartition("\t")
    if not name:
        sys.exit(f"bench.py: {peer} failed on {sets}")
    if not milliseconds.strip():
        raise Skip(name)
    return name, float(milliseconds)


def two_nearest(bench: Bench, kind: str, source: str, device: str) -> Result:
    if device == "gpu" and not bench.has_gpu:
        raise Skip("no usable GPU")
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
    if not bench.has_gpu:
        raise Skip("no usable GPU")
    album, pairs = bench.scratch / "album", ALBUM[0] * (ALBUM[0] - 1) // 2
    run(sys.executable, HERE / "descriptors.py", "album", album, *map(str, ALBUM), real_features(bench, "hamming"))
    ours = run(bench.gpuimg, "match", "-D", "gpu", "-a", "-t", "0.8", album)
    if ours.output.count("\n") != pairs:
        sys.exit(f"bench.py: match -a did not print {pairs} rows")
    rate = pairs / ours.seconds
    return Result(f"{rate:.0f} pairs/s, {ours.seconds:.2f} s", "(the target is 50000 pairs/s)", rate / 50000)


def fft_gpu(bench: Bench, mode: str) -> Result:
    if not bench.has_gpu:
        raise Skip("no usable GPU")
    ours, peer = map(float, run(bench.fft, mode, str(FFT_SIDE)).output.split())
    return Result(f"{ours:.1f} us, {FFT_SIDE} squared", f"bare cuFFT {peer:.1f} us", ours / peer)


def fft_cpu(bench: Bench) -> Result:
    bench.require_command("fft")
    ours = float(run(bench.fft, "cpu", str(FFT_SIDE)).output) / 1e3
    text = f"{ours:.1f} ms, {FFT_SIDE} squared"
    if not importlib.util.find_spec("numpy"):
        return Result(text, "skipped: the peer needs numpy")
    setup = f"import numpy, timeit; a = numpy.random.default_rng(0).random(({FFT_SIDE}, {FFT_SIDE}), 'float32')"
    timing = "print(min(timeit.repeat(lambda: numpy.fft.rfft2(a), number=1, repeat=2)))"
    peer = float(run(sys.executable, "-c", f"{setup}; {timing}").output) * 1e3
    return Result(text, f"numpy.fft.rfft2 {peer:.1f} ms", peer / ours)


def register_rate(bench: Bench) -> Result:
    if not bench.has_gpu:
        raise Skip("no usable GPU")
    rate = float(run(bench.fft, "register", *sorted(bench.corpus(DETECTOR_FRAMES).iterdir())).output)
    return Result(f"{rate:.0f} frames/s", "(the target is 3000 frames/s)", rate / 3000)


def fft_of_many_sizes(bench: Bench) -> Result:
    bench.require_command("fft")
    if not importlib.util.find_spec("cv2"):
        raise Skip("cutting the inputs needs OpenCV for Python")
    inputs = bench.scratch / "sizes"
    run(sys.executable, HERE / "corpus.py", "shrinking", inputs, *map(str, SIZES), *bench.photos)

    def seconds(*device: str) -> float:
        with tempfile.TemporaryDirectory(dir=bench.scratch) as out:
            result = run(bench.gpuimg, "fft", "-s", "-F", "pnm", *device, "-o", out, inputs)
            if len(os.listdir(out)) != SIZES[0]:
                sys.exit(f"bench.py: fft did not write {SIZES[0]} files")
        return result.seconds

    auto, cpu = map(min, zip(*[(seconds(), seconds("-D", "cpu")) for _ in range(2)], strict=True))
    return Result(f"{auto:.2f} s for {SIZES[0]} sizes", f"-D cpu {cpu:.2f} s", cpu / auto)


def track_rate(bench: Bench, device: str, target: int) -> Result:
    if device == "gpu" and not bench.has_gpu:
        raise Skip("no usable GPU")
    rate = float(run(bench.track, *["-c"] * (device == "cpu"), *bench.corpus(1).iterdir()).output)
    return Result(f"{rate:.0f} frames/s", f"(the target is {target} frames/s)", rate / target)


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


def memory_by_files(bench: Bench, device: str) -> Result:
    # On the GPU both counts are past 1,000, where gpuimg opens eight queues instead of one, which takes 80 MiB once.
    counts = (4 * bench.files, bench.files) if device == "gpu" else (bench.files, max(bench.files // 4, 1))
    many, few = (bench.batch("blur", device, count).resident / MIB for count in counts)
    return Result(f"{many:.0f} MiB for {counts[0]} files", f"{few:.0f} MiB for {counts[1]} files", many / few)


def memory_of_huge(bench: Bench, device: str) -> Result:
    resident, decoded = bench.batch("blur", device, 1, HUGE).resident / MIB, HUGE[0] * HUGE[1] * 3 / MIB
    return Result(f"{resident:.0f} MiB resident", f"{decoded:.0f} MiB decoded", resident / decoded)


def growth(large: Run, small: Run) -> Result:
    """Of a job ten times another: the ratio is of their times for the same amount of work."""
    ours, peer = (f"{done.seconds:.2f} s, {done.resident / MIB:.0f} MiB" for done in (large, small))
    return Result(ours, f"a tenth of it: {peer}", large.seconds / small.seconds / 10)


def growth_with_files(bench: Bench, device: str) -> Result:
    return growth(*(bench.batch("blur", device, count, THUMBNAIL) for count in (200000, 20000)))


def growth_with_pixels(bench: Bench, job: str, device: str) -> Result:
    if device == "gpu" and not bench.has_gpu:
        raise Skip("no usable GPU")

    def fastest(size: tuple[int, int]) -> Run:
        runs = (bench.run_batch(job, device, bench.corpus(1, size)) for _ in range(GROWTH_RUNS))
        return min(runs, key=lambda done: done.seconds)

    return growth(fastest((16000, 12500)), fastest((5000, 4000)))


ROWS: dict[str, tuple[Callable[[Bench], Result], Target | None]] = {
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
    "fft": (lambda bench: fft_gpu(bench, "gpu"), Target(1.1, at_most=True)),
    "fft-hann": (lambda bench: fft_gpu(bench, "hann"), Target(1.6, at_most=True)),
    "fft-cpu": (fft_cpu, Target(3)),
    "fft-auto": (fft_of_many_sizes, Target(0.95)),  # a tie, but for noise, when auto rightly stays on the CPU
    "register": (register_rate, Target(1)),
    "track": (lambda bench: track_rate(bench, "gpu", 3000), Target(1)),
    "track-cpu": (lambda bench: track_rate(bench, "cpu", 150), Target(1)),
    "codecs-blur": (against_nvidia, Target(3)),
    "codecs-harris": (gpu_rate("harris", MANY_FRAMES, 60, FRAME, "jpg"), Target(15)),
    "codecs-orb": (gpu_rate("orb", MANY_FRAMES, 60, FRAME, "jpg"), Target(8)),
    "codecs-png": (gpu_rate("blur", 2000, 20, FRAME, "png"), Target(4)),
    "codecs-small": (gpu_rate("blur", 100000, 900, SMALL, "varied"), Target(4)),
    "codecs-host-memory": (peak_on_host, Target(1, at_most=True)),
    "codecs-device-memory": (peak_on_device, Target(1, at_most=True)),
    "codecs-training": (lambda bench: training_rate(bench, "gpu"), Target(8)),
    "codecs-training-reduced": (lambda bench: training_rate(bench, "gpu", reduced=True), None),
    **{f"{job}-cpu": (partial(cpu_rate, job=job), Target(1)) for job in ("blur", "harris", "orb")},
    "training-cpu": (lambda bench: training_rate(bench, "cpu"), Target(1)),
    "one-file": (one_file, Target(3)),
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
