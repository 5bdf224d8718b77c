#!/usr/bin/env bats
# TIFF, WebP, GIF, BMP, HEIC and AVIF.
load ../common
load kinds

setup() {
    needs_libraries
    enter_scratch
}

@test "files of every kind give other readers' pixels, upright, and info gives their shapes" {
    mkdir out
    for file in "$KINDS"/{exact,near}/*; do
        gpuimg convert "$file" -o "out/${file##*/}.npy" 2>>errors
        gpuimg info "$file" >"out/${file##*/}.txt"
    done
    [ ! -s errors ]
    with_readers <<'END'
names = [name for name in pixels if name.startswith(("exact", "near"))]
assert len(names) == len(list(Path("out").glob("*.npy"))) > 30
for name in names:
    got, want = load(f"out/{Path(name).name}.npy"), np.atleast_3d(pixels[name])
    print(name)
    assert got.dtype == want.dtype
    near(got, want, 0 if name.startswith("exact") else 4 * (257 if want.dtype == "u2" else 1))
    *shape, _, format, _ = Path(f"out/{Path(name).name}.txt").read_text().split(maxsplit=5)
    assert (*map(int, shape), format) == (want.shape[1], want.shape[0], want.shape[2], name.split(".")[1])
END
}

@test "each format is read from a pipe, and WebP and BMP back to back" {
    for name in strips.tif lossy.webp interlaced.gif colour.bmp; do
        gpuimg convert -o "$name.npy" < <(cat "$KINDS/exact/$name")
    done
    gpuimg convert -o avif.npy < <(cat "$KINDS/near/turned.avif")
    cat "$KINDS"/exact/{lossy.webp,lossy.webp,colour.bmp,colour.bmp} | gpuimg convert -o all.npy
    with_readers <<'END'
for name in "strips.tif", "lossy.webp", "interlaced.gif", "colour.bmp":
    equal(load(f"{name}.npy"), pixels[f"exact/{name}"])
near(load("avif.npy"), pixels["near/turned.avif"], 3)
equal(np.load("all.npy"), [pixels["exact/lossy.webp"]] * 2 + [pixels["exact/colour.bmp"]] * 2)
END
}

@test "a crop of a WebP has the pixels that the whole picture has there" {
    for crop in 9x7+13+9 8x8+0+0 6x5+16+17 1x1+20+8; do
        for name in lossy lossless turned; do
            gpuimg convert -c "$crop" "$KINDS/exact/$name.webp" -o "$name-$crop.npy"
        done
    done
    with_readers <<'END'
assert len(list(Path().glob("*.npy"))) == 12
for path in Path().glob("*.npy"):
    name, crop = path.stem.split("-")
    width, height, x, y = map(int, crop.replace("x", "+").split("+"))
    equal(load(path), pixels[f"exact/{name}.webp"][y : y + height, x : x + width])
END
}

@test "-E takes the pixels as stored, but HEIC and AVIF are always upright" {
    gpuimg convert -E "$KINDS/exact/turned.tif" -o tif.npy
    gpuimg convert -E "$KINDS/tagged/a.png" -o png.npy
    with_readers <<<'for name in "tif", "png": equal(load(f"{name}.npy"), pixels["exact/strips.tif"])'
    run -0 gpuimg info -E "$KINDS"/tagged/a.{jpg,webp,heic,avif}
    [ "$(cut -d ' ' -f 1 <<<"$output" | xargs)" = "35 35 22 22" ]
}

@test "TIFF is written in every type, with any channels, and with each compression" {
    needs_program ffmpeg
    gpuimg convert -F tif "$KINDS"/exact/{i1,i2,i4,f4,f8,big,white,alpha}.tif -o out/
    gpuimg convert -J 444,none -F tif "$KINDS/exact/alpha.tif" | cat >plain.tif
    gpuimg convert -J lzw "$KINDS/exact/alpha.tif" -o lzw.tif
    ffmpeg -v error -i lzw.tif -f rawvideo -pix_fmt rgba lzw.raw
    with_readers <<'END'
for path in Path("out").iterdir():
    (got,), want = tiff_pages(path), np.atleast_3d(pixels[f"exact/{path.name}"])
    assert got.dtype == want.dtype
    equal(got, want)
equal(*tiff_pages("plain.tif"), pixels["exact/alpha.tif"])
equal(np.fromfile("lzw.raw", "u1"), pixels["exact/alpha.tif"].ravel())
tags = [next(directories(Path(name).read_bytes())) for name in ("out/alpha.tif", "plain.tif", "lzw.tif")]
assert [(page.get(259, [1]), page[338]) for page in tags] == [([8], [2]), ([1], [2]), ([5], [2])]
END
}

