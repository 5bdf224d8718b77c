"""The generated inputs. Noise over a type's whole range shows a wrong tap or lost bit that a photograph would hide."""

import zlib

import cv2
import numpy as np

from .common import DATA, TYPES, Image, swap_red_and_blue

WIDTH, HEIGHT = 13, 9
CHANNELS = {"u8": 3, "s8": 2, "u16": 1, "s16": 5, "s32": 2, "f32": 3, "f64": 1}

# File: width, height, channels, type.
NOISE = {
    **{f"types/{name}c{count}.npy": (WIDTH, HEIGHT, count, name) for name, count in CHANNELS.items()},
    "alpha/rgba16.png": (WIDTH, HEIGHT, 4, "u16"),
    "alpha/rgba8.png": (WIDTH, HEIGHT, 4, "u8"),
    "tiny/1x1.npy": (1, 1, 3, "u8"),
    "tiny/1x7.npy": (1, 7, 1, "u8"),
    "tiny/5x3.npy": (5, 3, 3, "u8"),
    "tiny/70x1.npy": (70, 1, 7, "u8"),
    **{f"operands/{name}c{CHANNELS[name]}.npy": (WIDTH, HEIGHT, CHANNELS[name], name) for name in ("u8", "s16", "f64")},
    "operands/rgba8.png": (WIDTH, HEIGHT, 4, "u8"),
}


def generator(name: str) -> np.random.RandomState:
    """Seeded by name, so that a new input changes no other. RandomState's stream is fixed for good."""
    return np.random.RandomState(zlib.crc32(name.encode()))


def noise(name: str, width: int, height: int, channels: int, type_name: str) -> Image:
    dtype, shape = np.dtype(TYPES[type_name]), (height, width, channels)
    if dtype.kind == "f":
        return generator(name).uniform(-2, 2, shape).astype(dtype)
    return generator(name).randint(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape).astype(dtype)


def write(name: str, image: Image) -> None:
    path = DATA / name
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, image[..., 0] if image.shape[2] == 1 else image)
    else:
        cv2.imwrite(str(path), swap_red_and_blue(image))


def write_all() -> None:
    for name, shape in NOISE.items():
        write(name, noise(name, *shape))
    # Black and (1, 0, 0) are grey 0, and so not selected; (0, 1, 0) is grey 1.
    colours = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (255, 255, 255)], np.uint8)
    write("operands/mask.png", colours[generator("mask").randint(0, 4, (HEIGHT, WIDTH))])
    write("operands/small-s32.npy", np.arange(-24, 25, dtype=np.int32).reshape(7, 7, 1))
    edges = [np.nan, -np.inf, np.inf, -1e30, 1e30, -1.5, -0.5, 0.5, 1.5, 2.5, 254.5, 255.5]
    write("operands/edges-f32.npy", np.array(edges, np.float32).reshape(1, -1, 1))
