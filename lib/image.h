/* Shapes, limits, and getting an image to where an operation needs it. */
#ifndef GI_IMAGE_H
#define GI_IMAGE_H

#include "context.h"
#include "pixel.h"

GI_BEGIN_C

/* Bytes in a row, and rows in an image or stack: with this bound a coordinate plus a window fits an int. */
enum { GI_MAX_SIDE = 1 << 30 };

/* Refuses an empty shape or one past the limits. `height` counts the rows of a whole stack. */
int gi_check_shape(gpuimg_ctx *cx, uint64_t width, uint64_t height, uint64_t channels, gpuimg_type type);

/* `in` itself if it is aligned and on `device`, else a copy that is. */
int gi_place(gpuimg_ctx *cx, const gpuimg_image *in, int device, gpuimg_image *placed);
/* Refuses spectra and stacks. */
int gi_check_picture(gpuimg_ctx *cx, const gpuimg_image *image);
/* An operation's input: a picture, placed on the context's device. */
int gi_input(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_image *placed);
/* A new image on the context's device with the shape of `like`. Alpha becomes data in a type that cannot have it. */
int gi_alloc_like(gpuimg_ctx *cx, const gpuimg_image *like, gpuimg_type type, gpuimg_image *out);
/* An image between two steps of an operation, on the context's device. The limit on samples is not for these. */
int gi_alloc_scratch(gpuimg_ctx *cx, int width, int height, int channels, gpuimg_type type, gpuimg_image *out);
/* gi_release for a function whose result is an image, which is emptied on failure. */
int gi_release_all_but(gpuimg_ctx *cx, gi_mark mark, int status, gpuimg_image *out);

/* Copies `rows` rows of `size` bytes within or between devices. A copy to or from the host is complete on return. */
int gi_copy_rows(gpuimg_ctx *cx, int to_device, void *to, size_t to_stride, int from_device, const void *from,
                 size_t from_stride, size_t size, size_t rows);

GI_INLINE int gi_row_samples(const gpuimg_image *image)
{
    return image->width * image->channels;
}

GI_INLINE int gi_pixel_size(const gpuimg_image *image)
{
    return image->channels * gi_type_size(image->type);
}

GI_INLINE int gi_row_size(const gpuimg_image *image)
{
    return image->width * gi_pixel_size(image);
}

GI_INLINE void *gi_row(const gpuimg_image *image, int y)
{
    return (char *)image->data + (size_t)y * image->stride;
}

/* Sample `i` of row `y`. */
GI_INLINE void *gi_sample(const gpuimg_image *image, int i, int y)
{
    return (char *)gi_row(image, y) + (size_t)i * gi_type_size(image->type);
}

/* The bits that are alpha in each 8 bytes of a row; a pixel with alpha has 2, 4 or 8. */
GI_INLINE uint64_t gi_alpha_bits(const gpuimg_image *image)
{
    uint64_t bits = 0;
    for (int b = 0; b < 8 && image->alpha; b++)
        if (b / gi_type_size(image->type) % image->channels == image->channels - 1)
            bits |= (uint64_t)0xFF << 8 * b;
    return bits;
}

GI_END_C
#endif
