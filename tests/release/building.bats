#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
load ../common

# archs CAPABILITY...: what the build chooses for those GPUs, with a toolkit that knows 5.0 to 9.0.
archs() {
    printf '#!/bin/sh\nprintf "%%s\\n" %s\n' "$*" >nvidia-smi
    printf '#!/bin/sh\nprintf "sm_%%s\\n" 50 61 75 80 86 89 90\n' >nvcc
    chmod +x nvidia-smi nvcc
    PATH=$PWD:$PATH "$ROOT/scripts/gpu-archs" ./nvcc
}

@test "the build is for what nvcc knows and the GPUs can run" {
    [ "$(archs)" = "75 80 90" ]
    [ "$(archs 8.6 8.6 7.5)" = "75 86" ]
    [ "$(archs 12.0)" = 90 ]
    run -0 --separate-stderr archs 6.1
    [ -z "$output" ]
    [[ $stderr == *"compute capability 6.1"* ]]
}

@test "each compiler makes vector code for a loop of floats, and for one that needs hints" {
    [ "$(uname -m)" = x86_64 ] || skip "not x86-64"
    for compiler in cc clang gcc-11; do
        command -v $compiler || continue
        objects=("$PWD/$compiler"/obj/lib/cpu/{point/scale,features/corner_response}.c.o)
        env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" CC=$compiler CFLAGS=-O3 NVCC= BUILD="$PWD/$compiler" "${objects[@]}"
        for object in "${objects[@]}"; do
            objdump -d "$object" | grep -c 'vfmadd...ps.*ymm'
        done
    done
}
