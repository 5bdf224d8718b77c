/* PNG files decoded on the GPU, in three steps: their chunks are joined, the zlib streams are inflated (RFC 1950 and
 * 1951), and the rows' filters are undone. Rows that are not yet the image's are then expanded. The kernels accept only
 * what every reader must, and call the rest irregular. The lists here are on the host unless they say otherwise. */
#ifndef GI_CUDA_PNG_DECODE_H
#define GI_CUDA_PNG_DECODE_H

#include "formats/image/png_frame.h"

GI_BEGIN_C

enum {
    GI_PNGS_AT_ONCE = 64,
    GI_LONGEST_PNG_STREAM = 256 << 20, /* bits are counted in 32 bits */
    GI_LONGEST_SPAN = 16 << 10,
    GI_FILTERED_PADDING = 32, /* bytes that may be read past the last row */
};

/* Some of a chunk's data. */
struct gi_chunk_span {
    const uint8_t *from;
    uint8_t *to;
    size_t size;
};

/* `spans` is on the GPU. */
int gi_join_spans(gpuimg_ctx *cx, const struct gi_chunk_span *spans, size_t count);

enum gi_png_state { GI_PNG_INFLATING, GI_PNG_SOUND, GI_PNG_IRREGULAR };

/* How far a file has come. It lies in the mailbox, and is zeros at first. */
struct gi_png_progress {
    int state;
    uint32_t block_start, position; /* in bits; the same between two deflate blocks */
    uint32_t written;
    uint32_t sum, weighted_sum; /* Adler-32's two, each without its start */
};

struct gi_inflation {
    const uint32_t *stream; /* on the GPU, in whole words */
    uint8_t *out;           /* on the GPU */
    uint32_t stream_size, out_size;
    struct gi_png_progress *progress;
};

/* Takes up to GI_PNGS_AT_ONCE streams further by a bounded amount of work, which is enough for some 20 MB of rows. */
int gi_inflate_gpu(gpuimg_ctx *cx, const struct gi_inflation *list, size_t count);

/* One pass of a file. */
struct gi_filtered_rows {
    const uint8_t *filtered;
    uint8_t *out; /* aligned as an image is */
    size_t stride;
    int size, height;
    int pixel_size; /* at least 1 */
    bool is_16_bit; /* then the samples come out in the host's order */
    int *state;     /* in the mailbox; written only if it becomes GI_PNG_IRREGULAR */
};

/* Whether one launch can unfilter such a pass in a short time. */
bool gi_can_unfilter(struct gi_png_pass pass);
int gi_unfilter_gpu(gpuimg_ctx *cx, const struct gi_filtered_rows *list, size_t count);

struct gi_png_expansion {
    struct gi_png_frame frame;
    const uint8_t *rows[GI_PNG_INTERLACED_PASSES]; /* unfiltered */
    size_t strides[GI_PNG_INTERLACED_PASSES];
    /* The stored pixel (x, y) goes to origin + x * across + y * down. */
    char *origin;
    ptrdiff_t across, down;
    int channels; /* of the image */
    int *state;
};

int gi_expand_png_gpu(gpuimg_ctx *cx, const struct gi_png_expansion *expansion);

GI_END_C
#endif
