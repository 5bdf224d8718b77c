#include "../chain/command.h"

#define PARAM(name) MEMBER(gpuimg_fast_params, name)

static const struct option_spec options[] = {
    {'t', INTEGER, "THRESHOLD", PARAM(threshold),
     "how much a corner must differ from its ring, in grey levels (default 10)", .min = 0, .max = UINT8_MAX},
    {'a', FLAG, NULL, PARAM(all), "keep all corners, not only those stronger than their neighbours"},
    SEARCH_MASK_OPTION(gpuimg_fast_params, 0),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_fast_params *)params = gpuimg_fast_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_fast_check(cx, params);
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 4;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_fast(cx, params, &flow->in.image, &flow->out.keypoints);
}

const struct command fast_command = {
    .name = "fast",
    .summary = "find corners quickly, by FAST",
    .description = "Finds corners quickly: pixels for which 9 in a row, of the ring of 16 around\n"
                   "them, are all brighter or all darker. Writes a row for each, strongest first:\n"
                   "  x y size angle response octave laplacian\n",
    .examples = "  gpuimg fast -t 30 photo.jpg -o corners.txt -P corners.png\n"
                "  gpuimg fast -t 20 -m road.png -F npy frames -o corners/\n",
    .options = options,
    .params_size = sizeof(gpuimg_fast_params),
    .defaults = defaults,
    .gives = VALUE_KEYPOINTS,
    .flags = EXACT | DETECTS | WORKS_ON_U8,
    .check = check,
    .forecast = forecast,
    .process = process,
};
