#include "ops/point/lut.h"
#include "cpu/cpu.h"

struct job {
    const void *table;
    bool maps_bytes; /* else 16 bits at a time */
    const gpuimg_image *in, *out;
};

/* Eight bytes at a time: one load and one store serve several look-ups. */
GI_INLINE uint64_t map_word(const void *table, uint64_t word, int bits)
{
    uint64_t mapped = 0;
    for (int shift = 0; shift < 64; shift += bits) {
        uint64_t entry = bits == 8 ? ((const uint8_t *)table)[(uint8_t)(word >> shift)]
                                   : ((const uint16_t *)table)[(uint16_t)(word >> shift)];
        mapped |= entry << shift;
    }
    return mapped;
}

static void map_rows(const void *argument, int begin, int end, void *scratch)
{
    (void)scratch;
    const struct job job = *(const struct job *)argument;
    const uint64_t alpha = gi_alpha_bits(job.in);
    const int size = gi_row_size(job.in);
    for (int y = begin; y < end; y++) {
        const char *from = gi_row(job.in, y);
        char *to = gi_row(job.out, y);
        for (int at = 0; at < size; at += 8) {
            uint64_t word;
            memcpy(&word, from + at, sizeof word);
            uint64_t mapped = job.maps_bytes ? map_word(job.table, word, 8) : map_word(job.table, word, 16);
            word = (mapped & ~alpha) | (word & alpha);
            memcpy(to + at, &word, sizeof word);
        }
    }
}

/* A large picture of bytes pays for a table of every pair of them, which halves the look-ups. */
int gi_lut_cpu(gpuimg_ctx *cx, const void *table, const gpuimg_image *in, const gpuimg_image *out)
{
    enum { VALUES = 256, LEAST_FOR_PAIRS = 4 * VALUES * VALUES };
    struct job job = {table, gi_type_size(in->type) == 1, in, out};
    if (job.maps_bytes && (size_t)gi_row_samples(in) * in->height >= LEAST_FOR_PAIRS) {
        uint8_t single[VALUES];
        memcpy(single, table, sizeof single);
        uint16_t *pairs = gpuimg_malloc(cx, sizeof *pairs * VALUES * VALUES);
        if (!pairs)
            return GPUIMG_NOMEM;
        for (size_t high = 0; high < VALUES; high++)
            for (size_t low = 0; low < VALUES; low++)
                pairs[high * VALUES + low] = (uint16_t)(single[high] << 8 | single[low]);
        job = (struct job){pairs, false, in, out};
    }
    return gi_parallel(cx, map_rows, &job, in->height, gi_row_samples(in), 0);
}
