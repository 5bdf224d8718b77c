"""Powers are numpy's, in float64, which holds every whole power that an s32 can."""

import numpy as np

from .common import Cases, Image, Recipe, keeping_alpha, store


def power(exponent: float, normalize: bool = False) -> Recipe:
    def run(image: Image) -> Image:
        white = np.iinfo(image.dtype).max if normalize and image.dtype.kind != "f" else 1
        x = image.astype(np.float64) / white
        return store(white * (x if exponent == int(exponent) else np.abs(x)) ** exponent, image.dtype)

    return run


CASES: Cases = {
    "p0": ("types", power(0)),
    "p3": ("types tiny", power(3)),
    "p7": ("operands/small-s32.npy", power(7)),
    "p0.5": ("types", power(0.5)),
    "p-2": ("types/f32c3.npy types/f64c1.npy", power(-2)),
    "gamma0.8": ("grey.png types tiny", power(0.8, normalize=True)),
    "gamma3": ("types", power(3, normalize=True)),
    "gamma2.2-alpha": ("alpha", keeping_alpha(power(2.2, normalize=True))),
}
