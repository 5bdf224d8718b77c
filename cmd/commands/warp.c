#include "../chain/command.h"
#include "../chain/homographies.h"
#include "../report.h"
#include "private/warping.h"

struct warp_options {
    struct gi_warp_params warp; /* first, so that its members' offsets hold for the whole */
    struct homographies homographies;
};

#define PARAM(name) MEMBER(gpuimg_warp_params, name)

static const char *const interpolations[] = {"nearest", "linear", "cubic", NULL};

static const struct option_spec options[] = {
    {'t', NUMBERS, "DX,DY", PARAM(shift), "shift DX pixels right and DY down", .not_with = 'm'},
    {'m', NUMBERS, "H11,...,H33", PARAM(matrix),
     "apply this homography: a 3x3 matrix, row after row, from the input's positions to the output's", .not_with = 'f'},
    {'f', HOMOGRAPHY, "MATCHES", .offset = offsetof(struct warp_options, homographies), .member = "matrix",
     "apply a homography from this result of match -H: the input's own if it was a TRAIN there, else the first",
     .not_with = 't'},
    {'r', REAL, "DEGREES", MEMBER(struct gi_warp_params, degrees), "turn clockwise about the centre"},
    {'I', FLAG, NULL, PARAM(inverse), "apply the inverse of that motion"},
    {'s', SIZE, "WxH|auto", PARAM(size), "the result's size; auto holds the whole picture (default: the input's)",
     .word = "auto", .other_offset = offsetof(struct gi_warp_params, fits_result)},
    INTERPOLATION_OPTION(gpuimg_warp_params, "how to read between pixels (default linear)", interpolations),
    BORDER_OPTION(gpuimg_warp_params,
                  "how to fill what lies outside the input (default constant: black or transparent)"),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(struct warp_options *)params = (struct warp_options){.warp = {.base = gpuimg_warp_defaults(), .degrees = NAN}};
}

static void take_settings(void *params, const struct settings *settings)
{
    struct gi_warp_params *warp = params;
    warp->alpha_is_data = settings->alpha_is_data;
    if (settings->are_labels && !warp->base.interpolation)
        warp->base.interpolation = GPUIMG_NEAREST;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    static const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    struct warp_options checked = *(const struct warp_options *)params;
    int status = GPUIMG_OK;
    if (checked.homographies.named_count) /* each input's own is checked when it comes */
        checked.warp.base.matrix = (gpuimg_numbers){identity, LENGTH(identity)};
    else if (checked.homographies.first)
        status = gi_use_train_fit(cx, checked.homographies.first, &checked.warp.base.matrix);
    return status ? status : gi_warp_check(cx, &checked.warp);
}

static void forecast(const void *params, struct forecast *ahead)
{
    gpuimg_interpolation interpolation = ((const gpuimg_warp_params *)params)->interpolation;
    ahead->core_ms += interpolation == GPUIMG_CUBIC ? 70 : interpolation == GPUIMG_NEAREST ? 14 : 20;
    ahead->two_level &= interpolation == GPUIMG_NEAREST;
}

/* With -f, the size that `auto` gives is known only with the input's name. */
static void reshape(const void *params, gpuimg_image *shape)
{
    const struct warp_options *all = params;
    struct gi_warp_placement placement = {.size = all->warp.base.size};
    if (all->warp.fits_result && (all->homographies.first || !gi_place_warp(&all->warp, shape, &placement)))
        return;
    shape->width = placement.size.width ? placement.size.width : shape->width;
    shape->height = placement.size.height ? placement.size.height : shape->height;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    struct warp_options own = *(const struct warp_options *)params;
    int status = GPUIMG_OK;
    if (own.homographies.first)
        status = gi_use_train_fit(cx, homography_for(&own.homographies, flow->origin.path, flow->origin.place),
                                  &own.warp.base.matrix);
    return status ? status : gi_warp_and_place(cx, &own.warp, &flow->in.image, &flow->out.image, flow->finding);
}

static void locate(UNUSED const void *params, const struct flow *flow, double matrix[9])
{
    const struct gi_warp_placement *placement = flow->finding;
    memcpy(matrix, placement->forwards.h, sizeof placement->forwards.h);
}

const struct command warp_command = {
    .name = "warp",
    .summary = "shift, turn by any angle, or change the perspective",
    .description = "Moves each image's content, as OpenCV's warpPerspective does. Give one of -t,\n"
                   "-r, -m and -f.\n",
    .examples = "  gpuimg warp -t 12.5,-3 -b replicate frame.png -o moved.png\n"
                "  gpuimg warp -r -2.5 -s auto -b replicate scan.png -o straight.png\n"
                "  gpuimg match -H -t 0.8 a.jpg b.jpg -o m.txt && gpuimg warp -f m.txt a.jpg -o a-on-b.png\n",
    .options = options,
    .params_size = sizeof(struct warp_options),
    .defaults = defaults,
    .flags = EXACT,
    .finding_size = sizeof(struct gi_warp_placement),
    .take_settings = take_settings,
    .check = check,
    .forecast = forecast,
    .reshape = reshape,
    .process = process,
    .locate = locate,
};
