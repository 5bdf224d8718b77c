/* Cases for the filters that smooth, sharpen or rank. */
#include "check.h"

static int draw_window_side(struct trial *t)
{
    if (one_in(t, 40))
        return one_in(t, 3) ? GPUIMG_MAX_WINDOW : draw_int(t, 300, GPUIMG_MAX_WINDOW);
    return one_in(t, 8) ? draw_int(t, 50, 300) : draw_int(t, 1, one_in(t, 2) ? 15 : 49);
}

gpuimg_filter_params draw_filter(struct trial *t, gpuimg_filter_kind kind)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(kind);
    p.border = draw_border(t);
    if (kind != GPUIMG_CANNY && one_in(t, 3))
        p.type = one_in(t, 4) ? GPUIMG_S16 : draw_type(t);
    describe(t, " border %d type %d", p.border, p.type);
    return p;
}

static gpuimg_filter_params draw_window_filter(struct trial *t, gpuimg_filter_kind kind)
{
    gpuimg_filter_params p = draw_filter(t, kind);
    p.window.width = draw_window_side(t);
    p.window.height = one_in(t, 2) ? p.window.width : draw_window_side(t);
    if (kind == GPUIMG_GAUSSIAN) {
        p.window.width |= 1;
        p.window.height |= 1;
        if (!one_in(t, 4)) {
            p.sigma[0] = p.window.width * draw_real(t, 0.03, 0.4);
            p.sigma[1] = one_in(t, 2) ? p.sigma[0] : p.window.height * draw_real(t, 0.03, 0.4);
        }
    }
    describe(t, " window %dx%d sigma %g,%g", p.window.width, p.window.height, p.sigma[0], p.sigma[1]);
    return p;
}

/* A large window makes even a thin image costly, since its border is filtered too. */
static gpuimg_image draw_filter_input(struct trial *t, gpuimg_size window)
{
    int taps = window.width + window.height;
    return draw_image(t, draw_shape(t, taps * (1 + taps / 200)));
}

static int check_window_filter(struct trial *t, gpuimg_filter_kind kind, struct result *out)
{
    gpuimg_filter_params p = draw_window_filter(t, kind);
    gpuimg_image in = draw_filter_input(t, p.window);
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

static int check_gaussian(struct trial *t, struct result *out)
{
    return check_window_filter(t, GPUIMG_GAUSSIAN, out);
}

static int check_box(struct trial *t, struct result *out)
{
    return check_window_filter(t, GPUIMG_BOX, out);
}

static int check_erode(struct trial *t, struct result *out)
{
    return check_window_filter(t, GPUIMG_ERODE, out);
}

static int check_dilate(struct trial *t, struct result *out)
{
    return check_window_filter(t, GPUIMG_DILATE, out);
}

static int check_open(struct trial *t, struct result *out)
{
    return check_window_filter(t, GPUIMG_OPEN, out);
}

static int check_close(struct trial *t, struct result *out)
{
    return check_window_filter(t, GPUIMG_CLOSE, out);
}

/* Taps that smooth, whole ones as in a derivative, or any. */
static gpuimg_numbers draw_taps(struct trial *t, int style, double *taps, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        taps[i] = style == 0 ? draw_real(t, 0.01, 1) : style == 1 ? draw_int(t, -2, 2) : draw_real(t, -1, 1.5);
        sum += taps[i];
    }
    for (int i = 0; style != 1 && i < count; i++)
        taps[i] /= style == 0 ? sum : count / 4.0;
    return (gpuimg_numbers){taps, count};
}

