#include "jobs.h"

#include <math.h>

struct harris_params {
    gpuimg_harris_params harris; /* first, so that its members' offsets hold for the whole */
    bool gives_response;
};

#define PARAM(name) MEMBER(gpuimg_harris_params, name)

static const char *const aperture_names[] = {"1", "3", "5", "7", "scharr", NULL};
static const int apertures[] = {1, 3, 5, 7, GPUIMG_SCHARR_APERTURE};

static const struct option_spec options[] = {
    {'w', INTEGER, "BLOCK", PARAM(block), "the side of the window in which a corner is judged, in pixels (default 3)",
     .min = 1, .max = GPUIMG_MAX_WINDOW},
    {'a', CHOICE, "APERTURE", PARAM(aperture), "the side of the filter that takes the gradients (default 3)",
     .choices = aperture_names, .values = apertures},
    {'k', REAL, "K", PARAM(k), "Harris's constant; larger finds fewer corners along edges (default 0.04)"},
    {'e', FLAG, NULL, PARAM(eigenvalue), "judge corners by the smaller eigenvalue (Shi and Tomasi)"},
    BORDER_OPTION(gpuimg_harris_params, "how to extend the image past its edge (default reflect101)"),
    {'r', FLAG, NULL, MEMBER(struct harris_params, gives_response),
     "give an f32 image of every pixel's response, instead of rows"},
    SEARCH_MASK_OPTION(gpuimg_harris_params, 'r'),
    {'n', INTEGER, "MAX", PARAM(max_count), "keep the MAX strongest corners (default 0: all)", .min = 0,
     .max = INFINITY, .not_with = 'r'},
    {'q', REAL, "QUALITY", PARAM(quality), "drop corners weaker than this share of the strongest (default 0.01)",
     .not_with = 'r'},
    {'d', REAL, "DISTANCE", PARAM(distance), "the least distance between corners, in pixels (default 5)", .min = 0,
     .max = INFINITY, .not_with = 'r'},
    {'s', FLAG, NULL, PARAM(subpixel), "refine the positions to a fraction of a pixel", .not_with = 'r'},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    ((struct harris_params *)params)->harris = gpuimg_harris_defaults();
}

static enum value_kind gives_with(const void *params)
{
    return ((const struct harris_params *)params)->gives_response ? VALUE_IMAGE : VALUE_KEYPOINTS;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_harris_check(cx, params);
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 4;
    ahead->type = GPUIMG_F32;
    ahead->two_level = false;
}

static void reshape(UNUSED const void *params, gpuimg_image *shape)
{
    shape->channels = 1;
}

static void find_corners(gpuimg_ctx *cx, const void *params, UNUSED const struct settings *settings,
                         struct gi_image_job *jobs, size_t count)
{
    if (gives_with(params) == VALUE_KEYPOINTS)
        gi_harris_many(cx, params, jobs, count);
    else
        for (struct gi_image_job *job = jobs; job < jobs + count; job++)
            job->status = gpuimg_harris_response(cx, params, &job->in, &job->out);
}

static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    return process_as_jobs(cx, find_corners, params, flows, count);
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return process_many(cx, params, flow, 1);
}

const struct command harris_command = {
    .name = "harris",
    .summary = "find well spread corners, by Harris's method",
    .description = "Finds corners as OpenCV's goodFeaturesToTrack does, and writes a row for each,\n"
                   "strongest first. The response is a corner's strength.\n"
                   "  x y size angle response octave laplacian\n",
    .examples = "  gpuimg harris -n 500 photo.jpg -o corners.txt -P corners.png\n"
                "  gpuimg harris -e -s -R photos -F npy -o corners/\n"
                "  gpuimg harris -r photo.jpg -o response.npy\n",
    .options = options,
    .params_size = sizeof(struct harris_params),
    .defaults = defaults,
    .gives_with = gives_with,
    .flags = EXACT | DETECTS,
    .check = check,
    .forecast = forecast,
    .reshape = reshape,
    .process = process,
    .process_many = process_many,
};
