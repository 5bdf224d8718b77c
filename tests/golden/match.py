"""Checks NPY files written back to back against the arrays of a golden file. Needs only numpy."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Of the image's largest magnitude, by the size of a float.
ROUNDING_ERROR = {4: 1e-5, 8: 1e-12}


def read_all(path: Path) -> list[NDArray[Any]]:
    arrays = []
    with path.open("rb") as stream:
        while stream.tell() < path.stat().st_size:
            arrays.append(np.load(stream))
    return arrays


def keypoint_fault(got: NDArray[Any], want: NDArray[Any], pixels: float) -> str | None:
    """`want` has rows of x, y and response. Rounding may swap near ties, so the order is checked by itself."""
    if len(got) != len(want):
        return f"{len(got)} keypoints, not {len(want)}"
    if (np.lexsort((got["x"], got["y"], -got["response"])) != np.arange(len(got))).any():
        return "the keypoints are not sorted by falling response, then y, then x"
    for x, y, response in want:
        near = got[np.hypot(got["x"] - x, got["y"] - y) <= pixels]
        if not (np.abs(near["response"] - response) <= ROUNDING_ERROR[4] * want[:, 2].max()).any():
            return f"no keypoint at {x}, {y} with response {response}; there are {near}"
    return None


def fault(got: NDArray[Any], want: NDArray[Any], levels: float | None) -> str | None:
    if got.dtype.names:
        return keypoint_fault(got, want, levels or 0)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype} {got.shape}, not {want.dtype} {want.shape}"
    if levels is None:
        bits = f"u{want.itemsize}"
        wrong = got.view(bits) != want.view(bits)
    else:
        allowed = ROUNDING_ERROR[want.itemsize] * float(np.abs(want).max()) if want.dtype.kind == "f" else levels
        wrong = ~(np.abs(got.astype(np.float64) - want) <= allowed)
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} samples are wrong; at {first}, {got[first]} is not {want[first]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "-t", dest="levels", type=float, help="tolerance for integers and positions (default: equal bits)"
    )
    parser.add_argument("golden", type=Path)
    parser.add_argument("result", type=Path)
    args = parser.parse_args()

    golden, results = np.load(args.golden), read_all(args.result)
    if len(results) != len(golden):
        print(f"{args.golden}: {len(results)} images, not {len(golden)}")
        return 1
    status = 0
    for name, got in zip(golden, results, strict=True):
        if text := fault(got, golden[name], args.levels):
            print(f"{args.golden}: {name}: {text}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
