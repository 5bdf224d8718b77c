"""Cut pictures from photographs: corpus.py KIND DIR COUNT WIDTH HEIGHT PHOTO...

KIND is jpg or png for files of one size; shrinking for JPEGs that are each a pixel narrower and lower than the one
before; or varied for JPEGs whose sides are up to a tenth longer or shorter.
"""

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

LEAST_SCALE = 1.2  # a frame is shrunk from a crop at least this much larger, which hides the photograph's own blocks


def load(path: str, width: int, height: int) -> np.ndarray:
    """A photograph that is too small is mirrored, since enlarging would leave the codecs little detail to work on."""
    photo = cv2.imread(path)
    if photo is None:
        sys.exit(f"corpus.py: cannot read {path!r} as a picture")
    below = max(math.ceil(height * LEAST_SCALE) + 1 - photo.shape[0], 0)
    right = max(math.ceil(width * LEAST_SCALE) + 1 - photo.shape[1], 0)
    return cv2.copyMakeBorder(photo, 0, below, 0, right, cv2.BORDER_REFLECT)


def cut(photo: np.ndarray, width: int, height: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    scale = rng.uniform(LEAST_SCALE, min(photo.shape[1] / width, photo.shape[0] / height))
    crop_width, crop_height = int(width * scale), int(height * scale)
    x = rng.integers(photo.shape[1] - crop_width + 1)
    y = rng.integers(photo.shape[0] - crop_height + 1)
    return cv2.resize(photo[y : y + crop_height, x : x + crop_width], (width, height), interpolation=cv2.INTER_AREA)


def sizes_of(kind: str, count: int, width: int, height: int) -> list[tuple[int, int]]:
    if kind == "shrinking":
        return [(width - i, height - i) for i in range(count)]
    if kind == "varied":
        return [
            (round(width * x), round(height * y)) for x, y in np.random.default_rng(0).uniform(0.9, 1.1, (count, 2))
        ]
    return [(width, height)] * count


def main() -> None:
    kind, folder = sys.argv[1], Path(sys.argv[2])
    count, width, height = map(int, sys.argv[3:6])
    suffix, options = (".png", []) if kind == "png" else (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 90])
    sizes = sizes_of(kind, count, width, height)
    widest, tallest = map(max, zip(*sizes, strict=True))
    folder.mkdir()
    with ThreadPoolExecutor() as pool:
        photos = list(pool.map(lambda path: load(path, widest, tallest), sys.argv[6:][:count]))
        files = pool.map(
            lambda i: cv2.imencode(suffix, cut(photos[i % len(photos)], *sizes[i], i), options)[1], range(count)
        )
        for index, file in enumerate(files):
            (folder / f"{index:06d}{suffix}").write_bytes(file.tobytes())


if __name__ == "__main__":
    main()
