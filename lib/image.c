#include "image.h"
#include "cuda/device.h"

#include <inttypes.h>

static bool is_type(gpuimg_type type)
{
    return type >= GPUIMG_U8 && type <= GPUIMG_C64;
}

const char *gpuimg_type_name(gpuimg_type type)
{
    static const char *const names[] = {"u8", "s8", "u16", "s16", "s32", "f32", "f64", "c64"};
    return is_type(type) ? names[type - GPUIMG_U8] : "?";
}

size_t gpuimg_type_size(gpuimg_type type)
{
    return is_type(type) ? (size_t)gi_type_size(type) : 0;
}

static int check_sides(gpuimg_ctx *cx, uint64_t width, uint64_t height, uint64_t channels, gpuimg_type type)
{
    if (width * channels > (uint64_t)(GI_MAX_SIDE / gi_type_size(type)) || height > GI_MAX_SIDE)
        return gi_fail_on(cx, "samples", GPUIMG_INPUT,
                          "an image of %" PRIu64 "x%" PRIu64
                          " is over the limit of 2^30 rows, or bytes a row; cut it up",
                          width, height);
    return GPUIMG_OK;
}

int gi_check_shape(gpuimg_ctx *cx, uint64_t width, uint64_t height, uint64_t channels, gpuimg_type type)
{
    if (!width || !height || !channels)
        return gi_fail(cx, GPUIMG_INPUT, "the image is empty (%" PRIu64 "x%" PRIu64 ", %" PRIu64 " channels)", width,
                       height, channels);
    uint64_t row, samples;
    if (__builtin_mul_overflow(width, channels, &row) || __builtin_mul_overflow(row, height, &samples) ||
        samples > cx->max_samples)
        return gi_fail_on(cx, "samples", GPUIMG_INPUT,
                          "an image of %" PRIu64 "x%" PRIu64 "x%" PRIu64 " is over the limit of %" PRIu64
                          " samples; raise GPUIMG_MAX_SAMPLES if that size is meant",
                          width, height, channels, cx->max_samples);
    return check_sides(cx, width, height, channels, type);
}

static int check_layout(gpuimg_ctx *cx, const gpuimg_image *image)
{
    if (!is_type(image->type) || image->width < 0 || image->height < 0 || image->channels < 0 || image->count < 1)
        return gi_fail(cx, GPUIMG_USAGE, "the image has no valid type, size or count; fill in every member");
    if (image->alpha && (!gi_is_unsigned(image->type) || (image->channels != 2 && image->channels != 4)))
        return gi_fail(cx, GPUIMG_USAGE, "only 2 or 4 channels of u8 or u16 can have alpha; clear the flag");
    if (image->device != GPUIMG_CPU && image->device != cx->device)
        return gi_fail(cx, GPUIMG_USAGE, "the image is on GPU %d; use a context on that GPU", image->device);
    return gi_check_shape(cx, image->width, (uint64_t)image->height * image->count, image->channels, image->type);
}

static int check_image(gpuimg_ctx *cx, const gpuimg_image *image)
{
    GI_TRY(check_layout(cx, image));
    if (!image->data || image->stride < (size_t)gi_row_size(image))
        return gi_fail(cx, GPUIMG_USAGE, "the image has no data, or a stride shorter than its rows");
    return GPUIMG_OK;
}

static int alloc_rows(gpuimg_ctx *cx, gpuimg_image *image)
{
    image->stride = GI_ROUND_UP((size_t)gi_row_size(image), GI_ALIGN);
    image->data = gi_alloc(cx, image->device, image->stride * image->height * image->count);
    return image->data ? GPUIMG_OK : cx->status;
}

int gpuimg_alloc(gpuimg_ctx *cx, gpuimg_image *image)
{
    image->data = NULL;
    GI_TRY(check_layout(cx, image));
    return alloc_rows(cx, image);
}

int gi_alloc_scratch(gpuimg_ctx *cx, int width, int height, int channels, gpuimg_type type, gpuimg_image *out)
{
    *out = (gpuimg_image){
        .width = width, .height = height, .channels = channels, .count = 1, .type = type, .device = cx->device};
    GI_TRY(check_sides(cx, width, height, channels, type));
    return alloc_rows(cx, out);
}

int gi_alloc_like(gpuimg_ctx *cx, const gpuimg_image *like, gpuimg_type type, gpuimg_image *out)
{
    *out = *like;
    out->type = type;
    out->alpha = like->alpha && gi_is_unsigned(type);
    out->device = cx->device;
    return gpuimg_alloc(cx, out);
}

int gi_release_all_but(gpuimg_ctx *cx, gi_mark mark, int status, gpuimg_image *out)
{
    if (status)
        *out = (gpuimg_image){0};
    return gi_release(cx, mark, status, out->data);
}

int gi_copy_rows(gpuimg_ctx *cx, int to_device, void *to, size_t to_stride, int from_device, const void *from,
                 size_t from_stride, size_t size, size_t rows)
{
    if (GI_IS_GPU(to_device) || GI_IS_GPU(from_device)) {
        bool crosses = to_device != from_device;
        if (crosses)
            gi_note_transfer(cx, to_device == GPUIMG_CPU ? to : from);
        return gi_cuda_copy(cx, to, to_stride, from, from_stride, size, rows, crosses);
    }
    for (size_t y = 0; y < rows; y++)
        memcpy((char *)to + y * to_stride, (const char *)from + y * from_stride, size);
    return GPUIMG_OK;
}

static int copy(gpuimg_ctx *cx, const gpuimg_image *in, int device, gpuimg_image *out)
{
    GI_TRY(check_image(cx, in));
    *out = *in;
    out->device = device;
    GI_TRY(gpuimg_alloc(cx, out));
    /* With their padding the rows are one piece, which crosses the bus faster. */
    size_t size = in->stride == out->stride ? in->stride : (size_t)gi_row_size(in);
    return gi_copy_rows(cx, device, out->data, out->stride, in->device, in->data, in->stride, size,
                        (size_t)in->height * in->count);
}

int gpuimg_copy(gpuimg_ctx *cx, const gpuimg_image *in, int device, gpuimg_image *out)
{
    gpuimg_image source = *in;
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, copy(cx, &source, device, out), out);
}

int gi_place(gpuimg_ctx *cx, const gpuimg_image *in, int device, gpuimg_image *placed)
{
    if (in->device != device || ((uintptr_t)in->data | in->stride) % GI_ALIGN)
        return gpuimg_copy(cx, in, device, placed);
    *placed = *in;
    return check_image(cx, placed);
}

int gi_check_picture(gpuimg_ctx *cx, const gpuimg_image *image)
{
    if (image->type == GPUIMG_C64)
        return gi_fail(cx, GPUIMG_INPUT, "this is a spectrum (complex64), not a picture; give real samples");
    if (image->count > 1)
        return gi_fail(cx, GPUIMG_INPUT,
                       "this is a stack of %d pictures; save them one to a file, or take each with -G", image->count);
    return check_image(cx, image);
}

int gi_input(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_image *placed)
{
    GI_TRY(gi_check_picture(cx, in));
    return gi_place(cx, in, cx->device, placed);
}