@test "WebP follows -Q and -J, stays lossless, and takes 16 bits with a note" {
    needs_program ffmpeg
    gpuimg convert "$KINDS"/exact/{lossless,lossy}.webp -o out/
    gpuimg convert -Q 10 "$KINDS/exact/lossy.webp" -o poor.webp
    run -0 gpuimg convert -J lossless "$KINDS/exact/big.tif" -o deep.webp
    [[ $output == *"16 bits were rescaled to 8"* ]]
    for name in out/lossless out/lossy poor deep; do
        ffmpeg -v error -i "$name.webp" -f rawvideo -pix_fmt rgba "$name.raw"
    done
    with_readers <<'END'
shown = lambda name: np.fromfile(f"{name}.raw", "u1").reshape(22, 35, 4)
equal(shown("out/lossless"), pixels["exact/lossless.webp"])
equal(shown("deep")[..., :3], np.rint(pixels["exact/big.tif"] / 257))
good, poor = (abs(shown(name)[..., :3] - pixels["exact/lossy.webp"].astype(int)).mean() for name in ("out/lossy", "poor"))
assert good < 4 and good < poor and b"VP8 " in Path("out/lossy.webp").read_bytes()
END
    refuses 1 "sides stop at 16383" convert -r 16384x1 -F webp "$DATA/rgb.png"
}

@test "-J gives libjpeg-turbo's bytes, and its last word on a matter holds" {
    for words in 422 444,optimize progressive; do
        gpuimg convert -J "444,420,$words,lzw" -Q 80 -F jpg "$KINDS/exact/strips.tif" | cmp - "$KINDS/encoded/$words.jpg"
    done
    refuses 2 "-J" convert -J 444,lossles "$DATA/rgb.png"
    refuses 2 "-J" convert -J 444, "$DATA/rgb.png"
}

@test "in a directory, formats that are only read become PNG or JPEG, and -U knows it" {
    mkdir in
    cp "$KINDS"/exact/{fax.tif,lossy.webp,interlaced.gif,colour.bmp} "$KINDS"/near/{alpha.avif,deep.heic,turned.heic} in
    gpuimg convert in -o out/
    [ "$(cd out && echo *)" = "alpha.png colour.png deep.png fax.tif interlaced.png lossy.webp turned.jpg" ]
    run -0 gpuimg convert -U -v in -o out/
    [[ $output == *"0 written, 7 skipped"* ]]
    refuses 2 "does not write this format" convert "$DATA/rgb.png" -o a.heic
}

