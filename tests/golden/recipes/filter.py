"""Filters are OpenCV's, in float64, over an image padded first: OpenCV lacks some types, and `wrap` in places."""

from collections.abc import Sequence

import cv2
import numpy as np

from .bitwise import bitwise
from .common import Cases, Image, Recipe, chain, each_channel, store
from .pow import power

BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "reflect": cv2.BORDER_REFLECT,
    "replicate": cv2.BORDER_REPLICATE,
    "wrap": cv2.BORDER_WRAP,
    "constant": cv2.BORDER_CONSTANT,
}
Taps = Sequence[float] | Image


def padded(image: Image, reach: tuple[int, int], border: str, operation: Recipe) -> Image:
    x, y = reach

    def run(plane: Image) -> Image:
        wide = cv2.copyMakeBorder(plane, y, y, x, x, BORDERS[border], value=0)
        return operation(wide)[y:-y, x:-x]

    return each_channel(image, run)


def correlate(image: Image, x: Taps, y: Taps, border: str, anchor: tuple[int, int] = (-1, -1)) -> Image:
    """One axis at a time, which keeps the padding of a huge window small."""
    across, down, one = np.array(x, np.float64), np.array(y, np.float64), np.ones(1)
    image = image.astype(np.float64)
    image = padded(image, (len(x), 1), border, lambda p: cv2.sepFilter2D(p, -1, across, one, anchor=(anchor[0], 0)))
    return padded(image, (1, len(y)), border, lambda p: cv2.sepFilter2D(p, -1, one, down, anchor=(0, anchor[1])))


def separable(
    x: Taps = (1,), y: Taps = (1,), anchor: tuple[int, int] = (-1, -1), border: str = "reflect101", to: str = ""
) -> Recipe:
    return lambda image: store(correlate(image, x, y, border, anchor), to or image.dtype)


def box(width: int, height: int, border: str = "reflect101", to: str = "") -> Recipe:
    def run(image: Image) -> Image:
        sums = correlate(image, [1] * width, [1] * height, border)
        return store(sums / (width * height), to or image.dtype)

    return run


def gaussian(
    sigma: tuple[float, float] = (0, 0), window: tuple[int, int] = (0, 0), border: str = "reflect101", to: str = ""
) -> Recipe:
    def run(image: Image) -> Image:
        is_u8 = image.dtype == np.uint8
        sizes = [n or round((6 if is_u8 else 8) * s + 1) | 1 for n, s in zip(window, sigma, strict=True)]
        if is_u8 and not to and max(sizes) <= 49:
            return padded(image, (49, 49), border, lambda p: cv2.GaussianBlur(p, window, sigma[0], sigmaY=sigma[1]))
        x, y = (cv2.getGaussianKernel(n, s) for n, s in zip(sizes, sigma, strict=True))
        return separable(x, y, border=border, to=to)(image)

    return run


def kernel(taps: Image, anchor: tuple[int, int] = (-1, -1), border: str = "reflect101", to: str = "") -> Recipe:
    def run(image: Image) -> Image:
        reach = (taps.shape[1], taps.shape[0])
        sums = padded(image.astype(np.float64), reach, border, lambda p: cv2.filter2D(p, -1, taps, anchor=anchor))
        return store(sums, to or image.dtype)

    return run


def unsharp(sigma: float, amount: float = 1, border: str = "reflect101", to: str = "") -> Recipe:
    def run(image: Image) -> Image:
        blurred = gaussian((sigma, sigma), border=border, to="f8")(image)
        return store(image + amount * (image - blurred), to or image.dtype)

    return run


# Eighths, which make sums of small integers exact.
LOPSIDED = np.array([[1, 0, -2, 3], [0, 4, 1, -1], [2, 0, 0, 1]]) / 8
RAMP_45X41 = (np.arange(45 * 41).reshape(41, 45) % 7 - 2) / 2048

CASES: Cases = {
    "gaussian-s2": ("rgb.png grey.png alpha/rgba8.png tiny", gaussian((2, 2))),
    "gaussian-s8": ("grey.png", gaussian((8, 8))),
    "gaussian-s9": ("grey.png", gaussian((9, 9))),
    **{f"gaussian-w{n}": ("types/u8c3.npy tiny", gaussian(window=(n, n))) for n in (3, 5, 7, 9, 11)},
    "gaussian-s0.8,3": ("types alpha", gaussian((0.8, 3))),
    "gaussian-w7x3-s1.5": ("types", gaussian((1.5, 1.5), (7, 3))),
    "gaussian-w5x13": ("types", gaussian(window=(5, 13))),
    "gaussian-s1-f32": ("types/u8c3.npy types/s16c5.npy", gaussian((1, 1), to="f4")),
    "gaussian-s250": ("tiny/5x3.npy", gaussian((250, 250))),
    **{f"gaussian-{border}": ("types/u8c3.npy tiny", gaussian((1.5, 1.5), border=border)) for border in BORDERS},
    "box-w3": ("grey.png types alpha", box(3, 3)),
    "box-w4x2": ("types", box(4, 2)),
    "box-w5-f32": ("types/u8c3.npy", box(5, 5, to="f4")),
    "box-w4095x1": ("tiny", box(4095, 1)),
    **{f"box-{border}": ("types/f32c3.npy tiny", box(15, 8, border)) for border in BORDERS},
    "separable-x": ("types alpha", separable(x=(0.1, 0.2, 0.7))),
    "separable-y": ("types", separable(y=(-1, 0, 2, 0.5))),
    "separable-anchor": ("types", separable((0.5, 0.3, 0.2), (0.1, 0.2, 0.3, 0.4), (0, 3))),
    "separable-s16": ("types/u8c3.npy", separable((-1, 0, 1), (1, 2, 1), to="i2")),
    "separable-once": ("types/u8c3.npy", separable((64, 64), (1 / 256, 1 / 256))),
    **{
        f"separable-{border}": ("types/s16c5.npy tiny", separable((0.5, 0.25, 0, 0.25), (0.25, 0, 0.75), border=border))
        for border in BORDERS
    },
    "kernel": ("grey.png types alpha", kernel(LOPSIDED)),
    "kernel-anchor": ("types/u8c3.npy", kernel(LOPSIDED, (3, 0), to="f4")),
    "kernel-45x41": ("grey.png tiny", kernel(RAMP_45X41)),
    **{f"kernel-{border}": ("types/s16c5.npy tiny", kernel(LOPSIDED, border=border)) for border in BORDERS},
    "unsharp": ("grey.png types alpha", unsharp(1.5)),
    "unsharp-m2.5-f32": ("types/u8c3.npy types/f32c3.npy", unsharp(1, 2.5, to="f4")),
    **{f"unsharp-{border}": ("types/f32c3.npy tiny", unsharp(2, border=border)) for border in BORDERS},
    "main-job": (
        "rgb.png",
        chain(gaussian((2, 2)), power(0.8, normalize=True), bitwise(np.bitwise_and, (240,), "grey.png")),
    ),
}
