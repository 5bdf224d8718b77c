/* Transforms and phase correlation. cuFFT and FFTW round differently, so these results have a tolerance. */
#include "check.h"

#include <math.h>
#include <string.h>

enum { QUICK_SHAPES = 3, REGISTERED_SHAPES = 7, PICTURE_TOLERANCE = 2 };
static const double RELATIVE_TOLERANCE = 1e-5, SHIFT_TOLERANCE = 0.01;

/* cuFFT takes 0.2 s to plan for each size and number of planes, so there are few. */
static const struct {
    int width, height, channels, count;
} shapes[] = {{45, 27, 1, 1}, {32, 20, 3, 1},   {13, 7, 2, 3},    {1, 1, 1, 1}, {1, 50, 1, 1},
              {75, 1, 3, 1},  {320, 180, 1, 1}, {257, 131, 3, 1}, {2, 9, 1, 4}, {24, 18, 31, 7}};

static gpuimg_image draw_listed_shape(struct trial *t, int choices)
{
    int i = draw_int(t, 0, (t->quick ? QUICK_SHAPES : choices) - 1);
    gpuimg_image shape = grey_shape(shapes[i].width, shapes[i].height);
    shape.channels = shapes[i].channels;
    shape.count = shapes[i].count;
    shape.type = draw_type(t);
    bool may_have_alpha = (shape.type == GPUIMG_U8 || shape.type == GPUIMG_U16) && has_grey(&shape) && shape.count == 1;
    shape.alpha = may_have_alpha && one_in(t, 2);
    shape.channels += shape.alpha;
    return shape;
}

/* A stack's members lie one below another, so it is drawn as one tall image. */
static gpuimg_image unstacked(gpuimg_image stack)
{
    stack.height *= stack.count;
    stack.count = 1;
    return stack;
}

static gpuimg_image stacked(struct trial *t, gpuimg_image tall, int count)
{
    if (count > 1)
        describe(t, " as a stack of %d", count);
    tall.height /= count;
    tall.count = count;
    return tall;
}

static void *scratch(struct trial *t, size_t size)
{
    void *memory = gpuimg_malloc(t->cx, size);
    require(t->cx, memory ? GPUIMG_OK : GPUIMG_NOMEM);
    return memory;
}

static double largest_magnitude(const gpuimg_image *image)
{
    size_t size = gpuimg_type_size(image->type);
    double largest = 0;
    for (int y = 0; y < image->height * image->count; y++) {
        const char *sample = (const char *)image->data + y * image->stride;
        for (int i = 0; i < image->width * image->channels; i++, sample += size)
            largest = fmax(largest, hypot(sample_value(sample, image->type), imaginary_part(sample, image->type)));
    }
    return largest;
}

static int transform(struct trial *t, const gpuimg_fft_params *p, const gpuimg_image *in, struct result *out)
{
    int status = gpuimg_fft(t->cx, p, in, &out->image);
    if (status || gpuimg_device(t->cx) != GPUIMG_CPU)
        return status;
    if (p->picture)
        out->tolerance = PICTURE_TOLERANCE;
    else if (out->image.type < GPUIMG_F32)
        out->tolerance = 1;
    else
        out->tolerance = RELATIVE_TOLERANCE * largest_magnitude(&out->image) + 1e-30; /* zeros may differ in sign */
    return GPUIMG_OK;
}

static int check_forwards(struct trial *t, struct result *out)
{
    static const enum scene scenes[] = {GRAIN, GRAIN, GRAIN, PATCHES, WAVES, CHESSBOARD, BLANK};
    gpuimg_image shape = draw_listed_shape(t, LENGTH(shapes)), gain;
    gpuimg_fft_params p = gpuimg_fft_defaults();
    p.half = one_in(t, 2);
    p.hann = one_in(t, 2);
    p.picture = shape.count == 1 && one_in(t, 3);
    bool has_gain = one_in(t, 3);
    describe(t, " half %d hann %d picture %d", p.half, p.hann, p.picture);
    /* Only grain has every frequency. A logarithm, or a gain that removes the rest, would magnify rounding errors. */
    enum scene scene = p.picture || has_gain ? GRAIN : DRAW_FROM(t, scenes);
    gpuimg_image in = stacked(t, draw_scene(t, unstacked(shape), scene), shape.count);
    if (has_gain) {
        gain = grey_shape(shape.width, shape.height);
        gain.type = draw_type(t);
        gain.channels = one_in(t, 3) ? 3 : 1;
        describe(t, " gain");
        gain = draw_scene(t, gain, GRAIN);
        p.gain = &gain;
    }
    return transform(t, &p, &in, out);
}

