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
/* An operation's input, placed on the context's device. Spectra and stacks are refused. */
int gi_input(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_image *placed);
/* A new image on the context's device with the shape of `like`. Alpha becomes data in a type that cannot have it. */
int gi_alloc_like(gpuimg_ctx *cx, const gpuimg_image *like, gpuimg_type type, gpuimg_image *out);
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

GI_END_C
#endif
