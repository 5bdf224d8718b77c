"""Transforms are numpy's, in float64. Counted from the end, the axes suit a stack too."""

import numpy as np

from .common import Cases, Image, Recipe, chain, read, store

AXES = (-3, -2)


def forward(image: Image) -> Image:
    return np.fft.fft2(image.astype(np.float64), axes=AXES).astype(np.complex64)


def half(spectrum: Image) -> Image:
    return spectrum[..., : spectrum.shape[-2] // 2 + 1, :]


def hann(image: Image) -> Image:
    window = np.outer(np.hanning(image.shape[-3]), np.hanning(image.shape[-2]))
    return np.asarray(image * window[..., None])


def gain(name: str) -> Recipe:
    def run(spectrum: Image) -> Image:
        painted = read(name)
        own = np.fft.ifftshift(painted / np.iinfo(painted.dtype).max, AXES)
        opposite = np.roll(own[::-1, ::-1], 1, AXES)
        return np.asarray(spectrum * np.minimum(own, opposite), np.complex64)

    return run


def picture(spectrum: Image) -> Image:
    levels = np.fft.fftshift(np.log1p(np.abs(spectrum)), AXES)
    return store(255 * (levels - levels.min()) / np.ptp(levels), np.uint8)


def inverse(spectrum: Image) -> Image:
    return np.fft.ifft2(spectrum.astype(np.complex128), axes=AXES).real.astype(np.float32)


def inverse_of_half(width: int | None) -> Recipe:
    def run(spectrum: Image) -> Image:
        shape = (spectrum.shape[-3], width or 2 * (spectrum.shape[-2] - 1))
        return np.fft.irfft2(spectrum.astype(np.complex128), shape, AXES).astype(np.float32)

    return run


SHAPES = "fourier/prime.npy fourier/even.npy fourier/stack.npy tiny"

CASES: Cases = {
    "types": ("types", forward),
    "shapes": (SHAPES, forward),
    "half": (SHAPES, chain(forward, half)),
    "hann": (SHAPES, chain(hann, forward)),
    "alpha": ("alpha", lambda image: forward(image[..., :-1])),
    "picture": ("grey.png fourier/prime.npy types/u8c3.npy", chain(forward, picture)),
    "gain": ("types/u8c3.npy", chain(forward, gain("fourier/gain.png"))),
    "gain-half": ("fourier/even.npy", chain(forward, gain("fourier/even-gain.png"), half)),
    "inverse": ("spectra", inverse),
    "inverse-half": ("spectra", inverse_of_half(None)),
    "inverse-odd": ("spectra/full.npy", inverse_of_half(21)),
    "notch": ("fourier/striped.png", chain(forward, gain("fourier/notch.png"), inverse, lambda x: store(x, np.uint8))),
}
