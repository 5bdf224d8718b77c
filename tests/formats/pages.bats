#!/usr/bin/env bats
# Files of several pictures, read and written.
load ../common
load kinds

setup() {
    needs_libraries
    enter_scratch
}

# Adds three ways to store the frames of pages.tif, beside the stored files, in `in`.
make_several() {
    cp -r "$KINDS/several" in
    with_readers <<'END'
frames = pixels["several/pages.tif"]
Path("in/series.ppm").write_bytes(b"\n".join(b"P6 35 22 255\n" + frame.tobytes() for frame in frames))
np.save("in/axes.npy", np.asfortranarray(frames))
with open("in/arrays.npy", "wb") as file:
    np.save(file, frames[0])
    np.save(file, frames[1:])
END
}

@test "-G takes every picture as it is shown, from a file or a pipe, and no reduced page" {
    make_several
    for file in in/*; do
        gpuimg convert -G "$file" -o "${file#in/}.npy"
        gpuimg convert -G -o piped.npy < <(cat "$file")
        cmp piped.npy "${file#in/}.npy"
    done
    with_readers <<'END'
for path in Path("in").iterdir():
    got, want = np.load(f"{path.name}.npy"), pixels.get(f"several/{path.name}", pixels["several/pages.tif"])
    equal(got, want * (want[..., 3:] > 0) if want.shape[3] == 4 else want)
END
}

@test "a row names a page by its number, and a file of one picture by its name" {
    cp "$KINDS/several/pages.tif" "$KINDS/exact/fax.tif" .
    [ "$(gpuimg info -G pages.tif fax.tif | cut -d ' ' -f 6 | xargs)" = "pages.tif:0 pages.tif:1 pages.tif:2 fax.tif" ]
}

@test "without -G the first picture is taken, with one note, but stack takes them all" {
    make_several
    rm in/disposed.gif in/imagej.tif in/frames.*
    run -0 gpuimg bitwise not -F npy in -o out/
    [[ $output == "gpuimg: in/arrays.npy: "*"-G"*"3 more"* && ${#lines[@]} -eq 1 ]]
    run -0 gpuimg stack max in/pages.tif -o max.npy
    [ -z "$output" ]
    with_readers <<'END'
for name in "series", "axes", "arrays", "pages":
    equal(load(f"out/{name}.npy"), ~pixels["several/pages.tif"][0])
equal(load("max.npy"), pixels["several/pages.tif"].max(axis=0))
END
}

@test "in a directory, a TIFF's pages stay one file, others are numbered, and -U knows both" {
    gpuimg bitwise not -G -j 3 "$KINDS"/several/{pages.tif,frames.gif} -o out/
    [ "$(cd out && echo *)" = "frames-0000.png frames-0001.png frames-0002.png pages.tif" ]
    with_readers <<<'equal(list(tiff_pages("out/pages.tif")), ~pixels["several/pages.tif"])'
    rm out/frames-0001.png
    run -0 gpuimg bitwise not -G -U -v "$KINDS"/several/{pages.tif,frames.gif} -o out/
    [[ $output == *"1 written, 5 skipped"* ]]
}

@test "a page does not take the output of a file that has its name" {
    mkdir in
    cp "$KINDS/several/frames.webp" in/a.webp
    cp "$KINDS/exact/lossy.webp" in/a-0001.webp
    run -1 gpuimg convert -G in -o out/
    [[ $output == *"a.webp:1: not written"*"in/a-0001.webp"* ]]
}

@test "several images become a TIFF's pages, each with its own shape and metadata, also on a pipe" {
    files=("$KINDS"/{exact/big.tif,tagged/a.png,exact/f4.tif})
    gpuimg convert -j 3 -M all "${files[@]}" -o all.tif
    gpuimg convert -j 1 -M all -F tif "${files[@]}" | cmp - all.tif
    with_readers <<'END'
for got, name in zip(tiff_pages("all.tif"), ("big", "turned", "f4"), strict=True):
    equal(got, pixels[f"exact/{name}.tif"])
assert [(282 in tags, 34675 in tags, GPS in tags) for tags in directories(Path("all.tif").read_bytes())] == [(i == 1,) * 3 for i in range(3)]
END
}

@test "an image of another shape is named and left out of one array" {
    run -1 gpuimg convert "$KINDS"/exact/{strips.tif,turned.tif,colour.bmp} -o all.npy
    [[ $output == *"turned.tif: it is 22x35x3 u8, and the array's first image is 35x22x3 u8"* ]]
    with_readers <<<'equal(np.load("all.npy"), [pixels["exact/strips.tif"]] * 2)'
}

@test "a file that is cut, or damaged in a later picture, gives no file that would pass for whole" {
    make_several
    rm in/imagej.tif
    for file in in/*; do
        truncate -s "$(($(stat -c %s "$file") * 7 / 10))" "$file"
        refuses 1 "$file" stack mean "$file"
    done
    with_readers <<'END'
data = bytearray((kinds / "several/pages.tif").read_bytes())
data[list(directories(data))[2][273][0] + 20] ^= 0xFF
Path("bad.tif").write_bytes(data)
END
    refuses 1 "bad.tif:1: the TIFF file is damaged" convert -G bad.tif -o out/
    refuses 1 "bad.tif:1: the TIFF file is damaged" convert -G bad.tif -o out/all.npy
    [ -z "$(ls -A out)" ]
}

# many.tif COUNT SIDE LINK: pages that all show one stretch of zeros, of which the last links to LINK.
many_pages() {
    with_readers <<END
count, side = $1, $2
entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in [(256, side), (257, side), (258, 8), (262, 1), (273, 8), (279, side * side)])
start, size = 8 + side * side, 6 + len(entries)
links = [start + size * (i + 1) for i in range(count - 1)] + [$3]
Path("many.tif").write_bytes(struct.pack("<2sHI", b"II", 42, start) + bytes(side * side) + b"".join(b"\6\0" + entries + struct.pack("<I", link) for link in links))
END
}

@test "twenty thousand pages take linear time, and pages that form a loop are refused" {
    many_pages 20000 2 0
    [ "$(timeout 120 gpuimg info -G many.tif | tail -n 1)" = "2 2 1 u8 tif many.tif:19999" ]
    many_pages 5 2 'start + size'
    refuses 1 "its pages form a loop" info -G many.tif
}

@test "an animated PNG gives its first picture, with a note" {
    gpuimg convert "$DATA/grey.png" -o still.pgm
    with_readers <<END
import zlib
def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
png = Path("$DATA/grey.png").read_bytes()
width, height = struct.unpack(">2I", png[16:24])
def control(number):
    return chunk(b"fcTL", struct.pack(">5I2H2B", number, width, height, 0, 0, 1, 10, 0, 0))
black = chunk(b"fdAT", struct.pack(">I", 2) + zlib.compress(bytes((width + 1) * height)))
Path("moving.png").write_bytes(png[:33] + chunk(b"acTL", struct.pack(">2I", 2, 0)) + control(0) + png[33:-12] + control(1) + black + png[-12:])
END
    run -0 gpuimg convert moving.png -o first.pgm
    [[ $output == *"moving.png: only the first picture of an animated PNG is read"* ]]
    cmp first.pgm still.pgm
}
