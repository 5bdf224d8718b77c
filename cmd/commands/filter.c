#include "jobs.h"

#include <math.h>

#define PARAM(name) MEMBER(gpuimg_filter_params, name)
#define WINDOW_OPTION(text) 'w', WINDOW, "W[xH]", PARAM(window), text, .min = 1, .max = GPUIMG_MAX_WINDOW
#define ANCHOR_OPTION(text) 'a', POINT, "AX,AY", PARAM(anchor), text, .min = -1, .max = GPUIMG_MAX_WINDOW - 1
#define APERTURE_OPTION(text) 'w', INTEGER, "N", PARAM(aperture), text, .min = 1, .max = GPUIMG_MAX_WINDOW
#define ORDER_HELP "the derivative's order along x and y, such as 1,0 (default: the gradient's magnitude)"
#define ORDER_OPTION 'd', POINT, "DX,DY", PARAM(order), ORDER_HELP, .min = 0, .max = INFINITY

static const struct option_spec gaussian_options[] = {
    {'s', PER_AXIS, "SX[,SY]", PARAM(sigma), "the blur's sigma in pixels; larger is softer (default: from -w)",
     .required = true, .unless = 'w'},
    {WINDOW_OPTION("the window's size in pixels, odd (default: from -s)")},
    {0},
};

static const struct option_spec window_options[] = {
    {WINDOW_OPTION("the window's size in pixels"), .required = true},
    {0},
};

static const struct option_spec separable_options[] = {
    {'x', NUMBERS, "TAP,...", PARAM(x_taps), "the weights along a row, from the left", .required = true, .unless = 'y'},
    {'y', NUMBERS, "TAP,...", PARAM(y_taps), "the weights down a column, from the top"},
    {ANCHOR_OPTION("which weights lie on the output pixel, counted from 0 (default -1: the middle)")},
    {0},
};

static const struct option_spec sobel_options[] = {
    {ORDER_OPTION},
    {APERTURE_OPTION("the window's side: 1, 3, 5 or 7 (default 3)")},
    {0},
};

static const struct option_spec scharr_options[] = {
    {ORDER_OPTION},
    {0},
};

static const struct option_spec laplacian_options[] = {
    {APERTURE_OPTION("the window's side, odd (default 1: the four neighbours)")},
    {0},
};

static const struct option_spec kernel_options[] = {
    {'k', KERNEL, "FILE", PARAM(kernel), "a text file of weights, one row on each line", .required = true},
    {ANCHOR_OPTION("which weight lies on the output pixel, counted from 0 (default -1: the middle)")},
    {0},
};

static const struct option_spec median_options[] = {
    {APERTURE_OPTION("the window's side in pixels, odd"), .required = true},
    {0},
};

static const struct option_spec unsharp_options[] = {
    {'s', PER_AXIS, "SX[,SY]", PARAM(sigma), "the size of the detail to sharpen, as a sigma in pixels",
     .required = true},
    {'m', REAL, "AMOUNT", PARAM(amount), "how much of the detail to add (default 1)"},
    {0},
};

static const struct option_spec canny_options[] = {
    {'l', REAL, "LOW", PARAM(low), "an edge goes on while its gradient is above LOW; try 50", .required = true},
    {'u', REAL, "HIGH", PARAM(high), "an edge starts where its gradient is above HIGH; try 150", .required = true},
    {0},
};

static const struct option_spec clahe_options[] = {
    {'g', WINDOW, "COLUMNSxROWS", PARAM(window), "how many tiles are equalized separately (default 8x8)", .min = 1,
     .max = 256},
    {'l', REAL, "LIMIT", PARAM(amount), "the most by which contrast may grow; 0 for no limit (default 2)"},
    {0},
};

static const struct option_spec adaptive_options[] = {
    {APERTURE_OPTION("the window's side in pixels, odd"), .required = true},
    {'c', REAL, "C", PARAM(amount), "how far below the mean a pixel must be to become black (default 0)"},
    {0},
};