static int check_separable(struct trial *t, struct result *out)
{
    double x_taps[GPUIMG_MAX_WINDOW], y_taps[GPUIMG_MAX_WINDOW];
    gpuimg_filter_params p = draw_window_filter(t, GPUIMG_SEPARABLE);
    gpuimg_image in = draw_filter_input(t, p.window);
    int style = draw_int(t, 0, 2), axes = one_in(t, 4) ? draw_int(t, 1, 2) : 3;
    if (axes & 1) {
        p.x_taps = draw_taps(t, style, x_taps, p.window.width);
        p.anchor.x = one_in(t, 3) ? draw_int(t, 0, p.window.width - 1) : -1;
    }
    if (axes & 2) {
        p.y_taps = draw_taps(t, style, y_taps, p.window.height);
        p.anchor.y = one_in(t, 3) ? draw_int(t, 0, p.window.height - 1) : -1;
    }
    p.window = (gpuimg_size){0, 0};
    describe(t, " taps %dx%d of style %d anchor %d,%d", p.x_taps.count, p.y_taps.count, style, p.anchor.x, p.anchor.y);
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

enum { LARGEST_KERNEL = 150 };

static int draw_kernel_side(struct trial *t)
{
    if (one_in(t, 2))
        return 2 * draw_int(t, 1, 3) + 1;
    return draw_int(t, 1, one_in(t, 3) ? (one_in(t, 4) ? LARGEST_KERNEL : 40) : 15);
}

static gpuimg_size draw_kernel_size(struct trial *t)
{
    if (one_in(t, 25)) {
        int length = draw_window_side(t), breadth = draw_int(t, 1, 3);
        length = one_in(t, 2) ? length : draw_int(t, LARGEST_KERNEL, GPUIMG_MAX_WINDOW);
        return one_in(t, 2) ? (gpuimg_size){length, breadth} : (gpuimg_size){breadth, length};
    }
    int width = draw_kernel_side(t);
    return (gpuimg_size){width, one_in(t, 2) ? width : draw_kernel_side(t)};
}

static int check_kernel(struct trial *t, struct result *out)
{
    double taps[LARGEST_KERNEL * LARGEST_KERNEL];
    gpuimg_filter_params p = draw_filter(t, GPUIMG_KERNEL);
    gpuimg_size size = draw_kernel_size(t);
    int style = draw_int(t, 0, 2), area = size.width * size.height;
    p.kernel = (gpuimg_matrix){draw_taps(t, style, taps, area).values, size.width, size.height};
    if (one_in(t, 3)) {
        p.anchor.x = draw_int(t, 0, size.width - 1);
        p.anchor.y = draw_int(t, 0, size.height - 1);
    }
    describe(t, " taps %dx%d of style %d anchor %d,%d", size.width, size.height, style, p.anchor.x, p.anchor.y);
    gpuimg_image in = draw_image(t, draw_shape(t, 100 + 4 * area));
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

static int check_median(struct trial *t, struct result *out)
{
    gpuimg_filter_params p = draw_filter(t, GPUIMG_MEDIAN);
    bool huge = one_in(t, 40);
    p.aperture = (huge           ? draw_int(t, 100, t->quick ? 300 : 500)
                  : one_in(t, 3) ? draw_int(t, 1, 31)
                                 : draw_int(t, 2, 5)) |
                 1;
    describe(t, " aperture %d", p.aperture);
    gpuimg_image shape = draw_shape(t, 200 + 20 * p.aperture * p.aperture);
    if (huge) {
        shape.width = draw_int(t, 1, t->quick ? 3 : 9);
        shape.height = draw_int(t, 1, t->quick ? 3 : 9);
        shape.channels = shape.channels > 4 ? 2 : shape.channels;
    }
    gpuimg_image in = draw_image(t, shape);
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

static int check_unsharp(struct trial *t, struct result *out)
{
    gpuimg_filter_params p = draw_filter(t, GPUIMG_UNSHARP);
    p.sigma[0] = p.sigma[1] = draw_real(t, 0.3, one_in(t, 8) ? 30 : 4);
    if (!one_in(t, 3))
        p.amount = one_in(t, 2) ? draw_int(t, 1, 8) / 2.0 : draw_real(t, 0.05, 5);
    describe(t, " sigma %.17g amount %.17g", p.sigma[0], p.amount);
    int side = 1 + (int)(8 * p.sigma[0]);
    gpuimg_image in = draw_image(t, draw_shape(t, 200 + 4 * side));
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

static gpuimg_image draw_rgb(struct trial *t, int width, int height)
{
    return draw_image(t,
                      (gpuimg_image){.width = width, .height = height, .channels = 3, .count = 1, .type = GPUIMG_U8});
}

static int check_sigma_250(struct trial *t, int width, int height, struct result *out)
{
    gpuimg_image in = draw_rgb(t, width, height);
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_GAUSSIAN);
    p.sigma[0] = p.sigma[1] = 250;
    gpuimg_set_threads(t->cx, 16);
    return gpuimg_filter(t->cx, &p, &in, &out->image);
}

static int check_sigma_250_large(struct trial *t, struct result *out)
{
    return check_sigma_250(t, 4000, 3000, out);
}

static int check_sigma_250_tiny(struct trial *t, struct result *out)
{
    return check_sigma_250(t, 5, 3, out);
}

/* Filters queued one after another with no wait between, each input freed as the engine frees it. */
static int check_chain(struct trial *t, struct result *out)
{
    out->image = t->quick ? draw_rgb(t, 101, 67) : draw_rgb(t, 641, 479);
    for (int stage = 0; stage < 6; stage++) {
        gpuimg_filter_params p = gpuimg_filter_defaults(one_in(t, 3) ? GPUIMG_BOX : GPUIMG_GAUSSIAN);
        p.window = (gpuimg_size){draw_int(t, 1, 21) | 1, draw_int(t, 1, 21) | 1};
        p.type = one_in(t, 2) ? GPUIMG_U8 : GPUIMG_F32;
        describe(t, " : kind %d window %dx%d %s", p.kind, p.window.width, p.window.height, gpuimg_type_name(p.type));
        gpuimg_image in = out->image;
        int status = gpuimg_filter(t->cx, &p, &in, &out->image);
        if (status)
            return status;
        if (stage > 0)
            gpuimg_free(t->cx, in.data);
    }
    return GPUIMG_OK;
}

const struct check_case filter_cases[] = {
    {"sigma250-large", check_sigma_250_large, 1, 0, false},
    {"sigma250-tiny", check_sigma_250_tiny, 1, 1, false},
    {"side-by-side", check_chain, 40, 2, true},
    {"gaussian", check_gaussian, 1200, 60, false},
    {"box", check_box, 800, 50, false},
    {"separable", check_separable, 800, 50, false},
    {"kernel", check_kernel, 500, 30, false},
    {"median", check_median, 600, 40, false},
    {"erode", check_erode, 300, 20, false},
    {"dilate", check_dilate, 300, 20, false},
    {"open", check_open, 80, 5, false},
    {"close", check_close, 80, 5, false},
    {"unsharp", check_unsharp, 200, 12, false},
    {0},
};
