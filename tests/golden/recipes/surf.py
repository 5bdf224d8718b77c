"""SURF (Bay, Ess, Tuytelaars and Van Gool 2008) with OpenCV's conventions, written plainly in doubles.

OpenCV's packages leave SURF out, for its patent.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from .common import Cases, Image, Recipe, read
from .convert import area_weights
from .features import given_rows, plane, sorted_rows

# Left, top, right, bottom and weight, in a filter of 9 by 9.
Boxes = list[tuple[int, int, int, int, int]]
DXX: Boxes = [(0, 2, 3, 7, 1), (3, 2, 6, 7, -2), (6, 2, 9, 7, 1)]
DYY: Boxes = [(2, 0, 7, 3, 1), (2, 3, 7, 6, -2), (2, 6, 7, 9, 1)]
DXY: Boxes = [(1, 1, 4, 4, 1), (5, 1, 8, 4, -1), (1, 5, 4, 8, -1), (5, 5, 8, 8, 1)]
UPRIGHT = 270


def box_sum(sums: Image, x: Image, y: Image, width: int, height: int) -> Image:
    return np.asarray(sums[y + height, x + width] - sums[y, x + width] - sums[y + height, x] + sums[y, x])


def derivative(sums: Image, x: Image, y: Image, size: int, boxes: Boxes) -> Image:
    total = np.zeros(x.shape)
    for *edges, weight in boxes:
        left, top, right, bottom = (round(edge * size / 9) for edge in edges)
        total += (
            weight * box_sum(sums, x + left, y + top, right - left, bottom - top) / ((right - left) * (bottom - top))
        )
    return total


def hessian_layer(sums: Image, size: int, step: int) -> Image:
    """The determinant and the trace on the octave's grid; 0 where the filter does not fit."""
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    layer = np.zeros((2, height // step, width // step))
    x, y = np.meshgrid(np.arange(0, width - size + 1, step), np.arange(0, height - size + 1, step))
    xx, yy, xy = (derivative(sums, x, y, size, boxes) for boxes in (DXX, DYY, DXY))
    margin = size // 2 // step
    layer[:, y // step + margin, x // step + margin] = xx * yy - 0.81 * xy**2, xx + yy
    return layer


def newton_step(cube: Image) -> Image | None:
    """Towards the peak of 3x3x3 values, along layer, y and x."""

    def at(offset: Image) -> float:
        return float(cube[tuple(offset + 1)])

    axes = np.eye(3, dtype=int)
    gradient = np.array([(at(a) - at(-a)) / 2 for a in axes])
    hessian = np.zeros((3, 3))
    for i, a in enumerate(axes):
        for j, b in enumerate(axes):
            mixed = 0 if i == j else (at(a + b) - at(a - b) - at(b - a) + at(-a - b)) / 4
            hessian[i, j] = at(a) + at(-a) - 2 * cube[1, 1, 1] if i == j else mixed
    if np.linalg.det(hessian) == 0:
        return None
    offset = np.linalg.solve(hessian, -gradient)
    return offset if 0 < np.abs(offset).max() <= 1 else None


def detect(sums: Image, selected: Image, threshold: float, octave: int, layers: int) -> Iterator[list[float]]:
    step = 2**octave
    sizes = [(9 + 6 * layer) * step for layer in range(layers + 2)]
    dets, traces = np.stack([hessian_layer(sums, size, step) for size in sizes], axis=1)
    for layer in range(1, layers + 1):
        size, margin = sizes[layer], sizes[layer + 1] // 2 // step + 1
        for row, column in np.argwhere(dets[layer, margin:-margin, margin:-margin] > threshold) + margin:
            cube = dets[layer - 1 : layer + 2, row - 1 : row + 2, column - 1 : column + 2]
            if (cube >= cube[1, 1, 1]).sum() > 1 or (offset := newton_step(cube)) is None:
                continue
            top, left = step * (np.array([row, column]) - size // 2 // step)
            y, x = np.array([top, left]) + (size - 1) / 2 + step * offset[1:]
            if selected[top : top + size, left : left + size].mean() >= 0.5 and selected[round(y), round(x)]:
                sign = np.sign(traces[layer, row, column])
                yield [x, y, round(size + 6 * step * offset[0]), -1, cube[1, 1, 1], octave, sign]


def orient(sums: Image, x: float, y: float, scale: float, upright: bool) -> float | None:
    half = round(2 * scale)
    side = 2 * half
    if side > min(sums.shape):
        return None
    if upright:
        return UPRIGHT
    u, v = np.mgrid[-6:7, -6:7]
    left, top = (np.rint(centre + steps * scale - (side - 1) / 2).astype(int) for centre, steps in ((x, u), (y, v)))
    used = (u**2 + v**2 <= 36) & (left >= 0) & (top >= 0) & (left + side < sums.shape[1]) & (top + side < sums.shape[0])
    if not used.any():
        return None
    left, top, weights = left[used], top[used], np.exp(-(u**2 + v**2) / (2 * 2.5**2))[used]
    right = weights * (box_sum(sums, left + half, top, half, side) - box_sum(sums, left, top, half, side))
    up = weights * (box_sum(sums, left, top, side, half) - box_sum(sums, left, top + half, side, half))
    degrees = np.rint(np.degrees(np.arctan2(up, right)))
    in_sector = np.abs((degrees - np.arange(0, 360, 5)[:, None] + 180) % 360 - 180) < 30
    totals = (in_sector * (right - 1j * up)).sum(axis=1)
    return float(np.angle(totals[np.abs(totals).argmax()], deg=True) % 360)


def clamped(grey: Image, x: Image, y: Image) -> Image:
    return np.asarray(grey[y.clip(0, grey.shape[0] - 1).astype(int), x.clip(0, grey.shape[1] - 1).astype(int)], float)


def upright_window(grey: Image, x: float, y: float, side: int) -> Image:
    i, j = np.mgrid[:side, :side]
    return clamped(grey, round(x - (side - 1) / 2) + i, round(y + (side - 1) / 2) - j)


def turned_window(grey: Image, x: float, y: float, side: int, angle: float) -> Image:
    i, j = np.mgrid[:side, :side] - (side - 1) / 2
    places = x + 1j * y + (j + 1j * i) * np.exp(1j * np.radians(angle))
    left, top = np.floor(places.real), np.floor(places.imag)
    a, b = places.real - left, places.imag - top
    upper, lower = ((1 - a) * clamped(grey, left, row) + a * clamped(grey, left + 1, row) for row in (top, top + 1))
    inside = (left >= 0) & (top >= 0) & (left < grey.shape[1] - 1) & (top < grey.shape[0] - 1)
    nearest = clamped(grey, np.rint(places.real), np.rint(places.imag))
    return np.where(inside, np.rint((1 - b) * upper + b * lower), nearest)


def describe(window: Image, extended: bool) -> Image:
    shrink = area_weights(len(window), 21)
    patch = np.rint(shrink @ window @ shrink.T)
    taps = np.exp(-((np.arange(20) - 9.5) ** 2) / (2 * 3.3**2))
    dx = np.diff(patch[1:] + patch[:-1], axis=1) * np.outer(taps, taps)
    dy = np.diff(patch[:, 1:] + patch[:, :-1], axis=0) * np.outer(taps, taps)
    parts = [dx, dy, abs(dx), abs(dy)]
    if extended:
        halves = (dx * (dy >= 0), dx * (dy < 0), dy * (dx >= 0), dy * (dx < 0))
        parts = [part for half in halves for part in (half, abs(half))]
    values = np.dstack(parts).reshape(4, 5, 4, 5, -1).sum(axis=(1, 3)).ravel()
    return np.asarray(values / (np.linalg.norm(values) or 1))


def features(
    threshold: float = 100,
    octaves: int = 4,
    layers: int = 3,
    count: int | None = None,
    length: int = 0,
    upright: bool = False,
    mask: str = "",
    given: Image | None = None,
) -> Recipe:
    """`length` is the descriptor's: 0, 64 or 128."""

    def run(image: Image) -> Image:
        grey = plane(image)
        sums, selected = cv2.integral(grey), read(mask)[..., 0] != 0 if mask else np.ones(grey.shape, bool)
        found = (row for octave in range(octaves) for row in detect(sums, selected, threshold, octave, layers))
        rows = []
        for x, y, size, _, *labels in found if given is None else given:
            scale = 1.2 * size / 9
            if (angle := orient(sums, x, y, scale, upright)) is None:
                continue
            rows.append([x, y, size, angle, *labels])
            if length:
                side = int(21 * (np.float32(size) * np.float32(1.2) / np.float32(9)))  # as OpenCV rounds it
                window = upright_window(grey, x, y, side) if upright else turned_window(grey, x, y, side, angle)
                rows[-1].extend(describe(window, length == 128))
        return sorted_rows(rows, count)

    return run


CASES: Cases = {
    "points": ("grey.png rgb.png photo.jpg", features()),
    "t2000": ("photo.jpg", features(2000)),
    "c2-l5": ("photo.jpg", features(1000, octaves=2, layers=5)),
    "c6-l1": ("photo.jpg", features(1000, octaves=6, layers=1)),
    "mask": ("photo.jpg", features(1000, mask="photo-mask.png")),
    "described": ("photo.jpg", features(count=40, length=64)),
    "extended": ("photo.jpg", features(count=20, length=128)),
    "upright": ("photo.jpg", features(count=20, length=64, upright=True)),
    "given": ("photo.jpg", features(length=64, given=given_rows())),
}
