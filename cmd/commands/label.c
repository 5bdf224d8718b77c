#include "../report.h"
#include "boxes.h"

#include <inttypes.h>
#include <math.h>

struct label_options {
    gpuimg_label_params label; /* first, so that a pointer to this leads there */
    bool gives_image;
};

#define PARAM(name) MEMBER(gpuimg_label_params, name)

static const char *const neighbour_names[] = {"4", "8", NULL};
static const int neighbours[] = {4, 8};

static const struct option_spec options[] = {
    {'T', REAL, "LEVEL", PARAM(level),
     "objects are brighter than LEVEL (default 0); -T otsu picks the level for u8 or u16", .word = "otsu",
     .other_offset = offsetof(gpuimg_label_params, otsu)},
    {'c', CHOICE, "N", PARAM(neighbours), "with 8 (the default), pixels that touch at a corner are one object",
     .choices = neighbour_names, .values = neighbours},
    {'a', INTEGER, "AREA", PARAM(min_area), "leave out objects of fewer than AREA pixels", .min = 0, .max = INFINITY},
    {'i', FLAG, NULL, MEMBER(struct label_options, gives_image),
     "give an s32 image of the objects' numbers, from 1, instead of rows"},
    {0},
};

static bool gives_image(const void *params)
{
    return ((const struct label_options *)params)->gives_image;
}

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_label_params *)params = gpuimg_label_defaults();
}

static enum value_kind gives_with(const void *params)
{
    return gives_image(params) ? VALUE_IMAGE : VALUE_TEXT;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_label_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    ahead->core_ms += 5;
    ahead->two_level = false;
    if (gives_image(params))
        ahead->type = GPUIMG_S32;
}

static void reshape(UNUSED const void *params, gpuimg_image *shape)
{
    shape->channels = 1;
}

static gpuimg_box print_object(FILE *table, const void *objects, size_t index)
{
    const gpuimg_object *object = (const gpuimg_object *)objects + index;
    const gpuimg_rect box = object->box;
    fprintf(table, "%.3f %.3f %" PRId64 " %d %d %d %d %.10g", object->x, object->y, object->area, box.x, box.y,
            box.width, box.height, object->mean + 0.0);
    return (gpuimg_box){box.x, box.y, box.width, box.height};
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    if (gives_image(params))
        return gpuimg_label_image(cx, params, &flow->in.image, &flow->out.image);
    gpuimg_objects found;
    int status = gpuimg_label(cx, params, &flow->in.image, &found);
    if (!status)
        status = list_things(cx, flow, print_object, found.objects, found.count);
    gpuimg_free(cx, found.objects);
    return status;
}

const struct command label_command = {
    .name = "label",
    .summary = "count and measure the bright objects",
    .description = "Finds the connected patches of bright pixels, and prints a row for each: its\n"
                   "centroid, its number of pixels, the box around it and its mean grey value.\n"
                   "  x y area left top width height mean file\n"
                   "Unless the image is already a mask, give -T.\n",
    .examples = "  gpuimg label -T otsu -a 30 stars.png -o objects.txt -P objects.png\n"
                "  gpuimg label -T 128 -i mask.png -o numbers.npy\n",
    .options = options,
    .params_size = sizeof(struct label_options),
    .defaults = defaults,
    .gives_with = gives_with,
    .flags = EXACT | DETECTS,
    .finding_size = sizeof(struct boxes),
    .check = check,
    .forecast = forecast,
    .reshape = reshape,
    .process = process,
    .draw = draw_boxes,
};
