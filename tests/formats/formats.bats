#!/usr/bin/env bats
# Reading and writing files. The stored ones, and the pixels expected of them, come from data/formats/make.py.
load ../common

FILES=$DATA/formats

# Runs the Python on stdin, with numpy as np, the stored files' pixels, same(GOT, WANTED) and a PNG's chunk(NAME, DATA).
numpy() {
    warm_python -c "
import sys, zlib, pathlib, numpy as np
files = pathlib.Path(sys.argv[1])
pixels = np.load(files / 'pixels.npz')
def same(got, wanted):
    got = np.load(got) if isinstance(got, str) else got
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (got.dtype, got.shape, wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(got, wanted)
def chunk(name, data):
    return len(data).to_bytes(4, 'big') + name + data + zlib.crc32(name + data).to_bytes(4, 'big')
$(cat)" "$FILES"
}

@test "PNG and JPEG files of every kind give Pillow's pixels, upright" {
    gpuimg convert -F npy -o out/ "$FILES/read"
    numpy <<'END'
assert len(pixels) == 20
for name in pixels:
    print(name)
    same(f"out/{name}.npy", pixels[name])
END
}

@test "a PNG gives its pixels whatever its rows' filters, and is refused if its checksum is wrong" {
    mkdir in
    numpy <<'END'
def png(header, *parts):
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + b"".join(chunk(b"IDAT", p) for p in parts) + chunk(b"IEND", b"")
rng, height = np.random.default_rng(0), 20
for width, depth, channels in [(w, d, c) for w in (1, 21, 64) for d in (8, 16) for c in (1, 2, 3, 4)]:
    name, step = f"{width}-{depth}-{channels}", channels * depth // 8
    rows = rng.choice(np.uint8([0, 1, 2, 3, 100, 128, 200, 255]), (height, width * step))
    np.save(name, rows.view(f">u{depth // 8}").astype(f"u{depth // 8}").reshape(height, width, channels))
    padded = np.pad(rows.astype(int), ((1, 0), (step, 0)))
    near = np.stack([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    left, above, corner = near
    guesses = [0 * left, left, above, (left + above) // 2, np.choose(abs(left + above - corner - near).argmin(0), near)]
    kinds = (np.arange(height) + width + channels) % 5
    stream = zlib.compress(np.uint8([[k, *(rows[y] - guesses[k][y]) % 256] for y, k in enumerate(kinds)]).tobytes())
    header = width.to_bytes(4, "big") + height.to_bytes(4, "big") + bytes([depth, [0, 4, 2, 6][channels - 1], 0, 0, 0])
    open(f"in/{name}.png", "wb").write(png(header, stream[:9], stream[9:]))
def spoil(stream):
    return stream[:-1] + bytes([stream[-1] ^ 1])
longer = zlib.compress(zlib.decompress(stream) + bytes(9))
open("wrong.png", "wb").write(png(header, spoil(stream)))
open("wrong-apart.png", "wb").write(png(header, stream[:-4], spoil(stream[-4:])))
open("wrong-longer.png", "wb").write(png(header, spoil(longer)))
open("longer.png", "wb").write(png(header, longer))
END
    gpuimg convert -F npy -o out/ in
    numpy <<'END'
wanted = list(pathlib.Path().glob("*.npy"))
assert len(wanted) == 24
for path in wanted:
    same(np.atleast_3d(np.load("out" / path)), np.load(path))
END
    gpuimg compare longer.png in/64-16-4.png
    for file in wrong{,-apart,-longer}.png; do
        refuses 1 "$file: the PNG file is damaged" convert -F npy "$file"
    done
}

@test "info gives the upright shape" {
    run -0 gpuimg info "$FILES"/read/{turned-6.jpg,turned.png,transparent.png}
    [[ $output =~ 70[[:blank:]]+9[[:blank:]]+3.*13[[:blank:]]+19[[:blank:]]+3.*19[[:blank:]]+13[[:blank:]]+4 ]]
}

@test "PNM files of every kind are read, and odd maxvals scale up" {
    mkdir in
    printf 'P1 3 1 1 01' >in/p1.pbm
    printf 'P2\r\n# note\r\n3 1\r\n15\r\n0 1 15' >in/p2.pgm
    printf 'P3 1 1 1023 0 512 1023\n' >in/p3.ppm
    printf 'P4 3 2\n\240\100' >in/p4.pbm
    printf 'P5 3 1 255\n\n# ' >in/p5.pgm
    printf 'P5\r\n2 1\r\n255\r\n\nA' >in/crlf.pgm
    printf 'P6 1 1 65535\n\1\2\3\4\5\6' >in/p6.ppm
    printf 'P7\nHEIGHT 1\nWIDTH 1\nDEPTH 5\nMAXVAL 255\nENDHDR\nABCDE' >in/p7.pam
    gpuimg convert -F npy -o out/ in
    numpy <<'END'
same("out/p1.npy", np.uint8([[0, 255, 0]]))
same("out/p2.npy", np.uint8([[0, 17, 255]]))
same("out/p3.npy", np.uint16([[[0, 32800, 65535]]]))
same("out/p4.npy", np.uint8([[0, 255, 0], [255, 0, 255]]))
same("out/p5.npy", np.uint8([[10, 35, 32]]))
same("out/crlf.npy", np.uint8([[10, 65]]))
same("out/p6.npy", np.uint16([[[0x102, 0x304, 0x506]]]))
same("out/p7.npy", np.uint8([[[65, 66, 67, 68, 69]]]))
END
}

@test "NPY of any type, byte order and layout is written back as numpy would save it" {
    mkdir in wanted
    numpy <<'END'
for code in "u1 i1 u2 i2 i4 f4 f8 c8".split():
    for shape in (70, 3), (70, 3, 5), (2, 70, 3, 2):
        array = (np.random.default_rng(0).normal(size=shape) * 1e5).astype("i4").astype(code)
        array = array * (1 + 2j) if code == "c8" else array
        for ends, order in "<C", ">C", "<F", ">F":
            name = f"{code}-{len(shape)}-{ord(ends)}{order}"
            np.save(f"in/{name}", array.astype(ends + code, order))
            np.save(f"wanted/{name}", array.astype(code))
END
    gpuimg convert -o out/ in
    [ "$(cat out/* | cksum)" = "$(cat wanted/* | cksum)" ]
}

@test "PNG at any effort and PNM keep every sample" {
    gpuimg convert -F png -o fast/ "$FILES/read"
    gpuimg convert -F png -Z 0 -o stored/ fast
    gpuimg convert -F png -Z 9 -o small/ stored
    gpuimg convert -F pnm -o pnm/ small
    gpuimg convert -F npy -o out/ pnm
    [ "$(cat small/* | wc -c)" -lt "$(cat stored/* | wc -c)" ]
    numpy <<'END'
for name in pixels:
    same(f"out/{name}.npy", pixels[name])
END
}

@test "a JPEG is written with OpenCV's bytes" {
    gpuimg convert -F jpg "$FILES/read/palette.png" | cmp - "$FILES/opencv-q95.jpg"
    gpuimg convert -F jpg -Q 5 "$FILES/read/palette.png" | cmp - "$FILES/opencv-q5.jpg"
}

# libjpeg-turbo writes the files that have tables of their own.
@test "a grey JPEG has libjpeg's coefficients, at any size and quality" {
    mkdir in
    gpuimg convert -g "$DATA/photo.jpg" -o in/photo.npy
    numpy <<'END'
rng = np.random.default_rng(0)
for height, width in (1, 1), (7, 9), (17, 129), (64, 256):
    y, x = np.indices((height, width))
    np.save(f"in/noise{width}.npy", rng.choice(np.uint8([0, 255]), (height, width)))
    np.save(f"in/blocks{width}.npy", np.uint8((x // 8 + y // 8) % 2 * 255))  # the largest steps of the mean
    np.save(f"in/checks{width}.npy", np.uint8((x + y) % 2 * 40))  # long runs of zeros
END
    for quality in 1 50 95 100; do
        gpuimg convert -F jpg -Q $quality in -o plain$quality/
        gpuimg convert -F jpg -Q $quality -J optimize in -o optimized$quality/
        gpuimg convert -F pnm plain$quality >plain.pnm
        gpuimg convert -F pnm optimized$quality | cmp - plain.pnm
    done
    gpuimg convert -F npy plain100 -o back/
    numpy <<'END'
for name in "photo", "noise129", "blocks256", "checks9":
    assert abs(np.load(f"back/{name}.npy").astype(int) - np.load(f"in/{name}.npy")).max() <= 2, name
END
}

@test "a stage that reads only grey gets the grey of a JPEG's colours, also where they are clipped" {
    mkdir vivid
    numpy <<'END'
rng = np.random.default_rng(0)
for height, width in (1, 4), (2, 5), (15, 63), (16, 64), (17, 65), (50, 130):
    np.save(f"vivid/noise{width}.npy", rng.choice(np.uint8([0, 255]), (height, width, 3)))
    np.save(f"vivid/patches{width}.npy", rng.choice(np.uint8([0, 128, 255]), (8, 4, 3)).repeat(7, 0).repeat(40, 1)[:height, :width])
END
    gpuimg convert -F jpg vivid -o in/
    cp "$DATA/photo.jpg" "$FILES"/read/*.jpg in
    gpuimg convert -F png in -o colour/
    gpuimg filter equalize -F npy colour -o wanted/
    gpuimg filter equalize -F npy in -o got/
    [ -s got/noise130.npy ]
    diff -r wanted got
}

@test "a PNG is as small as zlib makes it with runs alone" {
    mkdir in
    gpuimg convert -g "$DATA/photo.jpg" -o in/photo.npy
    gpuimg filter adaptive -w 15 "$DATA/photo.jpg" -o in/page.npy
    numpy <<'END'
rng, counts = np.random.default_rng(0), [1, 2]
while len(counts) < 18:  # Fibonacci's numbers ask for codes that are longer than deflate allows
    counts.append(counts[-1] + counts[-2])
steps = rng.permutation(np.repeat(np.arange(2, 20), counts))
np.save("in/skewed.npy", steps.cumsum().astype(np.uint8)[None])
np.save("in/runs.npy", np.repeat(np.arange(300) % 2, np.arange(300)).astype(np.uint8)[None])
np.save("in/noise.npy", rng.integers(0, 256, (800, 800), np.uint8))
np.save("in/tiny.npy", np.uint8([[3, 3, 3, 3, 3, 9]]))
END
    gpuimg convert -D cpu -F png in -o out/
    numpy <<'END'
for path in pathlib.Path("in").iterdir():
    picture, file, at, stream = np.load(path), pathlib.Path(f"out/{path.stem}.png").read_bytes(), 8, b""
    while at < len(file):
        name, data = file[at + 4 : at + 8], file[at + 8 :][: int.from_bytes(file[at : at + 4], "big")]
        assert file[at:].startswith(chunk(name, data))
        stream += data if name == b"IDAT" else b""
        at += len(data) + 12
    rows = np.insert(np.diff(picture, prepend=np.uint8(0)), 0, 1, axis=1).tobytes()
    assert zlib.decompress(stream) == rows, path
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
    assert len(stream) <= 1.01 * len(deflater.compress(rows) + deflater.flush()), path
END
}

@test "noise survives as a JPEG that is larger than its pixels" {
    numpy <<<'np.save("noise.npy", np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8))'
    gpuimg convert -Q 100 noise.npy -o noise.jpg
    [ "$(wc -c <noise.jpg)" -gt 160000 ]
    gpuimg compare -t 2 noise.npy noise.jpg
}

@test "four channels of data stay data through a pipe, and alpha stays alpha" {
    numpy <<<'np.save("data.npy", pixels["deep"])'
    gpuimg convert -F pnm data.npy | gpuimg bitwise not -o data-out.npy
    gpuimg convert -F pnm "$FILES/read/deep.png" | gpuimg bitwise not -o alpha-out.npy
    numpy <<'END'
same("data-out.npy", ~pixels["deep"])
same("alpha-out.npy", pixels["deep"] ^ np.uint16([65535, 65535, 65535, 0]))
END
}

@test "an ICC profile travels between formats, but not onto a grey picture" {
    gpuimg convert "$FILES/read/profile.jpg" -o colour.png
    gpuimg convert colour.png -o colour.jpg
    gpuimg convert -g colour.png -o grey.jpg
    numpy <<'END'
assert (files / "profile.icc").read_bytes() in open("colour.jpg", "rb").read()
assert b"ICC_PROFILE" not in open("grey.jpg", "rb").read()
END
}

@test "an ICC profile that is padded in a JPEG reaches a PNG" {
    numpy <<'END'
jpeg, segment = (files / "opencv-q95.jpg").read_bytes(), b"ICC_PROFILE\0\1\1" + (files / "profile.icc").read_bytes()
for name, data in ("exact", segment), ("padded", segment + bytes(3)):
    open(f"{name}.jpg", "wb").write(jpeg[:2] + b"\xff\xe2" + (len(data) + 2).to_bytes(2, "big") + data + jpeg[2:])
END
    gpuimg convert -F png -o out/ exact.jpg padded.jpg
    grep -q iCCP out/padded.png
    cmp out/{exact,padded}.png
}

@test "a PNG keeps its profile or fails for memory, however little there is" {
    convert_within() (
        ulimit -v $(($1 * 1024))
        gpuimg convert -D cpu -j 1 "$2" -o out.png
    )
    convert_within 1024 "$DATA/grey.png" || skip "a sanitizer needs more address space"
    numpy <<'END'
size, png = 24 << 20, (files / "read/palette.png").read_bytes()
profile = size.to_bytes(4, "big") + (files / "profile.icc").read_bytes()[4:].ljust(size - 4, b"\0")
open("in.png", "wb").write(png[:33] + chunk(b"iCCP", b"large\0\0" + zlib.compress(profile)) + png[33:])
END
    local mib=16 refusals=0
    until convert_within $mib "$DATA/grey.png"; do ((mib += 8)); done
    while ! convert_within $mib in.png 2>error; do
        grep 'in.png: .*memory' error
        ((mib += 8, ++refusals < 100))
    done
    ((refusals > 0))
    grep -q iCCP out.png
}

@test "floats are stretched between their finite extremes, or as -W says, with a note" {
    numpy <<'END'
np.save("in.npy", np.float32([[-10, 0, 41, np.nan, np.inf, -np.inf]]))
np.save("vast.npy", np.float64([[-1.5e308, -0.5e308, 1.5e308]]))
np.save("flat.npy", np.int16([[7, 7]]))
END
    run -0 gpuimg convert in.npy -o extremes.pgm
    [[ $output == *"stretched from -10 "*" to 41 "* ]]
    gpuimg convert -W -1,4 in.npy -o window.pgm
    gpuimg convert -F pnm vast.npy flat.npy >others.pgm
    printf 'P5\n6 1\n255\n\0\62\377\0\377\0' | cmp - extremes.pgm
    printf 'P5\n6 1\n255\n\0\63\377\0\377\0' | cmp - window.pgm
    printf 'P5\n3 1\n255\n\0\125\377P5\n2 1\n255\n\0\0' | cmp - others.pgm
}

@test "for JPEG, 16 bits become 8 and alpha is laid over white, with a note" {
    numpy <<'END'
for name in "deep", "transparent":
    rgba = pixels[name] / np.iinfo(pixels[name].dtype).max
    np.save(name, np.rint(255 * (1 - (1 - rgba[..., :3]) * rgba[..., 3:])).astype(np.uint8))
END
    run -0 gpuimg convert -F jpg -o out/ "$FILES"/read/{deep,transparent}.png
    [[ $output == *"16 bits"*"over white"* ]]
    gpuimg convert -F jpg deep.npy transparent.npy | cmp - <(cat out/{deep,transparent}.jpg)
}

@test "what a format cannot hold is refused" {
    numpy <<'END'
np.save("spectrum", np.ones((2, 2), np.complex64))
np.save("five", np.ones((2, 2, 5), np.uint8))
np.save("stack", np.ones((2, 2, 2, 1), np.uint8))
np.save("wide", np.ones((1, 65501), np.uint8))
END
    run -1 gpuimg convert -F jpg -o out/ five.npy spectrum.npy stack.npy wide.npy
    [[ $output == *"5 channels"*"a spectrum"*"a stack"*65500* ]]
    [ -z "$(ls -A out)" ]
}

@test "a file that is cut short anywhere is refused" {
    mkdir in
    numpy <<'END'
np.save("whole.npy", pixels["deep"])
wholes = {path.name: path.read_bytes() for path in files.glob("read/*") if path.stem != "attached"}
wholes |= {"a.npy": open("whole.npy", "rb").read(), "a.pgm": b"P5 9 9 255\n" + bytes(81)}
for name, whole in wholes.items():
    for size in 9, len(whole) // 2, len(whole) - 3, len(whole) - (4 if name.endswith("jpg") else 1):
        open(f"in/{size}-{name}", "wb").write(whole[:size])
END
    run -1 gpuimg convert -F npy -o out/ in
    [ "$(grep -c 'is cut short' <<<"$output")" -eq "$(printf '%s\n' in/* | wc -l)" ]
    [ -z "$(ls -A out)" ]
}

@test "a JPEG with a scan for each component is refused if one is missing" {
    numpy <<'END'
def segment(marker, *data):
    return bytes([0xFF, marker, 0, len(data) + 2, *data])
head = b"\xff\xd8" + segment(0xDB, 0, *[1] * 64) + segment(0xC0, 8, 0, 8, 0, 8, 3, 1, 17, 0, 2, 17, 0, 3, 17, 0)
head += segment(0xC4, 0, 1, *bytes(16)) + segment(0xC4, 16, 1, *bytes(16))
scans = [segment(0xDA, 1, component, 0, 0, 63, 0) + b"\x3f" for component in (1, 2, 3)]
for count in 1, 2, 3:
    open(f"{count}.jpg", "wb").write(head + b"".join(scans[:count]) + b"\xff\xd9")
END
    gpuimg convert 3.jpg -o whole.npy
    numpy <<<'same("whole.npy", np.full((8, 8, 3), 128, np.uint8))'
    refuses 1 "cut short" convert -F npy 1.jpg
    refuses 1 "cut short" convert -F npy 2.jpg
}

@test "a refusal says what the file is, or what is wrong with it" {
    mkdir in
    printf 'RIFF\0\0\0\0WEBPVP8 ' >in/a.jpg
    printf '<!DOCTYPE html>' >in/b.png
    printf 'P2 2 1 9 3 10\n' >in/c.pgm
    numpy <<'END'
np.save("in/d.npy", np.ones((2, 2), np.int64))
open("in/e.npy", "wb").write(open("in/d.npy", "rb").read().replace(b"<i8", b"\x1b[m"))
png = bytearray((files / "read/transparent.png").read_bytes())
png[png.index(b"tRNS") + 4] ^= 1
open("in/f.png", "wb").write(png)
END
    run -1 gpuimg convert -o out/ in
    [[ $output == *a.jpg*WebP*b.png*HTML*c.pgm*maxval*d.npy*int64*e.npy*f.png*CRC* ]]
    [[ $output != *$'\e'* ]]
}

@test "a JPEG that needs more memory than libjpeg is allowed is not called damaged" {
    numpy <<'END'
jpeg = bytearray((files / "read/progressive.jpg").read_bytes())
frame = jpeg.index(b"\xff\xc2")
jpeg[frame + 5 : frame + 9] = (400).to_bytes(2, "big") * 2
open("in.jpg", "wb").write(jpeg)
END
    JPEGMEM=1 refuses 1 "more memory than JPEGMEM allows" convert -F npy in.jpg
}

@test "a small file that claims a huge picture is refused from its header" {
    printf 'P5 40000 40000 255\n...' >huge.pgm
    numpy <<'END'
png = bytearray((files / "read/one-bit.png").read_bytes())
png[16:24] = (40000).to_bytes(4, "big") * 2
png[29:33] = zlib.crc32(png[12:29]).to_bytes(4, "big")
open("huge.png", "wb").write(png)
jpeg = bytearray((files / "read/grey.jpg").read_bytes())
frame = jpeg.index(b"\xff\xc0")
jpeg[frame + 5 : frame + 9] = (40000).to_bytes(2, "big") * 2
open("huge.jpg", "wb").write(jpeg)
END
    run -1 gpuimg info huge.jpg huge.pgm huge.png
    [[ $output == *"huge.jpg: "*"cut short"*"huge.pgm: "*"cut short"*"huge.png: "*"fewer pixels"* ]]
}

@test "a stream is cut into its images, past thumbnails, attached pictures and junk, however it arrives" {
    numpy <<'END'
junk = [b"", b"\n", b"\0P5 is no header \xff\xd8\xff\xe0\0\2 nor this"]
paths = sorted(files.glob("read/*"))
with open("stream", "wb") as stream, open("wanted", "wb") as wanted:
    for number, path in enumerate(paths):
        stream.write(path.read_bytes() + junk[number % 3])
        np.save(wanted, pixels[path.stem])
    large = np.random.default_rng(0).integers(0, 256, (600, 600), np.uint8)
    for array in large, large[:2], large:
        stream.write(b"P5 600 %d 255\n" % len(array) + array.tobytes() + b"P1 1 1 0")
        np.save(stream, array)
        for image in array, np.uint8([[255]]), array:
            np.save(wanted, image)
END
    gpuimg convert -F npy <stream | cmp - wanted
    dd bs=7 status=none <stream | gpuimg convert -F npy | cmp - wanted
}

@test "an image on a stream is answered before the next is sent" {
    mkfifo requests answers
    gpuimg convert -F npy <requests >answers 3>&- &
    exec 5>requests 6<answers
    for file in "$FILES"/read/{grey.jpg,palette.png}; do
        gpuimg convert "$file" -o wanted.npy 5>&-
        cat "$file" >&5
        timeout 60 head -c "$(wc -c <wanted.npy)" <&6 | cmp - wanted.npy
    done
    exec 5>&- 6<&-
    wait $!
}

@test "a JPEG that is cut short on a stream does not take the next with it" {
    head -c -10 "$FILES/read/grey.jpg" | cat - "$FILES/read/progressive.jpg" >stream
    run -1 bash -c 'gpuimg convert -F npy <stream >out.npy'
    [[ $output == *"cut short"* ]]
    numpy <<<'same("out.npy", pixels["progressive"])'
}

@test "a stream in another format is named, and its thumbnail is not taken for the picture" {
    printf 'II*\0' | cat - "$FILES/read/grey.jpg" >stream
    run -1 gpuimg convert -o out.npy <stream
    [[ $output == *TIFF* ]]
    [ ! -e out.npy ]
}
