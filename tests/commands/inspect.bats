load ../common

@test "info prints width, height, channels, type, format and name, in the order given" {
    cp "$DATA"/{photo.jpg,alpha/rgba16.png,types/s16c5.npy} .
    printf 'P5 2 1 255\nab' >small.pgm
    gpuimg info small.pgm photo.jpg rgba16.png s16c5.npy >rows
    diff - rows <<END
2 1 1 u8 pnm small.pgm
640 360 3 u8 jpg photo.jpg
13 9 4 u16 png rgba16.png
13 9 5 s16 npy s16c5.npy
END
}

@test "info takes the format from the content, not from the name" {
    cp "$DATA/grey.png" grey.jpg
    [ "$(gpuimg info grey.jpg)" = "96 64 1 u8 png grey.jpg" ]
}

@test "info names a bad file and goes on" {
    echo hello >bad.png
    cp "$DATA/grey.png" .
    local status=0
    gpuimg info bad.png grey.png >rows 2>errors || status=$?
    [ "$status" -eq 1 ]
    [ "$(<rows)" = "96 64 1 u8 png grey.png" ]
    [[ $(<errors) == "gpuimg: bad.png: "* ]]
}

@test "devices says why there is no GPU, and exits with 1" {
    CUDA_VISIBLE_DEVICES='' refuses 1 '' devices
    grep -Eq 'GPU|driver|CUDA' refusal.err
}

@test "devices prints a row for each GPU" {
    [[ $GPUIMG_DEVICE == gpu* ]] || skip "needs a GPU"
    run -0 gpuimg devices
    [[ ${lines[0]} =~ ^gpu:0\ [0-9]+\.[0-9]+\ [0-9]+\ [0-9]+\ . ]]
}

@test "compare finds equal values equal, whatever their format and type" {
    printf 'P5 2 1 255\nab' >a.pgm
    warm_python -c 'import numpy; numpy.save("b.npy", numpy.array([[97, 98]], "f4"))'
    run -0 gpuimg compare a.pgm b.npy
    [ "$output" = "0 inf" ]
}

@test "compare prints the largest difference and the PSNR, and exits with 1 beyond the tolerance" {
    printf 'P2 2 2 255\n10 20 30 40\n' >a.pgm
    printf 'P2 2 2 255\n13 20 26 40\n' >b.pgm
    run -1 gpuimg compare a.pgm b.pgm
    [ "$output" = "4 40.17" ] # 10 log10(255^2 / (25 / 4))
    run -1 gpuimg compare -t 3.9 a.pgm b.pgm
    run -0 gpuimg compare -t 4 a.pgm b.pgm
}

@test "compare takes a NaN to equal only a NaN" {
    warm_python -c 'import numpy; numpy.save("nan.npy", [[numpy.nan]]); numpy.save("one.npy", [[1.0]])'
    run -0 gpuimg compare nan.npy nan.npy
    run -1 gpuimg compare -t 1e9 nan.npy one.npy
    [[ $output == "inf "* ]]
}

@test "compare takes images of two shapes to differ" {
    refuses 1 grey.png compare "$DATA/rgb.png" "$DATA/grey.png"
}

@test "compare exits with 2 for trouble, as cmp does" {
    refuses 2 absent.png compare "$DATA/rgb.png" absent.png
    refuses 2 '' compare "$DATA/rgb.png"
}
