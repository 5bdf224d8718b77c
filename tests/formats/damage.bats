#!/usr/bin/env bats
# Files that lack an end or have a wrong length, alone and on a stream, and kinds of file that are not read.
load ../common

FILES=$DATA/formats

# Runs the Python on stdin, with numpy as np, Pillow's pixels, whole(NAME) for a stored file and write(PATH, BYTES).
numpy() {
    warm_python -c "
import sys, pathlib, numpy as np
files = pathlib.Path(sys.argv[1])
pixels = np.load(files / 'pixels.npz')
def whole(name):
    return (files / 'read' / name).read_bytes()
def write(path, content):
    pathlib.Path(path).parent.mkdir(exist_ok=True)
    pathlib.Path(path).write_bytes(content)
def save_all(path, names):
    with open(path, 'wb') as file:
        for name in names:
            np.save(file, pixels[name.split('.')[0]])
$(cat)" "$FILES"
}

@test "a JPEG with all its pixels and no end marker is read, whatever follows it" {
    numpy <<'END'
noise = np.random.default_rng(0).bytes(5000)
tails = [b"", b"\xff", bytes(3000), b"\r\n--frame--\r\n" * 9, noise, b"\xff\xda" + noise, whole("turned-1.jpg")]
names = [name for name in ("grey.jpg", "progressive.jpg", "turned-6.jpg") for _ in tails]
for number, name in enumerate(names):
    write(f"in/{number:02}.jpg", whole(name)[:-2] + tails[number % len(tails)])
save_all("wanted", names)
END
    gpuimg convert -F npy in | cmp - wanted
}

@test "a JPEG that lacks pixels or scans is refused, also when zeros or text fill it out" {
    numpy <<'END'
for name in "grey.jpg", "progressive.jpg", "arithmetic.jpg":
    file = whole(name)
    sizes = [len(file) - 12, len(file) - 90] + ([file.rindex(b"\xff\xc4")] if name == "progressive.jpg" else [])
    for size in sizes:
        write(f"in/bare-{size}-{name}", file[:size])
        write(f"in/zeros-{size}-{name}", file[:size] + bytes(30000))
    write(f"in/text-{name}", file[:-90] + b"<p>Gateway timeout</p>\n" * 500)
END
    run -1 gpuimg convert -F npy -o out/ in
    [ "$(grep -c 'is cut short' <<<"$output")" -eq 17 ]
    [ -z "$(ls -A out)" ]
}

@test "a stream of JPEGs with no end markers is read, among other formats too" {
    numpy <<'END'
names = ["grey.jpg", "progressive.jpg", "thumbnail.jpg", "palette.png", "progressive.jpg", "deep.png", "grey.jpg"]
write("stream", b"".join(whole(name).removesuffix(b"\xff\xd9") for name in names))
save_all("wanted", names)
END
    gpuimg convert -F npy <stream | cmp - wanted
}

@test "a frame with a wrong length, or cut in its header, takes no other with it" {
    numpy <<'END'
png, jpeg, camera = whole("palette.png"), whole("grey.jpg"), whole("thumbnail.jpg")
damaged = [("palette.png", png[:33] + b"\x10" + png[34:]), ("palette.png", png[:-10] + b"\x7f" + png[-9:])]
damaged += [("palette.png", png[:size]) for size in range(20, len(png) - 12, 7)]
damaged += [("grey.jpg", jpeg[:4] + b"\xf0" + jpeg[5:])]
damaged += [("grey.jpg", jpeg[:size]) for size in range(4, jpeg.index(b"\xff\xda") + 20)]
damaged += [("thumbnail.jpg", camera[: camera.index(b"\xff\xd9") + 1])]
write("stream", b"".join(file + 2 * whole(name) for name, file in damaged))
save_all("wanted", [name for name, _ in damaged for _ in "ab"])
write("count", b"%d" % len(damaged))
END
    run -1 bash -c 'gpuimg convert -F npy <stream >out'
    cmp out wanted
    [ "$(grep -c 'damaged\|cut short' <<<"$output")" -eq "$(<count)" ]
}

@test "a PNM whose header claims more than the stream holds does not take the frames after it" {
    printf 'P5 2 9000 255\nabP5 2 1 255\ncdP5 1 1 255\ne' >stream
    run -1 bash -c 'gpuimg convert <stream >out'
    [[ $output == *"cut short"* ]]
    printf 'P5\n2 1\n255\ncdP5\n1 1\n255\ne' | cmp - out
}

@test "a kind of JPEG that is not read is named, and not called damaged" {
    numpy <<'END'
file = whole("grey.jpg")
frame = file.index(b"\xff\xc0")
for name, marker in ("lossless", b"\xc3"), ("hierarchical", b"\xc5"), ("ls", b"\xf7"):
    write(f"{name}.jpg", file[: frame + 1] + marker + file[frame + 2 :])
no_height = file[: frame + 5] + b"\0\0" + file[frame + 7 : -2]
write("dnl.jpg", no_height + b"\xff\xdc\0\4" + file[frame + 5 : frame + 7] + b"\xff\xd9")
write("empty.jpg", no_height + b"\xff\xd9")
END
    refuses 1 "a lossless JPEG is not read; convert" convert -F npy lossless.jpg
    refuses 1 "a hierarchical JPEG is not read; convert" convert -F npy hierarchical.jpg
    refuses 1 "JPEG-LS is not read; convert" convert -F npy ls.jpg
    refuses 1 "DNL marker is not read; save" convert -F npy dnl.jpg
    refuses 1 "damaged" convert -F npy empty.jpg
}

@test "icons, textures, editors' files and raw files are named by their content" {
    printf '\0\0\1\0\1\0' >a.png
    printf 'DDS |\0\0\0' >b.png
    printf 'gimp xcf v011' >c.png
    printf 'FUJIFILMCCD-RAW 0201' >d.png
    printf '%128sDICM' '' >e.png
    run -1 gpuimg info -- ?.png
    [[ $output == *a.png*ICO*b.png*DDS*c.png*XCF*d.png*"Fujifilm raw"*e.png*DICOM* ]]
}
