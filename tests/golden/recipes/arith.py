"""Arithmetic is OpenCV's for u8, and numpy's in float64 for every type."""

from collections.abc import Callable

import cv2
import numpy as np

from .common import TYPES, Cases, Image, Recipe, band, keeping_alpha, read, store_any

Operation = Callable[[Image, Image], Image]

OPERATIONS: dict[str, Operation] = {
    "add": np.add,
    "sub": np.subtract,
    "absdiff": lambda a, b: np.abs(a - b),
    "mul": np.multiply,
    "div": lambda a, b: np.where(b == 0, 0, a / b),
    "min": np.fmin,  # with the next, NaN sorts last
    "max": np.maximum,
}
OPENCV: dict[str, Operation] = {
    "add": cv2.add,
    "sub": cv2.subtract,
    "absdiff": cv2.absdiff,
    "mul": cv2.multiply,
    "div": cv2.divide,
    "min": cv2.min,
    "max": cv2.max,
}


def arith(kind: str, operand: Image | tuple[float, ...], scale: float = 1, to: str = "") -> Recipe:
    def run(image: Image) -> Image:
        with np.errstate(all="ignore"):
            values = scale * OPERATIONS[kind](image.astype(np.float64), np.array(operand, np.float64))
        return store_any(values, to or image.dtype)

    return run


def of_bands(kind: str, scale: float = 1, to: str = "") -> Recipe:
    return lambda image: arith(kind, band(image, 4), scale, to)(band(image, 0))


def opencv(kind: str) -> Recipe:
    return lambda image: OPENCV[kind](image, read("operands/u8c3.npy"))


CASES: Cases = {
    **{f"{kind}-opencv": ("types/u8c3.npy", opencv(kind)) for kind in OPENCV},
    **{kind: ("types operands/nan-f32.npy", of_bands(kind)) for kind in OPERATIONS},
    **{f"{kind}-scaled": ("types/s16c5.npy", of_bands(kind, -0.37, "f8")) for kind in OPERATIONS},
    **{f"to-{name}": ("types/u8c3.npy", arith("sub", (100.25,), 3, dtype)) for name, dtype in TYPES.items()},
    "average": ("types", of_bands("add", 0.5)),
    "one-channel": ("types", arith("mul", read("operands/f64c1.npy"))),
    "other-type": ("types/u8c3.npy", arith("div", read("types/f32c3.npy"), 0.5)),
    "constant": ("types tiny", arith("add", (-20.5,))),
    "each-channel": ("types/s16c5.npy", arith("mul", (1.5, -1, 0, 0.25, 300))),
    "by-zero": ("types operands/edges-f32.npy", np.zeros_like),
    "edges": ("operands/edges-f32.npy", arith("add", (1,), to="u1")),
    "alpha-constant": ("alpha", keeping_alpha(arith("mul", (0.5, 2, 0)))),
    "alpha-image": ("alpha/rgba8.png", keeping_alpha(arith("sub", read("operands/rgba8.png")[..., :3]))),
    "alpha-colours": ("alpha", keeping_alpha(arith("sub", read("operands/u8c3.npy")))),
    "alpha-one-channel": ("alpha", keeping_alpha(arith("mul", read("operands/f64c1.npy")))),
    "alpha-operand": ("types/u8c3.npy", arith("sub", read("operands/rgba8.png")[..., :3])),
}
