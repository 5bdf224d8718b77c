load ../common

KINDS=(mean median min max)
VIEWS=("$DATA"/shifts/odd{0,1,2,3}.png)
EVERY_TYPE=("$DATA"/{types/*,alpha/*,operands/nan-f32.npy})

# of_bands COUNT 'KIND OPTION...' FILE...: for each file, the stack of COUNT of its bands, which come on stdin.
of_bands() {
    local file top options
    read -ra options <<<"$2"
    for file in "${@:3}"; do
        for ((top = 0; top < $1; top++)); do band "$file" $top; done | gpuimg stack "${options[@]}" -F npy
    done
}

# long_stream SIDE: 10,000 frames of u16, whose mean is 65002.5. A sum in f32 would end far from it.
long_stream() {
    warm_python -c 'import sys
side = int(sys.argv[1])
for i in range(10000):
    sys.stdout.buffer.write(b"P5 %d %d 65535\n" % (side, side) + (65001 + i % 4).to_bytes(2, "big") * side**2)' "$1"
}

@test "every kind works on every type, on alpha like any channel, and sorts NaN last" {
    for kind in "${KINDS[@]}"; do
        of_bands 4 "$kind" "${EVERY_TYPE[@]}" | matches_golden "stack/$kind"
    done
}

@test "an odd count has its own mean and middle" {
    for kind in mean median; do
        of_bands 5 $kind "${EVERY_TYPE[@]}" | matches_golden "stack/$kind-odd"
    done
}

@test "files, a directory and a list are each stacked whole" {
    mkdir frames
    cp "${VIEWS[@]}" frames/
    printf '%s\n' "${VIEWS[@]}" >list
    for kind in "${KINDS[@]}"; do
        golden "stack/$kind-views" stack "$kind" "${VIEWS[@]}"
    done
    golden stack/mean-views stack mean frames
    golden stack/mean-views stack mean -L list
}

@test "one frame is its own stack, at any size" {
    for kind in "${KINDS[@]}"; do
        for file in "$DATA"/tiny/*; do
            gpuimg stack "$kind" "$file" -o "$kind-${file##*/}"
        done
    done
    in_numpy '
for kind in "mean", "median", "min", "max":
    for path in args:
        equal(load(kind + "-" + path.split("/")[-1]), load(path))' "$DATA"/tiny/*
}

@test "-t keeps the fractions, or rounds and saturates to any type" {
    for kind in "${KINDS[@]}"; do
        of_bands 4 "$kind -t f32" "$DATA/types/u8c3.npy" | matches_golden "stack/$kind-f32"
    done
    for type in u8 s8 u16 s16 s32 f32 f64; do
        of_bands 4 "mean -t $type" "$DATA"/{types/s8c2,operands/nan-f32}.npy | matches_golden "stack/to-$type"
    done
}

@test "the mean of 10,000 frames loses no precision" {
    [ "$(long_stream 2 | gpuimg stack mean -t f64 : stats)" = "65002.5 65002.5 65002.5 0 stack" ]
    npy tenth.npy f4 '[0.1]'
    yes tenth.npy | head -n 10000 | gpuimg stack mean -L - -o mean.npy
    gpuimg compare tenth.npy mean.npy
}

@test "the mean, min and max of 10,000 frames hold only a few in memory" {
    local cap=$((256 << 10)) # KiB; the frames are 488 MiB
    (ulimit -v $cap && gpuimg --version) &>/dev/null || skip "a sanitizer needs all the address space"
    within_cap() (
        ulimit -v $cap
        gpuimg stack "$1" -D cpu -j 2 : stats # CUDA does not start under the cap
    )
    [ "$(long_stream 160 | within_cap mean)" = "65002 65002 65002 0 stack" ]
    [ "$(long_stream 160 | within_cap min)" = "65001 65001 65001 0 stack" ]
    [ "$(long_stream 160 | within_cap max)" = "65004 65004 65004 0 stack" ]
    long_stream 160 2>/dev/null | {
        run -1 within_cap median
        [[ $output == *memory*"stack: stopped"* ]]
    }
}

@test "the bytes are the same with any -j, where the order of a sum shows" {
    warm_python -c 'import sys, numpy as np
random = np.random.RandomState(1)
with open("stream", "wb") as stream:
    for _ in range(60):
        np.save(stream, random.normal(size=(40, 50)) * 10.0 ** random.randint(9))'
    for kind in "${KINDS[@]}"; do
        gpuimg pow -p 3 : stack "$kind" -j 1 <stream >"$kind.npy"
        gpuimg pow -p 3 : stack "$kind" -j 7 <stream | cmp - "$kind.npy"
    done
    in_numpy '
with open("stream", "rb") as stream:
    cubes = np.array([load(stream) for _ in range(60)]) ** 3
for kind in args:
    want = getattr(np, kind)(cubes, 0)
    near(load(kind + ".npy"), want, 1e-12 * abs(want).max())' "${KINDS[@]}"
}

@test "stages before it see every frame, and those after it the result, as in a pipe" {
    gpuimg filter box -w 3 "${VIEWS[@]}" | gpuimg stack median | gpuimg bitwise not >piped
    gpuimg filter box -w 3 "${VIEWS[@]}" : stack median : bitwise not | cmp - piped
    gpuimg stack max "${VIEWS[@]}" | gpuimg fast | rows >piped
    gpuimg stack max "${VIEWS[@]}" : fast | rows | cmp - piped
    [[ $(gpuimg convert -g -r 8x8 "$DATA"/{rgb,grey,scenes/blank}.png : stack mean : info) == "8 8 1 u8 "*" stack" ]]
}

