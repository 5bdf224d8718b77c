load ../common

MASK=$DATA/operands/mask.png

# numbers NAME ARG...: `gpuimg ARG...` prints the rows of golden/stats/NAME.npz, to ten digits.
numbers() {
    gpuimg "${@:2}" -o stats.txt
    warm_python -c 'import sys, numpy as np
want = np.vstack(list(np.load(sys.argv[1]).values()))
np.testing.assert_allclose(np.loadtxt("stats.txt", usecols=range(4), ndmin=2), want, 1e-9)' "$GOLDEN/stats/$1.npz"
}

# row_of TYPE VALUES: the four numbers for that array.
row_of() {
    npy in.npy "$@"
    gpuimg stats in.npy | cut -d ' ' -f 1-4
}

@test "the numbers are numpy's for every type and size, and each row names its file" {
    numbers all stats "$DATA"/{types,tiny,photo.jpg}
    [ "$(cut -d ' ' -f 5- stats.txt)" = "$(printf '%s\n' "$DATA"/{types/*,tiny/*,photo.jpg})" ]
}

@test "alpha is left out" {
    numbers alpha stats "$DATA/alpha"
}

@test "-m counts only pixels where the mask's grey value is not zero" {
    numbers mask stats -m "$MASK" "$DATA/types"
    numbers mask-alpha stats -m "$MASK" "$DATA/alpha"
}

@test "it ends a chain, and a photograph has the same numbers in any type that holds it" {
    for type in u8 u16 s32 f32 f64; do
        numbers photo convert -t "$type" "$DATA/photo.jpg" : stats
        numbers photo-mask convert -t "$type" "$DATA/photo.jpg" : stats -m "$DATA/photo-mask.png"
    done
    refuses 2 "cannot follow stats" stats : convert
}

@test "a large mean costs the deviation no digits" {
    [ "$(row_of i4 '[[2147483645, 2147483647] * 200] * 400')" = "2147483645 2147483647 2147483646 1" ]
}

@test "equal samples have no deviation, and zero has no sign" {
    [ "$(row_of f8 '[[0.1] * 333] * 333')" = "0.1 0.1 0.1 0" ]
    [ "$(row_of f4 '[-0.0]')" = "0 0 0 0" ]
}

@test "NaN is the greatest sample, and it and infinities show in the mean and deviation" {
    [ "$(row_of f4 '[nan, 1, 3]')" = "1 nan nan nan" ]
    [ "$(row_of f8 '[nan]')" = "nan nan nan nan" ]
    [ "$(row_of f4 '[1, inf, 3]')" = "1 inf inf nan" ]
    [ "$(row_of f8 '[inf, -inf]')" = "-inf inf nan nan" ]
}

@test "a NaN outside the mask does not count" {
    npy in.npy f4 '[nan, 1, 3, inf]'
    npy mask.npy u1 '[0, 1, 255, 0]'
    [ "$(gpuimg stats -m mask.npy in.npy)" = "1 3 2 1 in.npy" ]
}

@test "the rows are the same with any -j" {
    gpuimg filter laplacian "$DATA"/{photo.jpg,types} : stats -j 1 >one.txt
    gpuimg filter laplacian "$DATA"/{photo.jpg,types} : stats -j 7 | cmp - one.txt
    numbers all stats -j 7 "$DATA"/{types,tiny,photo.jpg}
}

@test "a name with a newline stays on its row, and a directory gets a file for each input" {
    cp "$DATA/scenes/blank.png" $'a\nb.png'
    [ "$(gpuimg stats ./*.png | wc -l)" -eq 1 ]
    gpuimg stats "$DATA/scenes/blank.png" -o out/
    [[ $(<out/blank.png.txt) == "128 128 128 0 "* ]]
}

@test "a bad file is named and the rest go on" {
    run -1 --separate-stderr gpuimg stats absent.png "$DATA"/{spectra/full.npy,scenes/blank.png}
    [ "$output" = "128 128 128 0 $DATA/scenes/blank.png" ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *absent.png*full.npy*spectrum* ]]
}

@test "a mask of another size, or one that selects nothing, is refused with both names" {
    cp "$DATA/grey.png" "$MASK" .
    gpuimg convert -a 0 grey.png -o black.png
    refuses 1 "grey.png: mask.png: the mask is 13x9 and the image 96x64" stats -m mask.png grey.png
    refuses 1 "grey.png: black.png: the mask is zero everywhere" stats -m black.png grey.png
}

@test "stats -c gives each channel but alpha, and -a weighs every sample of every input alike" {
    in_numpy 'random = np.random.default_rng(1)
np.save("a.npy", random.integers(128, size=(50, 40, 3), dtype="u1"))
np.save("b.npy", random.integers(128, 256, size=(5, 7, 4), dtype="u1"))'
    gpuimg convert b.npy -o b.png
    gpuimg stats -c a.npy b.png >each.txt
    gpuimg stats -c -a a.npy b.png >all.txt
    [ "$(cut -d ' ' -f 5- each.txt all.txt | paste -sd ,)" = "0 a.npy,1 a.npy,2 a.npy,0 b.png,1 b.png,2 b.png,0 all,1 all,2 all" ]
    in_numpy 'a, b = (load(name)[..., :3].reshape(-1, 3) for name in ("a.npy", "b.npy"))
rows = lambda samples: np.c_[samples.min(0), samples.max(0), samples.mean(0), samples.std(0)]
near(np.loadtxt("each.txt", usecols=range(4)), np.r_[rows(a), rows(b)], 1e-5)
near(np.loadtxt("all.txt", usecols=range(4)), rows(np.r_[a, b]), 1e-5)'
}
