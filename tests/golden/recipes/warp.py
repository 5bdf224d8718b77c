"""Warps are warpPerspective's for photographs. It rounds positions to 1/32 pixel, so noise takes numpy's float64."""

import cv2
import numpy as np

from .common import Cases, Image, Recipe, store_any
from .convert import cubic
from .filter import BORDERS

FLAGS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
TILT = np.array([[0.91, 0.23, 1.37], [-0.13, 1.09, -0.71], [0.0011, -0.0023, 1]])


def shift(dx: float, dy: float) -> Image:
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]], np.float64)


def neighbours(positions: Image, side: int, method: str, border: str) -> list[tuple[Image, Image]]:
    """The pixels and weights of each tap along one axis."""
    taps = []
    for step in {"nearest": [0], "linear": [0, 1], "cubic": [-1, 0, 1, 2]}[method]:
        at = (np.rint if method == "nearest" else np.floor)(positions) + step
        weights = {"nearest": 1, "linear": 1 - np.abs(positions - at), "cubic": cubic(positions - at)}[method]
        pixels = np.array([cv2.borderInterpolate(int(i), side, BORDERS[border]) for i in at])
        taps.append((pixels, np.where(pixels < 0, 0, weights)))
    return taps


def warp(
    matrix: Image, method: str = "linear", border: str = "constant", size: tuple[int, int] | None = None
) -> Recipe:
    def run(image: Image) -> Image:
        width, height = size or image.shape[1::-1]
        y, x = np.indices((height, width)).reshape(2, -1)
        u, v, w = np.linalg.inv(matrix) @ np.array([x, y, np.ones_like(x)])
        total = np.zeros((width * height, image.shape[2]))
        for rows, down in neighbours(v / w, image.shape[0], method, border):
            for columns, across in neighbours(u / w, image.shape[1], method, border):
                weights = (down * across)[:, None]
                with np.errstate(invalid="ignore"):
                    total += np.where(weights == 0, 0, weights * image[rows, columns])
        return store_any(total.reshape(height, width, -1), image.dtype)

    return run


def opencv(matrix: Image, flags: int, border: int = cv2.BORDER_CONSTANT) -> Recipe:
    return lambda image: np.atleast_3d(cv2.warpPerspective(image, matrix, (48, 32), flags=flags, borderMode=border))


SMALL = "types/s8c2.npy tiny/1x1.npy tiny/1x7.npy tiny/5x3.npy"
NAN = "operands/nan-f32.npy"

CASES: Cases = {
    **{f"{method}-photo": ("grey.png", opencv(TILT, flag)) for method, flag in FLAGS.items()},
    **{f"{name}-photo": ("grey.png", opencv(shift(9.25, 6.5), cv2.INTER_LINEAR, b)) for name, b in BORDERS.items()},
    "inverse-photo": ("grey.png", opencv(TILT, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)),
    **{method: ("types alpha", warp(TILT, method)) for method in FLAGS},
    **{
        f"{method}-{border}": (SMALL, warp(shift(17.3, 2.6), method, border, (34, 6)))
        for method in FLAGS
        for border in BORDERS
    },
    "whole": (f"types alpha {NAN}", warp(shift(3, -2), "nearest")),
    "half-nan": (NAN, warp(shift(0.5, 0))),
    "ties": ("types/u8c3.npy", warp(shift(0.5, -1.5), "nearest")),
    "turned": ("types/u8c3.npy", lambda image: np.rot90(image, -1)),
    "version-1": ("grey.png", opencv(np.array([[2, 0, 5], [0, 2, 7], [0, 0, 1.0]]), cv2.INTER_LINEAR)),
}
