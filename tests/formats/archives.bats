#!/usr/bin/env bats
# Tar archives, in and out.
load ../common
load archives

@test "members keep their places and their bytes, in each of tar's formats" {
    local format long
    long=$(printf 'd%.0s' {1..120})/$(printf 'n%.0s' {1..90})
    make_samples b a "$long"
    gpuimg convert -r 32x -F png a.jpg -o alone.png
    for format in USTAR GNU PAX; do
        pack in.tar "$format" {b,a,"$long"}.{cls,jpg,txt}
        gpuimg convert -r 32x -F png -j 3 in.tar -o out.tar
        [ "$(members out.tar)" = "$(echo {b,a,"$long"}.{cls,png,txt})" ]
        tar -xOf out.tar "$long.txt" | cmp - "$long.txt"
        tar -xOf out.tar a.png | gpuimg compare alone.png -
    done
}

@test "an archive on stdin goes to stdout, with the same bytes on any threads" {
    make_samples {1..9}
    pack in.tar PAX [1-9].*
    gpuimg bitwise not -j 1 in.tar -o named.tar
    gpuimg bitwise not -j 5 < <(cat in.tar) | cmp - named.tar
    [ "$(members named.tar)" = "$(members in.tar)" ]
}

@test "stack and match fail on an archive that holds no picture" {
    echo cat >a.txt
    pack in.tar GNU a.txt
    refuses 1 "stack: nothing is written" stack mean in.tar -o mean.png
    refuses 1 "match: nothing is written" match -a in.tar -o pairs.txt
    refuses 1 "in.tar: the archive holds no picture" match in.tar
    [ ! -e mean.png ]
    [ ! -e pairs.txt ]
}

@test "rows name a member after its archive" {
    make_samples x/a
    pack in.tar GNU x
    [ "$(gpuimg info in.tar)" = "300 240 3 u8 jpg in.tar/x/a.jpg" ]
}

@test "a tree becomes an archive" {
    make_samples in/{cat,dog}/1
    gpuimg bitwise not -R in -o out.tar
    [ "$(members out.tar)" = "cat/1.jpg dog/1.jpg" ]
}

@test "a bad picture is named, and its sample is left out" {
    make_samples a b c
    truncate -s 1500 b.jpg
    pack in.tar PAX {a,b,c}.*
    run -1 gpuimg bitwise not in.tar -o out.tar
    [[ $output == *"in.tar/b.jpg"* ]]
    [ "$(members out.tar)" = "$(echo {a,c}.{cls,jpg,txt})" ]
}

@test "a cut archive is named and leaves no output, wherever it is cut" {
    local size
    make_samples a b
    pack whole.tar USTAR {a,b}.*
    for size in 700 1024 1200 3000; do
        head -c $size whole.tar >cut.tar
        run -1 gpuimg bitwise not cut.tar whole.tar -o out/
        [[ $output == *"cut.tar"*"cut"* ]]
        [ "$(ls -A out)" = whole.tar ]
    done
}

@test "no member and no link leads outside the output" {
    make_samples a
    mkdir -p job/here
    warm_python -c 'import os, tarfile
with tarfile.open("job/in.tar", "w") as archive:
    for name in "a.jpg", "../up.jpg", "x/../../../up.jpg", os.path.abspath("absolute.jpg"), "door/through.jpg":
        if name.startswith("door"):
            link = tarfile.TarInfo("door")
            link.type, link.linkname = tarfile.SYMTYPE, os.getcwd()
            archive.addfile(link)
        member = tarfile.TarInfo(name)
        member.size = os.path.getsize("a.jpg")
        archive.addfile(member, open("a.jpg", "rb"))'
    (cd job/here && gpuimg fast ../in.tar -P out/ -o out/) || [ $? -eq 1 ]
    [ "$(find job/here/out -type f)" ]
    [ "$(find . ! -type d ! -path './job/here/out/*' | sort | paste -sd ' ')" = "./a.cls ./a.jpg ./a.txt ./job/in.tar" ]
    [ -z "$(find . -type l)" ]
}

@test "-U and -S count whole archives" {
    local share
    make_samples a b
    mkdir in
    for share in {0..5}; do pack "in/$share.tar" GNU {a,b}.*; done
    gpuimg bitwise not in/*.tar -o whole/
    for share in 0 1 2; do gpuimg bitwise not -S $share/3 in/*.tar -o shared/; done
    diff -r whole shared
    echo earlier >shared/1.tar
    rm shared/2.tar
    gpuimg bitwise not -U in/*.tar -o shared/
    [ "$(<shared/1.tar)" = earlier ]
    cmp {whole,shared}/2.tar
}

@test "an archive is never replaced by its own result" {
    make_samples a
    mkdir shards
    pack shards/in.tar GNU a.*
    cp shards/in.tar before.tar
    refuses 1 in.tar bitwise not shards/in.tar -o shards/
    cmp before.tar shards/in.tar
}

@test "memory does not grow with an archive" {
    is_sanitized && skip "a sanitizer keeps freed memory"
    gpuimg convert -D cpu -r 64x48 "$DATA/photo.jpg" -o a.jpg
    python3 -c 'import io, os, subprocess, tarfile
picture, peaks = open("a.jpg", "rb").read(), []
for count in 1000, 10000:
    job = subprocess.Popen("gpuimg bitwise not -j 2".split(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with job.stdin, tarfile.open(fileobj=job.stdin, mode="w|") as archive:
        for number in range(count):
            for name, data in (f"{number}.jpg", picture), (f"{number}.bin", bytes(20000)):
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0
    peaks.append(usage.ru_maxrss)
assert peaks[1] < peaks[0] + 40_000, peaks'
}
