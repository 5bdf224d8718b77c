"""Properties of gpuimg over random images. Needs only numpy.

check.py PROPERTY SEED works in the current directory, and leaves there the files of the case that failed.
"""

import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Random = np.random.RandomState  # its streams are the same in every version of numpy

TYPES = {"u8": "u1", "s8": "i1", "u16": "u2", "s16": "i2", "s32": "i4", "f32": "f4", "f64": "f8"}
BORDERS = ["reflect101", "reflect", "replicate", "wrap", "constant"]
LONGEST_SIDE, MOST_CHANNELS = 70, 7
FFT_TOLERANCE = 1e-5  # of the largest magnitude, as in gpuimg-fft(1)
CHAINS = 60


def gpuimg(command: str, stdin: bytes = b"") -> bytes:
    done = subprocess.run(["gpuimg", *shlex.split(command)], input=stdin, stdout=subprocess.PIPE)
    assert done.returncode == 0, f"gpuimg {command}: status {done.returncode}"
    return done.stdout


def sizes(random: Random) -> list[tuple[int, int]]:
    """A pixel, a row, a column, odd sides, even sides, and any."""
    a, b, c, d, e, f, g, h = random.randint(2, LONGEST_SIDE, 8).tolist()
    return [(1, 1), (1, a), (b, 1), (c | 1, d | 1), (e & ~1, f & ~1), (g, h)]


def any_bits(random: Random, shape: tuple[int, ...], dtype: str) -> Image:
    """Floats include NaNs with payloads, and subnormals."""
    return np.frombuffer(random.bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)


def finite(random: Random, shape: tuple[int, ...], dtype: str) -> Image:
    return random.normal(0, 100, shape).astype(dtype) if dtype[0] == "f" else any_bits(random, shape, dtype)


def make_inputs(random: Random, fill: Callable[..., Image], dtypes: Sequence[str], channels: int) -> dict[str, Image]:
    """Saves under in/ each type with each number of channels, at each kind of size."""
    Path("in").mkdir()
    images = {}
    for dtype, count in product(dtypes, range(1, channels + 1)):
        for height, width in sizes(random):
            images[f"{width}x{height}x{count}-{dtype}"] = fill(random, (height, width, count), dtype)
    for name, image in images.items():
        np.save(f"in/{name}.npy", image)
    return images


def load(directory: str, name: str) -> Image:
    return np.atleast_3d(np.load(f"{directory}/{name}.npy"))


def assert_same_bits(got: Image, want: Image, name: str) -> None:
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"{name}: became {got.shape} {got.dtype}"
    assert got.tobytes() == want.tobytes(), f"{name}: the samples differ"


def assert_near(got: Image, want: Image, name: str) -> None:
    assert got.shape == want.shape, f"{name}: became {got.shape}"
    np.testing.assert_allclose(got, want, rtol=0, atol=FFT_TOLERANCE * abs(want).max(), err_msg=name)


def round_trip(images: dict[str, Image], file_format: str, options: str = "") -> None:
    gpuimg(f"convert in -F {file_format} {options} -o there/")
    formats = {row.split()[4] for row in gpuimg("info there").decode().splitlines()}
    assert formats == {file_format}, f"written as {formats}"
    gpuimg("convert there -F npy -o back/")
    for name, image in images.items():
        assert_same_bits(load("back", name), image, f"{name} {options}")


def png(random: Random) -> None:
    images = make_inputs(random, any_bits, ["u1", "u2"], 4)
    for effort in "", "-Z 0", f"-Z {random.randint(1, 9)}", "-Z 9":
        round_trip(images, "png", effort)


def pnm(random: Random) -> None:
    round_trip(make_inputs(random, any_bits, ["u1", "u2"], 4), "pnm")


def npy(random: Random) -> None:
    images = make_inputs(random, any_bits, [*TYPES.values(), "c8"], MOST_CHANNELS)
    for dtype, size in product([*TYPES.values(), "c8"], sizes(random)):
        shape = (random.randint(2, 5), *size, random.randint(1, MOST_CHANNELS + 1))  # one is no stack
        name = f"stack-{'x'.join(map(str, shape))}-{dtype}"
        images[name] = any_bits(random, shape, dtype)
        np.save(f"in/{name}.npy", images[name])
    round_trip(images, "npy")


