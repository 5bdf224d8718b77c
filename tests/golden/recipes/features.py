"""What the recipes of FAST, ORB and SURF share. A result has the rows of a keypoint file, descriptors included."""

from collections.abc import Sequence

import cv2
import numpy as np

from .common import DATA, Image, store
from .convert import grey


def plane(image: Image) -> Image:
    """Grey, scaled from the type's white to 255."""
    white = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    return store(grey(image)[..., 0] * (255 / white), np.uint8)


def given_rows() -> Image:
    return np.loadtxt(DATA / "keypoints/given.txt")


def sorted_rows(rows: Sequence[Sequence[float]], count: int | None = None) -> Image:
    table = np.array(rows, np.float32) if rows else np.empty((0, 7), np.float32)
    return np.atleast_3d(table[np.lexsort((table[:, 0], table[:, 1], -table[:, 4]))][:count])


def rows_of(points: Sequence[cv2.KeyPoint], descriptors: Image | None = None) -> Image:
    return sorted_rows(
        [
            [*p.pt, p.size, p.angle, p.response, p.octave, 0, *([] if descriptors is None else descriptors[i])]
            for i, p in enumerate(points)
        ]
    )
