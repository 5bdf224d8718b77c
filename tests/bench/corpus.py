"""Cut JPEGs of one size from photographs: corpus.py [--shrinking] DIR COUNT WIDTH HEIGHT PHOTO...

With --shrinking each is a pixel narrower and lower than the one before.
"""

import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

DISTINCT = 240  # further files are hard links, so a large corpus takes little room
LEAST_SCALE = 1.2  # a frame is shrunk from a crop at least this much larger, which hides the photograph's own blocks


def load(path: str, width: int, height: int) -> np.ndarray:
    """A photograph that is too small is mirrored, since enlarging would leave the codecs little detail to work on."""
    photo = cv2.imread(path)
    if photo is None:
        sys.exit(f"corpus.py: cannot read {path!r} as a picture")
    below = max(math.ceil(height * LEAST_SCALE) + 1 - photo.shape[0], 0)
    right = max(math.ceil(width * LEAST_SCALE) + 1 - photo.shape[1], 0)
    return cv2.copyMakeBorder(photo, 0, below, 0, right, cv2.BORDER_REFLECT)


def cut(photo: np.ndarray, width: int, height: int, seed: int) -> bytes:
    rng = np.random.default_rng(seed)
    scale = rng.uniform(LEAST_SCALE, min(photo.shape[1] / width, photo.shape[0] / height))
    crop_width, crop_height = int(width * scale), int(height * scale)
    x = rng.integers(photo.shape[1] - crop_width + 1)
    y = rng.integers(photo.shape[0] - crop_height + 1)
    frame = cv2.resize(photo[y : y + crop_height, x : x + crop_width], (width, height), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def main() -> None:
    step = int(sys.argv[1] == "--shrinking")
    arguments = sys.argv[1 + step :]
    folder = Path(arguments[0])
    count, width, height = map(int, arguments[1:4])
    folder.mkdir()
    files = [folder / f"{index:06d}.jpg" for index in range(count)]
    with ThreadPoolExecutor() as pool:
        photos = list(pool.map(lambda path: load(path, width, height), arguments[4:][:count]))
        frames = pool.map(
            lambda i: cut(photos[i % len(photos)], width - step * i, height - step * i, i), range(min(count, DISTINCT))
        )
        for file, frame in zip(files, frames, strict=False):
            file.write_bytes(frame)
    for index in range(DISTINCT, count):
        os.link(files[index % DISTINCT], files[index])


if __name__ == "__main__":
    main()