static const struct kind kinds[] = {
    {"gaussian", GPUIMG_GAUSSIAN, "blur (GaussianBlur)", gaussian_options,
     "  gpuimg filter gaussian -s 2 photo.jpg -o soft.jpg\n"
     "  gpuimg filter gaussian -w 5 -R photos -o out/\n"},
    {"box", GPUIMG_BOX, "blur by the mean of a window (blur)", window_options,
     "  gpuimg filter box -w 15x3 -b replicate scan.png -o smooth.png\n"},
    {"separable", GPUIMG_SEPARABLE, "apply your own weights along each axis (sepFilter2D)", separable_options,
     "  gpuimg filter separable -x -1,0,1 -y 1,2,1 -t f32 grey.png -o dx.npy\n"},
    {"sobel", GPUIMG_SOBEL, "the strength of edges, or a derivative (Sobel)", sobel_options,
     "  gpuimg filter sobel -d 1,0 grey.png -o dx.npy\n"},
    {"scharr", GPUIMG_SCHARR, "as sobel, with truer directions (Scharr)", scharr_options,
     "  gpuimg filter scharr photo.jpg -o gradient.png\n"},
    {"laplacian", GPUIMG_LAPLACIAN, "fine detail: the sum of the second derivatives (Laplacian)", laplacian_options,
     "  gpuimg filter laplacian -w 3 -W -100,100 photo.jpg -o detail.png\n"},
    {"kernel", GPUIMG_KERNEL, "apply your own matrix of weights (filter2D)", kernel_options,
     "  gpuimg filter kernel -k emboss.txt photo.jpg -o relief.jpg\n"},
    {"median", GPUIMG_MEDIAN, "remove specks, by the median of a square (medianBlur)", median_options,
     "  gpuimg filter median -w 5 speckled.png -o clean.png\n"},
    {"erode", GPUIMG_ERODE, "shrink what is bright, by the minimum of a window (erode)", window_options,
     "  gpuimg filter erode -w 3 mask.png -o thinner.png\n"},
    {"dilate", GPUIMG_DILATE, "grow what is bright, by the maximum of a window (dilate)", window_options,
     "  gpuimg filter dilate -w 15x1 mask.png -o wider.png\n"},
    {"open", GPUIMG_OPEN, "remove bright specks: erode, then dilate (morphologyEx)", window_options,
     "  gpuimg filter open -w 5 mask.png -o clean.png\n"},
    {"close", GPUIMG_CLOSE, "fill dark gaps: dilate, then erode (morphologyEx)", window_options,
     "  gpuimg filter close -w 5 mask.png -o filled.png\n"},
    {"unsharp", GPUIMG_UNSHARP, "sharpen: x + AMOUNT * (x - blurred x)", unsharp_options,
     "  gpuimg filter unsharp -s 1.5 -m 0.7 -R photos -o sharper/\n"},
    {"canny", GPUIMG_CANNY, "trace thin edges, white on black (Canny)", canny_options,
     "  gpuimg filter gaussian -s 1.4 photo.jpg : filter canny -l 50 -u 150 -o edges.png\n"},
    {"equalize", GPUIMG_EQUALIZE, "turn to grey, and spread the levels evenly (equalizeHist)", NULL,
     "  gpuimg filter equalize photo.jpg -o even.jpg\n"},
    {"clahe", GPUIMG_CLAHE, "turn to grey, and raise the contrast of each part (CLAHE)", clahe_options,
     "  gpuimg filter clahe -l 3 scan.png -o clear.png\n"},
    {"adaptive", GPUIMG_ADAPTIVE, "make a page black and white under uneven light (adaptiveThreshold)",
     adaptive_options, "  gpuimg filter adaptive -w 31 -c 12 scan.png -o page.png\n"},
    {0},
};

static const struct option_spec options[] = {
    BORDER_OPTION(gpuimg_filter_params, "how to extend the image past its edge (default reflect101, but replicate for "
                                        "median, erode, dilate, open, close, canny and adaptive)"),
    TYPE_OPTION(
        gpuimg_filter_params,
        "the result's sample type (default: the input's, but f32 for sobel, scharr and laplacian, and u8 for canny)"),
    {0},
};

static const struct option_spec borderless_options[] = {
    TYPE_OPTION(gpuimg_filter_params, "the result's sample type (default: the input's)"),
    {0},
};

static void defaults(void *params, int kind)
{
    *(gpuimg_filter_params *)params = gpuimg_filter_defaults(kind);
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_filter_check(cx, params);
}

