/* Grey weighs red, green and blue as JPEG's luma does, and for every Cb and Cr the roundings cancel. So a pixel's grey
 * is its luma, unless one of its colours is clipped to 0 or 255. Only the pieces of rows where that may happen are
 * worked out, with libjpeg's arithmetic. */
#include "jpeg_grey.h"
#include "cpu/cpu.h"
#include "jpeg_frame.h"

enum {
    PAIRS = GI_ALIGN / 2,    /* of pixels in a piece. Each pair has one sample of chroma */
    BAND = 2 * DCTSIZE,      /* the rows that libjpeg gives at a time */
    KEPT_ROWS = 2 * DCTSIZE, /* of chroma: those of two bands */
};

struct planes {
    gpuimg_image luma;
    gpuimg_image chroma[2]; /* with only KEPT_ROWS in memory */
    int16_t *lines[2];      /* a row of each, interpolated, with a piece to spare at either end */
    JSAMPROW spare;         /* for the rows of luma past the last */
};

static uint8_t *chroma_row(const gpuimg_image *chroma, int y)
{
    return gi_row(chroma, y % KEPT_ROWS);
}

bool gi_jpeg_gives_grey(const struct jpeg_decompress_struct *jpeg)
{
    enum { LEAST_WIDTH = 5 }; /* libjpeg does not interpolate a narrower picture's chroma */
    struct gi_jpeg_frame frame;
    return gi_describe_frame(jpeg, &frame) && frame.across[0] == 2 && frame.down[0] == 2 && frame.across[1] == 1 &&
           frame.down[1] == 1 && frame.width >= LEAST_WIDTH;
}

/* libjpeg writes whole blocks, which fit the padding of a row. */
static void read_band(j_decompress_ptr jpeg, const struct planes *planes, int top)
{
    JSAMPROW rows[3][BAND];
    for (int i = 0; i < BAND; i++)
        rows[0][i] = top + i < planes->luma.height ? gi_row(&planes->luma, top + i) : planes->spare;
    for (int c = 0; c < 2; c++)
        for (int i = 0; i < BAND / 2; i++)
            rows[1 + c][i] = chroma_row(&planes->chroma[c], top / 2 + i);
    jpeg_read_raw_data(jpeg, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, BAND);
}

/* The chroma at the height of row `y` of the luma, times 4, with each end repeated. */
GI_INLINE void interpolate_down(int16_t *restrict row, const gpuimg_image *chroma, int y)
{
    const int other = gi_border_index(y / 2 + (y % 2 ? 1 : -1), chroma->height, GPUIMG_REPLICATE);
    const uint8_t *nearer = chroma_row(chroma, y / 2), *farther = chroma_row(chroma, other);
    const int width = chroma->width;
    for (int x = 0; x < width; x++)
        row[x] = (int16_t)(3 * nearer[x] + farther[x]);
    row[-1] = row[0];
    row[width] = row[width - 1];
}

/* From that, the chroma of a pair's left pixel (side 0) or its right one, about 0. */
GI_INLINE int16_t interpolate_across(const int16_t *pair, int side)
{
    const uint16_t sum = (uint16_t)(3 * pair[0] + pair[2 * side - 1] + 8 - side);
    return (int16_t)((sum >> 4) - 128);
}

/* The largest of a pixel's colours, in eighths. A negative one wraps round, so a pixel that is clipped gives over 255.
 * The factors are rounded up to ones that are cheap. */
GI_INLINE uint16_t largest_colour(uint16_t luma, int16_t cb, int16_t cr)
{
    const uint16_t red = (uint16_t)(8 * luma + 12 * cr), green = (uint16_t)(8 * luma - 3 * (cb + 2 * cr));
    const uint16_t blue = (uint16_t)(8 * luma + 15 * cb), larger = GI_MAX(red, green);
    return GI_MAX(larger, blue);
}

GI_INLINE int clipped_colour(int luma, int offset)
{
    const int colour = luma + ((offset + 32768) >> 16);
    return GI_MIN(GI_MAX(colour, 0), UINT8_MAX);
}

GI_INLINE int grey_of(int luma, int cb, int cr)
{
    return gi_grey_int(clipped_colour(luma, 91881 * cr), clipped_colour(luma, -22554 * cb - 46802 * cr),
                       clipped_colour(luma, 116130 * cb));
}

GI_INLINE void correct_piece(uint16_t *restrict pairs, const int16_t *cb, const int16_t *cr)
{
    uint16_t largest = 0;
    GI_ROLLED
    for (int i = 0; i < PAIRS; i++) {
        const uint16_t left =
            largest_colour(pairs[i] % 256, interpolate_across(cb + i, 0), interpolate_across(cr + i, 0));
        const uint16_t right =
            largest_colour(pairs[i] / 256, interpolate_across(cb + i, 1), interpolate_across(cr + i, 1));
        const uint16_t larger = GI_MAX(left, right);
        largest = GI_MAX(largest, larger);
    }
    if (largest <= 8 * UINT8_MAX)
        return;
    GI_ROLLED
    for (int i = 0; i < PAIRS; i++) {
        const int left = grey_of(pairs[i] % 256, interpolate_across(cb + i, 0), interpolate_across(cr + i, 0));
        const int right = grey_of(pairs[i] / 256, interpolate_across(cb + i, 1), interpolate_across(cr + i, 1));
        pairs[i] = (uint16_t)(left | right << 8);
    }
}

GI_VECTORIZED static void correct_row(const struct planes *planes, int y)
{
    int16_t *cb = planes->lines[0], *cr = planes->lines[1];
    interpolate_down(cb, &planes->chroma[0], y);
    interpolate_down(cr, &planes->chroma[1], y);
    uint16_t *pairs = gi_row(&planes->luma, y);
    for (int x = 0, width = planes->chroma->width; x < width; x += PAIRS)
        correct_piece(pairs + x, cb + x, cr + x);
}

int gi_jpeg_read_grey(gpuimg_ctx *cx, j_decompress_ptr jpeg, const gpuimg_image *grey)
{
    struct planes planes = {.luma = *grey, .spare = gpuimg_malloc(cx, grey->stride)};
    if (!planes.spare)
        return GPUIMG_NOMEM;
    for (int c = 0; c < 2; c++) {
        gpuimg_image *chroma = &planes.chroma[c];
        GI_TRY(gi_set_shape(cx, GI_DIV_UP(grey->width, 2), KEPT_ROWS, 1, GPUIMG_U8, chroma));
        GI_TRY(gpuimg_alloc(cx, chroma));
        chroma->height = GI_DIV_UP(grey->height, 2);
        int16_t *line = gi_zeros(cx, (chroma->stride + 2 * (size_t)PAIRS) * sizeof *line);
        if (!line)
            return cx->status;
        planes.lines[c] = line + PAIRS;
    }
    for (int top = 0, y = 0; top < grey->height; top += BAND) {
        read_band(jpeg, &planes, top);
        /* A band's last row needs the next one's chroma. */
        for (const int end = top + BAND < grey->height ? top + BAND - 1 : grey->height; y < end; y++)
            correct_row(&planes, y);
    }
    return GPUIMG_OK;
}
