/* Cases for FAST and ORB. */
#include "check.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static int draw_threshold(struct trial *t)
{
    static const int extremes[] = {0, 0, 0, 1, 127, 128, 254, 255};
    return one_in(t, 4) ? DRAW_FROM(t, extremes) : draw_int(t, 2, 40);
}

/* Half of the masks are broad areas, since little of a speckled one is left on a pyramid's later levels. */
static const gpuimg_image *draw_optional_mask(struct trial *t, const gpuimg_image *in, gpuimg_image *mask)
{
    if (!one_in(t, 4))
        return NULL;
    *mask = one_in(t, 2) ? draw_mask(t, in) : draw_scene(t, grey_shape(in->width, in->height), PATCHES);
    return mask;
}

/* Most shapes and scenes have no corner clear of the margin, so most trials get one that does. */
static gpuimg_image draw_input(struct trial *t)
{
    gpuimg_image shape = draw_grey_or_colour_shape(t, 400);
    if (one_in(t, 4))
        return draw_picture(t, shape);
    shape.width = draw_int(t, 80, t->quick ? 200 : 700);
    shape.height = draw_int(t, 80, t->quick ? 120 : 400);
    return draw_scene(t, shape, one_in(t, 5) ? GRAIN : PATCHES);
}

/* Smaller than the ring or the patch, or barely large enough, along one side or both. */
static gpuimg_image draw_odd_size(struct trial *t)
{
    static const enum scene scenes[] = {PATCHES, GRAIN, GRAIN, CHESSBOARD, BLANK};
    int length = t->quick ? 1500 : 70000;
    gpuimg_size sizes[] = {{1, 1}, {6, 6}, {7, 7}, {63, 63}, {8, 500}, {length, 8}, {8, length}, {length / 8, 64}};
    gpuimg_size size = DRAW_FROM(t, sizes);
    return draw_scene(t, grey_shape(size.width, size.height), DRAW_FROM(t, scenes));
}

static gpuimg_image draw_large_noise(struct trial *t)
{
    return draw_scene(t, t->quick ? grey_shape(400, 250) : grey_shape(4000, 3000), GRAIN);
}

/* Bright dots on a grid: corners that all tie, by either score. */
static gpuimg_image draw_dots(struct trial *t)
{
    gpuimg_image shape = t->quick ? grey_shape(200, 120) : grey_shape(1100, 700);
    int pitch = draw_int(t, 4, 12);
    uint8_t *levels = calloc(shape.width, shape.height);
    if (!levels)
        abort();
    for (int y = 0; y < shape.height; y += pitch)
        for (int x = 0; x < shape.width; x += pitch)
            levels[y * shape.width + x] = UINT8_MAX;
    describe(t, " dots %d apart", pitch);
    gpuimg_image image = draw_levels(t, shape, levels);
    free(levels);
    return image;
}

static int run_fast(struct trial *t, gpuimg_image in, int threshold, struct result *out)
{
    gpuimg_image mask;
    gpuimg_fast_params p = gpuimg_fast_defaults();
    p.mask = draw_optional_mask(t, &in, &mask);
    p.threshold = threshold;
    p.all = one_in(t, 3);
    describe(t, " threshold %d all %d", p.threshold, p.all);
    return gpuimg_fast(t->cx, &p, &in, &out->keypoints);
}

static int check_fast(struct trial *t, struct result *out)
{
    gpuimg_image in = one_in(t, 12) ? draw_dots(t) : draw_input(t);
    return run_fast(t, in, draw_threshold(t), out);
}

static int check_fast_sizes(struct trial *t, struct result *out)
{
    return run_fast(t, draw_odd_size(t), 10, out);
}

static int check_fast_noise(struct trial *t, struct result *out)
{
    return run_fast(t, draw_large_noise(t), 0, out);
}

static gpuimg_orb_params draw_orb(struct trial *t)
{
    static const double scales[] = {1.01, 1.1, 1.5, 2, 2, 3, 8};
    gpuimg_orb_params p = gpuimg_orb_defaults();
    if (one_in(t, 2))
        p.max_count = one_in(t, 8) ? INT32_MAX : draw_int(t, 1, one_in(t, 2) ? 20 : 5000);
    if (one_in(t, 3))
        p.scale = one_in(t, 2) ? draw_real(t, 1.05, 2.5) : DRAW_FROM(t, scales);
    if (one_in(t, 3))
        p.levels = draw_int(t, 1, one_in(t, 4) ? 32 : 10);
    if (one_in(t, 4)) /* enlarged up to twice, for time's sake */
        p.first_level = draw_int(t, 0, (int)fmin(p.levels - 1, log(2) / log(p.scale)));
    if (one_in(t, 2))
        p.edge = one_in(t, 20) ? GPUIMG_MAX_WINDOW : draw_int(t, 0, one_in(t, 2) ? 4 : 40);
    if (one_in(t, 3))
        p.patch = draw_int(t, 2, one_in(t, 4) && p.max_count <= 500 ? 255 : 50);
    if (one_in(t, 3))
        p.tuple = draw_int(t, 3, 4);
    p.score = one_in(t, 3) ? GPUIMG_FAST_SCORE : GPUIMG_HARRIS_SCORE;
    p.threshold = draw_threshold(t);
    p.no_descriptors = one_in(t, 8);
    describe(t, " max %d scale %.17g levels %d first %d edge %d patch %d tuple %d score %d threshold %d bare %d",
             p.max_count, p.scale, p.levels, p.first_level, p.edge, p.patch, p.tuple, p.score, p.threshold,
             p.no_descriptors);
    return p;
}

