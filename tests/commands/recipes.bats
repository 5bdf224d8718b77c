#!/usr/bin/env bats
# A test for each section of docs/recipes.md; see recipes.bash.
load ../common
load ../formats/kinds
load ../formats/archives
load masks
load motion
load recipes

teardown() {
    check_every_block_was_used
}

# 32 different pictures in a tree under photos/, and in whole/ what one run makes of them.
make_batch() {
    local left formats=(jpg png)
    mkdir -p photos/{0,"1 and"/more}
    for left in {0..15}; do
        gpuimg convert -c "400x40+$left+0" "$DATA/photo.jpg" -o "photos/0/$left.${formats[left % 2]}"
        gpuimg convert -c "400x40+$left+99" "$DATA/photo.jpg" -o "photos/1 and/more/$left.jpg"
    done
    gpuimg convert -r 320x -R photos -o whole/
    [ "$(find whole -type f | wc -l)" -eq 32 ]
}

# tally LOG...: the images written and skipped, summed over the reports of -v.
tally() {
    grep -Eho '[0-9]+ written, [0-9]+ skipped' "$@" |
        awk '{ written += $1; skipped += $3 } END { print written, skipped }'
}

# clip.mp4: a moving target and a tone, at a rate other than ffmpeg's default.
make_clip() {
    needs_program ffmpeg
    warm_python "$GOLDEN/clip.py" drift |
        ffmpeg -v error -f image2pipe -framerate 30 -c:v ppm -i - -f lavfi -i sine=duration=0.8 -pix_fmt yuv420p \
            -vf format=rgba,drawbox=108:88:52:32:0x20BF40:fill,scale=out_color_matrix=bt709 -colorspace bt709 clip.mp4
}

# is_bt709 FILE: the video says so, and a player that takes it so shows the clip's green corner in its colour.
is_bt709() {
    [ "$(ffprobe -v error -select_streams v -show_entries stream=color_space,color_primaries,color_transfer \
        -of csv=p=0 "$1")" = bt709,bt709,bt709 ]
    ffmpeg -nostdin -v error -i "$1" -frames 1 -vf scale=in_color_matrix=bt709 -f rawvideo -pix_fmt rgb24 shown.raw
    warm_python -c '
import numpy as np
shown = np.fromfile("shown.raw", np.uint8).reshape(120, 160, 3)
np.testing.assert_allclose(shown[100:, 120:].mean((0, 1)), (32, 191, 64), atol=4)'
}

# unpack NAME...: the brightness of NAME.mp4's frames, as NAME.raw.
unpack() {
    local name
    for name; do ffmpeg -nostdin -v error -i "$name.mp4" -f rawvideo -pix_fmt gray "$name.raw"; done
}

streams() {
    ffprobe -v error -show_entries stream=codec_type,r_frame_rate,nb_frames -of csv "$1"
}

@test "every recipe has a test" {
    local heading count=0
    while read -r heading; do
        echo "$heading"
        grep -Fqx "@test \"$heading\" {" "$BATS_TEST_FILENAME"
        ((++count))
    done < <(recipe_headings)
    ((count))
    run -1 grep '^```' "$RECIPES" # a fenced block would not be seen
}