@test "a file in one of these formats yields its output's name to a PNG, with a note" {
    mkdir in
    cp "$KINDS/exact/colour.bmp" in/a.bmp
    cp "$KINDS/near/alpha.avif" in/a.avif
    cp "$KINDS/near/turned.heic" in/a.heic
    cp "$DATA/rgb.png" in/a.png
    run -0 gpuimg convert in -o out/
    [[ $output == "gpuimg: in/a.avif: passed over"*"in/a.png"*"1 more"* && ${#lines[@]} -eq 1 ]]
    [ "$(gpuimg info out | xargs)" = "22 35 3 u8 jpg out/a.jpg 96 64 3 u8 png out/a.png" ]
}

@test "a file that is cut anywhere is refused in one line, or gives all its pixels" {
    mkdir in
    with_readers <<'END'
for name in "exact/strips.tif", "exact/palette.tif", "exact/fax.tif", "near/jpeg.tif", "exact/turned.webp", "exact/interlaced.gif", "exact/runs.bmp", "exact/colour.bmp", "near/alpha.heic", "near/alpha.avif":
    data = (kinds / name).read_bytes()
    for size in range(1, len(data), len(data) // 60 + 1):
        Path(f"in/{size}@{Path(name).name}@.png").write_bytes(data[:size])
END
    run -1 gpuimg convert -F npy in -o out/
    echo "$output" >errors
    with_readers <<'END'
lines, written = Path("errors").read_text().splitlines(), list(Path("out").iterdir())
assert all(line.startswith("gpuimg: in/") for line in lines)
assert len(lines) + len(written) == len(list(Path("in").iterdir())) and len(written) < 10
for path in written:
    near(load(path), np.atleast_3d(next(pixels[name] for name in pixels if name.endswith("/" + path.name.split("@")[1]))), 3)
END
}

@test "a claimed size, a short strip, camera raw and a type that is not read are refused by name" {
    with_readers <<'END'
def tiff(name, changes, content=bytes(64)):
    tags = {256: 8, 257: 8, 258: 8, 259: 1, 262: 1, 273: 8, 279: len(content)} | changes
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    Path(name).write_bytes(struct.pack("<2sHI", b"II", 42, 8 + len(content)) + content + bytes([len(tags), 0]) + entries + bytes(4))
tiff("huge.tif", {256: 30000, 257: 30000, 259: 8})
tiff("short.tif", {259: 8}, zlib.compress(bytes(60)))
tiff("raw.tif", {262: 32803})
tiff("half.tif", {257: 4, 258: 16, 339: 3})
for name, layout, at in ("interlaced.gif", "<2H", 6), ("runs.bmp", "<2i", 18):
    data = bytearray((kinds / "exact" / name).read_bytes())
    struct.pack_into(layout, data, at, 20000, 20000)
    Path(name).write_bytes(data)
END
    for file in huge.tif interlaced.gif runs.bmp; do
        refuses 1 "fewer pixels than" info "$file"
    done
    refuses 1 "short.tif: the TIFF file is damaged" convert short.tif
    refuses 1 "raw.tif: the content is camera raw" convert raw.tif
    refuses 1 "half.tif: TIFF files of 16-bit float" convert half.tif
}

@test "a BMP whose alpha is zero everywhere is opaque, as browsers show it" {
    in_numpy 'import struct
for name, last_alpha in ("unused", 0), ("used", 7):
    pixels = bytes([1, 2, 3, 0, 4, 5, 6, last_alpha])
    header = struct.pack("<I2i2H6I4I", 56, 2, 1, 1, 32, 3, 8, 0, 0, 0, 0, 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    open(name + ".bmp", "wb").write(struct.pack("<2s3I", b"BM", 78, 0, 70) + header + pixels)'
    gpuimg convert unused.bmp used.bmp -o both.npy
    in_numpy 'equal(np.load("both.npy")[:, 0], [[[3, 2, 1, 255], [6, 5, 4, 255]], [[3, 2, 1, 0], [6, 5, 4, 7]]])'
}

@test "the codecs behind libheif print nothing of their own" {
    mkdir in
    with_readers <<'END'
data = (kinds / "near/turned.avif").read_bytes()
start = data.index(b"\x12\x00\x0a", data.index(b"mdat"))
for i in range(start, start + 30):
    Path(f"in/{i}.avif").write_bytes(data[:i] + b"\xff" + data[i + 1 :])
END
    run -1 gpuimg convert in -o out/
    run -1 grep -v '^gpuimg: in/' <<<"$output"
}

@test "a library is loaded only for a file that needs it, and its package is named if it is missing" {
    mkdir lib
    for name in tiff.so.6 webp.so.7 gif.so.7 heif.so.1 lcms2.so.2 exif.so.12; do
        touch "lib/lib$name"
    done
    export LD_LIBRARY_PATH=$PWD/lib:${LD_LIBRARY_PATH:-}
    gpuimg convert "$KINDS"/{tagged/a.jpg,exact/colour.bmp} -o out/
    [ "$(cd out && echo *)" = "a.jpg colour.png" ]
    refuses 1 "install the package libtiff6" convert "$KINDS/exact/fax.tif"
    refuses 1 "install the package libwebp7" convert -F webp "$DATA/rgb.png"
    refuses 1 "install the package libgif7" info "$KINDS/exact/interlaced.gif"
    refuses 1 "install the package libheif1" convert "$KINDS/near/alpha.avif"
    refuses 1 "install the package liblcms2-2" convert "$KINDS/near/press.jpg"
    refuses 1 "install the package libexif12" convert -M exif -F jpg "$KINDS/tagged/a.jpg"
}