@test "in a directory the result is named stack, in the first frame's format if that can hold it" {
    gpuimg stack mean "${VIEWS[@]}" -o png/
    golden stack/mean-views convert png
    gpuimg stack mean -t f32 "${VIEWS[@]}" -o floats/
    gpuimg stack mean "$DATA"/{photo,photo}.jpg -o jpg/
    gpuimg stack mean "${VIEWS[@]}" : stats -o text/
    [ "$(echo {png,floats,jpg,text}/*)" = "png/stack.png floats/stack.npy jpg/stack.jpg text/stack.txt" ]
}

@test "frames of one name in different directories all count" {
    for i in 0 1 2 3; do install -D -m 644 "${VIEWS[i]}" "in/$i/frame.png"; done
    gpuimg stack mean in/*/frame.png -o out/
    golden stack/mean-views convert out
}

@test "the result never replaces a frame" {
    install -D -m 644 "${VIEWS[0]}" frames/stack.png
    cp "${VIEWS[1]}" frames/
    refuses 1 "is an input" stack mean frames -o frames/
    refuses 1 "is an input" stack mean frames -o frames/stack.png
    cmp "${VIEWS[0]}" frames/stack.png
}

@test "the result has the first frame's ICC profile" {
    cp "$DATA/formats/read/profile.jpg" first.jpg
    gpuimg convert first.jpg -o plain.ppm
    cat first.jpg plain.ppm plain.ppm plain.ppm >stream
    gpuimg stack mean first.jpg plain.ppm plain.ppm -j 1 -o files.jpg
    gpuimg stack median -j 3 -o stream.jpg <stream
    warm_python -c 'import sys
profile, *results = (open(name, "rb").read() for name in sys.argv[1:])
assert all(profile in result for result in results)' "$DATA/formats/profile.icc" files.jpg stream.jpg
}

@test "a frame of another size, count of channels or type is refused with both names" {
    cp "$DATA"/{rgb.png,grey.png,types/{u8c3,f32c3}.npy} .
    for kind in "${KINDS[@]}"; do
        refuses 1 "u8c3.npy: does not go with rgb.png: this frame is 13x9x3" stack "$kind" rgb.png u8c3.npy
        refuses 1 "grey.png: does not go with rgb.png: " stack "$kind" rgb.png grey.png
        refuses 1 "f32c3.npy: does not go with u8c3.npy: " stack "$kind" u8c3.npy f32c3.npy
    done
}

@test "if any input fails, each is named, nothing is written, and an earlier result stays" {
    head -c 100 "${VIEWS[1]}" >cut.png
    mkdir out empty
    echo earlier >out/stack.png
    for bad in cut.png absent.png empty "$DATA/spectra/full.npy"; do
        refuses 1 "$bad: " stack mean "$bad" "${VIEWS[@]}" -o out/stack.png
        refuses 1 "$bad: " stack median "${VIEWS[@]}" "$bad" -o out/
        refuses 1 "$bad: " stack max "${VIEWS[0]}" "$bad" "${VIEWS[1]}" : stats
    done
    refuses 1 "cut.png: " stack min -j 4 cut.png "${VIEWS[@]}" absent.png -o out/
    [[ $(<refusal.err) == *absent.png*"stack: nothing is written"* ]]
    [ "$(ls -A out)" = stack.png ]
    [ "$(<out/stack.png)" = earlier ]
}

@test "a stream that is cut short or empty, or a stage that fails, gives no result" {
    cat "${VIEWS[@]}" | head -c -50 >stream
    run -1 gpuimg stack mean -o out.png <stream
    [[ $output == *"image 3: "*"cut short"* ]]
    refuses 1 "stdin: holds no image" stack mean -o out.png
    refuses 1 "u8c3.npy: -c: " convert -c 20x20+0+0 "${VIEWS[0]}" "$DATA/types/u8c3.npy" : stack mean -o out.png
    refuses 1 "stack: -c: " stack mean "${VIEWS[@]}" : convert -c 999x1+0+0 -o out.png
    [ ! -e out.png ]
}

@test "a failure after the frames are gathered names the stack once, whatever the files are called" {
    cp "$DATA/rgb.png" stack-mask.png
    refuses 1 "stack: stack-mask.png: " stack mean "${VIEWS[@]}" : bitwise not -m stack-mask.png -o out.png

    # The frame fits under the cap, and a result eight times its size does not.
    local cap=$((384 << 10)) # KiB
    (ulimit -v $cap && gpuimg --version) &>/dev/null || skip "a sanitizer needs all the address space"
    { echo P5 8000 6000 255 && head -c 48000000 /dev/zero; } >large.pgm
    within_cap() (ulimit -v $cap && gpuimg stack max -t f64 -D cpu -j 1 large.pgm : stats)
    run -1 within_cap
    [[ $output == "gpuimg: stack: "*memory* && $output != *"stack: stack"* ]]
}

@test "what would leave frames out, or needs several after it, is bad usage" {
    refuses 2 "-U: stack needs every frame" stack mean -U "${VIEWS[@]}" -o out.png
    refuses 2 "-S: stack needs every frame" stack mean -S 0/2 "${VIEWS[@]}"
    refuses 2 "stack: cannot follow stack" stack mean : stack max
    refuses 2 "register: cannot follow stack" stack mean : register
    refuses 2 "match: cannot follow stack" stack mean : match "$DATA/rgb.png"
}