/* The spectrum is not that of a real image, so each device must drop the imaginary part in the same way. */
static int check_inverse(struct trial *t, struct result *out)
{
    gpuimg_image shape = draw_listed_shape(t, LENGTH(shapes));
    gpuimg_fft_params p = gpuimg_fft_defaults();
    p.inverse = true;
    p.half = one_in(t, 2);
    p.type = one_in(t, 3) ? p.type : shape.type;
    p.width = p.half && (shape.width % 2 || one_in(t, 2)) ? shape.width : 0;
    describe(t, " half %d width %d to %s", p.half, p.width, p.type ? gpuimg_type_name(p.type) : "the default");

    double amplitude = 300 * sqrt(shape.width * shape.height); /* some results pass the range of 8 bits */
    shape.width = p.half ? shape.width / 2 + 1 : shape.width;
    shape.channels -= shape.alpha;
    shape.alpha = false;
    shape.type = GPUIMG_C64;
    size_t count = (size_t)2 * shape.width * shape.height * shape.channels * shape.count;
    float *parts = scratch(t, count * sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = (float)draw_real(t, -amplitude, amplitude);
    gpuimg_image in = stacked(t, place_samples(t, unstacked(shape), parts), shape.count);
    return transform(t, &p, &in, out);
}

/* Views of one field of grain, near enough to each other for the true peak to stand far above the rest. */
static void draw_frames(struct trial *t, gpuimg_image shape, gpuimg_image *frames, int count)
{
    int slack_x = shape.width / 6, slack_y = shape.height / 6;
    size_t field_width = shape.width + slack_x, field_size = field_width * (shape.height + slack_y);
    uint8_t *field = scratch(t, field_size), *view = scratch(t, field_size);
    for (size_t i = 0; i < field_size; i++)
        field[i] = (uint8_t)draw_int(t, 0, 255);
    for (int i = 0; i < count; i++) {
        int left = draw_int(t, 0, slack_x), top = draw_int(t, 0, slack_y);
        for (int y = 0; y < shape.height; y++)
            memcpy(view + (size_t)y * shape.width, field + (top + y) * field_width + left, shape.width);
        describe(t, " at %d,%d", left, top);
        frames[i] = draw_levels(t, shape, view);
    }
}

/* The result has a row for each frame after the first: dx, dy and the response. */
static int check_register(struct trial *t, struct result *out)
{
    gpuimg_image shape = unstacked(draw_listed_shape(t, REGISTERED_SHAPES)), frames[MAX_INPUTS];
    shape.channels += !has_grey(&shape);
    gpuimg_register_params p = gpuimg_register_defaults();
    p.hann = one_in(t, 2);
    p.chained = one_in(t, 2);
    describe(t, " hann %d chained %d", p.hann, p.chained);
    draw_frames(t, shape, frames, LENGTH(frames));

    gpuimg_shift *shifts = scratch(t, (LENGTH(frames) - 1) * sizeof *shifts);
    out->image = (gpuimg_image){.data = shifts, .width = 3, .height = LENGTH(frames) - 1, .channels = 1, .count = 1};
    out->image.type = GPUIMG_F64;
    out->image.stride = sizeof *shifts;
    out->image.device = GPUIMG_CPU;
    out->tolerance = SHIFT_TOLERANCE;

    gpuimg_registrar *registrar;
    int status = gpuimg_register_open(t->cx, &p, frames, &registrar);
    for (int i = 1; i < LENGTH(frames) && !status; i++)
        status = gpuimg_register_next(t->cx, registrar, &frames[i], &shifts[i - 1]);
    gpuimg_register_close(t->cx, registrar);
    return status;
}

const struct check_case fft_cases[] = {
    {"fft", check_forwards, 300, 16, false},
    {"fft-inverse", check_inverse, 150, 10, false},
    {"register", check_register, 100, 6, false},
    {0},
};
