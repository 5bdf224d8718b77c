#include "png_fast.h"
#include "deflate_runs.h"
#include "png_plain.h"

enum { STRIP_SIZE = 1 << 17, CHUNK_SIZE = 1 << 18 }; /* both roughly */
enum { FILTER_NONE, FILTER_SUB };

/* The filter's number, then the row. A PNG has the high byte of a sample first. */
static void filter_row(uint8_t *restrict to, const uint8_t *restrict from, const gpuimg_image *image)
{
    const size_t size = gi_row_size(image), pixel = gi_pixel_size(image);
    *to++ = image->width > 1 ? FILTER_SUB : FILTER_NONE;
    memcpy(to, from, pixel);
    for (size_t i = pixel; i < size; i++)
        to[i] = from[i] - from[i - pixel];
    gi_copy_swapped(to, to, size, gi_type_size(image->type));
}

static int open_chunk(gpuimg_ctx *cx, struct gi_output *out, size_t *start)
{
    *start = out->size;
    return gi_append(cx, out, "\0\0\0\0IDAT", CHUNK_HEAD);
}

static int close_chunk(gpuimg_ctx *cx, struct gi_output *out, size_t start)
{
    uint8_t *chunk = out->data + start;
    const size_t size = out->size - start - CHUNK_HEAD;
    const uint32_t length = __builtin_bswap32((uint32_t)size),
                   crc = __builtin_bswap32(gi_crc32(0, chunk + 4, size + 4));
    memcpy(chunk, &length, sizeof length);
    return gi_append(cx, out, &crc, sizeof crc);
}

int gi_png_write_fast(gpuimg_ctx *cx, const gpuimg_image *image, struct gi_output *out)
{
    const size_t line = gi_row_size(image) + (size_t)1;
    const int strip_rows = (int)GI_DIV_UP(STRIP_SIZE, line);
    uint8_t *strip = gpuimg_malloc(cx, strip_rows * line + GI_DEFLATE_OVERREAD);
    struct gi_run_deflater *deflater = strip ? gi_start_deflating(cx, out) : NULL;
    if (!deflater)
        return GPUIMG_NOMEM;
    size_t chunk;
    GI_TRY(open_chunk(cx, out, &chunk));
    for (int top = 0; top < image->height; top += strip_rows) {
        const int rows = GI_MIN(strip_rows, image->height - top);
        for (int y = 0; y < rows; y++)
            filter_row(strip + y * line, gi_row(image, top + y), image);
        GI_TRY(gi_deflate_runs(deflater, (gpuimg_bytes){strip, rows * line}));
        if (out->size - chunk >= CHUNK_SIZE) {
            GI_TRY(close_chunk(cx, out, chunk));
            GI_TRY(open_chunk(cx, out, &chunk));
        }
    }
    GI_TRY(gi_finish_deflating(deflater));
    return close_chunk(cx, out, chunk);
}
