#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
load ../common

PHOTO=$DATA/photo.jpg
SETS=$DATA/descriptors

# A part of the photograph as box.png, and an album in which the photograph is desk.jpg.
make_album() {
    gpuimg convert -c 360x280+150+80 "$PHOTO" -o box.png
    install -D -m 644 "$PHOTO" album/trip/desk.jpg
    cp "$DATA"/scenes/{blank,chessboard,spiral}.png album/
}

# make_sets COUNT: sets/00.npy and so on, of different lengths.
make_sets() {
    mkdir sets
    warm_python -c '
import sys, numpy as np
random = np.random.default_rng(1)
for i in range(int(sys.argv[1])):
    np.save(f"sets/{i:02}.npy", random.integers(0, 256, (i % 7 * 5, 8), np.uint8))' "$1"
}

@test "a search puts the right picture first, and a copy of the query before it" {
    make_album
    gpuimg match -H -t 0.8 -s -R box.png album | sort -rn >found.txt
    [ "$(awk '$1 > 0 { print $3, $4 }' found.txt)" = "box.png album/trip/desk.jpg" ]
    [ "$(wc -l <found.txt)" -eq 4 ]
    cp box.png album/copy.png
    gpuimg match -H -t 0.8 -s -R album/copy.png album | sort -rn >found.txt
    [ "$(awk '$1 > 0 { print $4 }' found.txt)" = $'album/copy.png\nalbum/trip/desk.jpg' ]
}

@test "images, their keypoint files, a chain and a pipe give the same rows" {
    make_album
    gpuimg match -t 0.8 box.png "$PHOTO" | rows >want.txt
    [ -s want.txt ]
    gpuimg orb -n 2000 box.png -o box.txt
    gpuimg orb -n 2000 "$PHOTO" -o photo.npy
    gpuimg match -t 0.8 box.txt photo.npy | rows | cmp - want.txt
    gpuimg match -t 0.8 - "$PHOTO" <box.txt | rows | cmp - want.txt
    gpuimg match -t 0.8 box.txt - <photo.npy | rows | cmp - want.txt
    cat box.png "$PHOTO" | gpuimg match -t 0.8 | rows | cmp - want.txt
    gpuimg convert -g box.png "$PHOTO" : orb -n 2000 : match -t 0.8 | rows | cmp - want.txt
}

@test "in a directory, keypoint files count, but not notes nor those beside their picture" {
    make_album
    gpuimg orb -n 2000 box.png album/spiral.png -o album/
    echo "to do" >album/notes.txt
    gpuimg match -s box.png album | cut -f 4 >names.txt
    printf 'album/%s\n' blank.png box.png.txt chessboard.png spiral.png | cmp - names.txt
}

@test "-a gives every pair in order, with numpy's counts, whatever -j" {
    make_sets 70
    warm_python -c '
import glob, itertools, numpy as np
sets = {name: np.unpackbits(np.load(name), axis=1) for name in sorted(glob.glob("sets/*"))}
for a, b in itertools.combinations(sets, 2):
    count = ((sets[a][:, None] != sets[b]).sum(2) < 26).sum()
    print(count, count, a, b, sep="\t")' >want.txt
    gpuimg match -a -r 26 -j 1 sets | cmp - want.txt
    gpuimg match -a -r 26 -j 5 sets | cmp - want.txt
}

@test "the shards of a search make up the whole" {
    make_sets 12
    for mode in -a -s; do
        gpuimg match "$mode" sets | sort >whole.txt
        gpuimg match "$mode" -S 0/2 sets >0.txt
        gpuimg match "$mode" -S 1/2 sets >1.txt
        [[ -s 0.txt && -s 1.txt ]]
        sort 0.txt 1.txt | cmp - whole.txt
    done
}

@test "a pair that goes by blocks of queries gives the same rows and the same count" {
    warm_python -c '
import numpy as np
random = np.random.default_rng(2)
q, t = (random.integers(0, 60, (rows, 1), np.uint8) for rows in (20000, 900))
q[10000:] += 100
q[::312], t[0] = 7, 7
t[1:200] = 7
mask = random.random((len(q), len(t))) < 0.9
for name, array in {"q": q, "t": t, "mask": mask.astype(np.uint8)}.items():
    np.save(name, array)
np.savetxt("want.txt", np.argwhere((q == t.T) & mask), "%d %d 0 0")'
    gpuimg match -r 0.5 -m mask.npy q.npy t.npy | rows | cmp - want.txt
    [ "$(gpuimg match -s -r 0.5 -m mask.npy q.npy t.npy | cut -f 1)" -eq "$(wc -l <want.txt)" ]
    [ "$(gpuimg match -s -r 9 q.npy t.npy | cut -f 1)" -eq 18000000 ]
}

