/* Repeatable random numbers, shapes and images, leaning towards those that break kernels. */
#include "check.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ALIGN = 64, GUARD = 256 };

static const struct {
    double low, high, level_step;
} ranges[] = {
    [GPUIMG_U8] = {0, UINT8_MAX, 1},
    [GPUIMG_S8] = {INT8_MIN, INT8_MAX, 1},
    [GPUIMG_U16] = {0, UINT16_MAX, 257},
    [GPUIMG_S16] = {INT16_MIN, INT16_MAX, 257},
    [GPUIMG_S32] = {INT32_MIN, INT32_MAX, 65537},
    [GPUIMG_F32] = {-300, 300, 1 / 255.0},
    [GPUIMG_F64] = {-300, 300, 1.1},
};

void describe(struct trial *t, const char *format, ...)
{
    size_t used = strlen(t->description);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->description + used, sizeof t->description - used, format, arguments);
    va_end(arguments);
}

/* SplitMix64 (Steele, Lea and Flood 2014), for which neighbouring seeds give unrelated sequences. */
static uint64_t draw_bits(struct trial *t)
{
    uint64_t z = t->random += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

int draw_int(struct trial *t, int low, int high)
{
    return low + (int)((draw_bits(t) >> 32) * (uint64_t)(high - low + 1) >> 32);
}

double draw_real(struct trial *t, double low, double high)
{
    return low + (high - low) * 0x1p-53 * (double)(draw_bits(t) >> 11);
}

bool one_in(struct trial *t, int n)
{
    return draw_int(t, 1, n) == 1;
}

gpuimg_border draw_border(struct trial *t)
{
    return (gpuimg_border)draw_int(t, GPUIMG_DEFAULT_BORDER, GPUIMG_CONSTANT);
}

double level_step(gpuimg_type type)
{
    return ranges[type].level_step;
}

gpuimg_type draw_type(struct trial *t)
{
    return one_in(t, 3) ? GPUIMG_U8 : one_in(t, 6) ? GPUIMG_F32 : (gpuimg_type)draw_int(t, GPUIMG_U8, GPUIMG_F64);
}

double draw_sample(struct trial *t, gpuimg_type type)
{
    double x = draw_real(t, ranges[type].low, ranges[type].high);
    return type == GPUIMG_F64 ? x : type == GPUIMG_F32 ? (float)x : rint(x);
}

double sample_value(const void *sample, gpuimg_type type)
{
    union {
        uint8_t u8;
        int8_t s8;
        uint16_t u16;
        int16_t s16;
        int32_t s32;
        float f32;
        double f64;
    } x = {.f64 = 0};
    memcpy(&x, sample, gpuimg_type_size(type));
    double values[] = {x.u8, x.s8, x.u16, x.s16, x.s32, x.f32, x.f64, x.f32};
    return values[type - GPUIMG_U8];
}

double imaginary_part(const void *sample, gpuimg_type type)
{
    return type == GPUIMG_C64 ? sample_value((const char *)sample + sizeof(float), GPUIMG_F32) : 0;
}

static gpuimg_size draw_size(struct trial *t, int channels, int pixels)
{
    switch (draw_int(t, 0, 15)) {
    case 0:
        return (gpuimg_size){1, 1};
    case 1:
    case 2: /* smaller than most windows */
        return (gpuimg_size){draw_int(t, 1, 9), draw_int(t, 1, 9)};
    case 3:
        return (gpuimg_size){draw_int(t, 1, pixels / 3), draw_int(t, 1, 3)};
    case 4: /* with more rows than a grid's y can have, where the budget allows */
        return (gpuimg_size){draw_int(t, 1, 3), draw_int(t, 1, pixels / 12 + 1)};
    case 5:
    case 6:
    case 7:
    case 8: /* whole tiles, or one more or less */
        return (gpuimg_size){(128 << draw_int(t, 0, 3)) / channels + draw_int(t, -1, 1),
                             32 * draw_int(t, 1, 8) + draw_int(t, -1, 1)};
    case 9:
    case 10:
    case 11: { /* some tiles touch no border */
        int width = draw_int(t, 600, t->quick ? 900 : 3000) / channels;
        return (gpuimg_size){width, pixels / width + 1};
    }
    default:
        return (gpuimg_size){draw_int(t, 5, 300) | 1, draw_int(t, 5, 150) | 1};
    }
}

gpuimg_image draw_shape(struct trial *t, int cost)
{
    static const int channel_counts[] = {1, 1, 1, 2, 3, 3, 3, 4, 4, 5, 31};
    gpuimg_image shape = {.count = 1, .device = GPUIMG_CPU};
    shape.type = draw_type(t);
    shape.channels = DRAW_FROM(t, channel_counts);
    bool may_have_alpha = (shape.type == GPUIMG_U8 || shape.type == GPUIMG_U16) && shape.channels % 2 == 0;
    shape.alpha = may_have_alpha && one_in(t, 2);

    double samples = t->quick ? fmin(2e5, 8e6 / cost) : fmin(1.2e6, 2e8 / cost);
    int pixels = (int)fmax(samples / shape.channels, 12);
    gpuimg_size size = draw_size(t, shape.channels, pixels);
    shape.width = size.width;
    int most_rows = pixels / size.width + 1;
    shape.height = size.height < most_rows ? size.height : most_rows;
    return shape;
}

bool has_grey(const gpuimg_image *shape)
{
    return shape->channels <= 4 && (shape->channels != 2 || shape->alpha);
}

gpuimg_image draw_grey_or_colour_shape(struct trial *t, int cost)
{
    for (;;) {
        gpuimg_image shape = draw_shape(t, cost);
        if (has_grey(&shape))
            return shape;
    }
}

gpuimg_image grey_shape(int width, int height)
{
    return (gpuimg_image){.width = width, .height = height, .channels = 1, .count = 1, .type = GPUIMG_U8};
}

/* Integers that are all extreme test for overflow, and those with many zeros serve as masks. */
enum content { NOISE, EXTREMES, SPARSE, LEVELS, GIVEN };

static double draw_float(struct trial *t, enum content content, bool single)
{
    static const double singles[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0, FLT_MAX, -1e30, 3e9, 1e-40, FLT_TRUE_MIN};
    static const double doubles[] = {DBL_MAX, -1e300, 1e-310, DBL_TRUE_MIN};
    if (content == EXTREMES && one_in(t, 400))
        return single || one_in(t, 2) ? DRAW_FROM(t, singles) : DRAW_FROM(t, doubles);
    if (content == SPARSE)
        return one_in(t, 2) ? draw_real(t, 0, 1) : 0;
    return one_in(t, 8) ? draw_int(t, -40, 600) / 2.0 : draw_real(t, -20, 300); /* halves test rounding */
}

static void fill_row(struct trial *t, uint8_t *row, const gpuimg_image *shape, enum content content)
{
    size_t size = gpuimg_type_size(shape->type), row_size = size * shape->width * shape->channels;
    if (shape->type == GPUIMG_F32) {
        for (size_t i = 0; i < row_size; i += size)
            memcpy(row + i, &(float){(float)draw_float(t, content, true)}, sizeof(float));
    } else if (shape->type == GPUIMG_F64) {
        for (size_t i = 0; i < row_size; i += size)
            memcpy(row + i, &(double){draw_float(t, content, false)}, sizeof(double));
    } else if (content == EXTREMES) {
        for (size_t i = 0; i < row_size; i += size) {
            int64_t x = (int64_t)(one_in(t, 200) ? ranges[shape->type].low : ranges[shape->type].high);
            memcpy(row + i, &x, size);
        }
    } else {
        for (size_t i = 0; i < row_size; i += 8)
            memcpy(row + i, &(uint64_t){draw_bits(t)}, row_size - i < 8 ? row_size - i : 8);
        size_t pixel_size = size * shape->channels;
        for (size_t i = 0; content == SPARSE && i < row_size; i += pixel_size)
            if (row[i] & 2)
                memset(row + i, 0, pixel_size);
    }
}

/* Each channel is a little darker than the one before, so that their order matters. */
static void fill_row_from_levels(uint8_t *row, const gpuimg_image *shape, const uint8_t *levels)
{
    size_t size = gpuimg_type_size(shape->type);
    bool is_signed = shape->type == GPUIMG_S8 || shape->type == GPUIMG_S16 || shape->type == GPUIMG_S32;
    for (int x = 0; x < shape->width; x++) {
        for (int c = 0; c < shape->channels; c++, row += size) {
            int level = levels[x] - levels[x] * c / 8 - (is_signed ? 128 : 0);
            double value = fmax(level * level_step(shape->type), ranges[shape->type].low);
            if (shape->type == GPUIMG_F32)
                memcpy(row, &(float){(float)value}, size);
            else if (shape->type == GPUIMG_F64)
                memcpy(row, &value, size);
            else
                memcpy(row, &(int64_t){(int64_t)value}, size);
        }
    }
}

/* The poison differs between the devices, so that a result which depends on it shows. 0xFF makes floats NaN. */
static gpuimg_image poisoned_block(gpuimg_ctx *cx, size_t size)
{
    gpuimg_image block = {.width = (int)size, .height = 1, .channels = 1, .count = 1, .type = GPUIMG_U8};
    block.device = GPUIMG_CPU;
    require(cx, gpuimg_alloc(cx, &block));
    memset(block.data, gpuimg_device(cx) == GPUIMG_CPU ? 0x5A : 0xFF, size);
    return block;
}

static size_t aligned(size_t size)
{
    return (size + ALIGN - 1) / ALIGN * ALIGN;
}

static gpuimg_image copy_to_device(gpuimg_ctx *cx, const gpuimg_image *image)
{
    gpuimg_image copy;
    require(cx, gpuimg_copy(cx, image, gpuimg_device(cx), &copy));
    return copy;
}

/* Leaves poison in the memory that the context will recycle for the result, or for a detector's map of responses. */
static void poison_result(struct trial *t, const gpuimg_image *in)
{
    const gpuimg_image *result = &t->expected->image;
    size_t size = result->data ? result->stride * result->height : aligned(sizeof(float) * in->width) * in->height;
    gpuimg_image poison = poisoned_block(t->cx, size);
    gpuimg_image first = copy_to_device(t->cx, &poison), second = copy_to_device(t->cx, &poison);
    gpuimg_free(t->cx, first.data);
    gpuimg_free(t->cx, second.data);
    gpuimg_free(t->cx, poison.data);
}

static gpuimg_image draw_content(struct trial *t, gpuimg_image image, enum content content, const uint8_t *source)
{
    bool on_host = one_in(t, 4), unaligned = on_host && one_in(t, 2);
    size_t size = gpuimg_type_size(image.type), row_size = size * image.width * image.channels;
    size_t offset = GUARD + (unaligned ? size * draw_int(t, 0, 7) : 0);
    if (unaligned)
        image.stride = row_size + size * draw_int(t, 0, 3);
    else
        image.stride = aligned(row_size + (one_in(t, 4) ? ALIGN : 0));
    describe(t, " [%dx%dx%d %s%s, stride %zu%s]", image.width, image.height, image.channels,
             gpuimg_type_name(image.type), image.alpha ? " with alpha" : "", image.stride, on_host ? ", host" : "");

    struct input *input = &t->inputs[t->input_count++];
    input->original = poisoned_block(t->cx, offset + image.stride * image.height + GUARD);
    for (int y = 0; y < image.height; y++) {
        uint8_t *row = (uint8_t *)input->original.data + offset + y * image.stride;
        if (content == LEVELS)
            fill_row_from_levels(row, &image, source + (size_t)y * image.width);
        else if (content == GIVEN)
            memcpy(row, source + y * row_size, row_size);
        else
            fill_row(t, row, &image, content);
    }
    image.device = on_host ? GPUIMG_CPU : gpuimg_device(t->cx);
    require(t->cx, gpuimg_copy(t->cx, &input->original, image.device, &input->block));
    image.data = (uint8_t *)input->block.data + offset;
    if (t->expected)
        poison_result(t, &image);
    return image;
}

gpuimg_image draw_image(struct trial *t, gpuimg_image shape)
{
    return draw_content(t, shape, one_in(t, 5) ? EXTREMES : one_in(t, 6) ? SPARSE : NOISE, NULL);
}

gpuimg_image draw_levels(struct trial *t, gpuimg_image shape, const uint8_t *levels)
{
    return draw_content(t, shape, LEVELS, levels);
}

gpuimg_image place_samples(struct trial *t, gpuimg_image shape, const void *samples)
{
    return draw_content(t, shape, GIVEN, samples);
}

gpuimg_image draw_mask(struct trial *t, const gpuimg_image *like)
{
    gpuimg_image shape = grey_shape(like->width, like->height);
    if (one_in(t, 3)) {
        shape.type = draw_type(t);
        shape.channels = draw_int(t, 1, 4);
        shape.alpha = shape.channels == 2 && (shape.type == GPUIMG_U8 || shape.type == GPUIMG_U16);
        shape.channels += !has_grey(&shape);
    }
    return draw_content(t, shape, SPARSE, NULL);
}
