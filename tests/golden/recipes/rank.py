"""Medians and morphology: OpenCV's for photographs, and by numpy's sort, which puts NaN last, for every type."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .common import Cases, Image, Recipe, chain, store
from .filter import BORDERS, padded


def ranked(width: int, height: int, rank: int, border: str) -> Recipe:
    def of_plane(wide: Image) -> Image:
        spread = np.pad(wide, ((height // 2, (height - 1) // 2), (width // 2, (width - 1) // 2)))
        windows = sliding_window_view(spread, (height, width))[height:-height, width:-width]
        picked = np.sort(windows.reshape(*windows.shape[:2], -1))[..., rank]
        return np.pad(picked, ((height, height), (width, width)))

    return lambda image: padded(image, (width, height), border, of_plane)


def median(side: int, border: str = "replicate") -> Recipe:
    return ranked(side, side, side * side // 2, border)


def erode(width: int, height: int, border: str = "replicate") -> Recipe:
    return chain(ranked(width, 1, 0, border), ranked(1, height, 0, border))


def dilate(width: int, height: int, border: str = "replicate") -> Recipe:
    return chain(ranked(width, 1, -1, border), ranked(1, height, -1, border))


def opening(width: int, height: int, border: str = "replicate") -> Recipe:
    return chain(erode(width, height, border), dilate(width, height, border))


def closing(width: int, height: int, border: str = "replicate") -> Recipe:
    return chain(dilate(width, height, border), erode(width, height, border))


def opencv_median(side: int) -> Recipe:
    return lambda image: np.atleast_3d(cv2.medianBlur(image, side))


def opencv_morphology(operation: int, width: int, height: int) -> Recipe:
    return lambda image: np.atleast_3d(cv2.morphologyEx(image, operation, np.ones((height, width), np.uint8)))


MORPHOLOGY: dict[str, tuple[Callable[[int, int], Recipe], int]] = {
    "erode": (erode, cv2.MORPH_ERODE),
    "dilate": (dilate, cv2.MORPH_DILATE),
    "open": (opening, cv2.MORPH_OPEN),
    "close": (closing, cv2.MORPH_CLOSE),
}
NAN = "operands/nan-f32.npy"

CASES: Cases = {
    **{f"median-photo-w{n}": ("grey.png alpha/rgba8.png", opencv_median(n)) for n in (3, 5, 19)},
    **{f"median-w{n}": ("types alpha", median(n)) for n in (3, 5, 7)},
    **{f"median-nan-w{n}": (NAN, median(n)) for n in (3, 5, 7)},
    **{f"median-{border}": ("types/s16c5.npy tiny", median(5, border)) for border in BORDERS},
    "median-w301": ("tiny/5x3.npy tiny/1x1.npy", median(301, "reflect")),
    "median-f32": ("types/u8c3.npy", chain(median(3), lambda image: store(image, "f4"))),
    **{f"{kind}-photo": ("grey.png", opencv_morphology(code, 15, 6)) for kind, (_, code) in MORPHOLOGY.items()},
    **{kind: ("types alpha", recipe(4, 3)) for kind, (recipe, _) in MORPHOLOGY.items()},
    **{f"{kind}-nan": (NAN, recipe(2, 2)) for kind, (recipe, _) in MORPHOLOGY.items()},
    **{f"open-{border}": ("types/s16c5.npy tiny", opening(4, 2, border)) for border in BORDERS},
    "dilate-w4095": ("tiny types/f64c1.npy", dilate(4095, 4095)),
}
