load ../common

setup() {
    skip_without_fft
    enter_scratch
}

BOX=40,30,32,40

# clip MOTION [TABLE]: writes the frames, or checks the table against the truth.
clip() {
    warm_python "$GOLDEN/clip.py" "$@"
}

@test "the box follows a moving target, from the given one in frame 0" {
    clip drift | gpuimg track -b $BOX -o boxes.txt
    clip drift boxes.txt
    [ "$(head -1 boxes.txt)" = "0 40 30 32 40 1" ]
}

@test "the box grows with its target" {
    clip grow | gpuimg track -b $BOX -o boxes.txt
    clip grow boxes.txt
}

@test "when the target leaves the frame, the box stays in view and the peak falls" {
    clip leave | gpuimg track -b $BOX -o boxes.txt
    clip leave boxes.txt
    awk '$2 + $4 / 2 < -0.01 { exit 1 } NR == 2 { first = $6 } $6 < first / 2 { fell = 1 } END { exit !fell }' boxes.txt
}

@test "a hidden target has a low peak, and is taken up where it comes out" {
    clip hide | gpuimg track -b $BOX -o boxes.txt
    clip hide boxes.txt
    [ "$(awk '$6 < 0.25 { print $1 }' boxes.txt | xargs)" = "$(echo {6..15})" ]
}

@test "the rows are the same with any -j, from files, and with -P" {
    clip drift | tee clip.ppm | gpuimg track -b $BOX -j 1 >one.txt
    gpuimg convert -F png -o frames/ <clip.ppm
    gpuimg track -b $BOX -j 7 frames -P drawn/ >many.txt
    cmp one.txt many.txt
    [ "$(ls drawn)" = "$(ls frames)" ]
    run -1 gpuimg compare {frames,drawn}/00000023.png
}

@test "frames are taken in the order given, though their drawings' names collide" {
    mkdir b a
    cp "$DATA/shifts/even0.png" b/x.png
    cp "$DATA/shifts/even1.png" a/x.png
    run -1 --separate-stderr gpuimg track -b 20,20,30,24 b/x.png a/x.png "$DATA/shifts/even0.png" -P drawn/
    awk '$1 == 2 { found = ($2 - 20)^2 + ($3 - 20)^2 < 1 } END { exit !found }' <<<"$output"
}

@test "each row is written while the stream is still open" {
    mkfifo frames rows
    gpuimg track -b 20,20,30,24 <frames >rows 3>&- &
    exec {feed}>frames {table}<rows
    for number in 0 1 2; do
        cat "$DATA/shifts/even$number.png" >&"$feed"
        read -r -t 60 -u "$table" frame _
        [ "$frame" -eq "$number" ]
    done
    exec {feed}>&-
    wait $!
}

@test "ffmpeg feeds track and takes its drawn frames" {
    needs_program ffmpeg
    set -o pipefail
    clip drift | ffmpeg -v error -f image2pipe -c:v ppm -i - -c:v mpeg4 -q:v 2 clip.mp4
    ffmpeg -v error -nostdin -i clip.mp4 -f image2pipe -c:v ppm - |
        gpuimg track -b $BOX -o boxes.txt -P - |
        ffmpeg -v error -f image2pipe -c:v ppm -i - -f framecrc drawn.txt
    clip drift boxes.txt
    [ "$(rows -c drawn.txt)" -eq 24 ]
}

@test "a frame of another size is named, and uses up its number" {
    run -1 --separate-stderr gpuimg track -b 20,20,30,24 "$DATA"/{shifts/even0.png,grey.png,shifts/even1.png}
    [ "$(cut -d ' ' -f 1 <<<"$output" | xargs)" = "0 2" ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *"grey.png: "*96x64*78x64* ]]
}

@test "a box outside the first frame stops the run" {
    refuses 1 "-b: the box 500,500,8,8 lies outside" track -b 500,500,8,8 "$DATA"/shifts/even?.png -P drawn/
    [ "$(wc -l <refusal.err)" -eq 2 ]
    [ -z "$(ls -A drawn)" ]
}

@test "a missing or malformed box is bad usage" {
    refuses 2 "needs -b" track "$DATA/grey.png"
    refuses 2 "-b: expected four numbers" track -b 1,2,3 "$DATA/grey.png"
    refuses 2 "-b: " track -b 1,2,0,4 "$DATA/grey.png"
}
