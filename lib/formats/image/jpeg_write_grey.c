/* The scan of a baseline grey JPEG, with libjpeg's bytes in less time. Blocks that lie side by side are transformed
 * and quantised in the lanes of a vector, which leaves the coding of a coefficient one look-up. */
#include "cpu/cpu.h"
#include "jpeg_frame.h"
#include "jpeg_write.h"

#include <stdlib.h>

enum { SIDE = 8, LANES = 16, GROUP_WIDTH = SIDE * LANES, MOST_BLOCK_BYTES = 208 };
enum { END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xF0, LENGTH_MASK = (1 << GI_JPEG_LENGTH_BITS) - 1 };

/* A group of blocks, whose lane is the last index. */
struct group {
    int32_t values[64][LANES]; /* in reading order */
    /* In zigzag order: the bits of each quantised value, above their number. */
    uint32_t coded[64][LANES];
    uint32_t nonzero[2][LANES]; /* a bit for each of those */
};

struct divisor {
    float rounding, reciprocal;
};

struct coder {
    const struct gi_jpeg_component_tables *tables;
    const struct divisor *divisors;
    int last_dc;
    uint8_t *next;
    uint64_t pending; /* its lowest `count` bits */
    unsigned count;
};

/* One frequency of eight samples, as libjpeg's accurate DCT has it. */
GI_INLINE int32_t frequency_of(const int32_t v[SIDE], int frequency, int dropped_bits)
{
    static const int32_t cosines[SIDE][4] = GI_JPEG_COSINES;
    const int32_t *weights = cosines[frequency];
    int32_t sum = 1 << (dropped_bits - 1);
    if (frequency % 2) {
        GI_UNROLL
        for (int i = 0; i < 4; i++)
            sum += weights[i] * (v[i] - v[7 - i]);
    } else {
        const int sign = frequency % 4 ? -1 : 1;
        sum += weights[0] * (v[0] + v[7] + sign * (v[3] + v[4])) + weights[1] * (v[1] + v[6] + sign * (v[2] + v[5]));
    }
    return sum >> dropped_bits;
}

GI_INLINE void transform(struct group *restrict group, const uint8_t *restrict samples, size_t stride)
{
    for (int y = 0; y < SIDE; y++) {
        GI_ROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            int32_t v[SIDE];
            GI_UNROLL
            for (int x = 0; x < SIDE; x++)
                v[x] = gi_channel_at(samples + y * stride, GPUIMG_U8, SIDE, lane, x) - 128;
            GI_UNROLL
            for (int u = 0; u < SIDE; u++)
                group->values[SIDE * y + u][lane] = frequency_of(v, u, 11);
        }
    }
    for (int u = 0; u < SIDE; u++) {
        GI_ROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            int32_t v[SIDE];
            GI_UNROLL
            for (int y = 0; y < SIDE; y++)
                v[y] = group->values[SIDE * y + u][lane];
            GI_UNROLL
            for (int k = 0; k < SIDE; k++)
                group->values[SIDE * k + u][lane] = frequency_of(v, k, 15);
        }
    }
}

/* The extra half keeps every quotient further from a whole number than a float's error. */
static struct divisor divisor_of(struct gi_jpeg_divisor whole)
{
    return (struct divisor){(float)whole.half + 0.5F, 0.5F / (float)whole.half};
}

/* To nearest, with halves away from zero. */
GI_INLINE int32_t quantise(int32_t value, struct divisor divisor)
{
    return (int32_t)(((float)value + copysignf(divisor.rounding, (float)value)) * divisor.reciprocal);
}

/* A float's exponent gives the highest bit, and so the number of bits. A negative value is written as one less. */
GI_INLINE uint32_t code_value(int32_t value)
{
    const uint32_t exponent = gi_bits_f32((float)abs(value)) >> 23;
    const int32_t size = GI_MAX((int32_t)exponent - 126, 0), highest = (int32_t)gi_from_bits_f32(exponent << 23);
    return (uint32_t)((value + (value >> 31)) & (2 * highest - 1)) << GI_JPEG_LENGTH_BITS | (uint32_t)size;
}

GI_INLINE void quantise_group(struct group *group, const struct divisor *divisors)
{
    static const uint8_t zigzag[] = GI_ZIGZAG;
    memset(group->nonzero, 0, sizeof group->nonzero);
    for (int place = 1; place < 64; place++) {
        const struct divisor divisor = divisors[place];
        const int32_t *values = group->values[zigzag[place]];
        uint32_t *coded = group->coded[place], *nonzero = group->nonzero[place / 32];
        const uint32_t bit = 1U << place % 32;
        GI_INDEPENDENT
        GI_ROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            const int32_t value = quantise(values[lane], divisor);
            coded[lane] = code_value(value);
            nonzero[lane] |= value ? bit : 0;
        }
    }
}

