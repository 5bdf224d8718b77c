"""What the recipes share. An image is an array of (rows, columns, channels), in RGB order."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

Image = NDArray[Any]
Recipe = Callable[[Image], Image]
# By name: the inputs, as files and directories of tests/data, and what is done to each.
Cases = dict[str, tuple[str, Recipe]]

DATA = Path(__file__).resolve().parents[2] / "data"
TYPES = {"u8": "u1", "s8": "i1", "u16": "u2", "s16": "i2", "s32": "i4", "f32": "f4", "f64": "f8"}


def expand(operands: str) -> list[Path]:
    paths = [DATA / operand for operand in operands.split()]
    return [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


def swap_red_and_blue(image: Image) -> Image:
    return image if image.shape[2] < 3 else np.dstack([image[..., 2::-1], image[..., 3:]])


def read(name: str | Path) -> Image:
    path = DATA / name
    if path.suffix == ".npy":
        return np.atleast_3d(np.load(path))
    return swap_red_and_blue(np.atleast_3d(np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))))


def store(values: Image, dtype: DTypeLike) -> Image:
    """Rounds, ties to even, and saturates."""
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.kind != "f":
        values = np.clip(np.rint(values.astype(np.float64)), np.iinfo(kind).min, np.iinfo(kind).max)
    return values.astype(kind)


def store_any(values: Image, dtype: DTypeLike) -> Image:
    """As `store`, and NaN becomes 0 or the canonical one."""
    return store(np.where(np.isnan(values), np.nan if np.dtype(dtype).kind == "f" else 0, values), dtype)


def band(image: Image, top: int) -> Image:
    """Four rows, as `band` in common.bash cuts them."""
    return image[top : top + 4]


def each_channel(image: Image, operation: Recipe) -> Image:
    return np.dstack([operation(np.ascontiguousarray(image[..., c])) for c in range(image.shape[2])])


def keeping_alpha(recipe: Recipe) -> Recipe:
    return lambda image: np.dstack([recipe(image[..., :-1]), image[..., -1]])


def chain(*recipes: Recipe) -> Recipe:
    def run(image: Image) -> Image:
        for recipe in recipes:
            image = recipe(image)
        return image

    return run
