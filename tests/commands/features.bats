# What fast, orb and surf have in common.
load ../common

PHOTO=$DATA/photo.jpg
DESCRIBERS=(orb)
if has_surf; then
    DESCRIBERS+=(surf)
fi
DETECTORS=(fast "${DESCRIBERS[@]}")

# picture NAME WIDTH HEIGHT noise|LEVEL: a grey NPY.
picture() {
    warm_python - "$@" <<'END'
import sys
import numpy as np
name, width, height, content = sys.argv[1:]
low, high = (0, 255) if content == "noise" else (int(content),) * 2
np.save(name, np.random.RandomState(1).randint(low, high + 1, (int(height), int(width)), np.uint8))
END
}

@test "a picture that is tiny, thin or blank has no keypoints, which is a success" {
    picture thin.npy 8 500 noise
    picture low.npy 500 8 noise
    for detector in "${DETECTORS[@]}"; do
        gpuimg "$detector" "$DATA"/{tiny/1x1.npy,scenes/blank.png} thin.npy low.npy -o "$detector/"
        grep -q "^# detector=$detector .* width=8 height=500 " "$detector/thin.npy.txt"
        [ "$(cat "$detector"/{1x1.npy,blank.png}.txt | wc -l)" -eq 6 ]
    done
    for detector in "${DESCRIBERS[@]}"; do
        [ "$(cat "$detector"/{thin,low}.npy.txt | wc -l)" -eq 6 ]
    done
    # FAST's ring does fit, in the two middle columns.
    [ "$(rows fast/thin.npy.txt | cut -d ' ' -f 1 | sort -u | paste -sd ' ')" = "3 4" ]
}

@test "a white 7500x7500 picture, whose sum passes 32 bits, has no keypoints" {
    local side=7500
    ! is_sanitized || side=4200 # which passes them too, and is enough at a hundredth of the speed
    picture white.npy $side $side 255
    for detector in "${DETECTORS[@]}"; do
        run -0 gpuimg "$detector" -t 0 white.npy
        [ "${#lines[@]}" -eq 3 ]
    done
}

@test "6000x4000 noise at the lowest threshold loses no corner, and ORB keeps the strongest of all" {
    picture noise.npy 6000 4000 noise
    gpuimg fast -t 0 noise.npy -o fast.npy
    gpuimg convert -c 200x200+5800+3800 noise.npy : fast -t 0 -o last.npy
    gpuimg orb -t 0 -l 1 -c fast -n 1000 noise.npy -o orb.npy
    warm_python - <<'END'
import numpy as np
def within(k, left, top, right, bottom):
    return k[(k["x"] >= left) & (k["y"] >= top) & (k["x"] < right) & (k["y"] < bottom)]
fast, last, orb = (np.load(f"{name}.npy")[["x", "y", "response"]] for name in ("fast", "last", "orb"))
assert len(fast) > 2e6 and (np.diff(fast["response"]) <= 0).all()
last["x"] += 5800
last["y"] += 3800
assert within(fast, 5804, 3804, 6000, 4000).tolist() == within(last, 5804, 3804, 6000, 4000).tolist()
inner = within(fast, 31, 31, 5969, 3969)
assert orb.tolist() == inner[inner["response"] >= inner["response"][999]].tolist()
END
}

@test "6000x4000 noise at the lowest threshold loses no SURF keypoint" {
    needs_surf
    picture noise.npy 6000 4000 noise
    gpuimg surf -t 0 -u -N noise.npy -o all.npy
    gpuimg convert -c 400x400+5600+3600 noise.npy : surf -t 0 -u -N -o last.npy
    warm_python - <<'END'
import numpy as np
whole, last = np.load("all.npy"), np.load("last.npy")
assert len(whole) > 2 * 65535 and (np.diff(whole["response"]) <= 0).all()
def responses(k, left, top):
    return k["response"][(k["x"] > left + 200) & (k["y"] > top + 200)].tolist()
assert len(responses(last, 0, 0)) > 100 and responses(last, 0, 0) == responses(whole, 5600, 3600)
END
}

@test "fifty runs write the same bytes, whatever picture came before and with any -j" {
    mkdir in
    gpuimg convert -r 320x "$PHOTO" -o small.png
    others=("$DATA"/{scenes/{blank,chessboard}.png,tiny/1x1.npy,rgb.png,photo.jpg})
    for i in {10..59}; do
        cp small.png "in/$i-same.png"
        cp "${others[i % 5]}" "in/$i-other.png"
    done
    for detector in "${DETECTORS[@]}"; do
        gpuimg "$detector" -j 1 small.png -o alone.npy
        gpuimg "$detector" -j 3 in -F npy -o "$detector/"
        [ "$(wc -c <alone.npy)" -gt 5000 ]
        for i in {10..59}; do
            cmp alone.npy "$detector/$i-same.png.npy"
        done
    done
}

