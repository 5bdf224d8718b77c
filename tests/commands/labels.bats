#!/usr/bin/env bats
# -X, and several images in one NPY.
load ../common
load masks

@test "-X reads a palette's indices, blends none, and gives the palette back" {
    make_mask mask.png
    gpuimg convert -X -r 180x120 mask.png -o large.png
    gpuimg convert -X large.png -o large.npy
    in_numpy 'equal(load("large.npy"), load("indices.npy").repeat(2, 0).repeat(2, 1))
palette = lambda path: open(path, "rb").read().partition(b"PLTE")[2][:15]
assert palette("large.png") == palette("mask.png") != b""'
}

@test "-X pads with the label that -B names, and warps to whole pixels" {
    make_mask mask.png
    gpuimg convert -X -r 90x90 -f pad -B 255 mask.png : warp -t 0.25,0 -o padded.npy
    in_numpy 'equal(load("padded.npy"), np.pad(load("indices.npy"), [(15, 15), (0, 0), (0, 0)], constant_values=255))'
}

@test "match -P draws on the indices that its stages were given" {
    make_mask mask.png
    gpuimg convert -X -T otsu mask.png mask.png : match -P drawn.png -o matches.txt
    [[ $(gpuimg info drawn.png) == "180 60 3 u8"* ]]
}

@test "images of one shape become one NPY of four axes, and another shape is named" {
    in_numpy 'for n in range(5): np.save(f"{n}.npy", np.random.default_rng(n).normal(size=(7, 9, 3)).astype("f4"))'
    gpuimg convert -j 3 [0-4].npy -o all.npy
    in_numpy 'equal(np.load("all.npy"), [np.load(f"{n}.npy") for n in range(5)])'
    npy odd.npy f4 '[1, 2]'
    run -1 gpuimg convert 0.npy odd.npy 1.npy -o mixed.npy
    [[ $output == *odd.npy* ]]
}
