#include "../command.h"

#include <math.h>

#define PARAM(name) MEMBER(gpuimg_convert_params, name)

static const struct option_spec options[] = {
    {'c', RECT, "WxH+X+Y", PARAM(crop), "crop"},
    {'g', FLAG, NULL, PARAM(grey), "turn to grey (BT.601), without alpha"},
    {'r', SIZE, "WxH", PARAM(size), "resize; Wx or xH keeps the aspect"},
    {'a', REAL, "SCALE", PARAM(scale), "multiply by SCALE"},
    {'b', REAL, "OFFSET", PARAM(offset), "add OFFSET"},
    {'T', REAL, "LEVEL", PARAM(threshold), "threshold: 255 above LEVEL, else 0"},
    TYPE_OPTION(gpuimg_convert_params, "round and saturate to this type"),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_convert_params *)params = gpuimg_convert_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_convert_check(cx, params);
}

static bool resizes(const gpuimg_convert_params *convert)
{
    return convert->size.width || convert->size.height;
}

static int count_steps(const gpuimg_convert_params *convert)
{
    bool maps_values = convert->scale != 1 || convert->offset != 0 || !isnan(convert->threshold) || convert->type;
    return (convert->crop.width != 0) + convert->grey + resizes(convert) + maps_values;
}

static void foresee(const void *params, struct outlook *outlook)
{
    const gpuimg_convert_params *convert = params;
    outlook->core_ms += 1.3 * count_steps(convert) + (resizes(convert) ? 2.7 : 0);
    outlook->two_level = !isnan(convert->threshold) || (outlook->two_level && !resizes(convert));
    if (convert->type)
        outlook->type = convert->type;
}

static int run(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    if (count_steps(params))
        return gpuimg_convert(cx, params, &flow->in.image, &flow->out.image);
    flow->out = flow->in; /* so spectra and stacks pass too */
    return GPUIMG_OK;
}

const struct command convert_command = {
    .name = "convert",
    .summary = "change the format, crop, resize, scale or threshold",
    .description = "Takes the steps asked for, in the order below. With none, it only changes the format.\n",
    .examples = "  gpuimg convert photo.jpg -o photo.png\n"
                "  gpuimg convert -r 640x -Q 85 -R photos -o thumbnails/\n"
                "  gpuimg convert -c 800x600+40+40 -g -T 127 scan.jpg -o page.png\n",
    .options = options,
    .params_size = sizeof(gpuimg_convert_params),
    .defaults = defaults,
    .flags = EXACT,
    .check = check,
    .foresee = foresee,
    .run = run,
};
