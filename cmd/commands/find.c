#include "../report.h"
#include "boxes.h"

#include <math.h>
#include <sys/param.h>

struct find_options {
    gpuimg_find_params find; /* first, so that a pointer to this leads there */
    bool gives_scores;
};

#define PARAM(name) MEMBER(gpuimg_find_params, name)

static const struct option_spec options[] = {
    {0, IMAGE, "TEMPLATE", PARAM(pattern), "the picture to look for, at its size and angle in the images",
     .required = true},
    {'n', INTEGER, "MAX", PARAM(max_count), "list up to MAX places (default 1, or all with -t)", .min = 1,
     .max = INFINITY, .not_with = 'r'},
    {'t', REAL, "MIN", PARAM(min_score), "list the places that score at least MIN, from -1 to 1", .min = -1, .max = 1,
     .not_with = 'r'},
    {'r', FLAG, NULL, MEMBER(struct find_options, gives_scores),
     "give an f32 image of every place's score, instead of rows"},
    {0},
};

static bool gives_scores(const void *params)
{
    return ((const struct find_options *)params)->gives_scores;
}

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_find_params *)params = gpuimg_find_defaults();
}

static enum value_kind gives_with(const void *params)
{
    return gives_scores(params) ? VALUE_IMAGE : VALUE_TEXT;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_find_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    ahead->core_ms += 30;
    ahead->scratch_a_pixel = 2 * sizeof(float);
    ahead->fft_plans += 3;
    ahead->has_one_shape = true; /* that of its tiles */
    ahead->two_level = false;
    if (gives_scores(params))
        ahead->type = GPUIMG_F32;
}

static void reshape(const void *params, gpuimg_image *shape)
{
    const gpuimg_image *pattern = ((const gpuimg_find_params *)params)->pattern;
    shape->channels = 1;
    shape->width = MAX(shape->width - pattern->width, 0) + 1;
    shape->height = MAX(shape->height - pattern->height, 0) + 1;
}

struct sightings {
    const gpuimg_place *places;
    const gpuimg_image *pattern;
};

static gpuimg_box print_place(FILE *table, const void *things, size_t index)
{
    const struct sightings *all = things;
    const gpuimg_place place = all->places[index];
    fprintf(table, "%d %d %.4f", place.x, place.y, rint(place.score * 1e4) / 1e4 + 0.0);
    return (gpuimg_box){place.x, place.y, all->pattern->width, all->pattern->height};
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const gpuimg_find_params *find = params;
    if (gives_scores(params))
        return gpuimg_find_scores(cx, find, &flow->in.image, &flow->out.image);
    gpuimg_places found;
    int status = gpuimg_find(cx, find, &flow->in.image, &found);
    if (!status)
        status = list_things(cx, flow, print_place, &(struct sightings){found.places, find->pattern}, found.count);
    gpuimg_free(cx, found.places);
    return status;
}

const struct command find_command = {
    .name = "find",
    .summary = "find where a small picture lies in each image",
    .description = "Finds the place in each image that looks most like TEMPLATE, whatever its\n"
                   "brightness, and prints its top left corner and a score of up to 1:\n"
                   "  x y score file\n",
    .examples = "  gpuimg find icon.png photos\n"
                "  gpuimg find -t 0.8 icon.png photo.jpg -P found.png\n",
    .options = options,
    .params_size = sizeof(struct find_options),
    .defaults = defaults,
    .gives_with = gives_with,
    .flags = DETECTS,
    .finding_size = sizeof(struct boxes),
    .check = check,
    .forecast = forecast,
    .reshape = reshape,
    .process = process,
    .draw = draw_boxes,
};
