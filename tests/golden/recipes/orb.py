"""ORB's features are OpenCV's. Descriptors are left out where they come from its random generator."""

from typing import Any

import cv2
import numpy as np

from .common import Cases, Image, Recipe, read
from .features import given_rows, plane, rows_of


def features(count: int = 60, mask: str = "", described: bool = True, **options: Any) -> Recipe:
    def run(image: Image) -> Image:
        selected = np.where(read(mask), 255, 0).astype(np.uint8) if mask else None
        points, descriptors = cv2.ORB.create(count, **options).detectAndCompute(plane(image), selected)
        return rows_of(points, descriptors if described else None)

    return run


def given(image: Image) -> Image:
    points = [
        cv2.KeyPoint(x, y, size, angle, response, int(octave))
        for x, y, size, angle, response, octave, _ in given_rows()
    ]
    return rows_of(*cv2.ORB.create().compute(plane(image), points))


CASES: Cases = {
    "features": ("photo.jpg", features(500)),
    "s1.5-l3": ("photo.jpg", features(scaleFactor=1.5, nlevels=3)),
    "l1": ("photo.jpg", features(nlevels=1)),
    "f2": ("photo.jpg", features(firstLevel=2)),
    "e80": ("photo.jpg", features(edgeThreshold=80)),
    "t90": ("photo.jpg", features(500, fastThreshold=90, described=False)),
    "fast-score": ("photo.jpg", features(scoreType=cv2.ORB_FAST_SCORE)),
    **{f"p{side}": ("photo.jpg", features(patchSize=side, described=False)) for side in (15, 48)},
    "mask": ("photo.jpg", features(mask="photo-mask.png")),
    "given": ("photo.jpg", given),
}
