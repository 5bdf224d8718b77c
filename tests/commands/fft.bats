load ../common

setup() {
    skip_without_fft
    enter_scratch
}

SHAPES=("$DATA"/fourier/{prime,even,stack}.npy "$DATA/tiny")

@test "the spectrum is fft2's, for every type and each channel" {
    golden -t 0 fft/types fft "$DATA/types"
}

@test "prime sides, single rows and stacks are transformed too" {
    golden -t 0 fft/shapes fft "${SHAPES[@]}"
}

@test "-r gives the half spectrum" {
    golden -t 0 fft/half fft -r "${SHAPES[@]}"
}

@test "-w hann applies numpy's window" {
    golden -t 0 fft/hann fft -w hann "${SHAPES[@]}"
}

@test "alpha is dropped" {
    golden -t 0 fft/alpha fft "$DATA/alpha"
}

@test "-s draws the spectrum with frequency 0 in the centre" {
    golden -t 1 fft/picture fft -s "$DATA"/{grey.png,fourier/prime.npy,types/u8c3.npy}
}

@test "-m gives a frequency and its opposite the smaller of their gains" {
    golden -t 0 fft/gain fft -m "$DATA"/{fourier/gain.png,types/u8c3.npy}
    golden -t 0 fft/gain-half fft -r -m "$DATA"/fourier/{even-gain.png,even.npy}
}

@test "-i gives the real part of the inverse, also of a stack" {
    golden -t 0 fft/inverse fft -i "$DATA/spectra"
}

@test "-i -r gives an even width, unless -n says otherwise" {
    golden -t 0 fft/inverse-half fft -i -r "$DATA/spectra"
    golden -t 0 fft/inverse-odd fft -i -r -n 21 "$DATA/spectra/full.npy"
}

@test "a round trip gives the picture back, in a chain or a pipe" {
    gpuimg fft "$DATA/rgb.png" : fft -i -t u8 -o back.png
    gpuimg compare "$DATA/rgb.png" back.png
    gpuimg fft -r "$DATA/fourier/prime.npy" | gpuimg fft -i -r -n 37 -t u8 -o back.npy
    gpuimg compare "$DATA/fourier/prime.npy" back.npy
    in_numpy 'equal(load("back.npy"), load(args[0]))' "$DATA/fourier/prime.npy"
}

@test "painting out one spike removes the stripes from a scan" {
    golden -t 1 fft/notch fft -m "$DATA"/fourier/{notch,striped}.png : fft -i -t u8
    gpuimg convert -a 0.5 -b 64 "$DATA/grey.png" -o clean.png
    gpuimg compare -t 2 clean.png result.npy
}

@test "in a directory a spectrum is NPY, which -U finds, and its picture keeps the format" {
    gpuimg fft "$DATA/grey.png" -o out/
    gpuimg fft -s "$DATA/grey.png" -o out/
    [ "$(echo out/*)" = "out/grey.npy out/grey.png" ]
    echo kept >out/grey.npy
    gpuimg fft -U "$DATA/grey.png" -o out/
    [ "$(<out/grey.npy)" = kept ]
}

@test "auto keeps photographs of many sizes on the CPU, and wants a GPU for as many of one size" {
    [[ $(gpuimg fft -D cpu "$DATA/tiny/1x1.npy" 2>&1 >/dev/null) != *"no FFT"* ]] || skip "built with FFTW=no"
    # The files are sparse. auto judges them all, and -U leaves none to transform.
    warm_python - <<'END'
import os
os.mkdir("out")
for directory, step in ("varied", 1), ("alike", 0):
    os.mkdir(directory)
    for i in range(200):
        with open(f"{directory}/{i}.ppm", "wb") as file:
            file.write(b"P6 %d 1500 255\n" % (2000 + i * step))
            file.truncate(10**7)
for i in range(200):
    with open(f"out/{i}.ppm", "w") as file:
        file.write("earlier")
END
    core=$(python3 -c 'import os; print(min(os.sched_getaffinity(0)))')
    taskset -c "$core" gpuimg fft -s -D auto -v -U varied -o out 2>varied.log
    grep 'device: cpu, since a GPU would not save' varied.log
    taskset -c "$core" gpuimg fft -s -D auto -v -U alike -o out 2>alike.log
    grep -E 'device: (gpu|cpu, since the GPU cannot be used)' alike.log
    [ "$(cat out/* | wc -c)" -eq 1400 ]
}

@test "an input that does not suit the options is refused" {
    refuses 1 "not a spectrum" fft -i "$DATA/grey.png"
    refuses 1 "a spectrum already" fft "$DATA/spectra/full.npy"
    refuses 1 "gain.png: the gain is 13x9" fft -m "$DATA"/{fourier/gain.png,grey.png}
    refuses 1 "give 20 or 21" fft -i -r -n 30 "$DATA/spectra/full.npy"
    refuses 1 "spectrum" fft -F png "$DATA/grey.png"
}

@test "options of the other direction, and unknown windows, are bad usage" {
    refuses 2 "-s: " fft -i -s "$DATA/spectra"
    refuses 2 "-t: " fft -t u8 "$DATA/grey.png"
    refuses 2 "-n: " fft -n 96 "$DATA/grey.png"
    refuses 2 "-w: expected hann" fft -w hanning "$DATA/grey.png"
}
