load ../common

SMALL=("$DATA"/{types/u8c3.npy,tiny/5x3.npy})

@test "the response is OpenCV's, from grey, colour and alpha, with only u8 divided by 255" {
    golden -t 0 harris/response harris -r "$DATA"/{grey.png,alpha,types/{f32c3,f64c1,u16c1}.npy,tiny/1x1.npy}
}

@test "-k weighs the trace, and -e gives the smaller eigenvalue" {
    golden -t 0 harris/response-k0.15 harris -r -k 0.15 "${SMALL[@]}"
    golden -t 0 harris/eigenvalue harris -r -e "$DATA"/types/{u8c3,f32c3}.npy
}

@test "a block may be even, or larger than the image" {
    for block in 2 5 8 31; do
        golden -t 0 "harris/response-w$block" harris -r -w "$block" "${SMALL[@]}"
    done
}

@test "the response is OpenCV's at every aperture" {
    for aperture in 1 5 7 scharr; do
        golden -t 0 "harris/response-a$aperture" harris -r -a "$aperture" "${SMALL[@]}"
    done
}

@test "each of the five borders applies to the image and again to the products" {
    for border in "${BORDERS[@]}"; do
        golden -t 0 "harris/response-$border" harris -r -w 4 -a 5 -b "$border" "${SMALL[@]}"
    done
}

@test "the corners are those of goodFeaturesToTrack, strongest first" {
    golden harris/corners harris "$DATA"/{grey.png,rgb.png,photo.jpg,types/f32c3.npy}
    golden harris/corners-eigenvalue harris -e -w 5 "$DATA/grey.png"
}

@test "-q drops weak corners, and -d those near a stronger one" {
    golden harris/corners-q0.2 harris -q 0.2 "$DATA/grey.png"
    for distance in 0 2.5 20 1000; do
        golden "harris/corners-d$distance" harris -q 0.001 -d "$distance" "$DATA/grey.png"
    done
}

@test "-n gives the head of the full list" {
    golden harris/corners-n7 harris -n 7 "$DATA/grey.png"
    gpuimg harris "$DATA/photo.jpg" >all.txt
    gpuimg harris -n 25 "$DATA/photo.jpg" >head.txt
    [ "$(rows -c all.txt)" -gt 25 ]
    diff <(rows -m 25 all.txt) <(rows head.txt)
}

@test "a mask chooses both the corners and the response that quality is measured against" {
    golden harris/corners-mask harris -m "$DATA/scenes/disc.png" "$DATA/grey.png"
}

@test "a mask of another size is refused" {
    refuses 1 mask harris -m "$DATA/scenes/blank.png" "$DATA/grey.png"
}

@test "-s moves the corners as cornerSubPix does" {
    golden -t 0.02 harris/corners-subpixel harris -s -n 20 "$DATA/grey.png"
}

@test "a chessboard's ties are settled as OpenCV settles them, with any -j" {
    golden harris/chessboard harris -j 1 "$DATA/scenes/chessboard.png"
    golden harris/chessboard harris -j 7 "$DATA/scenes/chessboard.png"
    golden harris/chessboard-d15-n20 harris -d 15 -n 20 "$DATA/scenes/chessboard.png"
}

@test "any size works, from 1x1 to 70000x8" {
    golden harris/sizes harris "$DATA"/{tiny/{1x1,1x7}.npy,scenes/{blank,strip}.png}
}

@test "finding nothing is a success, with a header and no rows" {
    cp "$DATA/scenes/blank.png" .
    run -0 --separate-stderr gpuimg harris blank.png
    [ "${#lines[@]}" -eq 3 ]
    [ "${lines[0]}" = "# gpuimg keypoints 1" ]
    [ "${lines[1]}" = "# detector=harris descriptor=none width=30 height=20 image=blank.png" ]
    [ -z "$stderr" ]
}

@test "the text and -F npy hold the same rows, with the block as size and no angle" {
    gpuimg harris -w 5 -o out/ "$DATA/grey.png"
    gpuimg harris -w 5 -F npy -o out/ "$DATA/grey.png"
    warm_python - <<'END'
import numpy as np
text, array = np.loadtxt("out/grey.png.txt"), np.load("out/grey.png.npy")
assert array.dtype.names == ("x", "y", "size", "angle", "response", "octave", "laplacian"), array.dtype
assert len(array) > 5 and (text[:, [2, 3, 5, 6]] == (5, -1, 0, 0)).all()
np.testing.assert_allclose(text, array.tolist(), rtol=1e-5)
END
}

@test "an impossible block, aperture, quality or distance is bad usage" {
    refuses 2 -w harris -w 0 "$DATA/grey.png"
    refuses 2 -a harris -a 4 "$DATA/grey.png"
    refuses 2 -q harris -q -1 "$DATA/grey.png"
    refuses 2 -d harris -d -1 "$DATA/grey.png"
    refuses 2 -n harris -n -1 "$DATA/grey.png"
}
