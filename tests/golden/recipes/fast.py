"""FAST's corners are OpenCV's."""

import cv2

from .common import Cases, Image, Recipe, read
from .features import plane, rows_of


def corners(threshold: int = 10, mask: str = "") -> Recipe:
    detector = cv2.FastFeatureDetector.create(threshold)
    return lambda image: rows_of(detector.detect(plane(image), read(mask) if mask else None))


def all_corners(image: Image) -> Image:
    """OpenCV gives these no score, so it is found by its definition: the last threshold that leaves the corner."""
    last = {}
    for threshold in range(10, 255):
        for point in cv2.FastFeatureDetector.create(threshold, nonmaxSuppression=False).detect(plane(image)):
            point.response = threshold
            last[point.pt] = point
    return rows_of(list(last.values()))


CASES: Cases = {
    "corners": ("grey.png rgb.png types/u8c3.npy", corners()),
    "types": ("types/u16c1.npy types/f64c1.npy alpha", corners()),
    **{f"t{threshold}": ("grey.png", corners(threshold)) for threshold in (0, 60, 255)},
    "all": ("grey.png", all_corners),
    "mask": ("grey.png", corners(mask="scenes/disc.png")),
    "sizes": ("tiny/1x1.npy tiny/1x7.npy tiny/5x3.npy scenes/blank.png scenes/strip.png", corners()),
}