def invert_twice(random: Random) -> None:
    images = make_inputs(random, any_bits, list(TYPES.values()), MOST_CHANNELS)
    gpuimg("bitwise not in -o once/")
    gpuimg("bitwise not once -o twice/")
    for name, image in images.items():
        assert_same_bits(load("once", name), (~image.view("u1")).view(image.dtype), name)
        assert_same_bits(load("twice", name), image, name)


def check_transforms(images: dict[str, Image], transform: Callable[..., Image]) -> None:
    for name, image in images.items():
        assert_near(load("spectra", name), transform(image.astype(float), axes=(0, 1)), name)
        assert_near(load("back", name), image.astype(float), name)


def full_fft(random: Random) -> None:
    images = make_inputs(random, finite, list(TYPES.values()), 5)
    gpuimg("fft in -o spectra/")
    gpuimg("fft -i spectra -o back/")
    check_transforms(images, np.fft.fft2)


def half_fft(random: Random) -> None:
    images = make_inputs(random, finite, list(TYPES.values()), 5)
    gpuimg("fft -r in -o spectra/")
    by_option: dict[str, str] = {}
    for name, image in images.items():
        option = f"-n {image.shape[1]}" if image.shape[1] % 2 else ""
        by_option[option] = by_option.get(option, "") + f"spectra/{name}.npy\n"
    for option, paths in by_option.items():
        gpuimg(f"fft -i -r {option} -L - -o back/", paths.encode())
    check_transforms(images, np.fft.rfft2)


def random_stage(random: Random) -> str:
    """A command that takes any image."""
    width, height = (random.randint(0, 6, 2) * 2 + 1).tolist()
    border, to_type = f"-b {random.choice(BORDERS)}", f"-t {random.choice(list(TYPES))}"
    stages = [
        f"convert -r {random.randint(1, LONGEST_SIDE)}x{random.randint(1, LONGEST_SIDE)}",
        f"convert -a {random.uniform(0.3, 1.5):.2f} -b {random.randint(-9, 10)}",
        f"convert {to_type}",
        f"filter gaussian -s {random.uniform(0.4, 3):.2f} {border}",
        f"filter box -w {width}x{height} {border} {to_type}",
        f"filter {random.choice(['sobel', 'scharr', 'laplacian'])} {border}",
        f"filter median -w {random.choice([3, 5])}",
        f"filter {random.choice(['erode', 'dilate', 'open', 'close'])} -w {width}x{height}",
        f"filter unsharp -s {random.uniform(0.5, 2):.2f}",
        f"pow -n -p {random.uniform(0.4, 2):.2f}",
        f"bitwise {random.choice(['or', 'xor'])} -c {random.randint(1, 128)}",
        "bitwise not",
    ]
    return stages[random.randint(len(stages))]


def chains(random: Random) -> None:
    images = make_inputs(random, finite, list(TYPES.values()), 5)
    # Through PNG, the last of 2 or 4 channels becomes alpha.
    paths = [f"in/{name}.npy" for name in images]
    as_png = [f"in/{name}.npy" for name, image in images.items() if image.dtype.kind == "u" and image.shape[2] <= 4]
    gpuimg("convert -L - -F png -o in/", "\n".join(as_png).encode())
    paths += [path.replace(".npy", ".png") for path in as_png]
    for _ in range(CHAINS):
        stages = [random_stage(random) for _ in range(random.randint(2, 5))]
        stages[0] += " " + " ".join(random.choice(paths, 8, replace=False))
        piped = b""
        for stage in stages:
            piped = gpuimg(stage, piped)
        chain = " : ".join(stages)
        assert piped and gpuimg(chain) == piped, f"gpuimg {chain}: differs from the pipeline"


PROPERTIES = {check.__name__: check for check in (png, pnm, npy, invert_twice, full_fft, half_fft, chains)}

if __name__ == "__main__":
    PROPERTIES[sys.argv[1]](Random(int(sys.argv[2])))
