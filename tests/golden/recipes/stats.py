"""Rows of min, max, mean and standard deviation, by numpy in float64."""

import numpy as np

from .bitwise import MASK
from .common import Cases, Image, Recipe, read
from .convert import grey


def stats(mask: str = "", channels: int | None = None) -> Recipe:
    def run(image: Image) -> Image:
        values = image[..., :channels].astype(np.float64)
        if mask:
            values = values[grey(read(mask))[..., 0] != 0]
        return np.atleast_3d([values.min(), values.max(), values.mean(), values.std()])

    return run


CASES: Cases = {
    "all": ("types tiny photo.jpg", stats()),
    "alpha": ("alpha", stats(channels=3)),
    "mask": ("types", stats(MASK)),
    "mask-alpha": ("alpha", stats(MASK, 3)),
    "photo": ("photo.jpg", stats()),
    "photo-mask": ("photo.jpg", stats("photo-mask.png")),
}