static double core_ms(const gpuimg_filter_params *filter)
{
    const double tap = 0.55;
    double window = filter->window.width ? filter->window.width + filter->window.height
                                         : 6 * (filter->sigma[0] + filter->sigma[1]) + 2;
    switch (filter->kind) {
    case GPUIMG_GAUSSIAN:
    case GPUIMG_UNSHARP:
        return window * (window < 64 ? tap / 2 : tap);
    case GPUIMG_BOX:
        return 16;
    case GPUIMG_SEPARABLE:
        return (filter->x_taps.count + filter->y_taps.count) * tap;
    case GPUIMG_SOBEL:
    case GPUIMG_SCHARR:
    case GPUIMG_LAPLACIAN:
        return 4 * fmax(filter->aperture, 3) * tap;
    case GPUIMG_KERNEL:
        return tap * filter->kernel.width * filter->kernel.height;
    case GPUIMG_MEDIAN:
        return filter->aperture > 5 ? 12 * filter->aperture : filter->aperture > 3 ? 5 : 2;
    case GPUIMG_ERODE:
    case GPUIMG_DILATE:
        return 2;
    case GPUIMG_OPEN:
    case GPUIMG_CLOSE:
    case GPUIMG_EQUALIZE:
        return 4;
    case GPUIMG_CLAHE:
    case GPUIMG_ADAPTIVE:
        return 8;
    case GPUIMG_CANNY:
        return 12;
    }
    return 0;
}

static void forecast(const void *params, struct forecast *ahead)
{
    const gpuimg_filter_params *filter = params;
    gpuimg_filter_kind kind = filter->kind;
    bool picks_samples = kind == GPUIMG_MEDIAN || kind == GPUIMG_ERODE || kind == GPUIMG_DILATE ||
                         kind == GPUIMG_OPEN || kind == GPUIMG_CLOSE;
    ahead->core_ms += core_ms(filter);
    ahead->two_level = kind == GPUIMG_CANNY || kind == GPUIMG_ADAPTIVE || (ahead->two_level && picks_samples);
    if (filter->type)
        ahead->type = filter->type;
    else if (kind == GPUIMG_SOBEL || kind == GPUIMG_SCHARR || kind == GPUIMG_LAPLACIAN)
        ahead->type = GPUIMG_F32;
    else if (kind == GPUIMG_CANNY)
        ahead->type = GPUIMG_U8;
}

static bool takes_grey(const void *params)
{
    const gpuimg_filter_kind kind = ((const gpuimg_filter_params *)params)->kind;
    return kind == GPUIMG_CANNY || kind == GPUIMG_EQUALIZE || kind == GPUIMG_CLAHE || kind == GPUIMG_ADAPTIVE;
}

static void reshape(const void *params, gpuimg_image *shape)
{
    if (takes_grey(params))
        shape->channels = 1;
}

static void filter_images(gpuimg_ctx *cx, const void *params, const struct settings *settings,
                          struct gi_image_job *jobs, size_t count)
{
    gi_filter_many(cx, params, settings->alpha_is_data, jobs, count);
}

static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    for (size_t i = 0; i < count && takes_grey(params); i++)
        note_dropped_alpha(&flows[i]);
    return process_as_jobs(cx, filter_images, params, flows, count);
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return process_many(cx, params, flow, 1);
}

static const struct command borderless_command;

/* These two have no window that reaches past the edge, so they take no -b. */
static const struct command *stand_in(int kind)
{
    return kind == GPUIMG_EQUALIZE || kind == GPUIMG_CLAHE ? &borderless_command : NULL;
}

/* clang-format off */
#define FILTER_COMMAND(its_options) { \
    .name = "filter", \
    .summary = "blur, sharpen, find edges or raise contrast", \
    .description = "Filters each image, with the numbers of the OpenCV function in brackets.\n", \
    .kinds = kinds, \
    .stand_in = stand_in, \
    .options = (its_options), \
    .params_size = sizeof(gpuimg_filter_params), \
    .defaults = defaults, \
    .flags = EXACT, \
    .check = check, \
    .forecast = forecast, \
    .reshape = reshape, \
    .reads_grey = takes_grey, \
    .process = process, \
    .process_many = process_many, \
}
/* clang-format on */

const struct command filter_command = FILTER_COMMAND(options);
static const struct command borderless_command = FILTER_COMMAND(borderless_options);
