#!/usr/bin/env bats
# A real GPU whose memory another process holds. Nothing else can use the card meanwhile, so check-gpu runs this alone.
load ../common
load ../faults

setup() {
    [[ $GPUIMG_DEVICE == gpu* ]] || skip "needs a GPU"
    enter_scratch
    gpuimg convert -D cpu -r 1920x1080 "$DATA/photo.jpg" -o frame.jpg
}

# with_free MIB COMMAND...: a CUDA context takes up to about 600 MiB of that.
with_free() {
    python3 "$BATS_TEST_DIRNAME/hog.py" "$@"
}

@test "a batch that would take gigabytes shrinks to fit in one" {
    copies 999 frame.jpg many
    gpuimg filter gaussian -s 2 frame.jpg -D cpu -o whole.jpg
    with_free 1024 gpuimg filter gaussian -s 2 many -o out/
    [ "$(cat out/* | cksum)" = "$(printf 'whole.jpg\n%.0s' {1..999} | xargs cat | cksum)" ]
}

@test "a picture that does not fit says how much it needs, and the rest go on" {
    mkdir in
    cp frame.jpg in/large.jpg
    gpuimg convert -D cpu -r 10x1000 frame.jpg -o in/narrow.png
    run -1 with_free 1024 gpuimg convert -r x8000 -t f32 in : stats
    [[ $output == *"gpuimg: in/large.jpg: "*"needs at least "*" MiB on the GPU"* ]]
    [[ $output == *"$(gpuimg convert -D cpu -r x8000 -t f32 in/narrow.png : stats | rows)"* ]]
}

@test "with no room to start, -D gpu says so and auto takes the CPU" {
    run -1 with_free 32 gpuimg bitwise not frame.jpg -o out.jpg
    [[ $output == "gpuimg: "*"the GPU is "@(full|out of memory)* ]]
    [ ! -e out.jpg ]
    copies 999 frame.jpg many
    run -0 with_free 32 gpuimg filter gaussian -s 2 many -D auto -v -o out/
    [[ $output == *"device: cpu"* ]]
    [ "$(find out -name '*.jpg' | wc -l)" -eq 999 ]
}
