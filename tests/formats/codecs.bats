#!/usr/bin/env bats
# The codecs that have a GPU path of their own.
load ../common

needs_gpu() {
    [[ $GPUIMG_DEVICE == gpu* ]] || skip "needs a GPU"
}

# Fills in/ with JPEGs of every kind, and with copies of them that are cut, have a bit flipped or gain a marker.
mixed_jpegs() {
    mkdir in
    cp "$DATA/photo.jpg" "$DATA"/formats/read/*.jpg in
    warm_python - <<'PYTHON'
import pathlib, random
random.seed(1)
for path in sorted(pathlib.Path("in").iterdir()):
    whole = path.read_bytes()
    for copy in range(8):
        at = random.randrange(whole.rindex(b"\xff\xda") if copy else 2, len(whole))
        head, tail = whole[:at], whole[at:]
        for damage, data in dict(
            cut=head[: len(whole) - 3],
            flipped=head + bytes([tail[0] ^ 1 << copy]) + tail[1:],
            marked=head + bytes([0xFF, 0xD0 + copy]) + tail,
        ).items():
            path.with_name(f"{path.stem}-{damage}{copy}.jpg").write_bytes(data)
PYTHON
}

@test "damaged JPEGs in a batch fail alone, and the others come out as they do without them" {
    mixed_jpegs
    run -0 gpuimg convert -F npy "$DATA/photo.jpg" "$DATA"/formats/read/*.jpg -o alone/
    run -1 gpuimg convert -F npy in -o mixed/
    for path in alone/*; do cmp "$path" "mixed/${path#*/}"; done
    for path in in/{photo,grey,progressive}-cut?.jpg; do [[ $output == *"$path: "* ]]; done
    run ! compgen -G 'mixed/photo-cut?.npy'
}

@test "baseline, progressive and damaged JPEGs give the same pixels, messages and status on the GPU as on the CPU" {
    needs_gpu
    mixed_jpegs
    run -1 gpuimg convert -F npy in -o gpu/
    local messages=$output
    run -1 gpuimg convert -D cpu -F npy in -o cpu/
    [ "$(sort <<<"$messages")" = "$(sort <<<"$output")" ]
    [ "$(cd gpu && sha256sum -- *)" = "$(cd cpu && sha256sum -- *)" ]
}

@test "the GPU writes the CPU's JPEG files, whatever their sizes" {
    needs_gpu
    mkdir in
    cp "$DATA/photo.jpg" in
    warm_python - <<'PYTHON'
import numpy as np
rng = np.random.default_rng(1)
for height, width in (1, 1), (7, 9), (16, 16), (17, 33), (250, 3), (301, 403):
    np.save(f"in/grey{width}.npy", rng.integers(0, 256, (height, width), np.uint8))
    np.save(f"in/colour{width}.npy", rng.integers(0, 256, (height, width, 3), np.uint8))
PYTHON
    gpuimg convert -F jpg in -o gpu/
    gpuimg convert -D cpu -F jpg in -o cpu/
    [ "$(cd gpu && sha256sum -- *)" = "$(cd cpu && sha256sum -- *)" ]
}

@test "PNGs of 8 and 16 bits and 1 to 4 channels hold their pixels, by zlib's reading" {
    cat >png.py <<'PYTHON'
import struct, zlib
import numpy as np

def pictures():
    rng = np.random.default_rng(1)
    for dtype in np.uint8, np.uint16:
        for channels in 1, 2, 3, 4:
            for height, width in (1, 1), (5, 3), (260, 259):  # the last is several deflate blocks
                picture = rng.integers(0, np.iinfo(dtype).max, (height, width, channels), dtype, endpoint=True)
                third = height // 3  # each of noise, a slope and one colour
                picture[third : 2 * third] = np.indices((third, width, channels)).sum(0)
                picture[height - third :] = picture[0, 0]
                yield f"{picture.dtype}-{channels}-{width}", picture

def chunks(file):
    assert file[:8] == b"\x89PNG\r\n\x1a\n"
    at = 8
    while at < len(file):
        end = at + 8 + int.from_bytes(file[at : at + 4], "big")
        assert zlib.crc32(file[at + 4 : end]) == int.from_bytes(file[end : end + 4], "big")
        yield file[at + 4 : at + 8], file[at + 8 : end]
        at = end + 4

# A filter can be undone in only one way, so it is enough that filtering the picture gives the file's rows.
def check(file, picture):
    height, width, channels = picture.shape
    header = struct.pack(">IIBB3x", width, height, 8 * picture.itemsize, (0, 4, 2, 6)[channels - 1])
    parts = list(chunks(file))
    assert parts[0] == (b"IHDR", header) and parts[-1] == (b"IEND", b"")
    stream = zlib.decompress(b"".join(data for name, data in parts if name == b"IDAT"))
    rows = np.frombuffer(stream, np.uint8).reshape(height, -1)

    step = channels * picture.itemsize
    here = picture.astype(picture.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1).astype(int)
    padded = np.pad(here, ((1, 0), (step, 0)))
    left, above, corner = near = np.stack([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    paeth = abs(left + above - corner - near).argmin(0).choose(near)
    guess = rows[:, :1].choose([0, left, above, (left + above) // 2, paeth])
    assert np.array_equal(rows[:, 1:], (here - guess) % 256)
PYTHON
    mkdir in
    warm_python -c 'import numpy, png
for name, picture in png.pictures(): numpy.save(f"in/{name}.npy", picture)'
    gpuimg convert -F png in -o out/
    warm_python -c 'import png
for name, picture in png.pictures(): png.check(open(f"out/{name}.png", "rb").read(), picture)'
}
