#include "../chain/command.h"

#include <math.h>

#define PARAM(name) MEMBER(gpuimg_fft_params, name)

static const struct option_spec options[] = {
    {'w', WORD, "hann", PARAM(hann), "first multiply by a Hann window, which hides the image's edges"},
    {'r', FLAG, NULL, PARAM(half), "give half the spectrum, as rfft2 does; with -i, take one"},
    {'m', IMAGE, "GAIN", PARAM(gain),
     "multiply the spectrum by the picture GAIN, laid out as -s draws: white keeps a frequency, and black removes it"},
    {'s', FLAG, NULL, PARAM(picture), "draw the spectrum: log(1 + |F|), with frequency 0 in the centre"},
    {'i', FLAG, NULL, PARAM(inverse), "invert: turn a spectrum back into an image, its real part"},
    {'n', INTEGER, "WIDTH", PARAM(width), "with -i -r, the image's width; needed only if it is odd", .min = 1,
     .max = INFINITY},
    TYPE_OPTION(gpuimg_fft_params, "with -i, the result's sample type (default f32)"),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_fft_params *)params = gpuimg_fft_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_fft_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    const gpuimg_fft_params *fft = params;
    ahead->core_ms += 50;
    ahead->fft_plans++;
    ahead->two_level = false;
    if (fft->inverse)
        ahead->type = fft->type ? fft->type : GPUIMG_F32;
    else
        ahead->type = fft->picture ? GPUIMG_U8 : GPUIMG_C64;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const int status = ((const gpuimg_fft_params *)params)->picture ? note_infinite_samples(cx, flow) : GPUIMG_OK;
    return status ? status : gpuimg_fft(cx, params, &flow->in.image, &flow->out.image);
}

const struct command fft_command = {
    .name = "fft",
    .summary = "take the Fourier transform, draw it, filter it, or invert it",
    .description = "Gives each image's spectrum: the 2-D Fourier transform of each channel but\n"
                   "alpha, as numpy.fft.fft2 does. It is complex64, so write it as NPY, or see it\n"
                   "with -s. Any size will do. An NPY of shape (N, H, W, C) is taken as one batch.\n",
    .examples = "  gpuimg fft -r -w hann photo.png -o spectrum.npy\n"
                "  gpuimg fft -s scan.png -o spectrum.png   # then paint its spikes, as notch.png\n"
                "  gpuimg fft -m notch.png scan.png : fft -i -t u8 -o clean.png\n",
    .options = options,
    .params_size = sizeof(gpuimg_fft_params),
    .defaults = defaults,
    .flags = TAKES_STACKS,
    .check = check,
    .forecast = forecast,
    .process = process,
};
