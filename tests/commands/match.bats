load ../common

SETS=$DATA/descriptors

# pairs NAME ARG...: `gpuimg match ARG...` gives the rows of golden/match/NAME.npz.
pairs() {
    gpuimg match "${@:2}" >result.txt
    warm_python "$GOLDEN/pairs.py" "$GOLDEN/match/$1.npz" result.txt
}

# for_bytes_and_floats NAME OPTION...
for_bytes_and_floats() {
    pairs "u8-$1" "${@:2}" "$SETS"/u8-{query,train}.npy
    pairs "f32-$1" "${@:2}" "$SETS"/f32-{query,train}.npy
}

# as_in_float64 STATEMENTS: after they change `q` and `t`, which start as normal noise, the two nearest are numpy's.
as_in_float64() {
    warm_python - <<EOF
import numpy as np
random = np.random.RandomState(1)
q, t = random.randn(150, 64), random.randn(1100, 64)
$1
q, t = q.astype("f4"), t.astype("f4")
np.save("q.npy", q), np.save("t.npy", t)
d = np.array([np.linalg.norm(row - t.astype("f8"), axis=1) for row in q])
np.savez("want.npz", [(i, j, 0, d[i, j]) for i in range(len(q)) for j in np.argsort(d[i], kind="stable")[:2]])
EOF
    gpuimg match -k 2 q.npy t.npy >result.txt
    warm_python "$GOLDEN/pairs.py" want.npz result.txt
}

# moved NAME H11,...,H33 [STATEMENTS]: writes query.kp, with 60 points, and NAME.kp, where they lie at `to`.
moved() {
    warm_python - <<EOF
import numpy as np
random = np.random.RandomState(2)
at, descriptors = random.uniform(0, 400, (60, 2)), random.randint(0, 256, (60, 32))
to = np.c_[at, np.ones(60)] @ np.reshape([$2], (3, 3)).T
to = to[:, :2] / to[:, 2:]
${3-}
for name, points in ("query", at), ("$1", to):
    np.savetxt(name + ".kp", np.c_[points, np.tile([31, 0, 1, 0, 0], (60, 1)), descriptors], "%.9g",
               header="gpuimg keypoints 1\ndetector=orb descriptor=u8x32 width=400 height=400")
EOF
}

homographies() {
    sed -n 's/^# homography //p' "$@"
}

@test "every norm gives OpenCV's two nearest, and a tie goes to the lower index" {
    for_bytes_and_floats l2 -n l2 -k 2
    for_bytes_and_floats l1 -n l1 -k 2
    pairs u8-hamming -n hamming -k 2 "$SETS"/u8-{query,train}.npy
    pairs u8-hamming2 -n hamming2 -k 2 "$SETS"/u8-{query,train}.npy
}

@test "the other types are measured over their whole range" {
    for case in {s8,u16,s16,s32}-{l2,l1,hamming} f64-{l2,l1}; do
        pairs "$case" -n "${case#*-}" -k 2 "$SETS/${case%-*}"-{query,train}.npy
    done
}

@test "the default is the nearest, by Hamming for bytes and L2 for floats" {
    for_bytes_and_floats k1
}

@test "-k gives that many, or every train if they are fewer" {
    for_bytes_and_floats k9 -k 9
    for_bytes_and_floats k70 -k 4096
}

@test "-r keeps those strictly nearer, and -k the first of them" {
    pairs u8-radius -r 118 "$SETS"/u8-{query,train}.npy
    pairs f32-radius -r 11.5 "$SETS"/f32-{query,train}.npy
    pairs u8-k3-radius -r 118 -k 3 "$SETS"/u8-{query,train}.npy
    pairs f32-k3-radius -r 11.5 -k 3 "$SETS"/f32-{query,train}.npy
}

@test "a radius that admits every pair loses none" {
    for_bytes_and_floats k70 -r 1e30
    warm_python -c 'import numpy as np; np.save("a.npy", np.random.RandomState(3).rand(700, 8).astype("f4"))'
    [ "$(gpuimg match -r 3 a.npy a.npy | rows | cut -d ' ' -f 1,2 | LC_ALL=C sort -u | wc -l)" -eq 490000 ]
}

@test "the ratio and mutual tests work alone, and together with a radius" {
    for_bytes_and_floats ratio -t 0.8
    for_bytes_and_floats mutual -x
    pairs u8-all-tests -t 0.99 -x -r 106.2 "$SETS"/u8-{query,train}.npy
    pairs f32-all-tests -t 0.99 -x -r 10.35 "$SETS"/f32-{query,train}.npy
}

