/* The zlib streams of PNG files (RFC 1950, 1951 and 2083), made on the GPU. Each row takes the filter that leaves the
 * least sum of magnitudes. The filtered bytes are cut into strips, and each strip is one deflate block that ends on a
 * whole byte. Its only matches are runs, at distance 1: a photograph's residues have few others to find. */
#ifndef GI_CUDA_PNG_ENCODE_H
#define GI_CUDA_PNG_ENCODE_H

#include "formats/image/png_frame.h"

GI_BEGIN_C

enum {
    GI_PNG_PIECE = 64,                 /* bytes for one thread */
    GI_PNG_STRIP = 992 * GI_PNG_PIECE, /* the most whole warps whose bytes fit a stored block */
    GI_PNG_STORED_HEADER = 5,
};

/* The rows and the strips of a call's pictures are numbered right through. */
struct gi_png_place {
    size_t row, strip;
};

/* Its two blocks are about the size of the image, so those that decoding or a filter has freed serve again. */
struct gi_png_picture {
    gpuimg_image image;
    struct gi_png_place start;
    uint8_t *filtered, *stream;
};

struct gi_png_batch {
    const struct gi_png_picture *pictures; /* on the GPU */
    size_t count;
    struct gi_png_place end;
    size_t *stream_sizes; /* in the mailbox */
};

/* A row is its filter's number and then its bytes. */
GI_INLINE size_t gi_png_filtered_size(const gpuimg_image *image)
{
    return (gi_row_size(image) + (size_t)1) * image->height;
}

GI_INLINE size_t gi_png_strip_count(const gpuimg_image *image)
{
    return GI_DIV_UP(gi_png_filtered_size(image), GI_PNG_STRIP);
}

/* In whole pieces. A strip that coding would not shrink is stored. */
GI_INLINE size_t gi_png_stream_bound(const gpuimg_image *image)
{
    const size_t strips = gi_png_filtered_size(image) + gi_png_strip_count(image) * GI_PNG_STORED_HEADER;
    return GI_ROUND_UP(GI_ZLIB_HEADER + strips + GI_ZLIB_TRAILER, GI_PNG_PIECE);
}

/* Queues the work that fills the streams and their sizes. */
int gi_png_streams_gpu(gpuimg_ctx *cx, const struct gi_png_batch *batch);

GI_END_C
#endif
