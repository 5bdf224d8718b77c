"""What the benchmark's rows share: their inputs, the timing of a process, and the form of a result."""

import argparse
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CORES = len(os.sched_getaffinity(0))
FRAME = (1920, 1080)
DISTINCT = 240  # further files of a corpus are hard links, so a large one takes little room
RESIDENT_FRAMES = 16  # together larger than an H100's L2 cache
EXIT_SKIP = 77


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

    def __str__(self) -> str:
        return f"{'<=' if self.at_most else '>='} {self.ratio:g}"

    def margin(self, ratio: float) -> float:
        """At least 1 where the target is met."""
        return self.ratio / ratio if self.at_most else ratio / self.ratio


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
    """The programs, and the inputs that rows share, each made when first needed."""

    def __init__(self, arguments: argparse.Namespace, photos: Sequence[Path], scratch: Path) -> None:
        self.gpuimg: Path = arguments.gpuimg.resolve()
        self.features: Path = arguments.features.resolve()
        self.match: Path = arguments.match.resolve()
        self.fft: Path = arguments.fft.resolve()
        self.track: Path = arguments.track.resolve()
        self.nvidia: Path | None = arguments.nvidia and arguments.nvidia.resolve()
        self.files: int = arguments.files
        self.photos, self.scratch = photos, scratch

    @cached_property
    def has_gpu(self) -> bool:
        command = [str(self.gpuimg), "convert", "-D", "gpu", str(ROOT / "tests/data/grey.png")]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    def require_device(self, device: str) -> None:
        if device == "gpu" and not self.has_gpu:
            raise Skip("no usable GPU")

    def require_command(self, name: str) -> None:
        if subprocess.run(
            [self.gpuimg, name, ROOT / "tests/data/grey.png"], capture_output=True, check=False
        ).returncode:
            raise Skip(f"this build has no {name}")

    def cut(self, kind: str, folder: Path, count: int, size: tuple[int, int]) -> None:
        """`kind` is one of corpus.py's."""
        if not importlib.util.find_spec("cv2"):
            raise Skip("cutting the inputs needs OpenCV for Python")
        run(sys.executable, HERE / "corpus.py", kind, folder, *map(str, (count, *size)), *self.photos)

    def corpus(self, count: int, size: tuple[int, int] = FRAME, kind: str = "jpg") -> Path:
        folder = self.scratch / f"{count}-{kind}-of-{size[0]}x{size[1]}"
        if folder.exists():
            return folder
        if count <= DISTINCT:
            self.cut(kind, folder, count, size)
            return folder
        originals = sorted(self.corpus(DISTINCT, size, kind).iterdir())
        folder.mkdir()
        for index in range(count):
            os.link(originals[index % DISTINCT], f"{folder}/{index:06d}{originals[0].suffix}")
        return folder


Rows = dict[str, tuple[Callable[[Bench], Result], Target | None]]