@test "a masked pair is no candidate, so a query may have fewer rows or none" {
    for_bytes_and_floats mask -k 2 -m "$SETS/mask.npy"
}

@test "several trains are one collection, each with its own mask" {
    pairs collection -k 3 "$SETS"/u8-{query,train,more}.npy
    pairs collection-masks -k 3 -m "$SETS/mask.npy" -m "$SETS/more-mask.npy" "$SETS"/u8-{query,train,more}.npy
}

@test "-p matches each train on its own" {
    gpuimg match -p "$SETS"/u8-{query,train,more}.npy | rows | cut -d ' ' -f 1,2,4 >together
    for train in train more; do
        gpuimg match "$SETS"/u8-{query,"$train"}.npy | rows | cut -d ' ' -f 1,2,4
    done | cmp - together
    [ "$(wc -l <together)" -eq 48 ]
}

@test "large values that differ little are told apart" {
    as_in_float64 'q, t = 3000 + q / 100, 3000 + t / 100'
}

@test "values past half precision's range are matched, large and small" {
    for scale in 1e6 1e-9 1e15 1e-15; do
        as_in_float64 "q, t = q * $scale, t * $scale"
    done
}

@test "one huge value spoils no other row" {
    as_in_float64 't[500, 7] = 1e18'
}

@test "a row with a NaN or an infinity is not the nearest" {
    as_in_float64 't[0, 0], t[1, 63], t[700] = np.nan, np.inf, -np.inf'
}

@test "of thousands of equal rows the first are taken, and one that is barely nearer is found" {
    as_in_float64 't = np.tile(t[0], (5000, 1)); q[:50] = t[0] + q[:50] / 1000; t[4321] = q[7]'
}

@test "a vector's distance to itself is 0" {
    warm_python -c 'import numpy as np; np.save("a.npy", np.random.RandomState(4).rand(900, 128).astype("f4") * 1000)'
    gpuimg match a.npy a.npy | rows | cmp - <(for i in {0..899}; do echo "$i $i 0 0"; done)
}

@test "an empty set gives a header and no rows, though it is no picture" {
    warm_python -c 'import numpy as np; np.save("none.npy", np.zeros((0, 32), "u1"))'
    gpuimg match none.npy "$SETS/u8-train.npy" >first.txt
    gpuimg match "$SETS/u8-query.npy" none.npy >second.txt
    [ "$(grep -c '^# gpuimg matches 1$' first.txt second.txt)" = $'first.txt:1\nsecond.txt:1' ]
    run -1 rows -h first.txt second.txt
    refuses 1 "none.npy: " convert none.npy
}

@test "descriptors that do not go together are refused with both names" {
    run -1 gpuimg match "$SETS/u8-query.npy" "$SETS/f32-train.npy"
    [[ $output == *u8-query.npy* && $output == *f32-train.npy* ]]
}

@test "-H finds the homography among noise and outliers, and keeps just the inliers" {
    moved train 0.9,0.2,30,-0.1,1.1,12,0.0004,-0.0002,1 \
        'to += random.uniform(-0.5, 0.5, (60, 2)); to[:35] = random.uniform(0, 400, (35, 2))'
    gpuimg match -H query.kp train.kp >result.txt
    rows result.txt | cut -d ' ' -f 1 | cmp - <(seq 35 59)
    homographies result.txt | warm_python -c '
import numpy as np, sys
got, want = np.loadtxt(sys.stdin)[1:], [0.9, 0.2, 30, -0.1, 1.1, 12, 0.0004, -0.0002, 1]
a, b = (np.reshape(h, (3, 3)) @ [[0, 400, 400, 0], [0, 0, 400, 400], [1, 1, 1, 1]] for h in (got, want))
assert got[8] == 1 and np.abs(a / a[2] - b / b[2]).max() < 1.5, got'
    gpuimg match -H query.kp train.kp | cmp - result.txt
}

@test "matches that pile onto one train point neither make a fit nor hide one" {
    moved pile 1,0,0,0,1,0,0,0,1 'to[:] = 200 + random.uniform(-1, 1, (60, 2))'
    moved part 1,0,5,0,1,7,0,0,1 'to[:40] = 200'
    gpuimg match -s -H query.kp pile.kp part.kp | cut -f 1,2 | cmp - <(printf '0\t60\n20\t60\n')
}

