load ../common

setup() {
    skip_without_fft
    enter_scratch
}

EVEN=("$DATA"/shifts/even{0,1,2,3}.png)

# shifts NAME ARG...: `gpuimg register ARG...` gives the rows of golden/register/NAME.npz, within 0.01.
shifts() {
    gpuimg register "${@:2}" -o shifts.txt
    warm_python -c 'import sys, numpy as np
(want,) = np.load(sys.argv[1]).values()
np.testing.assert_allclose(np.loadtxt("shifts.txt", usecols=(0, 1, 2)), want, 0, 0.01)' "$GOLDEN/register/$1.npz"
}

@test "shifts and responses are phaseCorrelate's, and each row names its file" {
    shifts even "${EVEN[@]}"
    shifts even-hann -w hann "${EVEN[@]}"
    [ "$(cut -d ' ' -f 4- shifts.txt)" = "$(printf '%s\n' "${EVEN[@]:1}")" ]
}

@test "at odd sizes the shift is the true one" {
    shifts odd-hann -w hann "$DATA"/shifts/odd?.png
    awk 'NR == 1 { exit ($1 - 3)^2 + ($2 + 2)^2 > 0.2^2 }' shifts.txt
}

@test "-p adds up the steps from frame to frame" {
    shifts even-chained -w hann -p "${EVEN[@]}"
}

@test "an image against itself gives 0 0" {
    for image in "$DATA"/{shifts/odd0.png,photo.jpg}; do
        [[ $(gpuimg register "$image" "$image") == "0 0 1 $image" ]]
    done
}

@test "a blank frame gives no shift and no response, never NaN" {
    gpuimg convert -a 0 "${EVEN[0]}" -o black.png
    [ "$(gpuimg register "${EVEN[0]}" black.png)" = "0 0 0 black.png" ]
    [[ $(gpuimg register "$DATA"/scenes/{blank,blank}.png) == "0 0 "[0-9]* ]]
}

@test "the rows are the same with any -j, from a stream and after an earlier stage" {
    for _ in {1..10}; do cat "${EVEN[@]}"; done >stream
    gpuimg register -p -j 1 <stream >one.txt
    gpuimg convert -t u8 -j 7 : register -p <stream >many.txt
    [ "$(wc -l <one.txt)" -eq 39 ]
    cmp one.txt many.txt
}

@test "a damaged frame, or one of another size, is named and the rest go on" {
    head -c 100 "${EVEN[1]}" >cut.png
    run -1 --separate-stderr gpuimg register -p -j 4 "${EVEN[@]:0:2}" cut.png "$DATA/grey.png" none.png "${EVEN[@]:2}"
    [ "$output" = "$(gpuimg register -p "${EVEN[@]}")" ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *cut.png*"grey.png: "*96x64*78x64*none.png* ]]
}

@test "a run with no row to show leaves an earlier table alone" {
    echo earlier >shifts.txt
    refuses 1 none.png register none.png "${EVEN[@]}" -o shifts.txt
    grep 'stopped, since every frame is measured from the first' refusal.err
    refuses 1 grey.png register "${EVEN[0]}" "$DATA/grey.png" -o shifts.txt
    [ "$(<shifts.txt)" = earlier ]
}

@test "what would leave frames out, or split the table, is bad usage" {
    refuses 2 "-U: " register -U "${EVEN[@]}" -o shifts.txt
    refuses 2 "-S: " register -S 0/2 "${EVEN[@]}"
    refuses 2 "one table" register "${EVEN[@]}" -o out/
    refuses 2 "-P: " register "${EVEN[@]}" -P out/
}

@test "-a moves a frame as OpenCV does, but for its rounding of positions" {
    gpuimg register -w hann -a "${EVEN[@]}" -o out/
    golden -t 3 register/aligned convert out/even2.png
    [ "$(echo out/*)" = "out/even0.png out/even1.png out/even2.png out/even3.png" ]
}

@test "-a gives the first image as it is, and the rest as warp -I -b replicate does with the printed shifts" {
    for options in -whann -p; do
        gpuimg convert "${EVEN[0]}" >want
        gpuimg register "$options" "${EVEN[@]}" | while read -r dx dy _ file; do
            gpuimg warp -I -b replicate -t "$dx,$dy" "$file"
        done >>want
        gpuimg register "$options" -a "${EVEN[@]}" | cmp - want
    done
    gpuimg register -whann -a "${EVEN[@]}" | gpuimg convert -F npy -o frames/
    matches_golden -t 3 register/aligned <frames/00000002.npy
}

@test "-a keeps colour, alpha and type" {
    for type in u8 s8 u16 s16 s32 f32 f64; do
        gpuimg convert -C 4 -t "$type" -n "$DATA/rgb.png" >first
        gpuimg warp -t 3,-2 -b reflect first >second
        read -r dx dy _ < <(gpuimg register first second)
        gpuimg warp -I -b replicate -t "$dx,$dy" second | cat first - >want
        gpuimg register -a first second | cmp - want
    done
}

@test "-a takes images of one pixel, and NaN" {
    for file in "$DATA"/{tiny/1x1,operands/nan-f32}.npy; do
        gpuimg register -a "$file" "$file" -F npy >got
        in_numpy '
with open("got", "rb") as got:
    equal([load(got), load(got)], [load(args[0])] * 2)' "$file"
    done
}

@test "-a starts a chain, which gives the bytes of a pipe with any -j" {
    for _ in {1..10}; do cat "${EVEN[@]}"; done >stream
    gpuimg register -a -j 1 <stream | gpuimg filter box -w 3 | gpuimg stack mean -t f32 >piped
    gpuimg register -a -j 7 : filter box -w 3 : stack mean -t f32 <stream | cmp - piped
    # Aligned, the frames are all much like the first.
    gpuimg filter box -w 3 "${EVEN[0]}" -o first.npy
    in_numpy 'assert abs(load("piped") - load("first.npy"))[12:-12, 12:-12].mean() < 3'
}

@test "-a takes the first image given as the reference, whatever its name" {
    gpuimg register -a -w hann "${EVEN[3]}" "${EVEN[0]}" -F npy -o out/
    gpuimg convert "${EVEN[3]}" -o reference.npy
    in_numpy '
reference = load("reference.npy").astype(int)
equal(load("out/even3.npy"), reference)
assert abs(load("out/even0.npy") - reference)[12:-12, 12:-12].mean() < 5'
}

@test "-a passes over a bad frame, but a stack after it is not written" {
    refuses 1 grey.png register -a "${EVEN[0]}" "$DATA/grey.png" "${EVEN[1]}" -o out/
    [ "$(echo out/*)" = "out/even0.png out/even1.png" ]
    refuses 1 grey.png register -a -j 4 "${EVEN[0]}" "$DATA/grey.png" "${EVEN[1]}" : stack mean -o clean.png
    refuses 1 none.png register -a -j 4 none.png "${EVEN[@]}" : stack mean -o clean.png
    [ ! -e clean.png ]
    refuses 2 "one file cannot hold several" register -a "${EVEN[@]}" -o clean.png
    refuses 2 "-U: " register -a -U "${EVEN[@]}" -o out/
}
