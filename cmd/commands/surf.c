#include "../chain/command.h"

#include <math.h>

#define PARAM(name) MEMBER(gpuimg_surf_params, name)

static const struct option_spec options[] = {
    {'t', REAL, "HESSIAN", PARAM(threshold), "how strong a blob must be; lower finds more (default 100)", .min = 0,
     .max = INFINITY},
    {'c', INTEGER, "OCTAVES", PARAM(octaves), "how many doublings of a blob's size to search (default 4)", .min = 1,
     .max = 8},
    {'l', INTEGER, "LAYERS", PARAM(layers), "how many sizes to search in each doubling (default 3)", .min = 1,
     .max = 6},
    {'e', FLAG, NULL, PARAM(extended), "describe with 128 values instead of 64"},
    {'u', FLAG, NULL, PARAM(upright), "take every blob as upright: faster, if the camera does not roll"},
    {'n', INTEGER, "MAX", PARAM(max_count), "keep the MAX strongest keypoints (default 0: all)", .min = 0,
     .max = INFINITY},
    SEARCH_MASK_OPTION(gpuimg_surf_params, 'k'),
    GIVEN_KEYPOINTS_OPTION(gpuimg_surf_params),
    NO_DESCRIPTORS_OPTION(gpuimg_surf_params),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_surf_params *)params = gpuimg_surf_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_surf_check(cx, params);
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 250;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_surf(cx, params, &flow->in.image, &flow->out.keypoints);
}

const struct command surf_command = {
    .name = "surf",
    .summary = "find SURF features, for matching",
    .description = "Finds blobs of many sizes, and describes each so that it can be matched. Writes\n"
                   "a row for each, strongest first:\n"
                   "  x y size angle response octave laplacian descriptor...\n"
                   "The descriptor is 64 values. SURF is patented; orb is the usual alternative.\n",
    .examples = "  gpuimg surf -n 500 photo.jpg -o features.txt -P features.png\n"
                "  gpuimg surf -e -t 400 -R photos -F npy -o features/\n"
                "  gpuimg surf -u -k grid.txt photo.jpg -o dense.npy\n",
    .options = options,
    .params_size = sizeof(gpuimg_surf_params),
    .defaults = defaults,
    .gives = VALUE_KEYPOINTS,
    .flags = EXACT | DETECTS | WORKS_ON_U8,
    .check = check,
    .forecast = forecast,
    .process = process,
};