@test "the text and -F npy hold the same rows, and -N the same without descriptors" {
    for detector in "${DESCRIBERS[@]}"; do
        gpuimg "$detector" -n 50 "$PHOTO" -o a.txt
        gpuimg "$detector" -n 50 "$PHOTO" -o a.npy
        gpuimg "$detector" -n 50 -N "$PHOTO" -o bare.txt
        grep -qE '^# detector=(orb descriptor=u8x32|surf descriptor=f32x64) width=640 height=360 ' a.txt
        grep -q "^# detector=$detector descriptor=none " bare.txt
        diff <(rows a.txt | cut -d ' ' -f 1-7) <(rows bare.txt)
        warm_python - <<'END'
import numpy as np
array = np.load("a.npy")
assert len(array) == 50
np.testing.assert_array_equal(np.loadtxt("a.txt", np.float32), np.column_stack([array[n] for n in array.dtype.names]))
END
    done
}

@test "-k on a detector's own points, as text or NPY, gives their descriptors again for every input" {
    for detector in "${DESCRIBERS[@]}"; do
        gpuimg "$detector" -n 50 "$PHOTO" -o found.txt
        gpuimg "$detector" -n 50 -N "$PHOTO" -o points.npy
        gpuimg "$detector" -k points.npy "$PHOTO" "$PHOTO" | cmp - <(cat found.txt found.txt)
        gpuimg "$detector" -k - "$PHOTO" <found.txt >again.txt
        cmp again.txt found.txt
    done
}

@test "-k takes an empty list, names a bad one, and does not go with -m" {
    cp "$DATA/keypoints/given.txt" .
    head -2 given.txt >empty.txt
    { cat empty.txt && echo 1 2 3; } >short.txt
    for detector in "${DESCRIBERS[@]}"; do
        run -0 gpuimg "$detector" -k empty.txt "$PHOTO"
        [ "${#lines[@]}" -eq 3 ]
        refuses 1 "short.txt: line 3" "$detector" -k short.txt "$PHOTO"
        refuses 1 "missing.txt: " "$detector" -k missing.txt "$PHOTO"
        refuses 2 "-m: does not go with -k" "$detector" -k given.txt -m "$DATA/photo-mask.png" "$PHOTO"
    done
}

@test "an output never replaces the given keypoints" {
    cp "$DATA/keypoints/given.txt" .
    refuses 1 "given.txt" orb -k given.txt "$PHOTO" -o given.txt
    cmp given.txt "$DATA/keypoints/given.txt"
}

@test "a mask of another size is refused" {
    for detector in "${DETECTORS[@]}"; do
        refuses 1 "blank.png" "$detector" -m "$DATA/scenes/blank.png" "$PHOTO"
    done
}

@test "16 bits and floats give the keypoints of the same picture in 8" {
    gpuimg convert -g "$PHOTO" -o u8.npy
    warm_python -c 'import numpy as np; a = np.load("u8.npy")
np.save("u16", a * np.uint16(257)); np.save("f64", a / 255)'
    for detector in "${DETECTORS[@]}"; do
        gpuimg "$detector" u8.npy u16.npy f64.npy -F npy -o out/
        cmp out/u8.npy.npy out/u16.npy.npy
        cmp out/u8.npy.npy out/f64.npy.npy
    done
}

@test "-P draws a circle of the point's size, and a line in its direction" {
    picture black.npy 200 200 0
    { head -2 "$DATA/keypoints/given.txt" && echo 100 100 80 90 1 0 0; } >point.txt
    gpuimg orb -k point.txt black.npy -o /dev/null -P drawn.npy
    warm_python - <<'END'
import numpy as np
ink = np.load("drawn.npy").max(axis=2) > 60
assert ink[100, 60] and ink[100, 140] and ink[60, 100] and ink[105:140, 100].all()
assert not ink[65:95, 100].any() and not ink[100, 105:135].any() and not ink[:55].any()
END
}

@test "compare gives the share of the larger list that the smaller holds" {
    gpuimg fast -t 20 "$PHOTO" -o many.npy
    gpuimg fast -t 20 "$PHOTO" -o many.txt
    gpuimg fast -t 40 "$PHOTO" -o few.txt
    run -0 gpuimg compare many.npy many.txt
    [ "$output" = 1 ]
    run -1 gpuimg compare few.txt many.npy
    [ "$output" = "$(python3 -c "print('%.10g' % ($(rows -c few.txt) / $(rows -c many.txt)))")" ]
}

@test "floats from 0 to 255 get a note on why nothing is found, and a blank u8 picture gets none" {
    gpuimg convert -g -t f32 -a 1 -b 2 "$PHOTO" -o bright.npy
    for detector in "${DETECTORS[@]}"; do
        run -0 --separate-stderr gpuimg "$detector" bright.npy
        [[ $stderr == *"bright.npy: no keypoints;"*"convert -a FACTOR -t u8"* ]]
        run -0 --separate-stderr gpuimg "$detector" "$DATA/scenes/blank.png"
        [ -z "$stderr" ]
    done
}
