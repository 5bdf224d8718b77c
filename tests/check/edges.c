/* Cases for the derivatives and Canny's edges. */
#include "check.h"

static int derive(struct trial *t, const gpuimg_filter_params *p, struct result *out)
{
    describe(t, " aperture %d order %d,%d", p->aperture, p->order.x, p->order.y);
    gpuimg_image in = draw_image(t, draw_shape(t, 200 + 8 * p->aperture));
    return gpuimg_filter(t->cx, p, &in, &out->image);
}

static int check_sobel(struct trial *t, struct result *out)
{
    gpuimg_filter_params p = draw_filter(t, GPUIMG_SOBEL);
    p.aperture = one_in(t, 3) ? 3 : draw_int(t, 0, 7) | 1;
    int highest = p.aperture == 1 ? 2 : one_in(t, 2) ? 1 : p.aperture - 1;
    p.order = (gpuimg_point){-1, -1};
    for (bool magnitude = one_in(t, 3); !magnitude && p.order.x + p.order.y <= 0;) {
        p.order.x = draw_int(t, 0, highest);
        p.order.y = draw_int(t, 0, highest);
    }
    return derive(t, &p, out);
}

static int check_scharr(struct trial *t, struct result *out)
{
    static const gpuimg_point orders[] = {{1, 0}, {0, 1}, {-1, -1}};
    gpuimg_filter_params p = draw_filter(t, GPUIMG_SCHARR);
    p.order = DRAW_FROM(t, orders);
    return derive(t, &p, out);
}

static int check_laplacian(struct trial *t, struct result *out)
{
    gpuimg_filter_params p = draw_filter(t, GPUIMG_LAPLACIAN);
    p.aperture = draw_int(t, 0, one_in(t, 4) ? 31 : 7) | 1;
    return derive(t, &p, out);
}

static int check_canny(struct trial *t, struct result *out)
{
    gpuimg_filter_params p = draw_filter(t, GPUIMG_CANNY);
    gpuimg_image in = draw_picture(t, draw_grey_or_colour_shape(t, 300));
    /* Whole thresholds tie with the gradients of integers. Some come in the wrong order. */
    p.low = (one_in(t, 2) ? draw_int(t, 0, 150) : draw_real(t, 0, 150)) * level_step(in.type);
    p.high = one_in(t, 10) ? p.low : draw_int(t, 20, 700) * level_step(in.type);
    describe(t, " low %.17g high %.17g", p.low, p.high);
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

/* The longest way that an edge can have to be followed. */
static int check_spiral(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_scene(t, t->quick ? grey_shape(301, 203) : grey_shape(3001, 2003), SPIRAL);
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_CANNY);
    p.low = 30;
    p.high = 250;
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

const struct check_case edge_cases[] = {
    {"canny-spiral", check_spiral, 1, 1, false},    {"canny", check_canny, 400, 25, false},
    {"sobel", check_sobel, 500, 30, false},         {"scharr", check_scharr, 150, 10, false},
    {"laplacian", check_laplacian, 250, 15, false}, {0},
};
