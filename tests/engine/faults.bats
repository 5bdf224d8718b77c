#!/usr/bin/env bats
# Faults of the host: memory, the disk, and being killed.
load ../common
load ../faults

setup() {
    enter_scratch
    export GPUIMG_DEVICE=cpu # or the driver's allocations would be the ones to fail
    lay_out_inputs
}

@test "whichever allocation fails in a batch, each output is right or reported, and -U does the rest" {
    sweep FAIL_ALLOCATION filter gaussian -s 1 -R in : pow -n -p 0.8 : bitwise and -c 240 -j 1 -U -o out/
    sweep FAIL_ALLOCATIONS filter median -w 3 -R in -j 3 -U -o out/
}

@test "whichever allocation fails in arithmetic, warping or fitting, nothing wrong is written" {
    sweep FAIL_ALLOCATION arith div -a 99 "$DATA"/{grey,rgb}.png : arith add -c 1,2,3 -j 1
    sweep FAIL_ALLOCATION warp -f "$DATA/matches/version-1.txt" "$DATA/rgb.png" -j 1
    sweep FAIL_ALLOCATION convert -C 3 -r 9x9 -f pad "$DATA/alpha/rgba8.png" : convert -g -T otsu -t u16 -n -j 1
    sweep FAIL_ALLOCATION stats -m "$DATA/operands/mask.png" "$DATA/alpha" -j 1
}

@test "whichever allocation fails in stacking, the result is of all the frames or is not written" {
    sweep FAIL_ALLOCATION stack median frames : bitwise not -j 1 -o out/
    sweep FAIL_ALLOCATIONS stack mean in/{profile.jpg,with-profile.png} -j 2 -o out/mean.jpg
}

@test "whichever allocation fails in finding features, nothing wrong is written" {
    sweep FAIL_ALLOCATION harris -s -m "$DATA/grey.png" "$DATA/rgb.png" -j 1 -o out/corners.txt -P out/corners.jpg
    sweep FAIL_ALLOCATION orb -e 8 "$DATA/rgb.png" -j 1 -F npy
    sweep FAIL_ALLOCATION fast "$DATA/rgb.png" -j 1
    if has_surf; then
        sweep FAIL_ALLOCATION surf -k "$DATA/keypoints/given.txt" "$DATA/rgb.png" -j 1
    fi
}

@test "whichever allocation fails in matching, nothing wrong is written" {
    sweep FAIL_ALLOCATION match -H -x "$DATA"/matches/{query,train}.kp -j 1 -o out/matches.txt
    sweep FAIL_ALLOCATION match -k 3 -m "$DATA"/descriptors/{mask,u8-query,u8-train}.npy -j 1
    sweep FAIL_ALLOCATION match frames/even[01].png -j 1 -P out/drawn.png
}

@test "whichever allocation fails around a transform, nothing wrong is written" {
    skip_without_fft
    sweep FAIL_ALLOCATION fft -w hann -r frames/even0.png : fft -i -r -t u8 -j 1
    sweep FAIL_ALLOCATION register -w hann frames -j 2
    sweep FAIL_ALLOCATION register -a frames : stack mean -j 2
    sweep FAIL_ALLOCATION track -b 8,8,16,16 frames/even[0-2].png -j 2
}

@test "whichever allocation fails among a file's pages, nothing wrong is written" {
    cat in/plain.ppm in/plain.ppm >series.ppm
    sweep FAIL_ALLOCATION bitwise not -G series.ppm "$DATA/kinds/exact/runs.bmp" -j 1 -o out/
    sweep FAIL_ALLOCATION stack mean "$DATA/fourier/stack.npy" -j 1 -o out/mean.npy
    sweep FAIL_ALLOCATION convert -G series.ppm -j 1 -o out/all.npy
}

@test "whichever allocation fails in reading a list or a kernel, nothing wrong is written" {
    find in -type f | sort >list
    echo '1 2 1' >taps
    sweep FAIL_ALLOCATION info -L list -j 1
    sweep FAIL_ALLOCATION filter kernel -k taps in/plain.ppm -j 1
}

