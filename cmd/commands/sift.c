#include "../chain/command.h"

#include <math.h>

#define PARAM(name) MEMBER(gpuimg_sift_params, name)

static const struct option_spec options[] = {
    {'n', INTEGER, "MAX", PARAM(max_count), "keep the MAX strongest keypoints (default 0: all)", .min = 0,
     .max = INFINITY},
    {'z', FLAG, NULL, PARAM(keeps_largest), "with -n, keep the largest keypoints instead, as COLMAP does"},
    {'t', REAL, "CONTRAST", PARAM(contrast), "how far a blob must stand out; lower finds more (default 0.04)", .min = 0,
     .max = 1},
    {'e', REAL, "EDGE", PARAM(edge), "how long and thin a blob may be; higher finds more (default 10)", .min = 1,
     .max = 1e6},
    {'l', INTEGER, "LAYERS", PARAM(layers), "how many sizes to search in each doubling, or octave (default 3)",
     .min = 1, .max = 8},
    {'s', REAL, "SIGMA", PARAM(sigma), "the blur at which each octave starts (default 1.6)", .min = 0.5, .max = 10},
    {'r', FLAG, NULL, PARAM(root), "describe with RootSIFT, which matches better", .not_with = 'N'},
    SEARCH_MASK_OPTION(gpuimg_sift_params, 0),
    NO_DESCRIPTORS_OPTION(gpuimg_sift_params),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_sift_params *)params = gpuimg_sift_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_sift_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    const int layers = ((const gpuimg_sift_params *)params)->layers + 3;
    ahead->core_ms += 60 * layers;
    ahead->scratch_a_pixel = 4 * sizeof(float) * (size_t)layers; /* each has twice the width and twice the height */
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_sift(cx, params, &flow->in.image, &flow->out.keypoints);
}

const struct command sift_command = {
    .name = "sift",
    .summary = "find SIFT features, for matching: the surest",
    .description = "Finds blobs of many sizes, and describes each so that it can be matched. Writes\n"
                   "a row for each, strongest first:\n"
                   "  x y size angle response octave laplacian descriptor...\n"
                   "The descriptor is 128 values.\n",
    .examples = "  gpuimg sift -n 500 photo.jpg -o features.txt -P features.png\n"
                "  gpuimg sift -n 4000 -R photos -F npy -o features/\n"
                "  gpuimg sift -t 0.02 -n 11000 -z -r -F colmap photos -o features/\n",
    .options = options,
    .params_size = sizeof(gpuimg_sift_params),
    .defaults = defaults,
    .gives = VALUE_KEYPOINTS,
    .flags = EXACT | DETECTS | WORKS_ON_U8,
    .check = check,
    .forecast = forecast,
    .process = process,
};
