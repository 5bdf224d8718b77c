#!/usr/bin/env bats
load ../common

@test "--version prints the library's version" {
    version=$(sed -n 's/^#define GPUIMG_VERSION "\(.*\)"/\1/p' "$ROOT/lib/gpuimg.h")
    run -0 gpuimg --version
    [ "$output" = "gpuimg $version" ]
}

@test "-h lists the commands, and each has help with a usage line and an example" {
    run -0 gpuimg -h
    [ "$output" = "$(gpuimg --help)" ]
    commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$output")
    [[ $commands == *filter*compare* ]]
    for command in $commands; do
        run -0 gpuimg "$command" -h
        [[ ${lines[0]} == "usage: gpuimg $command"* ]]
        [[ $output == *"Examples:"$'\n'"  "*"gpuimg $command"* ]]
    done
}

@test "a kind's help shows its own options and not another's" {
    run -0 gpuimg filter box --help
    [[ $output == *"-w W[xH]"* && $output == *"-b BORDER"* && $output != *"-x TAP"* ]]
}

@test "help fits a terminal of 80 columns, but for its examples" {
    for command in '' $(gpuimg -h | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p') 'arith over'; do
        # shellcheck disable=SC2086 # a command and its kind are two words
        gpuimg $command -h | sed '/^Examples:/,/^$/d'
    done >help.txt
    grep -q '^usage: gpuimg devices' help.txt
    run -1 grep '.\{81\}' help.txt
}

@test "help that cannot be written is a failure" {
    run -1 bash -c 'gpuimg -h >/dev/full'
    [[ $output == "gpuimg: stdout: "*space* ]]
}

@test "a mistyped command or kind gets a suggestion" {
    refuses 2 "did you mean 'filter'?" fitler
    refuses 2 "did you mean 'filter gaussian'?" gaussian -s 2
    refuses 2 "did you mean 'filter gaussian'?" filter gausian -s 2
    refuses 2 "did you mean 'convert -r'?" resize
    refuses 2 "zzzzzz: no such command; 'gpuimg -h' lists them" zzzzzz
}

@test "what is missing is named" {
    refuses 2 "a command is needed"
    refuses 2 "filter: a kind must come next" filter -s 2
    refuses 2 "pow: needs -p POWER" pow
    refuses 2 "filter gaussian: needs -s SX[,SY] or -w" filter gaussian
    refuses 2 "bitwise and: needs OPERAND or -c" bitwise and
    refuses 2 "-s: the value is missing" filter gaussian -s
    refuses 2 "compare: takes 2 files, not 1" compare a.png
}

@test "an unknown option is named" {
    refuses 2 "-Y: convert has no such option" convert -Y
    refuses 2 "-s: filter box has no such option" filter box -w 3 -s 2
    refuses 2 "-b: filter equalize has no such option" filter equalize -b wrap
    refuses 2 "-b: filter clahe has no such option" filter clahe -b wrap
    refuses 2 "--sigma: options are single letters" filter gaussian --sigma 2
}

@test "a bad value is refused with what was expected" {
    refuses 2 "-Q: expected a whole number from 1 to 100, not '101'" convert -Q 101
    refuses 2 "-F: expected png, jpg, pnm, npy, tif, webp or colmap, not 'gif'" convert -F gif
    refuses 2 "-w: expected W or WxH" filter box -w 18446744073709551619
    refuses 2 "-s: expected a number above 0" filter gaussian -s nan
    refuses 2 "-x: expected numbers" filter separable -x 1,,2
    refuses 2 "-a: expected a number, not '1,5'" convert -a 1,5
    refuses 2 "-r: expected WxH, Wx or xH" convert -r x
    refuses 2 "-c: expected WxH+X+Y" convert -c 9x9+2+2junk
    refuses 2 "-S: expected I/N" convert -S 3/3
    refuses 2 "-W: expected two different numbers" convert -W 5,5
    refuses 2 "-D: expected auto, cpu, gpu, gpu:N or gpu:all" convert -D gpu:x
}

@test "the whole chain is checked before any input is opened" {
    refuses 2 "-w: " convert absent.png : filter gaussian -w 4 -o out/
    [ ! -e out ]
}

@test "stages that do not go together are refused" {
    refuses 2 "a stage of the chain is empty" convert :
    refuses 2 "pow: cannot follow info" info : pow -p 2
    refuses 2 "compare: cannot be a stage" convert : compare a b
    refuses 2 "b.png: input files go with the first stage" convert a.png : pow -p 2 b.png
    refuses 2 "stdin: can be read only once" bitwise xor -
}

@test "options may stand before or after operands, in any stage, and -- ends them" {
    cp "$DATA/rgb.png" ./-g
    cp "$DATA/rgb.png" ./:
    gpuimg convert -o a.npy -- -g : bitwise not
    gpuimg convert ./: : bitwise not -ob.npy
    gpuimg bitwise not "$DATA/rgb.png" -F npy | cmp - a.npy
    cmp a.npy b.npy
}

@test "a bad setting in the environment is named, and -D overrides it" {
    GPUIMG_DEVICE=lots refuses 2 "GPUIMG_DEVICE: expected" convert
    GPUIMG_MAX_SAMPLES=-1 refuses 2 "GPUIMG_MAX_SAMPLES: expected" convert
    GPUIMG_DEVICE=lots gpuimg convert -D cpu "$DATA/rgb.png" -o out.png
    gpuimg compare out.png "$DATA/rgb.png"
}

@test "an output that cannot be what its name says is refused" {
    refuses 2 "out.gif: gpuimg does not write this format" convert "$DATA/rgb.png" -o out.gif
    refuses 2 "-F: jpg goes against the name out.png" convert "$DATA/rgb.png" -F jpg -o out.png
    refuses 2 "out.png: the result is text" info "$DATA/rgb.png" -o out.png
    refuses 2 "out.png: one file cannot hold several" convert "$DATA/rgb.png" "$DATA/grey.png" -o out.png
    refuses 2 "-U: there is no output" convert -U "$DATA/rgb.png"
}

@test "-D gpu without a GPU fails instead of running on the CPU" {
    CUDA_VISIBLE_DEVICES='' refuses 1 "gpu:0: " bitwise not -D gpu "$DATA/rgb.png"
    CUDA_VISIBLE_DEVICES='' refuses 1 "" devices
}

@test "auto keeps a small job on the CPU, and -v says why" {
    run -0 gpuimg filter gaussian -s 2 -D auto -v "$DATA/photo.jpg" -o out.jpg
    [[ ${lines[0]} == "gpuimg: device: cpu, since a GPU would not save"* ]]
    [[ $output == *"1 written, 0 skipped, 0 failed"*decode*encode* ]]
}

@test "compare exits as cmp does" {
    printf 'P2 2 1 255 10 20\n' >a.pgm
    printf 'P2 2 1 255 10 23\n' >b.pgm
    printf 'P2 1 2 255 10 20\n' >tall.pgm
    run -0 gpuimg compare a.pgm a.pgm
    [ "$output" = "0 inf" ]
    run -1 gpuimg compare a.pgm b.pgm
    [ "$output" = "3 41.60" ] # 10 log10(255^2 / 4.5)
    run -0 gpuimg compare -t 3 a.pgm b.pgm
    refuses 1 "a.pgm and tall.pgm: " compare a.pgm tall.pgm
    refuses 2 "absent.pgm: " compare a.pgm absent.pgm
}

@test "a kernel's faults are found before any input is opened" {
    printf '1 2\n3\n' >ragged.txt
    echo 1 2 >pair.txt
    refuses 1 "absent.txt: No such file" filter kernel -k absent.txt absent.png -o out/
    refuses 1 "ragged.txt: " filter kernel -k ragged.txt absent.png -o out/
    refuses 2 "-a: " filter kernel -k pair.txt -a 2,0 absent.png -o out/
    refuses 2 "stdin: can be read only once" filter kernel -k -
    [ ! -e out ]
}

@test "the filters and harris name the option that is wrong or missing" {
    refuses 2 "filter canny: needs -u HIGH" filter canny -l 5
    refuses 2 "-d: expected X,Y" filter sobel -d -1,-1
    refuses 2 "-w: " filter median -w 4
    refuses 2 "-a: expected 1, 3, 5, 7 or scharr" harris -a 9
}

@test "options and operands that cannot be honoured are refused, not ignored" {
    refuses 2 "-F: the result is text" info -F npy "$DATA/rgb.png"
    refuses 2 "-m: the file's name is empty" bitwise not -m '' "$DATA/rgb.png"
    refuses 2 "stdin: can be read only once" compare - -
}
