/* The cases: one function an operation, and a row of the table at the end. */
#include "check.h"

#include <math.h>

static int check_convert(struct trial *t, gpuimg_image *out)
{
    gpuimg_image in = draw_image(t, draw_shape(t, 1));
    gpuimg_convert_params p = gpuimg_convert_defaults();
    if (one_in(t, 3)) {
        p.crop.x = draw_int(t, 0, in.width - 1);
        p.crop.y = draw_int(t, 0, in.height - 1);
        p.crop.width = draw_int(t, 1, in.width - p.crop.x);
        p.crop.height = draw_int(t, 1, in.height - p.crop.y);
    }
    p.grey = has_grey(&in) && one_in(t, 3);
    if (one_in(t, 2))
        p.scale = one_in(t, 2) ? ldexp(1, draw_int(t, -9, 9)) : draw_real(t, -3, 3);
    if (one_in(t, 3))
        p.offset = draw_int(t, -300, 300) / 2.0;
    if (one_in(t, 5))
        p.threshold = draw_sample(t, in.type);
    if (!one_in(t, 4))
        p.type = draw_type(t);
    describe(t, " crop %dx%d+%d+%d grey %d scale %g offset %g threshold %g", p.crop.width, p.crop.height, p.crop.x,
             p.crop.y, p.grey, p.scale, p.offset, p.threshold);
    return gpuimg_convert(t->cx, &p, &in, out);
}

static int draw_resized_side(struct trial *t, int side)
{
    double factor = one_in(t, 3) ? 1.0 / draw_int(t, 1, 4) : one_in(t, 8) ? 0.02 : draw_real(t, 0.1, 2.1);
    return (int)fmax(side * factor, draw_int(t, 1, 5));
}

static int check_resize(struct trial *t, gpuimg_image *out)
{
    gpuimg_image in = draw_image(t, draw_shape(t, 200));
    gpuimg_convert_params p = gpuimg_convert_defaults();
    p.size.width = draw_resized_side(t, in.width);
    p.size.height = in.width > 9 && one_in(t, 3) ? 0 : draw_resized_side(t, in.height);
    describe(t, " to %dx%d", p.size.width, p.size.height);
    return gpuimg_convert(t->cx, &p, &in, out);
}

static int check_mask(struct trial *t, gpuimg_image *out)
{
    gpuimg_image shape = draw_shape(t, 1);
    shape.channels = has_grey(&shape) ? shape.channels : 3;
    gpuimg_image in = draw_image(t, shape);
    return gpuimg_mask(t->cx, &in, out);
}

static int check_bitwise(struct trial *t, gpuimg_image *out)
{
    gpuimg_image in = draw_image(t, draw_shape(t, 1)), operand, mask;
    double constant[32];
    gpuimg_bitwise_params p = gpuimg_bitwise_defaults();
    p.op = (gpuimg_bitwise_op)draw_int(t, GPUIMG_NOT, GPUIMG_XOR);
    if (p.op != GPUIMG_NOT && one_in(t, 2)) {
        operand = draw_image(t, in);
        p.operand = &operand;
    } else if (p.op != GPUIMG_NOT) {
        p.constant = (gpuimg_numbers){constant, one_in(t, 2) ? 1 : in.channels - in.alpha};
        for (int i = 0; i < p.constant.count; i++)
            constant[i] = draw_sample(t, in.type);
    }
    if (one_in(t, 2)) {
        mask = draw_mask(t, &in);
        p.mask = &mask;
        p.keep = one_in(t, 2);
    }
    describe(t, " op %d constants %d mask %d keep %d", p.op, p.constant.count, p.mask != NULL, p.keep);
    return gpuimg_bitwise(t->cx, &p, &in, out);
}

static int check_pow(struct trial *t, gpuimg_image *out)
{
    static const double powers[] = {0, 1, 2, 3, 7, 40, -1, -2, 0.5, -0.5, 0.8, 2.2, 1 / 2.2, 100.5};
    gpuimg_image in = draw_image(t, draw_shape(t, 100));
    gpuimg_pow_params p = gpuimg_pow_defaults();
    p.power = one_in(t, 3) ? draw_real(t, -4, 4) : DRAW_FROM(t, powers);
    p.normalize = one_in(t, 2);
    describe(t, " power %.17g normalize %d", p.power, p.normalize);
    return gpuimg_pow(t->cx, &p, &in, out);
}

static int draw_window_side(struct trial *t)
{
    if (one_in(t, 40))
        return one_in(t, 3) ? GPUIMG_MAX_WINDOW : draw_int(t, 300, GPUIMG_MAX_WINDOW);
    return one_in(t, 8) ? draw_int(t, 50, 300) : draw_int(t, 1, one_in(t, 2) ? 15 : 49);
}