@test "-H finds a repeat of a texture, though each match takes one at random" {
    in_numpy 'random = np.random.RandomState(3)
tile, descriptors = random.uniform(0, 100, (40, 2)), random.randint(0, 256, (40, 32))
def save(name, side, turn, zoom):
    at = (tile + 100 * np.mgrid[:side, :side].reshape(2, -1).T[:, None]).reshape(-1, 2) @ [1, 1j]
    at, n = at * zoom * np.exp(1j * np.radians(turn)) + random.normal(0, 0.3, (len(at), 2)) @ [1, 1j], len(at)
    bits = np.tile(descriptors, (side * side, 1)) ^ random.randint(0, 2, (n, 32))
    np.savetxt(name, np.c_[at.real, at.imag, np.tile([10 * zoom, turn, 1, 0, 0], (n, 1)), bits], "%.9g",
               header="gpuimg keypoints 1\ndetector=orb descriptor=u8x32 width=600 height=600")
save("query.kp", 6, 0, 1)
for turn in 10, 100, 250:
    save(f"train-{turn}.kp", 5, turn, 0.8)'
    gpuimg match -H query.kp train-{10,100,250}.kp | homographies >fits.txt
    in_numpy 'for h, turn in zip(np.loadtxt("fits.txt")[:, 1:], np.radians([10, 100, 250])):
    near(h[[0, 1, 3, 4]], 0.8 * np.array([np.cos(turn), -np.sin(turn), np.sin(turn), np.cos(turn)]), 0.02)
    shift = (h[2] + 1j * h[5]) / (0.8 * np.exp(1j * turn))
    near(abs(shift - np.round(shift, -2)), 0, 3)'
}

@test "a fit that mirrors or folds the query, or has under -i train points, is none" {
    moved mirrored -1,0,400,0,1,0,0,0,1
    moved folded 1,0,0,0,1,0,-0.0013,-0.0013,1
    moved few 1,0,5,0,1,7,0,0,1 'to[12:] = random.uniform(0, 400, (48, 2))'
    gpuimg match -H -i 13 query.kp mirrored.kp folded.kp few.kp >result.txt
    [ "$(homographies result.txt)" = $'0 none\n1 none\n2 none' ]
    run -1 rows result.txt
    [ "$(gpuimg match -H -i 12 query.kp few.kp | rows -c)" -eq 12 ]
}

@test "a copy of a picture gives the identity" {
    [ "$(gpuimg match -H -t 0.8 "$DATA"/photo.jpg{,} | homographies)" = "0 1 0 0 0 1 0 0 0 1" ]
}

@test "a search puts the query first, then its source, and gives other pictures no inliers" {
    mkdir photos
    cp "$DATA"/{photo.jpg,photo-mask.png,scenes/{blank,spiral,chessboard}.png} photos
    gpuimg convert -c 360x280+150+80 -o photos/part.png "$DATA/photo.jpg"
    gpuimg match -H -t 0.8 -s -R photos/part.png photos | sort -rn >ranking
    [ "$(head -2 ranking | cut -f 4)" = $'photos/part.png\nphotos/photo.jpg' ]
    [ "$(head -2 ranking | tail -1 | cut -f 1)" -gt 100 ]
    [ "$(tail -n +3 ranking | cut -f 1)" = $'0\n0\n0\n0' ]
}

@test "-a counts the matches of every pair, the earlier as the query" {
    cp "$SETS"/u8-{query,train,more}.npy .
    gpuimg match -a u8-{query,train,more}.npy |
        cmp - <(printf '%s\t%s\tu8-%s.npy\tu8-%s.npy\n' 24 24 query train 24 24 query more 70 70 train more)
}

@test "-P draws the pictures side by side, and the query's outline where it lies" {
    gpuimg convert -g -o whole.png "$DATA/photo.jpg"
    gpuimg convert -c 360x280+150+80 -o part.png whole.png
    gpuimg match -H -t 0.8 -P plot.npy part.png whole.png >result.txt
    gpuimg convert -o whole.npy whole.png
    warm_python -c '
import numpy as np
plot, whole = np.load("plot.npy"), np.load("whole.npy")
assert plot.shape == (whole.shape[0], 360 + whole.shape[1], 3), plot.shape
assert (plot[:40, 360:] == whole[:40, :, None]).all()
assert (plot[100:340, 360 + 510] == (80, 255, 60)).all(1).mean() > 0.9
assert (np.ptp(plot[:, :360], axis=2) > 100).mean() > 0.01'
}

@test "a match file of version 1 is written as it always was" {
    cd "$DATA/matches"
    gpuimg match -H query.kp train.kp | cmp - version-1.txt
}
