"""The generated inputs. Noise over a type's whole range shows a wrong tap or lost bit that a photograph would hide."""

import zlib

import cv2
import numpy as np

from .common import DATA, TYPES, Image, read, swap_red_and_blue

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


def spiral(width: int, height: int) -> Image:
    """One faint band that winds to the centre, and is bright only at its outer end."""
    image = np.zeros((height, width, 1), np.uint8)
    left, top, right, bottom, start = 4, 4, width - 4, height - 4, 4
    while min(right - left, bottom - top) >= 24:
        image[top : top + 4, start:right] = image[top:bottom, right - 4 : right] = 20
        image[bottom - 4 : bottom, left:right] = image[top + 8 : bottom, left : left + 4] = 20
        left, top, right, bottom, start = left + 8, top + 8, right - 8, bottom - 8, left
    image[4:8, 4:64, 0] = np.arange(80, 20, -1)
    return image


def strip(width: int) -> Image:
    """Short bars of different greys, up to the far end."""
    image = np.zeros((8, width, 1), np.uint8)
    for x in range(width - 20, 0, -997):
        image[2:5, x : x + 12] = generator(f"strip{x}").randint(100, 256, (3, 12, 1))
    return image


def write_scenes() -> None:
    write("scenes/spiral.png", spiral(601, 403))
    write("scenes/strip.png", strip(70000))
    y, x, _ = np.indices((80, 120, 1))
    write("scenes/chessboard.png", ((x // 10 + y // 10) % 2 * 255).astype(np.uint8))
    write("scenes/blank.png", np.full((20, 30, 1), 128, np.uint8))
    y, x, _ = np.indices((64, 96, 1))
    write("scenes/disc.png", (np.hypot(x - 30, y - 34) < 26).astype(np.uint8))


def write_descriptors() -> None:
    """Half of the queries are near copies of trains, so each test keeps some; rows repeat, so ties occur."""
    lengths = {"u8": 32, "s8": 5, "u16": 9, "s16": 7, "s32": 3, "f32": 64, "f64": 11}
    for name, length in lengths.items():
        train, query = (noise(f"{name}-{side}", length, rows, 1, name) for side, rows in (("train", 70), ("query", 24)))
        train[60:] = train[:10]
        for row in range(0, len(query), 2):
            query[row, 2:] = train[row * 2, 2:]
        query[23] = query[22]
        write(f"descriptors/{name}-query.npy", query)
        write(f"descriptors/{name}-train.npy", train)
    write(
        "descriptors/u8-more.npy",
        np.vstack([noise("more", 32, 9, 1, "u8"), np.load(DATA / "descriptors/u8-train.npy")[:4, :, None]]),
    )
    for name, width in (("mask", 70), ("more-mask", 13)):
        mask = generator(name).choice(np.array([0, 0, 1, 255], np.uint8), (24, width, 1))
        mask[3], mask[5, 1:], mask[5, 0] = 0, 0, 1
        write(f"descriptors/{name}.npy", mask)


def write_spectra() -> None:
    """Of no real image, so that the inverse must take the real part."""
    for name, shape in (("full", (7, 11, 2)), ("stack", (3, 5, 6, 2))):
        real, imaginary = generator(name).uniform(-9, 9, (2, *shape))
        write(f"spectra/{name}.npy", (real + 1j * imaginary).astype(np.complex64))
    write("fourier/stack.npy", generator("stack").uniform(-2, 2, (3, 5, 6, 4)).astype(np.float32))
    write("fourier/prime.npy", noise("prime", 37, 31, 1, "u8"))
    write("fourier/gain.png", noise("gain", WIDTH, HEIGHT, 1, "u8"))
    write("fourier/even.npy", noise("even", 12, 8, 2, "u8"))
    write("fourier/even-gain.png", noise("even-gain", 12, 8, 1, "u16"))
    y, x, _ = np.indices((64, 96, 1))
    stripes = 30 * np.cos(2 * np.pi * (x * 31 / 96 + y * 20 / 64))
    write("fourier/striped.png", np.rint(read("grey.png") // 2 + 64 + stripes).astype(np.uint8))
    write("fourier/notch.png", np.where((x == 48 + 31) & (y == 32 + 20), 0, 255).astype(np.uint8))


def write_shifts() -> None:
    """Views of the photograph at half size, so an odd offset is half a pixel. The odd sides need no padding."""
    photo = read("photo.jpg")
    for name, (width, height) in (("even", (78, 64)), ("odd", (75, 45))):
        for number, (dx, dy) in enumerate(((0, 0), (6, -4), (9, 3), (-10, 8))):
            view = photo[120 - dy :, 240 - dx :][: 2 * height, : 2 * width]
            grey = cv2.cvtColor(cv2.resize(view, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
            write(f"shifts/{name}{number}.png", np.atleast_3d(grey))


def write_all() -> None:
    for name, shape in NOISE.items():
        write(name, noise(name, *shape))
    # Black and (1, 0, 0) are grey 0, and so not selected; (0, 1, 0) is grey 1.
    colours = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (255, 255, 255)], np.uint8)
    write("operands/mask.png", colours[generator("mask").randint(0, 4, (HEIGHT, WIDTH))])
    write("operands/small-s32.npy", np.arange(-24, 25, dtype=np.int32).reshape(7, 7, 1))
    edges = [np.nan, -np.inf, np.inf, -1e30, 1e30, -1.5, -0.5, 0.5, 1.5, 2.5, 254.5, 255.5]
    write("operands/edges-f32.npy", np.array(edges, np.float32).reshape(1, -1, 1))
    holes = noise("holes", WIDTH, HEIGHT, 1, "f32")
    for value, share in ((np.inf, 0.1), (-np.inf, 0.1), (np.nan, 0.3)):
        holes[generator(str(value)).uniform(size=holes.shape) < share] = value
    write("operands/nan-f32.npy", holes)
    write_scenes()
    write_descriptors()
    write_spectra()
    write_shifts()
