"""Conversions are OpenCV's where it has the type, and else the same definitions in numpy's float64."""

import cv2
import numpy as np

from .common import TYPES, Cases, Image, Recipe, chain, store


def crop(width: int, height: int, x: int, y: int) -> Recipe:
    return lambda image: image[y : y + height, x : x + width]


def grey(image: Image) -> Image:
    if image.shape[2] == 1:
        return image
    return np.atleast_3d(cv2.cvtColor(np.ascontiguousarray(image[..., :3]), cv2.COLOR_RGB2GRAY))


def opencv_resize(width: int, height: int, interpolation: int) -> Recipe:
    return lambda image: np.atleast_3d(cv2.resize(image, (width, height), interpolation=interpolation))


def area_weights(old: int, new: int) -> Image:
    edges, pixels = np.arange(new + 1)[:, None] * old / new, np.arange(old)
    weights: Image = np.clip(np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels), 0, 1) * new / old
    return weights


def linear_weights(old: int, new: int) -> Image:
    positions = np.clip((np.arange(new)[:, None] + 0.5) * old / new - 0.5, 0, old - 1)
    weights: Image = np.clip(1 - np.abs(positions - np.arange(old)), 0, 1)
    return weights


def resize(width: int, height: int) -> Recipe:
    """For all seven types: OpenCV's weights are f32, too coarse for s32 and f64."""

    def run(image: Image) -> Image:
        old_height, old_width = image.shape[:2]
        weights = area_weights if width <= old_width and height <= old_height else linear_weights
        values = np.einsum("yi,ijc,xj->yxc", weights(old_height, height), image, weights(old_width, width))
        return store(values, image.dtype)

    return run


def linear(scale: float = 1, offset: float = 0, level: float | None = None, to: str = "") -> Recipe:
    def run(image: Image) -> Image:
        values = image.astype(np.float64) * scale + offset
        if level is not None:
            values = np.where(values > level, 255, 0)
        return store(np.where(np.isnan(values), 0, values), to or image.dtype)

    return run


CASES: Cases = {
    "copy": ("types alpha tiny", lambda image: image),
    "crop": ("types alpha", crop(7, 4, 6, 5)),
    "grey": ("rgb.png types/u8c3.npy types/u16c1.npy types/f32c3.npy alpha", grey),
    "shrink-photo": ("rgb.png", opencv_resize(37, 29, cv2.INTER_AREA)),
    "enlarge-photo": ("grey.png", opencv_resize(101, 77, cv2.INTER_LINEAR)),
    "width": ("rgb.png", opencv_resize(25, 17, cv2.INTER_AREA)),
    "height": ("rgb.png", opencv_resize(30, 20, cv2.INTER_AREA)),
    "shrink": ("types alpha", resize(5, 4)),
    "enlarge": ("types alpha tiny/1x1.npy", resize(17, 10)),
    "wider-and-lower": ("types", resize(15, 4)),
    "one-pixel": ("types tiny", resize(1, 1)),
    "scale": ("types", linear(1.7, -40.2)),
    "scale-u16": ("types/u8c3.npy", linear(257, to="u2")),
    "threshold": ("types/u8c3.npy types/s16c5.npy types/f32c3.npy grey.png", linear(level=1)),
    "threshold-scaled": ("grey.png", linear(2, 0, 200)),
    **{f"to-{name}": ("types", linear(to=dtype)) for name, dtype in TYPES.items()},
    "edges": ("operands/edges-f32.npy", linear(to="u1")),
    "all": (
        "rgb.png",
        chain(crop(60, 45, 11, 7), grey, opencv_resize(31, 22, cv2.INTER_AREA), linear(-1, 100, to="i2")),
    ),
}
