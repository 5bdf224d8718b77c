#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
load ../common

@test "a Gaussian of 8-bit images equals OpenCV's, alpha and tiny images included" {
    golden filter/gaussian-s2 filter gaussian -A -s 2 "$DATA"/{rgb.png,grey.png,alpha/rgba8.png,tiny}
}

@test "a Gaussian equals OpenCV's up to a window of 49, and is within a level of the true one beyond" {
    golden filter/gaussian-s8 filter gaussian -s 8 "$DATA/grey.png"
    golden -t 1 filter/gaussian-s9 filter gaussian -s 9 "$DATA/grey.png"
}

@test "a Gaussian given only a window takes OpenCV's taps" {
    for size in 3 5 7 9 11; do
        golden "filter/gaussian-w$size" filter gaussian -w "$size" "$DATA"/{types/u8c3.npy,tiny}
    done
}

@test "a Gaussian takes a sigma for each axis, on every type" {
    golden -t 1 filter/gaussian-s0.8,3 filter gaussian -A -s 0.8,3 "$DATA"/{types,alpha}
}

@test "a Gaussian takes a window for each axis, with or without a sigma" {
    golden -t 1 filter/gaussian-w7x3-s1.5 filter gaussian -w 7x3 -s 1.5 "$DATA/types"
    golden -t 1 filter/gaussian-w5x13 filter gaussian -w 5x13 "$DATA/types"
}

@test "a Gaussian of sigma 250 works on an image of 5x3" {
    golden -t 1 filter/gaussian-s250 filter gaussian -s 250 "$DATA/tiny/5x3.npy"
}

@test "a Gaussian obeys each of the five borders" {
    for border in "${BORDERS[@]}"; do
        golden "filter/gaussian-$border" filter gaussian -s 1.5 -b "$border" "$DATA"/{types/u8c3.npy,tiny}
    done
}

@test "a box filter gives the exact mean, on every type" {
    golden -t 0 filter/box-w3 filter box -A -w 3 "$DATA"/{grey.png,types,alpha}
}

@test "an even box reaches further left and up, and rounds ties to even" {
    golden -t 0 filter/box-w4x2 filter box -w 4x2 "$DATA/types"
}

@test "a box larger than the image obeys each of the five borders" {
    for border in "${BORDERS[@]}"; do
        golden -t 0 "filter/box-$border" filter box -w 15x8 -b "$border" "$DATA"/{types/f32c3.npy,tiny}
    done
}

@test "a window of 4095 works and a larger one is refused" {
    golden filter/box-w4095x1 filter box -w 4095x1 "$DATA/tiny"
    refuses 2 4095 filter box -w 4096x1 "$DATA/tiny"
    refuses 2 4095 filter gaussian -w 4097 "$DATA/tiny"
}

@test "a separable filter takes taps for either axis alone, and does not flip them" {
    golden -t 1 filter/separable-x filter separable -x 0.1,0.2,0.7 "$DATA"/{types,alpha}
    golden -t 1 filter/separable-y filter separable -y -1,0,2,0.5 "$DATA/types"
}

@test "-a moves the anchor of a separable filter" {
    golden -t 1 filter/separable-anchor filter separable -x 0.5,0.3,0.2 -y 0.1,0.2,0.3,0.4 -a 0,3 "$DATA/types"
}

@test "a separable filter does not saturate between its passes" {
    golden filter/separable-once filter separable -x 64,64 -y 0.00390625,0.00390625 "$DATA/types/u8c3.npy"
}

@test "a separable filter obeys each of the five borders" {
    for border in "${BORDERS[@]}"; do
        golden "filter/separable-$border" filter separable -x 0.5,0.25,0,0.25 -y 0.25,0,0.75 -b "$border" \
            "$DATA"/{types/s16c5.npy,tiny}
    done
}

lopsided_kernel() {
    printf '%s\n' '0.125 0 -0.25 0.375' '0 0.5 0.125 -0.125' '0.25 0 0 0.125'
}

@test "a kernel is not flipped, and works on every type" {
    lopsided_kernel >k.txt
    golden -t 1 filter/kernel filter kernel -k k.txt "$DATA"/{grey.png,types,alpha}
}

