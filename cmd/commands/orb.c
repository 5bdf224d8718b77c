#include "jobs.h"

#include <math.h>

#define PARAM(name) MEMBER(gpuimg_orb_params, name)

static const char *const tuple_names[] = {"2", "3", "4", NULL};
static const char *const score_names[] = {"harris", "fast", NULL};

static const struct option_spec options[] = {
    {'n', INTEGER, "MAX", PARAM(max_count), "about how many keypoints to find, over all levels (default 500)", .min = 1,
     .max = INFINITY},
    {'s', REAL, "SCALE", PARAM(scale),
     "by how much each level is smaller than the last, above 1 and up to 8 (default 1.2)"},
    {'l', INTEGER, "LEVELS", PARAM(levels), "how many levels to search (default 8)", .min = 1, .max = 32},
    {'e', INTEGER, "EDGE", PARAM(edge), "the margin that has no keypoints, in pixels (default 31)", .min = 0,
     .max = GPUIMG_MAX_WINDOW},
    {'f', INTEGER, "FIRST", PARAM(first_level),
     "how many levels enlarge the image, to find smaller features (default 0)", .min = 0, .max = 31},
    {'w', CHOICE, "POINTS", PARAM(tuple), "how many points each test in a descriptor compares (default 2)", .min = 2,
     .choices = tuple_names},
    {'c', CHOICE, "SCORE", PARAM(score), "the score by which corners are ranked (default harris)",
     .min = GPUIMG_HARRIS_SCORE, .choices = score_names},
    {'p', INTEGER, "PATCH", PARAM(patch), "the side of the patch that is described, in pixels (default 31)", .min = 2,
     .max = 255},
    {'t', INTEGER, "THRESHOLD", PARAM(threshold),
     "how much a corner must differ from its ring, in grey levels (default 20)", .min = 0, .max = UINT8_MAX},
    SEARCH_MASK_OPTION(gpuimg_orb_params, 'k'),
    GIVEN_KEYPOINTS_OPTION(gpuimg_orb_params),
    NO_DESCRIPTORS_OPTION(gpuimg_orb_params),
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_orb_params *)params = gpuimg_orb_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_orb_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    const gpuimg_orb_params *orb = params;
    ahead->core_ms += 25 * pow(orb->scale, 2 * orb->first_level);
}

static void find_features(gpuimg_ctx *cx, const void *params, UNUSED const struct settings *settings,
                          struct gi_image_job *jobs, size_t count)
{
    gi_orb_many(cx, params, jobs, count);
}

static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    return process_as_jobs(cx, find_features, params, flows, count);
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return process_many(cx, params, flow, 1);
}

const struct command orb_command = {
    .name = "orb",
    .summary = "find ORB features, for matching: the fastest",
    .description = "Finds corners at several scales, or levels, and describes each so that it can\n"
                   "be matched. Writes a row for each, strongest first:\n"
                   "  x y size angle response octave laplacian descriptor...\n"
                   "The descriptor is 32 bytes.\n",
    .examples = "  gpuimg orb -n 100 photo.jpg -o features.txt -P features.png\n"
                "  gpuimg orb -n 2000 -R photos -F npy -o features/\n"
                "  gpuimg orb -k features.txt retouched.jpg -o again.txt\n",
    .options = options,
    .params_size = sizeof(gpuimg_orb_params),
    .defaults = defaults,
    .gives = VALUE_KEYPOINTS,
    .flags = EXACT | DETECTS | WORKS_ON_U8,
    .check = check,
    .forecast = forecast,
    .process = process,
    .process_many = process_many,
};
