/* Cases for Harris's response and its corners. */
#include "check.h"

static gpuimg_harris_params draw_response(struct trial *t)
{
    static const int apertures[] = {1, 3, 3, 3, 5, 7, GPUIMG_SCHARR_APERTURE};
    gpuimg_harris_params p = gpuimg_harris_defaults();
    if (!one_in(t, 4))
        p.block = one_in(t, 8) ? draw_int(t, 10, one_in(t, 4) ? 300 : 40) : draw_int(t, 1, 9);
    p.aperture = DRAW_FROM(t, apertures);
    if (one_in(t, 3))
        p.k = draw_real(t, 0, 0.2);
    p.eigenvalue = one_in(t, 3);
    p.border = draw_border(t);
    describe(t, " block %d aperture %d k %g eigenvalue %d border %d", p.block, p.aperture, p.k, p.eigenvalue, p.border);
    return p;
}

static gpuimg_image draw_input(struct trial *t, const gpuimg_harris_params *p)
{
    return draw_picture(t, draw_grey_or_colour_shape(t, 300 + 30 * p->block));
}

static int check_response(struct trial *t, struct result *out)
{
    gpuimg_harris_params p = draw_response(t);
    gpuimg_image in = draw_input(t, &p);
    return gpuimg_harris_response(t->cx, &p, &in, &out->image);
}

/* Draws how the corners are picked, and picks them. */
static int pick_corners(struct trial *t, gpuimg_harris_params p, gpuimg_image in, struct result *out)
{
    static const double distances[] = {0, 0, 0.5, 1, 1.5, 2, 5, 5, 5, 10, 40, 300, 1e5};
    static const double qualities[] = {1e-9, 0.001, 0.01, 0.01, 0.1, 0.5, 0.999};
    gpuimg_image mask;
    if (one_in(t, 4)) {
        mask = draw_mask(t, &in);
        p.mask = &mask;
    }
    if (one_in(t, 2))
        p.max_count = draw_int(t, 1, one_in(t, 2) ? 20 : 3000);
    p.distance = one_in(t, 4) ? draw_real(t, 0, 25) : DRAW_FROM(t, distances);
    p.quality = DRAW_FROM(t, qualities);
    p.subpixel = one_in(t, 4);
    describe(t, " max %d distance %.17g quality %g subpixel %d", p.max_count, p.distance, p.quality, p.subpixel);
    return gpuimg_harris(t->cx, &p, &in, &out->keypoints);
}

static int check_corners(struct trial *t, struct result *out)
{
    gpuimg_harris_params p = draw_response(t);
    return pick_corners(t, p, draw_input(t, &p), out);
}

/* Every corner ties, so whether one is kept hangs on a chain of others as long as the picture. */
static int check_chessboard(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_scene(t, t->quick ? grey_shape(200, 120) : grey_shape(1100, 700), CHESSBOARD);
    return pick_corners(t, gpuimg_harris_defaults(), in, out);
}

static int check_odd_size(struct trial *t, struct result *out)
{
    static const enum scene scenes[] = {PATCHES, CHESSBOARD, GRAIN, BLANK};
    int length = t->quick ? 3000 : 70000;
    gpuimg_size sizes[] = {{1, 1}, {3, 3}, {length, 8}, {length, 8}, {8, length}};
    gpuimg_size size = DRAW_FROM(t, sizes);
    gpuimg_image in = draw_scene(t, grey_shape(size.width, size.height), DRAW_FROM(t, scenes));
    return pick_corners(t, gpuimg_harris_defaults(), in, out);
}

/* Noise has a candidate in about every twentieth pixel. */
static int check_many_candidates(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_scene(t, t->quick ? grey_shape(500, 300) : grey_shape(4000, 3000), GRAIN);
    gpuimg_harris_params p = gpuimg_harris_defaults();
    p.quality = 1e-6;
    p.distance = one_in(t, 3) ? 0 : draw_int(t, 2, 9);
    p.max_count = one_in(t, 3) ? 1000 : 0;
    describe(t, " max %d distance %g", p.max_count, p.distance);
    return gpuimg_harris(t->cx, &p, &in, &out->keypoints);
}

const struct check_case corner_cases[] = {
    {"harris-many", check_many_candidates, 6, 1, false}, {"harris-sizes", check_odd_size, 40, 6, false},
    {"harris-ties", check_chessboard, 40, 4, false},     {"harris-response", check_response, 700, 40, false},
    {"harris", check_corners, 600, 30, false},           {0},
};