@test "whenever the disk fills, the run stops with whole files only, and -U does the rest" {
    sweep FAIL_WRITE convert -g -R in -j 3 -U -o out/
    sweep FAIL_CLOSE convert -g -R in -j 3 -U -o out/
    sweep FAIL_WRITE fast frames -U -o out/points/ -P out/drawn/
    sweep FAIL_WRITE convert frames -o out/stream
    sweep FAIL_WRITE stack max frames -o out/
    sweep FAIL_CLOSE match "$DATA"/matches/{query,train}.kp -o out/matches.txt
}

@test "after SIGKILL in the middle of any write, -U gives the files of an unbroken run and no others" {
    sweep KILL_AT_WRITE convert -g -R in -j 3 -U -o out/
    sweep KILL_AT_WRITE fast frames -U -o out/points/ -P out/drawn/
}

@test "after SIGKILL at random moments, -U gives the files of an unbroken run and no others" {
    copies 200 "$DATA/rgb.png" many
    sweep SIGKILL filter gaussian -s 2 many -j 4 -U -o out/
}

@test "two live runs on one output keep their own hidden files, and ending one spares the other's" {
    mkdir out
    mkfifo first second
    gpuimg convert -o out/frames <first 3>&- &
    earlier=$!
    exec {first}>first
    cat in/plain.ppm >&"$first"
    await 'out/.gpuimg-*-0.tmp'
    touch -d yesterday out/.gpuimg-*
    gpuimg convert -g -o out/frames <second {first}>&- 3>&- &
    later=$!
    exec {second}>second
    cat in/plain.ppm >&"$second"
    await 'out/.gpuimg-*-1.tmp'

    kill $earlier
    wait $earlier || true
    exec {second}>&-
    wait $later
    gpuimg convert -g in/plain.ppm | cmp - out/frames
    [ "$(ls -A out)" = frames ]
}

@test "runs that write the same files at the same time all succeed, and leave each whole" {
    copies 100 "$DATA/rgb.png" many
    gpuimg bitwise not many -o whole/
    for _ in {1..5}; do
        seq 3 | xargs -P 3 -I {} gpuimg bitwise not many -o out/
        diff -r whole out
    done
}

@test "-U redoes an output that a power cut has left empty" {
    gpuimg convert -g in -o whole/
    cp -r whole out
    : >out/profile.jpg
    gpuimg convert -g in -U -o out/
    diff -r whole out
}

@test "whichever allocation fails in preparing a data set, nothing wrong is written" {
    gpuimg convert frames -o frames.tar
    sweep FAIL_ALLOCATION bitwise not frames.tar -j 1 -O out/manifest.tsv -o out/
    sweep FAIL_WRITE bitwise not frames.tar -j 2 -o out/
    sweep FAIL_ALLOCATION tile -s 48 frames/even0.png -j 1 -o out/
    sweep FAIL_ALLOCATION hash -r 30 frames -j 1
    sweep FAIL_ALLOCATION convert -r 20x -i lanczos frames/even0.png : tee out/a.jpg : convert -q 90 -j 1 -o out/b.png
}

@test "whichever allocation fails in SIFT, motion or measuring, nothing wrong is written" {
    # Under ASan no block is reused, so a small picture reaches every allocation.
    cp frames/even0.png scene.png
    ! grep -qs -e -fsanitize=address "$BUILD/flags" || gpuimg convert -c 32x32+8+8 frames/even0.png -o scene.png
    sweep FAIL_ALLOCATION sift scene.png -j 1
    sweep FAIL_ALLOCATION register -m rigid frames/even{0,1}.png -j 1
    # Two frames, since a third would rightly be steadied otherwise without the second.
    sweep FAIL_ALLOCATION register -m shift -p -a -s 3 frames/even{0,1}.png -j 2 -o out/
    sweep FAIL_ALLOCATION convert -p 1,99 frames/even0.png : filter clahe : label -T otsu -a 3 -j 1
    sweep FAIL_ALLOCATION find -n 3 "$DATA/tiny/5x3.npy" frames/even0.png -j 1
    sweep FAIL_ALLOCATION filter equalize "$DATA/formats/read/turned-6.jpg" : tee out/a.jpg -j 1 -o out/b.png
}
