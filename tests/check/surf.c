/* Cases for SURF. */
#include "check.h"

#ifdef GI_NO_SURF

const struct check_case surf_cases[] = {{0}};

#else

static gpuimg_surf_params draw_params(struct trial *t)
{
    static const double thresholds[] = {0, 1, 10, 100, 100, 500, 3000};
    gpuimg_surf_params p = gpuimg_surf_defaults();
    p.threshold = DRAW_FROM(t, thresholds);
    if (one_in(t, 2)) {
        p.octaves = draw_int(t, 1, 8);
        p.layers = draw_int(t, 1, 6);
    }
    if (one_in(t, 2))
        p.max_count = draw_int(t, 1, one_in(t, 2) || t->quick ? 20 : 3000);
    p.extended = one_in(t, 3);
    p.upright = one_in(t, 4);
    p.no_descriptors = one_in(t, 5);
    if (t->quick && !p.max_count) /* a sanitizer is slow on many windows */
        p.no_descriptors = true;
    describe(t, " threshold %g octaves %d layers %d max %d extended %d upright %d bare %d", p.threshold, p.octaves,
             p.layers, p.max_count, p.extended, p.upright, p.no_descriptors);
    return p;
}

static gpuimg_image draw_input(struct trial *t)
{
    const int longest = t->quick ? 150 : 900, width = draw_int(t, 20, longest);
    return draw_picture(t, one_in(t, 3) ? draw_grey_or_colour_shape(t, 2000)
                                        : grey_shape(width, draw_int(t, 20, longest)));
}

static int check_detection(struct trial *t, struct result *out)
{
    gpuimg_surf_params p = draw_params(t);
    gpuimg_image in = draw_input(t), mask;
    if (one_in(t, 4)) {
        mask = draw_mask(t, &in);
        p.mask = &mask;
    }
    return gpuimg_surf(t->cx, &p, &in, &out->keypoints);
}

/* Mostly up to `usual` or a little outside, and now and then far off. */
static float draw_measure(struct trial *t, int usual)
{
    static const float extremes[] = {0, 0.3F, -1, -3e38F, 3e38F, 1e9F, -1e5F, 1e5F};
    return one_in(t, 12) ? DRAW_FROM(t, extremes) : (float)draw_real(t, -0.1 * usual, 1.1 * usual);
}

static int check_given(struct trial *t, struct result *out)
{
    gpuimg_surf_params p = draw_params(t);
    gpuimg_image in = draw_input(t);
    gpuimg_keypoint points[100];
    gpuimg_keypoints given = {.points = points, .count = draw_int(t, 0, t->quick ? 12 : LENGTH(points))};
    for (size_t i = 0; i < given.count; i++) {
        points[i] = (gpuimg_keypoint){.response = (float)draw_int(t, 0, 20), .octave = (int)i};
        points[i].x = draw_measure(t, in.width);
        points[i].y = draw_measure(t, in.height);
        points[i].size = draw_measure(t, !t->quick && one_in(t, 30) ? 1500 : 50);
    }
    p.keypoints = &given;
    return gpuimg_surf(t->cx, &p, &in, &out->keypoints);
}

static int check_odd_size(struct trial *t, struct result *out)
{
    static const enum scene scenes[] = {PATCHES, CHESSBOARD, GRAIN, BLANK};
    const int length = t->quick ? 500 : 70000;
    const gpuimg_size sizes[] = {{1, 1}, {8, 500}, {23, 23}, {length, 32}, {32, length}};
    const gpuimg_size size = DRAW_FROM(t, sizes);
    const gpuimg_surf_params p = draw_params(t);
    gpuimg_image in = draw_scene(t, grey_shape(size.width, size.height), DRAW_FROM(t, scenes));
    return gpuimg_surf(t->cx, &p, &in, &out->keypoints);
}

static int check_large(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_scene(t, grey_shape(6000, 4000), GRAIN);
    gpuimg_surf_params p = gpuimg_surf_defaults();
    p.threshold = 0;
    p.max_count = 40000;
    return gpuimg_surf(t->cx, &p, &in, &out->keypoints);
}

/* A fine pattern that repeats has more points than a first list has room for, and they tie at any limit. */
static int check_crowded(struct trial *t, struct result *out)
{
    enum { SIDE = 300, LONGEST_PERIOD = 7 };
    uint8_t motif[LONGEST_PERIOD][LONGEST_PERIOD] = {0}, levels[SIDE * SIDE];
    const int period = draw_int(t, 3, LONGEST_PERIOD);
    for (int i = 0; i < period * period; i++)
        motif[i / period][i % period] = (uint8_t)draw_int(t, 0, 255);
    for (int i = 0; i < SIDE * SIDE; i++)
        levels[i] = motif[i / SIDE % period][i % SIDE % period];
    gpuimg_image in = draw_levels(t, grey_shape(SIDE, SIDE), levels);
    gpuimg_surf_params p = draw_params(t);
    p.threshold = 0;
    p.no_descriptors |= t->quick;
    return gpuimg_surf(t->cx, &p, &in, &out->keypoints);
}

const struct check_case surf_cases[] = {
    {"surf-large", check_large, 1, 0, false},     {"surf-crowded", check_crowded, 30, 2, false},
    {"surf-sizes", check_odd_size, 30, 6, false}, {"surf-given", check_given, 150, 10, false},
    {"surf", check_detection, 300, 10, false},    {0},
};

#endif