@test "-a moves the anchor of a kernel" {
    lopsided_kernel >k.txt
    golden filter/kernel-anchor filter kernel -k k.txt -a 3,0 -t f32 "$DATA/types/u8c3.npy"
    refuses 2 -a filter kernel -k k.txt -a 0,3 "$DATA/grey.png"
}

@test "a kernel obeys each of the five borders" {
    lopsided_kernel >k.txt
    for border in "${BORDERS[@]}"; do
        golden "filter/kernel-$border" filter kernel -k k.txt -b "$border" "$DATA"/{types/s16c5.npy,tiny}
    done
}

@test "a kernel of 45x41 from numpy works, also on images smaller than itself" {
    warm_python -c 'import numpy as n; n.savetxt("k.txt", (n.arange(45 * 41).reshape(41, 45) % 7 - 2) / 2048)'
    golden -t 1 filter/kernel-45x41 filter kernel -k k.txt "$DATA"/{grey.png,tiny}
}

@test "a kernel saved by a spreadsheet gives the same result" {
    { printf '\xef\xbb\xbf# taps\r\n\r\n' && lopsided_kernel | sed 's/ /;/g; s/$/\r/'; } >k.csv
    golden filter/kernel-wrap filter kernel -k k.csv -b wrap "$DATA"/{types/s16c5.npy,tiny}
}

@test "a fault in a kernel file is reported with its line" {
    printf '1 2 3\n# comment\n4 5\n' >ragged.txt
    printf '1 2\n0,5 0,5\n' >commas.txt
    run ! --separate-stderr gpuimg filter kernel -k ragged.txt -o out.png "$DATA/grey.png"
    [[ $stderr == *ragged.txt*"line 3"* ]]
    run ! --separate-stderr gpuimg filter kernel -k commas.txt -o out.png "$DATA/grey.png"
    [[ $stderr == *commas.txt*"line 2"* ]]
    [ ! -e out.png ]
}

@test "an unsharp mask adds what a Gaussian takes away, on every type" {
    golden -t 1 filter/unsharp filter unsharp -A -s 1.5 "$DATA"/{grey.png,types,alpha}
}

@test "-m scales an unsharp mask, whose blur is not rounded first" {
    golden -t 0 filter/unsharp-m2.5-f32 filter unsharp -s 1 -m 2.5 -t f32 "$DATA"/types/{u8c3,f32c3}.npy
}

@test "an unsharp mask obeys each of the five borders" {
    for border in "${BORDERS[@]}"; do
        golden -t 1 "filter/unsharp-$border" filter unsharp -s 2 -b "$border" "$DATA"/{types/f32c3.npy,tiny}
    done
}

@test "-t keeps the signs and fractions that the input's type would lose" {
    golden filter/separable-s16 filter separable -x -1,0,1 -y 1,2,1 -t s16 "$DATA/types/u8c3.npy"
    golden -t 0 filter/gaussian-s1-f32 filter gaussian -s 1 -t f32 "$DATA"/types/{u8c3,s16c5}.npy
    golden -t 0 filter/box-w5-f32 filter box -w 5 -t f32 "$DATA/types/u8c3.npy"
}

@test "a filter with no size or taps, or an impossible one, is bad usage" {
    refuses 2 -s filter gaussian "$DATA/grey.png"
    refuses 2 -w filter gaussian -w 4 "$DATA/grey.png"
    refuses 2 -w filter box "$DATA/grey.png"
    refuses 2 -x filter separable "$DATA/grey.png"
    refuses 2 -a filter separable -x 1,2,1 -a 3,0 "$DATA/grey.png"
    refuses 2 -k filter kernel "$DATA/grey.png"
    refuses 2 -s filter unsharp "$DATA/grey.png"
}

@test "blur, gamma and a masked and, in one chain, equal OpenCV and numpy" {
    golden filter/main-job filter gaussian -s 2 "$DATA/rgb.png" : pow -n -p 0.8 : bitwise and -m "$DATA/grey.png" -c 240
}

@test "a chain gives the bytes of the same commands joined by pipes" {
    set -o pipefail
    gpuimg filter gaussian -s 2 "$DATA"/{types,alpha} : pow -n -p 0.8 : bitwise not : convert -r 9x >chain
    gpuimg filter gaussian -s 2 "$DATA"/{types,alpha} |
        gpuimg pow -n -p 0.8 | gpuimg bitwise not | gpuimg convert -r 9x >pipe
    [ -s chain ]
    cmp chain pipe
}
