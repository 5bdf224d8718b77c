#!/usr/bin/env bats
# Where keypoints and their drawings go, and comparing them.
load ../common

# square PATH...: black PGMs of 32 by 32 with a white square, each a pixel further right than the last.
square() {
    warm_python - "$@" <<'PY'
import pathlib, sys
for shift, name in enumerate(sys.argv[1:]):
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = bytes(255 * (8 <= y < 20 and 6 <= x - shift < 18) for y in range(32) for x in range(32))
    path.write_bytes(b"P5\n32 32\n255\n" + pixels)
PY
}

# points X,Y...: a keypoint file.
points() {
    printf '# gpuimg keypoints 1\n# detector=harris descriptor=none width=99 height=99 image=a.png\n'
    local point
    for point; do echo "${point/,/ } 3 -1 1 0 0"; done
}

names() {
    (cd "$1" && shopt -s dotglob && printf '%s\n' *) | LC_ALL=C sort | paste -sd ' '
}

@test "keypoints are text or NPY, under the input's whole name" {
    square in/a.pgm
    gpuimg harris in -o out/
    gpuimg harris in -F npy -o out/
    gpuimg harris in -o named.npy
    [ "$(names out)" = "a.pgm.npy a.pgm.txt" ]
    [[ $(<out/a.pgm.txt) == *"width=32 height=32 image=in/a.pgm"$'\n'* ]]
    [ "$(grep -v '^#' out/a.pgm.txt | cut -d ' ' -f 1,2 | sort -n | paste -sd ,)" = "6 19,6 8,17 19,17 8" ]
    cmp out/a.pgm.npy named.npy
    gpuimg compare out/a.pgm.txt named.npy
}

@test "the text of several images shares a file or stdout, in their order" {
    square {b,a}.pgm
    gpuimg harris b.pgm a.pgm -o each/
    gpuimg harris b.pgm a.pgm -o all.txt
    cat each/{b,a}.pgm.txt | cmp - all.txt
    gpuimg harris b.pgm a.pgm | cmp - all.txt
    refuses 2 "all.npy: one file cannot hold several images; give -o a directory, ending in /, for their keypoints" \
        harris a.pgm b.pgm -o all.npy
}

@test "asking for keypoints as a picture points to -P" {
    refuses 2 "out.png: keypoints are written as text or NPY; -P" harris -o out.png
    refuses 2 "out.tif: keypoints are written as text or NPY; -P" harris -o out.tif
    refuses 2 "-F: keypoints are written as text or NPY; -P" harris -F jpg
}

@test "harris -r gives pixels, which a chain can take further" {
    square a.pgm
    gpuimg harris -r a.pgm : pow -p 2 >chained
    gpuimg harris -r a.pgm | gpuimg pow -p 2 | cmp - chained
    refuses 2 "pow: cannot follow harris" harris : pow -p 2
    refuses 2 "-n: does not go with -r" harris -r -n 5
    refuses 2 "-P: there is nothing to draw" harris -r -P a.png
}

@test "-P draws over the image that the detector received, and leaves the keypoints as they are" {
    square a.pgm
    gpuimg convert -r 64x a.pgm -o large.pgm
    gpuimg harris large.pgm -o /dev/null -P direct.png
    gpuimg convert -r 64x a.pgm : harris -P chained.png >drawn.txt
    gpuimg convert -r 64x a.pgm : harris | cmp - drawn.txt
    gpuimg compare direct.png chained.png
    [ "$(gpuimg info chained.png)" = "64 64 3 u8 png chained.png" ]
    gpuimg convert -g chained.png -o grey.pgm
    run -1 gpuimg compare grey.pgm large.pgm
}

@test "in a directory a drawing keeps the input's name and format, and NPY becomes PNG" {
    square in/a.pgm
    cp "$DATA/photo.jpg" in/b.JPEG
    gpuimg convert in/a.pgm -o in/c.npy
    gpuimg harris -F npy in -o out/ -P out/
    [ "$(names out)" = "a.pgm a.pgm.npy b.JPEG b.JPEG.npy c.npy.npy c.png" ]
    [ "$(gpuimg info out/{a.pgm,b.JPEG,c.png} | cut -d ' ' -f 5 | paste -sd ' ')" = "pnm jpg png" ]
}

@test "drawings on stdout come in the order of the inputs" {
    square {9..0}.pgm
    gpuimg harris -j 4 {9..0}.pgm -o all.txt -P each/
    gpuimg harris -j 4 {9..0}.pgm -o texts/ -P - | cmp - <(cat each/{9..0}.pgm)
    warm_python - each/{9..0}.pgm <<'PY'
import sys
for shift, name in enumerate(sys.argv[1:]):
    middle_row = open(name, "rb").read()[-32 * 32 * 3 :][14 * 32 * 3 :][: 32 * 3]
    assert middle_row.index(b"\xff\xff\xff") // 3 == 6 + shift, name
PY
}

