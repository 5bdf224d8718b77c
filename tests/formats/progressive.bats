#!/usr/bin/env bats
# Progressive JPEG: which files a GPU takes, and what lies between their scans. tests/check has the scripts and sizes.
load ../common

# variants: writes in/NAME.jpg for each NAME=BYTES of the Python on stdin. There `parts` is a progressive file cut before
# each marker, `scans` are the places of its scans among those, and `with_part` inserts one more.
variants() {
    mkdir in
    warm_python -c 'import os, pathlib, re, sys
whole = pathlib.Path(os.environ["DATA"], "formats/read/progressive.jpg").read_bytes()
parts = re.split(rb"(?=\xff[^\0\xff])", whole)[1:]
scans = [i for i, part in enumerate(parts) if part[1] == 0xDA]
def with_part(at, part): return b"".join(parts[:at] + [part] + parts[at:])
files = {}
exec(sys.stdin.read(), globals(), files)
for name, data in files.items(): pathlib.Path(f"in/{name}.jpg").write_bytes(data)'
}

# decoded_by GPU CORES: the counts that -v gave, on a GPU.
decoded_by() {
    [[ $GPUIMG_DEVICE == gpu* ]] || set -- 0 $(($1 + $2))
    [[ $output == *"decoded: $1 on the GPU, $2 on the cores"* ]]
}

# is_whole FILE...: each has the pixels that Pillow reads from the file that they were made of.
is_whole() {
    in_numpy 'for path in args[1:]: equal(load(path), np.load(args[0])["progressive"])' "$DATA/formats/pixels.npz" "$@"
}

@test "comments, fill bytes, later tables and a trailer change nothing, and keep a file on the GPU" {
    variants <<'PYTHON'
plain = whole
comment = with_part(scans[3], b"\xff\xfe\0\6\xff\xd9hi")
fill = b"".join(parts[:2]) + b"".join(b"\xff\xff" + part for part in parts[2:])
late_quantizers = with_part(scans[2], b"\xff\xdb\0\x43\0" + bytes(range(1, 65)))
no_restarts = with_part(scans[4], b"\xff\xdd\0\4\0\0")
trailer = whole + whole[:300]
PYTHON
    run -0 gpuimg convert -v -F npy in -o out/
    decoded_by 6 0
    is_whole out/{plain,comment,fill,late_quantizers,no_restarts,trailer}.npy
}

@test "a file with spare bytes or without its last scans is libjpeg's to read" {
    variants <<'PYTHON'
spare = with_part(scans[-1] + 1, b"\1\2")
coarse = b"".join(parts[: scans[4] + 1]) + b"\xff\xd9"
PYTHON
    run -0 gpuimg convert -v -F npy in -o out/
    decoded_by 0 2
    is_whole out/spare.npy
    run ! is_whole out/coarse.npy
}

@test "scans that are short, repeated, out of order or without their restart markers are refused" {
    variants <<'PYTHON'
short = b"".join(parts[: scans[-1]]) + parts[scans[-1]][:-20] + b"\xff\xd9"
repeated = with_part(scans[-1], parts[scans[-1]])
dc_missing = b"".join(parts[: scans[0]] + parts[scans[0] + 1 :])
restarts_missing = with_part(scans[-1], b"\xff\xdd\0\4\0\1")
PYTHON
    for name in short repeated dc_missing restarts_missing; do
        refuses 1 "in/$name.jpg: the JPEG file is" convert -F npy "in/$name.jpg"
    done
}
