"""Responses and corners are OpenCV's. Corners are rows of x, y and response."""

import cv2
import numpy as np

from .common import Cases, Image, Recipe, read
from .convert import grey
from .edges import SCHARR, derivative
from .filter import BORDERS, correlate


def plane(image: Image) -> Image:
    return grey(image).astype(np.uint8 if image.dtype == np.uint8 else np.float32)


def response(block: int = 3, aperture: int = 3, k: float = 0.04, border: str = "reflect101") -> Recipe:
    return lambda image: np.atleast_3d(cv2.cornerHarris(plane(image), block, aperture, k, borderType=BORDERS[border]))


def eigenvalue(image: Image) -> Image:
    return np.atleast_3d(cv2.cornerMinEigenVal(plane(image), 3))


def wrapped_response(image: Image) -> Image:
    """By the formula, since OpenCV has no `wrap` here. For u8, at block 4 and aperture 5."""
    gx, gy = (derivative(grey(image), dx, 1 - dx, 5, "wrap") / (16 * 4 * 255) for dx in (1, 0))
    a, b, c = (correlate(product, [1] * 4, [1] * 4, "wrap") for product in (gx * gx, gx * gy, gy * gy))
    return np.asarray(a * c - b * b - 0.04 * (a + c) ** 2, np.float32)


def corners(
    count: int = 0, quality: float = 0.01, distance: float = 5, mask: str = "", harris: bool = True, block: int = 3
) -> Recipe:
    def run(image: Image) -> Image:
        points, responses = cv2.goodFeaturesToTrackWithQuality(
            plane(image),
            count,
            quality,
            distance,
            read(mask) if mask else np.ones(image.shape[:2], np.uint8),
            blockSize=block,
            useHarrisDetector=harris,
        )
        if points is None:
            return np.empty((0, 3, 1), np.float32)
        return np.atleast_3d(np.column_stack([points.reshape(-1, 2), responses.ravel()]))

    return run


def subpixel(image: Image) -> Image:
    rows = corners(count=20)(image)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)
    rows[:, :2, 0] = cv2.cornerSubPix(plane(image), rows[:, :2, 0].copy(), (5, 5), (-1, -1), criteria)
    return rows


SMALL = "types/u8c3.npy tiny/5x3.npy"

CASES: Cases = {
    "response": ("grey.png alpha types/f32c3.npy types/f64c1.npy types/u16c1.npy tiny/1x1.npy", response()),
    "response-k0.15": (SMALL, response(k=0.15)),
    "eigenvalue": ("types/u8c3.npy types/f32c3.npy", eigenvalue),
    **{f"response-w{n}": (SMALL, response(block=n)) for n in (2, 5, 8, 31)},
    **{f"response-a{n}": (SMALL, response(aperture=n)) for n in (1, 5, 7)},
    "response-ascharr": (SMALL, response(aperture=SCHARR)),
    **{f"response-{border}": (SMALL, response(4, 5, border=border)) for border in BORDERS if border != "wrap"},
    "response-wrap": (SMALL, wrapped_response),
    "corners": ("grey.png rgb.png photo.jpg types/f32c3.npy", corners()),
    "corners-eigenvalue": ("grey.png", corners(harris=False, block=5)),
    "corners-q0.2": ("grey.png", corners(quality=0.2)),
    **{f"corners-d{d}": ("grey.png", corners(quality=0.001, distance=d)) for d in (0, 2.5, 20, 1000)},
    "corners-n7": ("grey.png", corners(count=7)),
    "corners-mask": ("grey.png", corners(mask="scenes/disc.png")),
    "corners-subpixel": ("grey.png", subpixel),
    "chessboard": ("scenes/chessboard.png", corners()),
    "chessboard-d15-n20": ("scenes/chessboard.png", corners(count=20, distance=15)),
    "sizes": ("tiny/1x1.npy tiny/1x7.npy scenes/blank.png scenes/strip.png", corners()),
}
