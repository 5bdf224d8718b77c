/* Cases for convert and the operations on single pixels. */
#include "check.h"

#include <math.h>

static int check_convert(struct trial *t, struct result *out)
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
    return gpuimg_convert(t->cx, &p, &in, &out->image);
}

static int draw_resized_side(struct trial *t, int side)
{
    double factor = one_in(t, 3) ? 1.0 / draw_int(t, 1, 4) : one_in(t, 8) ? 0.02 : draw_real(t, 0.1, 2.1);
    return (int)fmax(side * factor, draw_int(t, 1, 5));
}

static int check_resize(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_image(t, draw_shape(t, 200));
    gpuimg_convert_params p = gpuimg_convert_defaults();
    p.size.width = draw_resized_side(t, in.width);
    p.size.height = in.width > 9 && one_in(t, 3) ? 0 : draw_resized_side(t, in.height);
    describe(t, " to %dx%d", p.size.width, p.size.height);
    return gpuimg_convert(t->cx, &p, &in, &out->image);
}

static int check_mask(struct trial *t, struct result *out)
{
    gpuimg_image in = draw_image(t, draw_grey_or_colour_shape(t, 1));
    return gpuimg_mask(t->cx, &in, &out->image);
}

static int check_bitwise(struct trial *t, struct result *out)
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
    return gpuimg_bitwise(t->cx, &p, &in, &out->image);
}

static int check_pow(struct trial *t, struct result *out)
{
    static const double powers[] = {0, 1, 2, 3, 7, 40, -1, -2, 0.5, -0.5, 0.8, 2.2, 1 / 2.2, 100.5};
    gpuimg_image in = draw_image(t, draw_shape(t, 100));
    gpuimg_pow_params p = gpuimg_pow_defaults();
    p.power = one_in(t, 3) ? draw_real(t, -4, 4) : DRAW_FROM(t, powers);
    p.normalize = one_in(t, 2);
    describe(t, " power %.17g normalize %d", p.power, p.normalize);
    return gpuimg_pow(t->cx, &p, &in, &out->image);
}

const struct check_case pixel_cases[] = {
    {"convert", check_convert, 600, 40, false}, {"resize", check_resize, 400, 30, false},
    {"mask", check_mask, 100, 10, false},       {"bitwise", check_bitwise, 500, 40, false},
    {"pow", check_pow, 400, 30, false},         {0},
};