/* A filter with its window, border and type drawn. */
static gpuimg_filter_params draw_filter(struct trial *t, gpuimg_filter_kind kind)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(kind);
    p.window.width = draw_window_side(t);
    p.window.height = one_in(t, 2) ? p.window.width : draw_window_side(t);
    p.border = (gpuimg_border)draw_int(t, GPUIMG_DEFAULT_BORDER, GPUIMG_CONSTANT);
    if (one_in(t, 3))
        p.type = one_in(t, 4) ? GPUIMG_S16 : draw_type(t);
    if (kind == GPUIMG_GAUSSIAN) {
        p.window.width |= 1;
        p.window.height |= 1;
        if (!one_in(t, 4)) {
            p.sigma[0] = p.window.width * draw_real(t, 0.03, 0.4);
            p.sigma[1] = one_in(t, 2) ? p.sigma[0] : p.window.height * draw_real(t, 0.03, 0.4);
        }
    }
    describe(t, " window %dx%d sigma %g,%g border %d", p.window.width, p.window.height, p.sigma[0], p.sigma[1],
             p.border);
    return p;
}

/* A large window makes even a thin image costly, since its border is filtered too. */
static gpuimg_image draw_filter_input(struct trial *t, gpuimg_size window)
{
    int taps = window.width + window.height;
    return draw_image(t, draw_shape(t, taps * (1 + taps / 200)));
}

static int check_window_filter(struct trial *t, gpuimg_filter_kind kind, gpuimg_image *out)
{
    gpuimg_filter_params p = draw_filter(t, kind);
    gpuimg_image in = draw_filter_input(t, p.window);
    return gpuimg_filter(t->cx, &p, &in, out);
}

static int check_gaussian(struct trial *t, gpuimg_image *out)
{
    return check_window_filter(t, GPUIMG_GAUSSIAN, out);
}

static int check_box(struct trial *t, gpuimg_image *out)
{
    return check_window_filter(t, GPUIMG_BOX, out);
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

static int check_separable(struct trial *t, gpuimg_image *out)
{
    double x_taps[GPUIMG_MAX_WINDOW], y_taps[GPUIMG_MAX_WINDOW];
    gpuimg_filter_params p = draw_filter(t, GPUIMG_SEPARABLE);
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
    return gpuimg_filter(t->cx, &p, &in, out);
}

static gpuimg_image draw_rgb(struct trial *t, int width, int height)
{
    return draw_image(t,
                      (gpuimg_image){.width = width, .height = height, .channels = 3, .count = 1, .type = GPUIMG_U8});
}

static int check_sigma_250(struct trial *t, int width, int height, gpuimg_image *out)
{
    gpuimg_image in = draw_rgb(t, width, height);
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_GAUSSIAN);
    p.sigma[0] = p.sigma[1] = 250;
    gpuimg_set_threads(t->cx, 16);
    return gpuimg_filter(t->cx, &p, &in, out);
}

static int check_sigma_250_large(struct trial *t, gpuimg_image *out)
{
    return check_sigma_250(t, 4000, 3000, out);
}

static int check_sigma_250_tiny(struct trial *t, gpuimg_image *out)
{
    return check_sigma_250(t, 5, 3, out);
}

/* Filters queued one after another with no wait between, each input freed as the engine frees it. */
static int check_chain(struct trial *t, gpuimg_image *out)
{
    *out = t->quick ? draw_rgb(t, 101, 67) : draw_rgb(t, 641, 479);
    for (int stage = 0; stage < 6; stage++) {
        gpuimg_filter_params p = gpuimg_filter_defaults(one_in(t, 3) ? GPUIMG_BOX : GPUIMG_GAUSSIAN);
        p.window = (gpuimg_size){draw_int(t, 1, 21) | 1, draw_int(t, 1, 21) | 1};
        p.type = one_in(t, 2) ? GPUIMG_U8 : GPUIMG_F32;
        describe(t, " : kind %d window %dx%d %s", p.kind, p.window.width, p.window.height, gpuimg_type_name(p.type));
        gpuimg_image in = *out;
        int status = gpuimg_filter(t->cx, &p, &in, out);
        if (status)
            return status;
        if (stage > 0)
            gpuimg_free(t->cx, in.data);
    }
    return GPUIMG_OK;
}

const struct check_case check_cases[] = {
    {"sigma250-large", check_sigma_250_large, 1, 0, false},
    {"sigma250-tiny", check_sigma_250_tiny, 1, 1, false},
    {"side-by-side", check_chain, 40, 2, true},
    {"convert", check_convert, 600, 40, false},
    {"resize", check_resize, 400, 30, false},
    {"mask", check_mask, 100, 10, false},
    {"bitwise", check_bitwise, 500, 40, false},
    {"pow", check_pow, 400, 30, false},
    {"gaussian", check_gaussian, 1200, 60, false},
    {"box", check_box, 800, 50, false},
    {"separable", check_separable, 800, 50, false},
};
const int check_case_count = LENGTH(check_cases);
