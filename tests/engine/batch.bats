#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
load ../common
load pixels

@test "a directory's images come out in the order of their names, whatever -j" {
    populate in/{10,9,B,a}.pgm in/x{100..220}.pgm
    gpuimg bitwise not -j 7 in >out
    holds out {254..130}
}

@test "-R keeps relative paths, and stays out of links, hidden files and the output directory" {
    populate in/a.pgm in/sub/b.PGM in/.hidden.pgm in/.cache/c.pgm in/notes.txt in/out/old.pgm
    ln -s .. in/sub/up
    run -0 gpuimg bitwise not -R in -o in/out/
    [ -z "$output" ]
    [ "$(files in/out)" = "a.pgm old.pgm sub/b.PGM" ]
    holds in/out/sub/b.PGM 253
}

@test "-V takes a directory's numbers by value, and leaves operands in their order" {
    populate in/{1,02,3,010,f2,f10,f99999999999999999999,f100000000000000000000,g2/h3,g2/h20,g10/h1}.pgm
    gpuimg convert -V -R in >out
    holds out 1 2 3 4 5 6 7 8 9 10 11
    gpuimg convert -V in/f10.pgm in/g2 in/f2.pgm >out
    holds out 6 9 10 5
    gpuimg convert in/g2 >out
    holds out 10 9
}

@test "register -p and track take a directory's frames by number" {
    skip_without_fft
    mkdir in
    in_numpy 'scene = np.random.default_rng(1).integers(0, 256, (80, 120), np.uint8)
for n in 1, 2, 10: np.save(f"in/f{n}.npy", np.roll(scene, {1: 0, 2: 2, 10: 4}[n], 1))'
    [ "$(gpuimg register -p in | awk '{ printf "%.0f %s ", $1, $4 }')" = "2 in/f2.npy 4 in/f10.npy " ]
    [ "$(gpuimg register in | awk '{ printf "%.0f %s ", $1, $4 }')" = "4 in/f10.npy 2 in/f2.npy " ]
    gpuimg track -b 40,24,32,32 in >boxes
    in_numpy 'boxes = np.loadtxt("boxes"); near(boxes[:, 1] + boxes[:, 3] / 2, [56, 58, 60], 0.9)'
}

@test "keypoints beside their picture are passed over, and an image of such a name is not" {
    mkdir in
    cp "$DATA/grey.png" in/a.png
    cp "$DATA/grey.png" in/b.png
    gpuimg fast -F npy in/a.png -o in/
    npy in/b.png.npy u1 '[7]'
    [ "$(gpuimg info in | awk '{ print $NF }' | paste -sd ' ')" = "in/a.png in/b.png in/b.png.npy" ]
}

@test "a note names the first file, and counts the others" {
    mkdir in
    pixel 1 >in/a.pgm
    for name in b c d; do npy in/$name.npy f4 '[0, 1]'; done
    run -0 --separate-stderr gpuimg convert -j 3 -F png in -o out/
    [[ $stderr == "gpuimg: in/b.npy: to fit png, "*" (and likewise for 2 more)" && $stderr != *$'\n'* ]]
}

@test "a second -o gets a note that names tee" {
    populate a.pgm
    run -0 --separate-stderr gpuimg convert a.pgm -o first.pgm : bitwise not -o second.pgm
    [[ $stderr == "gpuimg: first.pgm: not written"*tee* && ! -e first.pgm ]]
    holds second.pgm 254
    run -0 --separate-stderr gpuimg convert a.pgm -o same.pgm : bitwise not -o same.pgm
    [ -z "$stderr" ]
}

@test "bytes between a stream's images are counted in a note" {
    { pixel 1 && echo oops && pixel 2 && echo again; } >stream
    gpuimg convert <stream >out 2>notes
    holds out 1 2
    [[ $(<notes) == "gpuimg: stdin: 11 bytes were in no image"* ]]
}

