"""Checks a match file: pairs.py EXPECTED RESULT. Needs only numpy.

EXPECTED is an NPZ of one array, with rows of query, train, image and distance.
"""

import sys

import numpy as np

ROUNDING_ERROR = 2e-6


def main() -> None:
    (want,), got = np.load(sys.argv[1]).values(), np.loadtxt(sys.argv[2], ndmin=2)
    np.testing.assert_array_equal(got[:, :3], want[:, :3], f"{sys.argv[1]}: the pairs")
    np.testing.assert_allclose(got[:, 3], want[:, 3], ROUNDING_ERROR, err_msg=f"{sys.argv[1]}: the distances")


if __name__ == "__main__":
    main()
