"""Stacks are numpy's, in float64. Its sort puts NaN last. The frames are bands of one picture, each a row lower."""

import numpy as np

from .common import TYPES, Cases, Image, Recipe, band, read, store_any

KINDS = ("mean", "median", "min", "max")


def combine(kind: str, frames: list[Image], to: str = "") -> Image:
    values, count = np.array(frames, np.float64), len(frames)
    ranks = {"median": [(count - 1) // 2, count // 2], "min": [0], "max": [-1]}
    with np.errstate(invalid="ignore"):
        picked = values if kind == "mean" else np.sort(values, axis=0)[ranks[kind]]
        return store_any(picked.mean(axis=0), to or frames[0].dtype)


def of_bands(kind: str, count: int, to: str = "") -> Recipe:
    return lambda image: combine(kind, [band(image, top) for top in range(count)], to)


def of_views(kind: str) -> Recipe:
    return lambda _: combine(kind, [read(f"shifts/odd{number}.png") for number in range(4)])


EVERY_TYPE = "types alpha operands/nan-f32.npy"

CASES: Cases = {
    **{kind: (EVERY_TYPE, of_bands(kind, 4)) for kind in KINDS},
    **{f"{kind}-odd": (EVERY_TYPE, of_bands(kind, 5)) for kind in ("mean", "median")},
    **{f"{kind}-views": ("shifts/odd0.png", of_views(kind)) for kind in KINDS},
    **{f"{kind}-f32": ("types/u8c3.npy", of_bands(kind, 4, "f4")) for kind in KINDS},
    **{f"to-{name}": ("types/s8c2.npy operands/nan-f32.npy", of_bands("mean", 4, to)) for name, to in TYPES.items()},
}
