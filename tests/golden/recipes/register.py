"""Rows of dx, dy and response from phaseCorrelate, less the half pixel that it adds along an odd side."""

import cv2
import numpy as np

from .common import Cases, Image, Recipe, read


def shifts(name: str, hann: bool = False, chained: bool = False) -> Recipe:
    def run(first: Image) -> Image:
        height, width, _ = first.shape
        window = cv2.createHanningWindow((width, height), cv2.CV_64F) if hann else None
        excess = np.array([cv2.getOptimalDFTSize(side) % 2 / 2 for side in (width, height)])
        reference, offset, rows = first, np.zeros(2), []
        for number in (1, 2, 3):
            frame = read(f"shifts/{name}{number}.png")
            step, response = cv2.phaseCorrelate(reference.astype(np.float64), frame.astype(np.float64), window)
            shift = offset + np.array(step) - excess
            rows.append([*shift, response])
            if chained:
                reference, offset = frame, shift
        return np.atleast_3d(np.array(rows))

    return run


def aligned(number: int) -> Recipe:
    def run(frame: Image) -> Image:
        dx, dy, _ = shifts("even", hann=True)(read("shifts/even0.png"))[number - 1, :, 0]
        matrix, flags = np.array([[1, 0, dx], [0, 1, dy]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.atleast_3d(cv2.warpAffine(frame, matrix, (78, 64), flags=flags, borderMode=cv2.BORDER_REPLICATE))

    return run


CASES: Cases = {
    "even": ("shifts/even0.png", shifts("even")),
    "even-hann": ("shifts/even0.png", shifts("even", hann=True)),
    "even-chained": ("shifts/even0.png", shifts("even", hann=True, chained=True)),
    "odd-hann": ("shifts/odd0.png", shifts("odd", hann=True)),
    "aligned": ("shifts/even2.png", aligned(2)),
}
