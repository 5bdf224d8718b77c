#!/usr/bin/env bats
bats_require_minimum_version 1.5.0

# Without CUDA or optimisation, which only take time here.
build() {
    env -u MAKEFLAGS -u MAKELEVEL -u BUILD make -s -C "$CLONE" NVCC= CFLAGS=-O0 "$@"
}

setup_file() {
    ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
    export ROOT CLONE=$BATS_FILE_TMPDIR/clone PREFIX_DIR=$BATS_FILE_TMPDIR/prefix
    git clone -q "file://$ROOT" "$CLONE"
    build install PREFIX="$PREFIX_DIR"
}

# compile NAME: NAME.c, against the installed library.
compile() {
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$PREFIX_DIR/lib/pkgconfig pkg-config --cflags --libs gpuimg)
    cc -Wall -Wextra -Werror -o "$1" "$1.c" "${flags[@]}"
}

setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

# main_job PROGRAM: as the README gives it. Outside the mask all is black, and inside it only four bits are left.
main_job() {
    mkdir -p photos/sub
    cp "$ROOT/tests/data/photo.jpg" photos/sub/
    cp "$ROOT/tests/data/photo-mask.png" mask.png
    "$1" filter gaussian -s 2 -R photos : pow -n -p 0.8 : bitwise and -m mask.png -c 240 -F png -o out/
    "$1" bitwise not mask.png -o outside.png
    [[ $("$1" stats -m outside.png out/sub/photo.png) == "0 0 "* ]]
    [[ $("$1" bitwise and -c 15 out/sub/photo.png : stats) == "0 0 "* ]]
    "$1" stats -m mask.png out/sub/photo.png | awk '{ exit $3 < 50 }'
}

# every_format PROGRAM: the main job on one directory that has a file of each format.
every_format() {
    local data=$ROOT/tests/data path
    mkdir kinds
    for path in "$data"/kinds/tagged/a.{avif,heic,jpg,png,tif,webp} "$data"/kinds/exact/{colour.bmp,interlaced.gif}; do
        cp "$path" "kinds/${path##*.}.${path##*.}"
    done
    "$1" convert "$data/rgb.png" -o kinds/ppm.ppm
    "$1" convert "$data/rgb.png" -o kinds/npy.npy
    "$1" filter gaussian -s 2 -R kinds : pow -n -p 0.8 : bitwise and -c 240 -F png -o processed/
    [ "$(cd processed && echo *)" = "$(echo {avif,bmp,gif,heic,jpg,npy,png,ppm,tif,webp}.png)" ]
    for path in processed/*; do
        [[ $("$1" bitwise and -c 15 "$path" : stats) == "0 0 "* ]]
        "$1" stats "$path" | awk '{ exit $3 < 30 }'
    done
}

# complete_in SHELL LINE: what the installed completions offer at the end of LINE, sorted, on one line.
complete_in() {
    local share=$PREFIX_DIR/share
    # shellcheck disable=SC2016 # for the other shells to expand
    case $1 in
    bash) bash -c '. "$1"; COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDBREAKS=""; _gpuimg; printf "%s\n" "${COMPREPLY[@]}"' \
        - "$share/bash-completion/completions/gpuimg" "$2" ;;
    fish) fish --no-config -c 'source $argv[1]; complete -C $argv[2]' \
        "$share/fish/vendor_completions.d/gpuimg.fish" "$2" | cut -f 1 ;;
    zsh) zsh -f "$BATS_TEST_DIRNAME/complete.zsh" "$share/zsh/site-functions" "$2" ;;
    esac | LC_ALL=C sort -u | paste -sd ' '
}

@test "a clone installs, and runs the main job away from its checkout" {
    main_job "$PREFIX_DIR/bin/gpuimg"
    every_format "$PREFIX_DIR/bin/gpuimg"
    for page in "$ROOT"/man/*; do
        cmp "$page" "$PREFIX_DIR/share/man/man${page##*.}/${page##*/}"
    done
}

@test "the example of gpuimg(3) builds through pkg-config, and blurs as the command does" {
    sed -n '/^#include <gpuimg.h>/,/^\.Ed/{/^\.Ed/d;s/\\e/\\/g;p}' "$PREFIX_DIR/share/man/man3/gpuimg.3" >blur.c
    compile blur
    readelf -d blur | grep -F '[libgpuimg.so.0]'
    LD_LIBRARY_PATH=$PREFIX_DIR/lib ./blur <"$ROOT/tests/data/photo.jpg" >blurred.png
    "$PREFIX_DIR/bin/gpuimg" filter gaussian -s 2 "$ROOT/tests/data/photo.jpg" -F png | cmp - blurred.png
}

@test "install honours DESTDIR, and uninstall leaves no file" {
    build install DESTDIR="$PWD/a stage" PREFIX=/opt/gpuimg
    grep -x 'Cflags: -I/opt/gpuimg/include' "a stage/opt/gpuimg/lib/pkgconfig/gpuimg.pc"
    diff <(cd "$PREFIX_DIR" && find . | sort) <(cd "a stage/opt/gpuimg" && find . | sort)
    build uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/gpuimg
    [ -z "$(find "a stage" ! -type d)" ]
}

@test "the tarball holds the commit" {
    build dist
    tar -xzf "$CLONE"/build/gpuimg-*.tar.gz
    diff -r -x .git -x build "$CLONE" "gpuimg-$("$PREFIX_DIR/bin/gpuimg" --version | cut -d ' ' -f 2)"
}

@test "the package depends on each library that it needs, and runs the main job" {
    command -v dpkg-deb || skip "not a Debian system"
    build deb
    package=$(echo "$CLONE"/build/gpuimg_*.deb)
    mkdir -p root/var/lib/dpkg/{info,updates}
    # A database of its own, in which what this machine has counts as installed.
    cp /var/lib/dpkg/status root/var/lib/dpkg/
    dpkg --root=root --log=dpkg.log --force-not-root --force-bad-path --no-triggers -i "$package" 2>dpkg.err
    main_job root/usr/bin/gpuimg
    every_format root/usr/bin/gpuimg
    depends=$(dpkg-deb -f "$package" Depends)
    for library in $(readelf -d root/usr/bin/gpuimg | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
        dpkg -S "*/$library" | cut -d : -f 1 | grep -Fwf - <(echo "$depends")
    done
    [[ -f root/usr/share/man/man1/gpuimg.1.gz && -f root/usr/share/zsh/vendor-completions/_gpuimg ]]
}

@test "each shell completes commands, kinds, options, values and files, in any stage of a chain" {
    touch photo.jpg
    for shell in bash zsh fish; do
        echo "$shell"
        [ "$(complete_in $shell 'gpuimg st')" = "stack stats" ]
        [ "$(complete_in $shell 'gpuimg filter s')" = "scharr separable sobel" ]
        [ "$(complete_in $shell 'gpuimg filter box -b re')" = "reflect reflect101 replicate" ]
        [ "$(complete_in $shell 'gpuimg pow -p 2 in : convert -f fi')" = "fill fit" ]
        [ "$(complete_in $shell 'gpuimg pow -D gpu:all in : stack m')" = "max mean median min" ]
        [ "$(complete_in $shell 'gpuimg devices -')" = "-D -h -j -v" ]
        [ "$(complete_in $shell 'gpuimg pow -p ph')" = "" ]
    done
    for shell in zsh fish; do # bash leaves files to readline
        [ "$(complete_in $shell 'gpuimg stats -m ph')" = photo.jpg ]
        [ "$(complete_in $shell 'gpuimg filter box -w 3 ph')" = photo.jpg ]
    done
}
