# For the tests that inject faults; faults/faults.h lists them.

# sweep FAULT ARG...: see faults/sweep.py. The count of faults goes to the tests' output.
sweep() {
    python3 "$ROOT/tests/faults/sweep.py" "$@" >&3
}

# in/: small files in every format, with profiles and orientations. frames/: four of one scene, shifted.
lay_out_inputs() {
    mkdir -p in/sub
    cp "$DATA"/formats/read/{profile.jpg,turned-6.jpg,turned.png,palette.png} in/
    cp "$DATA"/formats/read/{progressive.jpg,deep.png} "$DATA/tiny/5x3.npy" in/sub/
    gpuimg convert -D cpu in/palette.png -o in/plain.ppm
    gpuimg convert -D cpu in/profile.jpg -o in/with-profile.png
    mkdir frames
    cp "$DATA"/shifts/even?.png frames/
}

# copies COUNT FILE DIRECTORY
copies() {
    mkdir -p "$3"
    local names
    mapfile -t names < <(seq -f "$3/%03g.${2##*.}" "$1")
    tee "${names[@]}" <"$2" >/dev/null
}