static int run_orb(struct trial *t, gpuimg_image in, struct result *out)
{
    gpuimg_image mask;
    gpuimg_orb_params p = draw_orb(t);
    if (2 * p.edge >= fmin(in.width, in.height) && !one_in(t, 4)) {
        p.edge = draw_int(t, 0, 3);
        describe(t, " but edge %d", p.edge);
    }
    p.mask = draw_optional_mask(t, &in, &mask);
    return gpuimg_orb(t->cx, &p, &in, &out->keypoints);
}

static int check_orb(struct trial *t, struct result *out)
{
    return run_orb(t, draw_input(t), out);
}

static int check_orb_sizes(struct trial *t, struct result *out)
{
    return run_orb(t, draw_odd_size(t), out);
}

/* A cut keeps whatever ties with the last point, so the result is far longer than was asked for. */
static int check_orb_ties(struct trial *t, struct result *out)
{
    return run_orb(t, draw_dots(t), out);
}

static int check_orb_noise(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_large_noise(t);
    gpuimg_orb_params p = gpuimg_orb_defaults();
    p.threshold = 0;
    p.max_count = one_in(t, 2) ? 2000 : t->quick ? 5000 : 200000;
    p.score = one_in(t, 3) ? GPUIMG_FAST_SCORE : GPUIMG_HARRIS_SCORE;
    describe(t, " max %d score %d", p.max_count, p.score);
    return gpuimg_orb(t->cx, &p, &in, &out->keypoints);
}

static float draw_coordinate(struct trial *t, int side)
{
    static const float wild[] = {-FLT_MAX, -3e9F, -1, -0.5F, 0, FLT_TRUE_MIN, 3e9F, FLT_MAX};
    if (one_in(t, 12))
        return DRAW_FROM(t, wild);
    return (float)(one_in(t, 3) ? draw_int(t, 0, 2 * side) / 2.0 : draw_real(t, -2, side + 2));
}

static float draw_angle(struct trial *t)
{
    static const float angles[] = {-1, 0, 30, 45, 90, 180, 270, 360, -725, 1e9F, FLT_MAX};
    return one_in(t, 4) ? DRAW_FROM(t, angles) : (float)draw_real(t, 0, 360);
}

static int check_orb_given(struct trial *t, struct result *out)
{
    gpuimg_image in = one_in(t, 6) ? draw_odd_size(t) : draw_input(t);
    gpuimg_orb_params p = draw_orb(t);
    gpuimg_keypoints given = {.count = (size_t)draw_int(t, 0, one_in(t, 4) ? 3 : t->quick ? 100 : 2000)};
    given.points = gpuimg_malloc(t->cx, (given.count + 1) * sizeof *given.points);
    if (!given.points)
        abort();
    for (gpuimg_keypoint *point = given.points; point < given.points + given.count; point++) {
        *point = (gpuimg_keypoint){.size = 31};
        point->x = draw_coordinate(t, in.width);
        point->y = draw_coordinate(t, in.height);
        point->angle = draw_angle(t);
        point->response = (float)draw_int(t, -5, 50);
        point->octave = draw_int(t, 0, p.levels - 1);
    }
    describe(t, " given %zu", given.count);
    p.keypoints = &given;
    return gpuimg_orb(t->cx, &p, &in, &out->keypoints);
}

const struct check_case orb_cases[] = {
    {"fast-noise", check_fast_noise, 4, 1, false},
    {"fast-sizes", check_fast_sizes, 40, 6, false},
    {"fast", check_fast, 400, 20, false},
    {"orb-noise", check_orb_noise, 4, 1, false},
    {"orb-sizes", check_orb_sizes, 80, 8, false},
    {"orb-ties", check_orb_ties, 30, 2, false},
    {"orb-given", check_orb_given, 150, 8, false},
    {"orb", check_orb, 500, 20, false},
    {0},
};
