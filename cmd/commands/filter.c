#include "../command.h"

#define PARAM(name) MEMBER(gpuimg_filter_params, name)
#define WINDOW_OPTION(text) 'w', WINDOW, "W[xH]", PARAM(window), text, .min = 1, .max = GPUIMG_MAX_WINDOW

static const struct option_spec gaussian_options[] = {
    {'s', PER_AXIS, "SX[,SY]", PARAM(sigma), "sigma, in pixels (default: from the window)", .required = true,
     .unless = 'w'},
    {WINDOW_OPTION("window, with odd sides (default: from sigma)")},
    {0},
};

static const struct option_spec box_options[] = {
    {WINDOW_OPTION("window"), .required = true},
    {0},
};

static const struct option_spec separable_options[] = {
    {'x', NUMBERS, "TAP,...", PARAM(x_taps), "taps along a row", .required = true, .unless = 'y'},
    {'y', NUMBERS, "TAP,...", PARAM(y_taps), "taps down a column"},
    {'a', POINT, "AX,AY", PARAM(anchor), "the taps that meet the output pixel, from 0 (default -1: the middle)",
     .min = -1, .max = GPUIMG_MAX_WINDOW - 1},
    {0},
};

static const struct kind kinds[] = {
    {"gaussian", GPUIMG_GAUSSIAN, "blur, as GaussianBlur", gaussian_options,
     "  gpuimg filter gaussian -s 2 photo.jpg -o soft.jpg\n"
     "  gpuimg filter gaussian -w 5 -R photos -o out/\n"},
    {"box", GPUIMG_BOX, "the mean of a window, as blur", box_options,
     "  gpuimg filter box -w 15x3 -b replicate scan.png -o smooth.png\n"},
    {"separable", GPUIMG_SEPARABLE, "your own taps along each axis, as sepFilter2D", separable_options,
     "  gpuimg filter separable -x -1,0,1 -y 1,2,1 -t f32 grey.png -o dx.npy\n"},
    {0},
};

static const char *const border_names[] = {"reflect101", "reflect", "replicate", "wrap", "constant", NULL};

static const struct option_spec options[] = {
    {'b', CHOICE, "BORDER", PARAM(border), "what lies beyond the edge (default reflect101)", .min = GPUIMG_REFLECT101,
     .choices = border_names},
    TYPE_OPTION(gpuimg_filter_params, "the result's type (default: the input's)"),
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

static double count_taps(const gpuimg_filter_params *filter)
{
    switch (filter->kind) {
    case GPUIMG_GAUSSIAN:
        return filter->window.width ? filter->window.width + filter->window.height
                                    : 6 * (filter->sigma[0] + filter->sigma[1]) + 2;
    case GPUIMG_BOX:
        return 4; /* running sums */
    case GPUIMG_SEPARABLE:
        return filter->x_taps.count + filter->y_taps.count;
    }
    return 0;
}

static void foresee(const void *params, struct outlook *outlook)
{
    const gpuimg_filter_params *filter = params;
    outlook->passes++;
    outlook->taps += count_taps(filter);
    outlook->two_level = false;
    if (filter->type)
        outlook->type = filter->type;
}

static int run(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_filter(cx, params, &flow->in.image, &flow->out.image);
}

const struct command filter_command = {
    .name = "filter",
    .summary = "filter with a window",
    .description = "Filters each channel, with the numbers of the OpenCV function that the kind names.\n",
    .kinds = kinds,
    .options = options,
    .params_size = sizeof(gpuimg_filter_params),
    .defaults = defaults,
    .flags = EXACT,
    .check = check,
    .foresee = foresee,
    .run = run,
};