@test "a drawing never shares a place with the result" {
    square a.pgm
    ln -s result link
    refuses 2 "-P: stdout cannot take both" harris a.pgm -P -
    refuses 2 "would get both" harris a.pgm -o result -P ./result
    refuses 2 "would get both" harris a.pgm -o result -P link
    run -2 bash -c 'gpuimg harris a.pgm -P both.png >both.png'
    mkdir out && cp a.pgm plain
    refuses 1 "would get both" harris plain -o out/plain -P out/
    [ ! -e result ]
}

@test "a drawing never replaces an input, and -R stays out of its directory" {
    square in/a.pgm
    cp in/a.pgm original
    refuses 1 "never replaces" harris in/a.pgm -P in/a.pgm
    refuses 1 "never replaces" harris in -o all.txt -P in
    cmp in/a.pgm original
    for _ in 1 2; do gpuimg harris -R in -o all.txt -P in/drawn/; done
    [ "$(names in/drawn)" = a.pgm ]
}

@test "one file cannot hold several drawings" {
    square {a,b}.pgm
    refuses 2 "one.png: one file cannot hold several images; give -P" harris a.pgm b.pgm -P one.png
    run -2 bash -c 'cat a.pgm b.pgm | gpuimg harris -o all.txt -P one.png'
    [[ ! -e one.png && ! -e all.txt ]]
}

@test "of two inputs with one drawing the first by name is drawn, and stdout keeps its order" {
    square {x,y}/a.pgm
    run -1 bash -c 'gpuimg harris y/a.pgm x/a.pgm -P drawn/ >both.txt'
    [[ $output == "gpuimg: y/a.pgm: not drawn, since drawn/a.pgm is the output of x/a.pgm"* ]]
    gpuimg harris y/a.pgm x/a.pgm | cmp - both.txt
    gpuimg harris x/a.pgm -o /dev/null -P - | cmp - drawn/a.pgm
}

@test "-U skips an input only if both its result and its drawing are there" {
    square in/{a,b}.pgm
    gpuimg harris in -o out/ -P drawn/
    echo earlier | tee out/a.pgm.txt >out/b.pgm.txt
    rm drawn/b.pgm
    gpuimg harris -U in -o out/ -P drawn/
    [[ $(<out/a.pgm.txt) == earlier && $(<out/b.pgm.txt) == "# gpuimg"* && -s drawn/b.pgm ]]
}

@test "-U leaves no input out of a shared file" {
    square in/{a,b}.pgm
    gpuimg harris in -o all.txt -P drawn/
    cp all.txt whole.txt
    rm drawn/b.pgm
    gpuimg harris -U in -o all.txt -P drawn/
    cmp all.txt whole.txt
    [ -s drawn/b.pgm ]
}

@test "a drawing that cannot be written stops the run and leaves the earlier result" {
    square a.pgm
    echo earlier >all.txt
    refuses 1 "/dev/full: No space" harris a.pgm -o all.txt -P /dev/full
    [ "$(<all.txt)" = earlier ]
    [ -z "$(compgen -G '.gpuimg*')" ]
}

@test "a terminal gets keypoints as text, but no drawing and no NPY" {
    square a.pgm
    [[ $(on_terminal 'gpuimg harris a.pgm') == "# gpuimg keypoints"* ]]
    [[ $(on_terminal 'gpuimg harris a.pgm -F npy') == *"not written to a terminal"* ]]
    [[ $(on_terminal 'gpuimg harris a.pgm -o a.txt -P -') == *"not written to a terminal; give -P"* ]]
}

@test "compare gives the share of keypoints that have a partner of their own" {
    points 1,1 5,5 9,9 20,20 >a
    points 20,20 9,9.5 5,5 1,1 >moved
    points 1,1 1,1 >twice
    points >none
    run -0 gpuimg compare a a
    [ "$output" = 1 ]
    run -1 gpuimg compare a moved
    [ "$output" = 0.75 ]
    run -1 gpuimg compare -t 0.49 a moved
    run -0 gpuimg compare -t 0.5 a moved
    run -1 gpuimg compare twice a
    [ "$output" = 0.25 ]
    run -1 gpuimg compare none a
    [ "$output" = 0 ]
    run -0 gpuimg compare none none
    refuses 2 "a: holds keypoints, and $DATA/rgb.png does not" compare "$DATA/rgb.png" a
}

@test "compare pairs close keypoints first" {
    points 1.01,0 0,0 >a
    points 0.1,0 1.9,0 >b
    [ "$(gpuimg compare -t 1 a b)" = 1 ]
    [ "$(gpuimg compare -t 1 b a)" = 1 ]
}
