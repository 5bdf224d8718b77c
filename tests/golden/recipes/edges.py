"""Derivatives take OpenCV's taps, and Canny's edges are OpenCV's."""

import cv2
import numpy as np

from .common import Cases, Image, Recipe, chain, store
from .convert import grey
from .filter import BORDERS, correlate

SCHARR = cv2.FILTER_SCHARR


def derivative(image: Image, dx: int, dy: int, aperture: int, border: str) -> Image:
    x, y = cv2.getDerivKernels(dx, dy, aperture, ktype=cv2.CV_64F)
    return correlate(image, x, y, border)


def sobel(dx: int, dy: int, aperture: int = 3, border: str = "reflect101", to: str = "f4") -> Recipe:
    return lambda image: store(derivative(image, dx, dy, aperture, border), to)


def magnitude(aperture: int = 3, border: str = "reflect101", to: str = "f4") -> Recipe:
    def run(image: Image) -> Image:
        return store(np.hypot(derivative(image, 1, 0, aperture, border), derivative(image, 0, 1, aperture, border)), to)

    return run


def laplacian(aperture: int = 1, border: str = "reflect101", to: str = "f4") -> Recipe:
    def run(image: Image) -> Image:
        return store(derivative(image, 2, 0, aperture, border) + derivative(image, 0, 2, aperture, border), to)

    return run


def canny(low: float, high: float) -> Recipe:
    return lambda image: np.atleast_3d(cv2.Canny(grey(image), low, high))


def canny_with_border(low: float, high: float, border: str) -> Recipe:
    def run(image: Image) -> Image:
        dx, dy = (sobel(*order, border=border, to="i2")(image) for order in ((1, 0), (0, 1)))
        return np.atleast_3d(cv2.Canny(dx, dy, low, high))

    return run


def whole_spiral(image: Image) -> Image:
    edges = canny(30, 250)(image)
    assert np.count_nonzero(edges) > 0.99 * np.count_nonzero(canny(30, 30)(image)) > image.size / 5
    assert not canny(250, 250)(image)[16:].any()
    return edges


def without_alpha(recipe: Recipe) -> Recipe:
    return chain(lambda image: image[..., :-1], recipe)


CASES: Cases = {
    "sobel-d1,0": ("grey.png types", sobel(1, 0)),
    **{f"sobel-d1,2-w{n}": ("types/u8c3.npy tiny", sobel(1, 2, n)) for n in (1, 3, 5, 7)},
    "sobel-d0,1-s16": ("types/u8c3.npy types/u16c1.npy", sobel(0, 1, to="i2")),
    "sobel": ("grey.png types", magnitude()),
    "sobel-w5-u8": ("grey.png", magnitude(5, to="u1")),
    "sobel-alpha": ("alpha", without_alpha(magnitude())),
    **{f"sobel-{border}": ("types/u8c3.npy tiny", magnitude(7, border)) for border in BORDERS},
    "scharr-d0,1": ("types tiny", sobel(0, 1, SCHARR)),
    "scharr": ("types tiny", magnitude(SCHARR)),
    "scharr-alpha": ("alpha", without_alpha(sobel(1, 0, SCHARR))),
    "laplacian": ("grey.png types", laplacian()),
    **{f"laplacian-w{n}": ("types/u8c3.npy types/f64c1.npy", laplacian(n)) for n in (3, 5, 11)},
    "laplacian-alpha": ("alpha", without_alpha(laplacian())),
    **{f"laplacian-{border}": ("types/u8c3.npy tiny", laplacian(3, border, "i2")) for border in BORDERS},
    "canny": ("grey.png rgb.png alpha/rgba8.png tiny/1x1.npy tiny/1x7.npy tiny/5x3.npy scenes", canny(50, 150)),
    "canny-grey": ("grey.png", canny(50, 150)),
    "canny-spiral": ("scenes/spiral.png", whole_spiral),
    **{f"canny-{border}": ("grey.png", canny_with_border(50, 150, border)) for border in BORDERS},
}