@test "Share a batch with GNU parallel" {
    needs_program parallel
    export PARALLEL_HOME=$BATS_TEST_TMPDIR
    make_batch
    echo : >machines.txt
    run_recipe &>first.log
    diff -r whole small
    [ "$(tally first.log)" = "32 0" ]
    [ "$(grep -c ' written, ' first.log)" -eq 8 ]

    rm small/0/*.png
    run_recipe &>second.log
    diff -r whole small
    [ "$(tally second.log)" = "8 24" ]
}

# Runs inside the cluster. Task 2 finds FIFOs that nobody reads in the place of its later outputs, so it gets to them
# and no further, however long we take to cancel it.
cancel_and_resubmit() {
    local job path
    bash submit.sh
    job=$(squeue --noheader --format %F | sort -u)
    while read -r path; do
        until [ -f "$path" ]; do
            [ "$(squeue --noheader --jobs "${job}_2" --states PENDING,RUNNING)" ]
            sleep 0.1
        done
    done <early.txt
    scancel "${job}_2"
    while [ "$(squeue --noheader)" ]; do sleep 0.1; done
    squeue --noheader --array --states all --format '%K %T' | sort >states.txt
    find small -type p -delete
    cp -r small cut-short

    mkdir first-logs
    mv shrink-*.log first-logs
    bash resubmit.sh
    while [ "$(squeue --noheader)" ]; do sleep 0.1; done
}

@test "Share a batch with a Slurm job array" {
    make_batch
    recipe 1 >shrink.sbatch
    recipe 2 >submit.sh
    recipe 3 >resubmit.sh
    gpuimg info -R -S 2/4 photos | sed 's|.*photos/|small/|' >shard.txt
    head -n 3 shard.txt >early.txt
    tail -n +4 shard.txt >late.txt
    [ -s late.txt ]
    mkdir -p small/{0,"1 and"/more}
    xargs -d '\n' mkfifo <late.txt

    export -f cancel_and_resubmit
    run "$ROOT/tests/with-slurm" bash -euo pipefail -c cancel_and_resubmit
    ((status != 77)) || skip "$output"
    [ "$status" -eq 0 ]

    [ "$(paste -sd ' ' states.txt)" = "0 COMPLETED 1 COMPLETED 2 CANCELLED 3 COMPLETED" ]
    [ "$(diff -r whole cut-short | sed 's|^Only in whole\(.*\): |small\1/|' | sort)" = "$(sort late.txt)" ]
    [ "$(tally shrink-*.log)" = "$(wc -l <late.txt) 3" ]
    diff -r whole small
}

@test "Turn a mixed directory into a training set" {
    mkdir -p raw/more
    cp "$DATA"/{photo.jpg,grey.png,tiny/1x1.npy} raw/
    gpuimg convert -t u16 -n "$DATA/photo.jpg" -o raw/more/deep.png
    gpuimg convert -t f32 -n "$DATA/photo.jpg" -o raw/more/floats.npy
    gpuimg convert -a 0 "$DATA/alpha/rgba8.png" -o raw/more/clear.png
    run_recipe
    [ "$(gpuimg info -R train)" = "$(printf '224 224 3 u8 jpg train/%s.jpg\n' 1x1 grey more/{clear,deep,floats} photo)" ]
    [[ $(gpuimg stats train/more/clear.jpg) == "255 255 "* ]]
    gpuimg convert -r 398x224 "$DATA/photo.jpg" : convert -c 224x224+87+0 -o centre.jpg
    gpuimg compare centre.jpg train/photo.jpg
    gpuimg compare -t 8 centre.jpg train/more/deep.jpg
    gpuimg compare -t 8 centre.jpg train/more/floats.jpg
}

@test "Shrink a data set's shards" {
    make_samples a b c
    truncate -s 900 c.jpg
    mkdir shards
    pack shards/0.tar PAX a.*
    pack shards/1.tar PAX {b,c}.*
    run -1 run_recipe
    [ "$(members small/0.tar) $(members small/1.tar)" = "$(echo {a,b}.{cls,jpg,txt})" ]
    [ "$(gpuimg info small/1.tar)" = "224 224 3 u8 jpg small/1.tar/b.jpg" ]
    [ "$(grep ^failed manifest.tsv | cut -f 2)" = shards/1.tar/c.jpg ]
}

@test "Tile pictures and their masks alike" {
    mkdir -p {pictures,masks}/north
    gpuimg convert -c 90x60 "$DATA/photo.jpg" -o pictures/north/field.jpg
    make_mask masks/north/field.png
    run_recipe
    [ "$(cd x && echo north/*)" = "$(echo north/field-{0,40,42}-{0,12}.png)" ]
    [ "$(cd y && echo north/*)" = "$(cd x && echo north/*)" ]
    gpuimg convert -X y/north/field-42-12.png -o tile.npy
    in_numpy 'equal(load("tile.npy"), load("indices.npy")[12:, 42:])'
}

@test "Move boxes with their pictures" {
    mkdir photos
    npy "photos/a b.npy" u1 'np.pad(np.full((20, 30), 255), [(10, 50), (40, 90)])'
    printf '%s\t40\t10\t70\t30\n' "photos/a b.npy" photos/gone.jpg >boxes.tsv
    run_recipe
    [ "$(<padded.tsv)" = $'padded/a b.npy\t160\t200\t280\t280' ]
    in_numpy 'inside = np.argwhere(np.load("padded/a b.npy") > 127)
equal([inside.min(0), inside.max(0) + 1], [[200, 160], [280, 280]])'
}

@test "Find a data set's mean and deviation" {
    mkdir shards
    in_numpy 'for n in range(2): np.save(f"{n}.npy", np.random.default_rng(n).integers(99 + 99 * n, size=(224, 224, 3), dtype="u1"))'
    for shard in 0 1; do gpuimg convert -F png $shard.npy -o shards/$shard.tar; done
    run_recipe >constants.txt
    in_numpy 'samples = np.r_[load("0.npy"), load("1.npy")].reshape(-1, 3) / 255
near(np.loadtxt("constants.txt", usecols=(2, 3)), np.c_[samples.mean(0), samples.std(0)], 1e-6)'
}

@test "Find test pictures that are in the training set" {
    mkdir shards test
    cp "$DATA/photo.jpg" a.jpg
    gpuimg convert -q 180 a.jpg -o b.jpg
    cp b.jpg c.jpg
    pack shards/0.tar GNU {a,b,c}.jpg
    gpuimg convert -r 50% -Q 60 a.jpg -o test/copy.jpg
    gpuimg convert -q 90 a.jpg -o test/new.jpg
    [ "$(run_recipe | cut -f 2,3)" = $'shards/0.tar/a.jpg\ttest/copy.jpg' ]
}

@test "Make responsive sizes for the web" {
    needs_libraries
    mkdir -p uploads/more
    gpuimg convert -r 3300x120 "$DATA/photo.jpg" -o uploads/wide.jpg
    gpuimg convert -r 300x -M all "$KINDS/tagged/a.png" -o uploads/more/tagged.png
    gpuimg convert -a 0 "$DATA/alpha/rgba16.png" -o uploads/clear.png
    run_recipe
    [ "$(gpuimg info web/{1600,800,200}/wide.{jpg,webp} | cut -d ' ' -f 1,2,5 | xargs)" = \
        "1600 58 jpg 1600 58 webp 800 29 jpg 800 29 webp 200 7 jpg 200 7 webp" ]
    [ "$(gpuimg info web/{1600,800,200}/more/tagged.jpg | cut -d ' ' -f 1 | xargs)" = "300 300 200" ]
    [[ $(gpuimg stats web/200/clear.jpg) == "255 255 "* && $(gpuimg info web/200/clear.webp) == *" 4 u8 webp "* ]]
    for format in jpg webp; do gpuimg convert "web/800/more/tagged.$format" -o "$format.npy"; done
    with_readers <<'END'
assert {"icc", "exif", "xmp"} <= set(metadata("uploads/more/tagged.png"))
assert [set(metadata(path)) - {"dpi"} for path in Path("web").glob("*/more/*")] == 6 * [set()]
for name in "jpg.npy", "webp.npy":
    near(load(name).mean((0, 1)), pixels["tagged/a.png"].mean((0, 1)), 1.5)
END
}

@test "Watermark photographs" {
    mkdir photos
    npy photos/dark.npy u1 'np.full((80, 3200, 3), 50)'
    npy logo.npy u1 'np.full((10, 30, 3), 250)'
    gpuimg convert logo.npy -o logo.png
    run_recipe
    in_numpy '
want = np.full((40, 1600, 3), 50)
want[-26:-16, -46:-16] = 170
equal(load("marked/dark.npy"), want)'
}

@test "Make a contact sheet" {
    mkdir photos
    npy photos/0.npy u2 'np.full((96, 384), 200 * 257)'
    for n in {1..5}; do cp "$DATA/photo.jpg" "photos/$n.jpg"; done
    gpuimg convert -a 0 "$DATA/alpha/rgba8.png" -o photos/6.png
    run_recipe
    gpuimg convert sheet.jpg -o sheet.npy
    in_numpy '
sheet, first = load("sheet.npy"), np.full((200, 192, 3), 32)
first[76:124, 4:] = 200
assert sheet.shape == (400, 1200, 3) and sheet[50:150, 1010:1190].std() > 20
near(sheet[:200, :192], first, 8)
near(sheet[200:, :192], np.full_like(first, 32), 2)'
}

@test "Move from vipsthumbnail or mogrify" {
    needs_libraries
    local options
    mkdir photos
    gpuimg convert -c 100x50 "$DATA/photo.jpg" -o photos/a.jpg
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^| to | `vipsthumbnail`/,/^$/ s/.*| `\(-.*\)` |$/\1/p' "$RECIPES" | while read -ra options; do
        rm -rf small
        gpuimg convert "${options[@]}" photos -o small/
        gpuimg info small | awk '{ print $1 "x" $2 "." $5 }'
    done >made.txt
    [ "$(xargs <made.txt)" = "$(echo {200x100,100x50,200x100,200x150,200x150,200x150,50x25,50x100,100x50}.jpg 100x50.webp)" ]
}

@test "Rank photographs by sharpness" {
    install -D -m 644 "$DATA/photo.jpg" photos/b.jpg
    gpuimg filter gaussian -s 1 photos/b.jpg -o photos/a.jpg
    gpuimg filter gaussian -s 3 photos/b.jpg : convert -r 1600x -o photos/c.png
    run_recipe >ranked.txt
    [ "$(cut -d ' ' -f 5 ranked.txt | xargs)" = "photos/c.png photos/a.jpg photos/b.jpg" ]
}

@test "Align and average noisy frames" {
    skip_without_fft
    mkdir frames
    gpuimg convert "$DATA/photo.jpg" -o photo.npy
    warm_python -c '
import numpy as np
photo, random = np.load("photo.npy"), np.random.RandomState(1)
for i in range(16):
    view = photo[60 + i % 4 * 2 :, 200 + i // 4 * 3 :][:160, :200]
    np.save(f"frames/{i:02}.npy", np.rint(view + random.normal(0, 12, view.shape)).clip(0, 255).astype("u1"))'
    run_recipe
    gpuimg convert clean.png -o clean.npy
    warm_python -c '
import numpy as np
truth = np.load("photo.npy")[60:220, 200:400].astype(float)
before, after = ((np.load(name) - truth)[10:, 10:].std() for name in ("frames/00.npy", "clean.npy"))
assert after < before / 3, (before, after)'
}

@test "Align and average a microscope stack" {
    skip_without_fft
    needs_libraries
    cp "$KINDS/stack.tif" .
    run_recipe
    with_readers <<'END'
(mean,), first = tiff_pages("mean.tif"), next(tiff_pages("stack.tif"))
before, after = ((page[..., 0] - pixels["stack.tif"].astype(float))[6:, 11:].std() for page in (first, mean))
assert mean.dtype == "u2" and after < before / 1.5, (before, after)
assert metadata("mean.tif") == {"dpi": (50800, 50800)}
END
}

@test "Flatten uneven light in a scan" {
    warm_python -c '
import numpy as np
y, x = np.indices((200, 400))
is_ink = (y % 20 < 9) & (x % 7 < 2)
np.save("print.npy", np.where(is_ink, 0, 255).astype("u1"))
np.save("page.npy", ((np.where(is_ink, 0.25, 1) * (50 + x / 2))[..., None] * [1, 0.95, 0.8]).astype("u1"))'
    gpuimg convert -g -T otsu page.npy -o unflattened.png
    run -1 gpuimg compare print.npy unflattened.png
    for channels in 3 4; do
        gpuimg convert -C $channels page.npy -o page.png
        run_recipe
        gpuimg compare print.npy flat.png
    done
}

@test "Lay one view over another" {
    cp "$DATA/photo.jpg" a.jpg
    gpuimg warp -m 0.95,0.15,-10,-0.12,1,40,0.0001,0,1 a.jpg -o b.jpg
    run_recipe
    gpuimg arith absdiff b.jpg a.jpg : stats | awk '{ print; far = $3 > 10 } END { exit !far }'
    gpuimg arith absdiff b.jpg a-on-b.png : stats | awk '{ print; near = $3 < 3 } END { exit !near }'

    rm a-on-b.png
    gpuimg convert "$DATA/scenes/spiral.png" -o b.jpg
    run -1 run_recipe
    [[ $output == *"no homography"* && ! -e a-on-b.png ]]
}

@test "Search a directory for a picture" {
    gpuimg convert -c 360x280+150+80 -r 300x "$DATA/photo.jpg" -o box.png
    install -D -m 644 "$DATA/photo.jpg" photos/trip/desk.jpg
    cp "$DATA"/scenes/{blank,chessboard,spiral}.png photos/
    run_recipe 1 >found.txt
    [ "$(wc -l <found.txt)" -eq 3 ]
    [ "$(awk '$1 > 0 { print NR, $3, $4 }' found.txt)" = "1 box.png photos/trip/desk.jpg" ]
    run_recipe 2 | sed 's|features/\(.*\)\.npy$|photos/\1|' | cmp - found.txt
}

@test "Remove periodic noise" {
    skip_without_fft
    cp "$DATA/fourier/striped.png" scan.png
    run_recipe 1
    gpuimg convert spectrum.png -o spectrum.npy
    warm_python -c '
import numpy as np
spectrum = np.load("spectrum.npy")
spectrum[len(spectrum) // 2, spectrum.shape[1] // 2] = 0
notch = np.full_like(spectrum, 255)
notch.flat[spectrum.argmax()] = 0
np.save("notch.npy", notch)'
    gpuimg convert notch.npy -o notch.png
    run_recipe 2
    gpuimg convert -a 0.5 -b 64 "$DATA/grey.png" -o unstriped.png
    run -1 gpuimg compare -t 20 unstriped.png scan.png
    gpuimg compare -t 2 unstriped.png clean.png
}

@test "Filter a video" {
    make_clip
    run_recipe
    [ "$(streams blurred.mp4)" = "$(streams clip.mp4)" ]
    is_bt709 blurred.mp4
    unpack clip blurred
    warm_python -c '
import numpy as np
sharp, got = (np.fromfile(f"{name}.raw", np.uint8).reshape(24, 120, 160).astype(float) for name in ("clip", "blurred"))
taps = np.exp(-np.arange(-9, 10) ** 2 / (2 * 3**2))
want = np.pad(sharp, ((0, 0), (9, 9), (9, 9)), "reflect")
for axis in 1, 2:
    want = np.lib.stride_tricks.sliding_window_view(want, len(taps), axis) @ (taps / taps.sum())
error, blurring = (got - want).std((1, 2)), (sharp - want).std((1, 2))
assert (error < blurring / 4).all(), (error, blurring)'
}

@test "Track a target in a video" {
    skip_without_fft
    make_clip
    run_recipe
    warm_python "$GOLDEN/clip.py" drift boxes.txt
    is_bt709 tracked.mp4
    unpack clip tracked
    warm_python -c '
import numpy as np
plain, drawn = (np.fromfile(f"{name}.raw", np.uint8).reshape(24, 120, 160).astype(int) for name in ("clip", "tracked"))
for changed, (x, y, w, h) in zip(abs(drawn - plain) > 25, np.loadtxt("boxes.txt")[:, 1:5], strict=True):
    rows, columns = changed.nonzero()
    np.testing.assert_allclose([columns.min(), rows.min(), columns.max(), rows.max()], [x, y, x + w, y + h], atol=4)'
}

@test "Stack a turning star field" {
    sky night 0 3 6 9 12 15
    npy night/2.npy u2 'np.random.default_rng(1).normal(1000, 30, (180, 240))'
    run_recipe
    gpuimg convert sky.tif -o sky.npy
    in_numpy 'first, stacked = (np.load(name)[40:-40, 40:-40].astype(float) for name in ("night/0.npy", "sky.npy"))
assert stacked.max() < 20000 < first.max()
assert np.corrcoef(first[first < 60000], stacked[first < 60000])[0, 1] > 0.99'
}

@test "Clean scans for OCR" {
    mkdir scans
    in_numpy 'y, x = np.mgrid[:200, :300]
ink = (x % 20 < 4) & (y % 30 < 20)
np.save("ink.npy", ink)
np.save("scans/page.npy", ((100 + x / 2) * np.where(ink, 0.4, 1) + np.random.default_rng(1).normal(0, 2, x.shape)).clip(0, 255).astype("u1"))'
    run_recipe
    gpuimg convert pages/page.png -o page.npy
    in_numpy 'assert (np.load("page.npy") != ~np.load("ink.npy") * 255).mean() < 0.01'
}

@test "Count and measure cells" {
    needs_libraries
    in_numpy 'y, x = np.mgrid[:120, :160]
for count in 2, 3:
    cells = sum(np.hypot(x - 30 - 45 * n, y - 60) < 10 for n in range(count))
    np.save(f"{count}.npy", np.random.default_rng(1).normal(400 + 900 * cells, 60).astype("u2"))'
    gpuimg convert -F tif {2,3}.npy -o wells/
    [ "$(run_recipe | xargs)" = "2 wells/2.tif 3 wells/3.tif" ]
    in_numpy 'near(np.loadtxt("cells.txt", usecols=range(3))[2:] / [1, 1, 30], [[x, 60, 305 / 30] for x in (30, 75, 120)], 0.4)'
}

@test "Locate a mark on each part" {
    skip_without_fft
    mkdir parts
    cp "$DATA/photo.jpg" parts/first.jpg
    gpuimg warp -t 12,-7 parts/first.jpg : convert -a 0.7 -o parts/moved.jpg
    gpuimg convert -q 180 "$DATA/scenes/spiral.png" -o parts/other.png
    run_recipe >rows.txt
    [ "$(head -n 2 rows.txt | cut -d ' ' -f 1-3 | xargs)" = "found: 300 180 found: 312 173" ]
    [[ $(tail -n 1 rows.txt) == missing:*other.png ]]
}

@test "Make a 3-D model with COLMAP" {
    needs_program colmap
    export QT_QPA_PLATFORM=offscreen
    # A rough, rolling wall, from five places along a line.
    in_numpy 'random, (y, x) = np.random.default_rng(1), np.mgrid[:360, :480]
frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(800), np.fft.fftfreq(360)))
wall = np.fft.ifft2(np.fft.fft2(random.normal(size=(360, 800))) * np.exp(-200 * frequency**2)).real
along = np.arange(800)
for view in range(5):
    nearness = 1 + 0.25 * np.sin(along / 60) * np.cos(y[:, :1] / 50)
    rows = [np.interp(x[0], along - 20 - 45 * view * near, row) for near, row in zip(nearness, wall)]
    np.save(f"{view}.npy", (128 + 45 * np.array(rows) / wall.std()).clip(0, 255).astype("u1"))'
    gpuimg convert -F png [0-4].npy -o photos/
    run_recipe >log 2>&1
    colmap model_analyzer --path model/0 2>&1 | grep -q 'Registered images: 5'
}

@test "Steady a shaky video" {
    needs_program ffmpeg
    shaky frames/
    ffmpeg -nostdin -v error -start_number 10 -framerate 30 -i frames/%d.png -crf 12 -pix_fmt yuv420p clip.mp4
    run_recipe
    ffmpeg -nostdin -v error -i steady.mp4 -f image2pipe -c:v ppm - | gpuimg register -m shift -p >rows.txt
    is_steady rows.txt
}
