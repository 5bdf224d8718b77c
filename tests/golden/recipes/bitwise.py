"""Bitwise operations are numpy's, on the samples viewed as unsigned integers."""

import numpy as np

from .common import Cases, Image, Recipe, keeping_alpha, read
from .convert import grey


def bits(image: Image) -> Image:
    return image.view(f"u{image.itemsize}")


def masked(result: Image, image: Image, mask: str, keep: bool) -> Image:
    if mask:
        result = np.where(grey(read(mask)) != 0, result, bits(image) if keep else 0)
    return result.view(image.dtype)


def invert(mask: str = "", keep: bool = False) -> Recipe:
    return lambda image: masked(~bits(image), image, mask, keep)


def bitwise(operation: np.ufunc, operand: str | tuple[float, ...], mask: str = "", keep: bool = False) -> Recipe:
    def run(image: Image) -> Image:
        other = read(operand)[..., : image.shape[2]] if isinstance(operand, str) else np.array(operand, image.dtype)
        return masked(operation(bits(image), bits(other)), image, mask, keep)

    return run


MASK = "operands/mask.png"

CASES: Cases = {
    "not": ("types tiny", invert()),
    "not-mask": ("types", invert(MASK)),
    "not-mask-keep": ("types", invert(MASK, keep=True)),
    "not-alpha": ("alpha", keeping_alpha(invert())),
    "not-mask-alpha": ("alpha", keeping_alpha(invert(MASK))),
    "and-image": ("types/u8c3.npy", bitwise(np.bitwise_and, "operands/u8c3.npy")),
    "or-image-mask": ("types/s16c5.npy", bitwise(np.bitwise_or, "operands/s16c5.npy", MASK)),
    "xor-image-mask-keep": ("types/f64c1.npy", bitwise(np.bitwise_xor, "operands/f64c1.npy", MASK, keep=True)),
    "xor-image-alpha": ("alpha/rgba8.png", keeping_alpha(bitwise(np.bitwise_xor, "operands/rgba8.png"))),
    "and-c113": ("types tiny", bitwise(np.bitwise_and, (113,))),
    "or-each-channel": ("types/s16c5.npy", bitwise(np.bitwise_or, (1, -256, 15, 0, 4660))),
    "xor-c1.5": ("types/f32c3.npy types/f64c1.npy", bitwise(np.bitwise_xor, (1.5,))),
    "and-colour-alpha": ("alpha", keeping_alpha(bitwise(np.bitwise_and, (224, 192, 128)))),
}