@test "a directory without images fails, and points to -R" {
    populate in/sub/a.pgm
    refuses 1 "in: no PNG, JPEG, PNM, NPY, TIFF, WebP, GIF, BMP, HEIC or AVIF files here; -R" convert in -o out/
}

@test "pictures in other formats are counted in one note" {
    populate in/{a.pgm,b.psd,c.JXL}
    run -0 gpuimg convert in -o out/
    [[ ${#lines[@]} == 1 && $output == *"passed over 2 pictures"* ]]
}

@test "a damaged file fails alone and leaves an earlier output untouched" {
    populate in/{a,z}.pgm out/cut.png
    head -c 200 "$DATA/rgb.png" >in/cut.png
    run -1 --separate-stderr gpuimg bitwise not in -o out/
    [[ $stderr == "gpuimg: in/cut.png: "* ]]
    [ "$(files out)" = "a.pgm cut.png z.pgm" ]
    holds out/cut.png 3
    holds out/z.pgm 253
}

@test "a mask that does not fit is named with the input" {
    populate a.pgm
    refuses 1 "a.pgm: $DATA/grey.png: " bitwise not -m "$DATA/grey.png" a.pgm
}

@test "an output keeps its input's format and spelling where that holds the result" {
    populate in/b.PGM
    cp "$DATA/photo.jpg" in/a.JPEG
    gpuimg bitwise not in -o same/
    gpuimg convert -t f32 in -o float/
    gpuimg convert -T 99 in -o two-level/
    gpuimg convert -F jpg in -o asked/
    gpuimg info in -o text/
    [ "$(files same)" = "a.JPEG b.PGM" ]
    [ "$(files float)" = "a.npy b.npy" ]
    [ "$(files two-level)" = "a.png b.PGM" ]
    [ "$(files asked)" = "a.JPEG b.jpg" ]
    [ "$(files text)" = "a.JPEG.txt b.PGM.txt" ]
}

@test "a note on what was changed to fit the format is given once" {
    populate in/{a,b,c}.pgm
    run -0 gpuimg convert -t f32 -F png in -o out/
    [[ ${#lines[@]} == 1 && $output == "gpuimg: in/a.pgm: "* ]]
}

@test "of two inputs with one output the first by name is written, also on resuming and across shards" {
    populate in/a.pgm in/a.ppm
    run -0 gpuimg convert -F pnm in/a.ppm in/a.pgm -o named/
    holds named/a.ppm 2
    run -1 gpuimg convert -F npy in/a.ppm in/a.pgm -o named/
    [[ $output == "gpuimg: in/a.ppm: not written"* ]]
    run -1 gpuimg convert -t f32 in -o out/
    [[ $output == "gpuimg: in/a.ppm: not written, since out/a.npy is the output of in/a.pgm"* ]]
    touch -d tomorrow in/a.ppm
    run -1 gpuimg convert -t f32 -U in -o out/
    for shard in 0 1 2 3; do
        gpuimg convert -t f32 -S $shard/4 in -o out/ || echo $shard >>failed
        gpuimg compare out/a.npy in/a.pgm
    done
    [ "$(wc -l <failed)" = 1 ]
}

@test "an output never replaces an input, a mask or an operand, under any name" {
    populate in/a.pgm out/a.pgm
    ln -s in alias
    refuses 1 "never replaces" bitwise not in -o alias
    refuses 1 "never replaces" bitwise not -m out/a.pgm in -o out/
    refuses 1 "never replaces" bitwise xor out/a.pgm in/a.pgm -o out/a.pgm
    run -1 bash -c 'gpuimg bitwise not -o in/a.pgm <in/a.pgm'
    holds in/a.pgm 1
    holds out/a.pgm 2
}

@test "outputs honour the umask, stay private, and go through links and FIFOs" {
    populate in/{a,b,c,d}.pgm out/b.pgm
    chmod 600 out/b.pgm
    ln -s ../linked.pgm out/c.pgm
    mkfifo out/d.pgm
    cat out/d.pgm >piped 3>&- &
    (umask 027 && gpuimg convert in -o out/)
    wait $!
    [ "$(stat -c %a out/a.pgm out/b.pgm | paste -sd ' ')" = "640 600" ]
    holds linked.pgm 3
    holds piped 4
}

@test "-U redoes only what is missing or stale, also where the format changes" {
    populate in/{kept,lost,stale}.pgm
    gpuimg convert -t f32 in -o out/
    echo earlier | tee out/kept.npy >out/stale.npy
    touch -d 2001-01-01 out/stale.npy
    rm out/lost.npy
    gpuimg convert -t f32 -U in -o out/
    [ "$(<out/kept.npy)" = earlier ]
    gpuimg compare in/lost.pgm out/lost.npy
    gpuimg compare in/stale.pgm out/stale.npy
}

@test "-S goes by the documented hash of the relative path" {
    populate in/{a,b}/{10..29}.pgm
    warm_python - in/*/* >expected <<'PY'
import sys
for path in sys.argv[1:]:
    h = 0xCBF29CE484222325
    for byte in path[len("in/"):].encode():
        h = (h ^ byte) * 0x100000001B3 % 2**64
    h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    h = (h ^ h >> 27) * 0x94D049BB133111EB % 2**64
    if (h ^ h >> 31) % 3 == 1:
        print("1 1 1 u8 pnm", path)
PY
    [ -s expected ]
    gpuimg info -R -S 1/3 in | cmp - expected
}

@test "a list is read as people save it, and with -0 holds any name" {
    populate a.pgm 'b c.pgm' $'new\nline.pgm'
    printf '\xef\xbb\xbfb c.pgm\r\n\r\na.pgm' >list
    gpuimg convert -L list >out
    holds out 2 1
    printf 'new\nline.pgm\0a.pgm\0' >list
    gpuimg convert -0 -L - <list >out
    holds out 3 1
    refuses 1 "list: the list holds NUL bytes; add -0" convert -L list
}

@test "control characters in a name are escaped" {
    populate $'a\n\e[2J%s.pgm'
    run -0 gpuimg info .
    [ "$output" = '1 1 1 u8 pnm ./a\n\x1b[2J%s.pgm' ]
    refuses 1 'gone\t%n.png: No such file' info $'gone\t%n.png'
}

@test "a chain gives what a pipeline gives" {
    golden filter/main-job filter gaussian -s 2 "$DATA/rgb.png" : pow -n -p 0.8 : bitwise and -m "$DATA/grey.png" -c 240
    gpuimg filter gaussian -s 2 "$DATA/rgb.png" | gpuimg pow -n -p 0.8 |
        gpuimg bitwise and -m "$DATA/grey.png" -c 240 -F npy | matches_golden filter/main-job
    gpuimg filter gaussian -s 2 "$DATA/photo.jpg" : pow -n -p 0.8 : bitwise and -c 240 >chained
    gpuimg filter gaussian -s 2 "$DATA/photo.jpg" | gpuimg pow -n -p 0.8 | gpuimg bitwise and -c 240 | cmp - chained
}

@test "images on stdin keep their order, on stdout and in a directory" {
    for value in {0..120}; do pixel "$value"; done >stream
    gpuimg bitwise not -j 5 <stream >out
    holds out {255..135}
    gpuimg bitwise not -j 5 -o frames/ <stream
    cat frames/* | cmp - out
    run -2 gpuimg convert -o one.png <stream
    [ "$(files .)" = "$(printf 'frames/%08d.pnm ' {0..120})out stream" ]
}

@test "each result of a live stream comes out before the next image goes in" {
    # shellcheck disable=SC2094
    { pixel 1 && await out && pixel 2; } | gpuimg bitwise not >out
    holds out 254 253
}

@test "a signal ends the run by that signal and leaves no temporary file" {
    mkdir out
    mkfifo feed
    gpuimg convert -o out/frames <feed 3>&- &
    exec {feed}>feed
    pixel 1 >&"$feed"
    await 'out/.gpuimg-*'
    kill -TERM $!
    wait $! || status=$?
    [ "$status" -eq 143 ]
    [ -z "$(ls -A out)" ]
}

@test "a full disk stops the run with one message" {
    populate in/{100..199}.pgm
    run -1 bash -c 'gpuimg convert in >/dev/full'
    [ "$output" = "gpuimg: stdout: No space left on device" ]
}

@test "a write that fails midway leaves the earlier output" {
    populate out/a.ppm
    run -1 bash -c "ulimit -f 1; gpuimg convert '$DATA/photo.jpg' -o out/a.ppm"
    [ "$(files out)" = a.ppm ]
    holds out/a.ppm 1
}

@test "a closed pipe ends an endless stream quietly" {
    while pixel 1; do :; done 2>/dev/null | gpuimg convert 2>errors | head -c 12 >out
    holds out 1
    [ ! -s errors ]
}

@test "a terminal gets progress on stderr, and never pixels" {
    pixel 1 >a.pgm
    [[ $(on_terminal 'gpuimg convert a.pgm') == *"pixels are not written to a terminal"* ]]
    export -f await
    slow_stream='{ cat a.pgm; await "out/*"; sleep 1.2; cat a.pgm; } | gpuimg convert -o out/'
    [[ $(on_terminal "$slow_stream") == *" images, "*" a second"* ]]
}

@test "stdout that is redirected to an input is refused" {
    populate a.pgm
    run -1 bash -c 'gpuimg bitwise not a.pgm >>a.pgm'
    [[ $output == "gpuimg: stdout: is an input"* ]]
    holds a.pgm 1
}

@test "derivatives go to NPY and a JPEG's edges to PNG, where -U finds them" {
    install -D "$DATA/photo.jpg" in/a.jpg
    gpuimg filter sobel in -o out/
    gpuimg filter canny -l 50 -u 150 in : filter dilate -w 3 -o out/
    [ "$(files out)" = "a.npy a.png" ]
    echo earlier | tee out/a.npy >out/a.png
    gpuimg filter sobel -U in -o out/
    gpuimg filter canny -l 50 -u 150 -U in -o out/
    [ "$(cat out/*)" = $'earlier\nearlier' ]
}

@test "-U finds the NPY to which a JPEG with added alpha goes" {
    install -D "$DATA/photo.jpg" in/a.jpg
    gpuimg convert -C 4 in -o out/
    [ "$(files out)" = a.npy ]
    echo earlier >out/a.npy
    gpuimg convert -C 4 -U in -o out/
    [ "$(<out/a.npy)" = earlier ]
}

@test "a kernel is read once for a batch, and is never replaced" {
    populate in/{a,b}.pgm
    echo 3 | gpuimg filter kernel -k - in >out
    holds out 3 6
    echo 3 >taps
    refuses 1 "never replaces" filter kernel -k taps in -o taps
}

@test "-U keeps one input's file, but does not take a shared file as proof that every input is in it" {
    populate in/{a,b}.pgm
    echo earlier >a.png
    gpuimg convert -U in/a.pgm -o a.png
    [ "$(<a.png)" = earlier ]
    gpuimg convert in/a.pgm -o frames
    gpuimg convert -U in -o frames
    holds frames 1 2
}

@test "-v counts the files of each decoder, and a GPU takes JPEGs and PNGs" {
    baseline=("$DATA"/{photo.jpg,formats/opencv-q{5,95}.jpg,formats/read/{grey,profile,turned-6}.jpg})
    run -0 gpuimg convert -v "${baseline[@]}" "$DATA"/{rgb.png,formats/read/progressive.jpg} -F npy -o out/
    if [[ $GPUIMG_DEVICE == gpu* ]]; then
        [[ $output == *"decoded: 8 on the GPU, 0 on the cores"* ]]
    else
        [[ $output == *"decoded: 0 on the GPU, 8 on the cores"* ]]
    fi
}