@test "a bad train is named, and the others keep their numbers" {
    head -c 150 "$SETS/u8-train.npy" >cut.npy
    run -1 --separate-stderr gpuimg match -p "$SETS/u8-query.npy" cut.npy "$SETS"/{f32,u8}-train.npy
    [[ ${stderr_lines[0]} == "gpuimg: cut.npy: "* ]]
    [[ ${stderr_lines[1]} == "gpuimg: $SETS/u8-query.npy and $SETS/f32-train.npy: "* ]]
    [ "$(grep '^# image' <<<"$output")" = "# image 2 $SETS/u8-train.npy" ]
    [ "$(rows <<<"$output" | cut -d ' ' -f 3 | uniq)" = 2 ]
}

@test "-a matches the sets that go together, though the first is of another kind" {
    cd "$SETS"
    run -1 --separate-stderr gpuimg match -a f32-query.npy u8-query.npy u8-train.npy
    [ "$(cut -f 3,4 <<<"$output")" = $'u8-query.npy\tu8-train.npy' ]
}

@test "a bad query or part of a collection leaves an earlier result untouched" {
    echo earlier >out.txt
    mkdir empty
    refuses 1 "missing.npy: No such file" match -p missing.npy "$SETS"/u8-{query,train}.npy -o out.txt
    refuses 1 "missing.npy: No such file" match "$SETS"/u8-{query,train}.npy missing.npy -o out.txt
    refuses 1 "files and no keypoint files here" match -p empty "$SETS"/u8-{query,train}.npy -o out.txt
    [ "$(<out.txt)" = earlier ]
}

@test "an operand that cannot do what is asked is named, with the remedy" {
    gpuimg fast "$PHOTO" -o corners.txt
    refuses 1 "corners.txt: the keypoints have no descriptors" match corners.txt "$PHOTO"
    refuses 1 "u8-query.npy: -H needs positions" match -H "$SETS"/u8-{query,train}.npy
    refuses 1 "query.kp: -P needs a picture" match -P out.png "$DATA"/matches/{query,train}.kp
    refuses 1 "more-mask.npy: for " match -m "$SETS/more-mask.npy" "$SETS"/u8-{query,train}.npy
}

@test "options that do not go together are bad usage" {
    refuses 2 "needs a QUERY and a TRAIN" match "$PHOTO"
    refuses 2 "-k: " match -k 2 -t 0.8 "$PHOTO" "$PHOTO"
    refuses 2 "-i: goes with -H" match -i 9 "$PHOTO" "$PHOTO"
    refuses 2 "-m: 1 given for 2 TRAINs" match -m "$SETS/mask.npy" "$PHOTO" "$PHOTO" "$PHOTO"
    refuses 2 "-S: a collection" match -S 0/2 "$PHOTO" "$PHOTO"
    refuses 2 "-P: does not go with -a" match -a -P drawn/ "$PHOTO" "$PHOTO"
    refuses 2 "one file cannot hold several images" match -p -P one.png "$PHOTO" "$PHOTO" "$PHOTO"
    refuses 2 "cannot follow match" match "$PHOTO" "$PHOTO" : pow -p 2
}

@test "a result never replaces an operand or a mask" {
    cp "$SETS"/{u8-query,u8-train,u8-more}.npy .
    cp "$SETS/mask.npy" first
    cp "$SETS/more-mask.npy" second
    refuses 1 "first: is an input" match -m first -m second u8-{query,train,more}.npy -o first
    refuses 1 "second: is an input" match -m first -m second u8-{query,train,more}.npy -o second
    cmp second "$SETS/more-mask.npy"
}

@test "in directories, the result is named after the query and the drawings after the trains" {
    make_album
    gpuimg match -H -t 0.8 -R box.png album -o out/ -P out/
    [ "$(cd out && find . -type f | LC_ALL=C sort | xargs)" = \
        "./blank.png ./box.png.txt ./chessboard.png ./spiral.png ./trip/desk.jpg" ]
    gpuimg match -H -t 0.8 - album/trip/desk.jpg -P piped.jpg <box.png >/dev/null
    cmp piped.jpg out/trip/desk.jpg
}

@test "names from a list stay on their row, with control characters escaped" {
    cp "$SETS/u8-query.npy" query.npy
    cp "$SETS/u8-train.npy" $'a\tb\nc%s'
    printf 'a\tb\nc%%s\0' >list
    [ "$(gpuimg match -s -0 -L list query.npy | cut -f 3-)" = $'query.npy\ta\\tb\\nc%s' ]
    [ "$(gpuimg match -0 -L list query.npy | sed -n 2p)" = '# image 0 a\tb\nc%s' ]
}

@test "a full disk stops a search with a message" {
    make_sets 12
    run -1 --separate-stderr gpuimg match -a sets -o /dev/full
    [ "$(grep -v 'has no keypoints' <<<"$stderr")" = "gpuimg: /dev/full: No space left on device" ]
}
