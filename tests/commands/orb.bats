load ../common

PHOTO=$DATA/photo.jpg

@test "the keypoints and descriptors are OpenCV's" {
    golden -t 0.01 orb/features orb "$PHOTO"
}

@test "-s, -l and -f shape the pyramid" {
    golden -t 0.01 orb/s1.5-l3 orb -n 60 -s 1.5 -l 3 "$PHOTO"
    golden -t 0.01 orb/l1 orb -n 60 -l 1 "$PHOTO"
    golden -t 0.01 orb/f2 orb -n 60 -f 2 "$PHOTO"
}

@test "-e, -t and -m limit where corners are found" {
    golden -t 0.01 orb/e80 orb -n 60 -e 80 "$PHOTO"
    golden -t 0.01 orb/t90 orb -N -t 90 "$PHOTO"
    golden -t 0.01 orb/mask orb -n 60 -m "$DATA/photo-mask.png" "$PHOTO"
}

@test "-c fast ranks by FAST's score, and keeps ties" {
    golden -t 0.01 orb/fast-score orb -n 60 -c fast "$PHOTO"
}

@test "-p sets the size, and the disc that gives the angle" {
    for side in 15 48; do
        golden -t 0.01 "orb/p$side" orb -N -n 60 -p "$side" "$PHOTO"
    done
}

@test "-k keeps each point's angle and level, and drops those near the edge" {
    golden -t 0.01 orb/given orb -k "$DATA/keypoints/given.txt" "$PHOTO"
}

@test "our own patterns, for -w and -p, know a point again after a quarter turn" {
    gpuimg convert -g "$PHOTO" -o a.npy
    warm_python -c 'import numpy as np; np.save("b.npy", np.rot90(np.load("a.npy")))'
    for option in -w2 -w3 -w4 -p21; do
        gpuimg orb -l 1 -n 100 "$option" a.npy b.npy -F npy -o "./$option/"
    done
    warm_python - <<'END'
import numpy as np
seen = set()
for option, values in (("-w2", 4), ("-w3", 3), ("-w4", 4), ("-p21", 4)):
    a, b = (np.load(f"{option}/{name}.npy.npy") for name in "ab")
    pairs_a, pairs_b = (((k["descriptor"][..., None] >> np.arange(0, 8, 2)) & 3).reshape(len(k), 128) for k in (a, b))
    assert len(np.unique(pairs_a)) == values, option
    nearest = b[(pairs_a[:, None] != pairs_b).sum(axis=2).argmin(axis=1)]
    assert ((nearest["x"] == a["y"]) & (nearest["y"] == 639 - a["x"])).sum() >= 95, option
    seen.add(pairs_a.tobytes())
assert len(seen) == 4
END
}

@test "an impossible option is bad usage" {
    for option in -n0 -s1 -s8.5 -l0 -l33 -f8 -f-1 -e-1 -e4096 -p1 -p256 -t256 -w5 -cshi; do
        refuses 2 "${option:0:2}: " orb -D cpu "$option"
    done
}
