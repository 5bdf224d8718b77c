#!/usr/bin/env bats
# Files that 1.0 wrote must always open. orb.txt and orb.npy are `orb -n 24 -l 1` of photo.jpg, moved.txt is the same
# of the photograph 12 pixels to the right and 7 up, and matches.txt is `match -H` of the two.
load ../common

KEPT=$DATA/1.0

@test "keypoints that 1.0 wrote, as text and as NPY, match as numpy matches them" {
    warm_python - "$KEPT"/{orb,moved}.txt >expected <<'END'
import sys, numpy as np
query, train = (np.loadtxt(path) for path in sys.argv[1:])
bits = [np.unpackbits(points[:, 7:].astype("u1"), axis=1) for points in (query, train)]
for q, row in enumerate((bits[0][:, None] != bits[1]).sum(2)):
    print(q, row.argmin(), 0, row.min(), *(f"{value:g}" for value in (*query[q, :2], *train[row.argmin(), :2])))
END
    [ "$(wc -l <expected)" -eq 24 ]
    for file in orb.txt orb.npy; do
        gpuimg match "$KEPT/$file" "$KEPT/moved.txt" | rows | diff expected -
    done
    [ "$(gpuimg compare "$KEPT"/orb.{txt,npy})" = 1 ]
}

@test "a match file that 1.0 wrote gives its homography" {
    npy in.npy u1 'np.arange(1, 241).reshape(12, 20)'
    gpuimg warp -f "$KEPT/matches.txt" in.npy -o out.npy
    warm_python -c '
import numpy as np
np.testing.assert_array_equal(np.load("out.npy"), np.pad(np.load("in.npy")[7:, :8], ((0, 7), (12, 0))))'
}
