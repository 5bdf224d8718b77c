"""Matches are BFMatcher's, as rows of query, train, image and distance. It lacks most types, which numpy measures."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from .common import TYPES, Cases, Image, Recipe, read

NORMS = {"l2": cv2.NORM_L2, "l1": cv2.NORM_L1, "hamming": cv2.NORM_HAMMING, "hamming2": cv2.NORM_HAMMING2}
RADII = {"u8": ("hamming", 118), "f32": ("l2", 11.5)}
Found = Sequence[Sequence[cv2.DMatch]]


def load(name: str) -> Image:
    return read(f"descriptors/{name}.npy")[..., 0]


def table(matches: Iterable[cv2.DMatch]) -> Image:
    rows = sorted((m.queryIdx, m.distance, m.imgIdx, m.trainIdx) for m in matches)
    return np.array(rows, np.float64)[:, [0, 3, 2, 1], None]


def knn(query: Image, norm: str, trains: Sequence[str], k: int, masks: Sequence[str] = ()) -> Found:
    matcher = cv2.BFMatcher(NORMS[norm])
    matcher.add([load(name) for name in trains])
    return matcher.knnMatch(query[..., 0], k=k, masks=[load(name) for name in masks])


def nearest(norm: str, trains: str, k: int = 1, masks: str = "", radius: float = np.inf) -> Recipe:
    return lambda query: table(
        m for found in knn(query, norm, trains.split(), k, masks.split()) for m in found if m.distance < radius
    )


def tested(norm: str, train: str, ratio: float = 0, mutual: bool = False, radius: float = np.inf) -> Recipe:
    def recipe(query: Image) -> Image:
        back = cv2.BFMatcher(NORMS[norm]).match(load(train), query[..., 0])
        return table(
            first
            for first, second in knn(query, norm, [train], 2)
            if first.distance < radius
            and (not ratio or first.distance < ratio * second.distance)
            and (not mutual or back[first.trainIdx].trainIdx == first.queryIdx)
        )

    return recipe


def by_numpy(norm: str, train: str) -> Recipe:
    def recipe(query: Image) -> Image:
        a, b = query[..., 0], load(train)
        if norm == "hamming":
            distances = np.unpackbits((a[:, None] ^ b).view(np.uint8), axis=2).sum(2)
        else:
            distances = np.linalg.norm(a[:, None].astype(np.float64) - b, 2 if norm == "l2" else 1, axis=2)
        order = np.argsort(distances, kind="stable")[:, :2]
        return table(cv2.DMatch(q, int(t), 0, float(distances[q, t])) for q, row in enumerate(order) for t in row)

    return recipe


def case(kind: str, recipe: Recipe) -> tuple[str, Recipe]:
    return f"descriptors/{kind}-query.npy", recipe


CASES: Cases = {
    **{f"u8-{norm}": case("u8", nearest(norm, "u8-train", 2)) for norm in NORMS},
    **{f"f32-{norm}": case("f32", nearest(norm, "f32-train", 2)) for norm in ("l2", "l1")},
    **{
        f"{kind}-{norm}": case(kind, by_numpy(norm, f"{kind}-train"))
        for kind in TYPES
        for norm in ("l2", "l1", "hamming")
        if kind not in RADII and (kind, norm) != ("f64", "hamming")
    },
    **{
        f"{kind}-{name}": case(kind, recipe)
        for kind, (norm, radius) in RADII.items()
        for name, recipe in {
            **{f"k{k}": nearest(norm, f"{kind}-train", k) for k in (1, 9, 70)},
            "radius": nearest(norm, f"{kind}-train", 70, radius=radius),
            "k3-radius": nearest(norm, f"{kind}-train", 3, radius=radius),
            "ratio": tested(norm, f"{kind}-train", ratio=0.8),
            "mutual": tested(norm, f"{kind}-train", mutual=True),
            "all-tests": tested(norm, f"{kind}-train", 0.99, True, radius * 0.9),
            "mask": nearest(norm, f"{kind}-train", 2, "mask"),
        }.items()
    },
    "collection": case("u8", nearest("hamming", "u8-train u8-more", 3)),
    "collection-masks": case("u8", nearest("hamming", "u8-train u8-more", 3, "mask more-mask")),
}