/* A table's entry, with the bits of a value from code_value. Two fit between flushes. */
GI_INLINE void add_symbol(struct coder *coder, uint32_t entry, uint32_t coded)
{
    const unsigned length = entry & LENGTH_MASK;
    coder->pending = coder->pending << length | (entry | coded) >> GI_JPEG_LENGTH_BITS;
    coder->count += length;
}

GI_INLINE void flush(struct coder *coder)
{
    const uint64_t bytes = __builtin_bswap64(coder->pending << -coder->count % 64);
    memcpy(coder->next, &bytes, sizeof bytes);
    coder->next += coder->count / 8;
    coder->count %= 8;
}

/* Takes the first coefficient that is `left`. `after` is the place after the one before it. */
GI_INLINE void add_coefficient(struct coder *coder, const struct group *group, int lane, uint64_t *left, size_t *after)
{
    const uint32_t *ac = coder->tables->ac;
    const size_t place = __builtin_ctzll(*left);
    size_t zeros = place - *after;
    for (; __builtin_expect(zeros >= 16, false); zeros -= 16) {
        add_symbol(coder, ac[SIXTEEN_ZEROS], 0);
        flush(coder);
    }
    const uint32_t coded = group->coded[place][lane];
    add_symbol(coder, ac[16 * zeros + (coded & LENGTH_MASK)], coded);
    *left &= *left - 1;
    *after = place + 1;
}

GI_INLINE void put_block(struct coder *coder, const struct group *group, int lane, int dc)
{
    const uint32_t step = code_value(dc - coder->last_dc);
    coder->last_dc = dc;
    add_symbol(coder, coder->tables->dc[step & LENGTH_MASK], step);
    uint64_t left = group->nonzero[0][lane] | (uint64_t)group->nonzero[1][lane] << 32;
    size_t after = 1;
    while (left) {
        add_coefficient(coder, group, lane, &left, &after);
        flush(coder);
        if (left)
            add_coefficient(coder, group, lane, &left, &after);
    }
    if (after < 64)
        add_symbol(coder, coder->tables->ac[END_OF_BLOCK], 0);
    flush(coder);
}

GI_VECTORIZED static void code_strip(struct coder *shared, const uint8_t *strip, size_t stride, int blocks)
{
    for (int first = 0; first < blocks; first += LANES) {
        _Alignas(GI_ALIGN) struct group group;
        transform(&group, strip + (size_t)first * SIDE, stride);
        quantise_group(&group, shared->divisors);
        struct coder coder = *shared;
        for (int lane = 0; lane < GI_MIN(LANES, blocks - first); lane++)
            put_block(&coder, &group, lane, quantise(group.values[0][lane], coder.divisors[0]));
        *shared = coder;
    }
}

/* A zero follows each 0xFF, which would else start a marker. */
static int append_stuffed(gpuimg_ctx *cx, struct gi_output *out, const uint8_t *bytes, const uint8_t *end)
{
    GI_TRY(gi_reserve(cx, out, 2 * (size_t)(end - bytes)));
    while (bytes < end) {
        const uint8_t *full = memchr(bytes, 0xFF, end - bytes);
        const size_t size = (full ? full + 1 : end) - bytes;
        memcpy(out->data + out->size, bytes, size);
        bytes += size;
        out->size += size;
        if (full)
            out->data[out->size++] = 0;
    }
    return GPUIMG_OK;
}

int gi_jpeg_write_grey_scan(gpuimg_ctx *cx, const gpuimg_image *grey, const struct gi_jpeg_component_tables *tables,
                            struct gi_output *out)
{
    const size_t width = grey->width, stride = GI_ROUND_UP(width, GROUP_WIDTH), blocks = GI_DIV_UP(width, SIDE);
    uint8_t *strip = gpuimg_malloc(cx, SIDE * stride + (blocks + 1) * MOST_BLOCK_BYTES);
    if (!strip)
        return GPUIMG_NOMEM;
    uint8_t *bytes = strip + SIDE * stride;
    struct divisor divisors[64];
    for (int place = 0; place < 64; place++)
        divisors[place] = divisor_of(tables->divisors[place]);
    struct coder coder = {.tables = tables, .divisors = divisors};

    for (int top = 0; top < grey->height; top += SIDE) {
        for (int y = 0; y < SIDE; y++) { /* the last row and column fill out their blocks */
            uint8_t *row = memcpy(strip + y * stride, gi_row(grey, GI_MIN(top + y, grey->height - 1)), width);
            memset(row + width, row[width - 1], stride - width);
        }
        coder.next = bytes;
        code_strip(&coder, strip, stride, (int)blocks);
        if (top + SIDE >= grey->height) { /* ones complete the last byte */
            add_symbol(&coder, 0x7F << GI_JPEG_LENGTH_BITS | 7, 0);
            flush(&coder);
        }
        GI_TRY(append_stuffed(cx, out, bytes, coder.next));
    }
    return gi_append(cx, out, "\xFF\xD9", 2);
}
