load common

@test "with no option the samples are unchanged" {
    golden convert/copy convert "$DATA"/{types,alpha,tiny}
}

@test "-c crops, up to the last row and column" {
    golden convert/crop convert -c 7x4+6+5 "$DATA"/{types,alpha}
}

@test "a crop that leaves the image is refused" {
    refuses 1 u8c3.npy convert -c 7x4+7+5 "$DATA/types/u8c3.npy"
    refuses 1 u8c3.npy convert -c 7x4+6+6 "$DATA/types/u8c3.npy"
}

@test "-g gives OpenCV's grey and drops alpha" {
    golden -t 0 convert/grey convert -g "$DATA"/{rgb.png,types/{u8c3,u16c1,f32c3}.npy,alpha}
}

@test "-r is within a level of OpenCV: area when shrinking, linear when enlarging" {
    golden -t 1 convert/shrink-photo convert -r 37x29 "$DATA/rgb.png"
    golden -t 1 convert/enlarge-photo convert -r 101x77 "$DATA/grey.png"
}

@test "-r resizes every type, and alpha like any channel" {
    golden -t 1 convert/shrink convert -r 5x4 "$DATA"/{types,alpha}
    golden -t 1 convert/enlarge convert -r 17x10 "$DATA"/{types,alpha,tiny/1x1.npy}
}

@test "-r is linear on both axes if either grows" {
    golden -t 1 convert/wider-and-lower convert -r 15x4 "$DATA/types"
}

@test "-r 1x1 gives the mean" {
    golden -t 1 convert/one-pixel convert -r 1x1 "$DATA"/{types,tiny}
}

@test "-r with one side keeps the aspect, rounding the other to nearest" {
    golden -t 1 convert/width convert -r 25x "$DATA/rgb.png"
    golden -t 1 convert/height convert -r x20 "$DATA/rgb.png"
}

@test "-a and -b scale and offset every type" {
    golden -t 1 convert/scale convert -a 1.7 -b -40.2 "$DATA/types"
}

@test "-a saturates only at the final type" {
    golden convert/scale-u16 convert -a 257 -t u16 "$DATA/types/u8c3.npy"
}

@test "-T gives 255 strictly above the level, after scaling" {
    golden convert/threshold convert -T 1 "$DATA"/{types/{u8c3,s16c5,f32c3}.npy,grey.png}
    golden convert/threshold-scaled convert -T 200 -a 2 "$DATA/grey.png"
}

@test "-t converts every type to every other" {
    for type in u8 s8 u16 s16 s32 f32 f64; do
        golden "convert/to-$type" convert -t "$type" "$DATA/types"
    done
}

@test "-t rounds ties to even, saturates infinities and turns NaN into 0" {
    golden convert/edges convert -t u8 "$DATA/operands/edges-f32.npy"
}

@test "the steps run in one order, however the options are written" {
    golden -t 1 convert/all convert -t s16 -b 100 -a -1 -r 31x22 -g -c 60x45+11+7 "$DATA/rgb.png"
}
