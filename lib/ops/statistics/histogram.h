/* How often each value occurs, over all channels, and the levels that follow from that. */
#ifndef GI_HISTOGRAM_H
#define GI_HISTOGRAM_H

#include "image.h"

GI_BEGIN_C

enum { GI_LEVELS = 256, GI_DIGIT_BITS = 16, GI_DIGITS = 1 << GI_DIGIT_BITS };

struct gi_histogram {
    uint64_t counts[GI_LEVELS];
};

/* Of u8. `mask` is as gi_mask_for gives it. The result is on the host. */
int gi_histogram_cpu(gpuimg_ctx *cx, const gpuimg_image *in, const gpuimg_image *mask, struct gi_histogram *out);
int gi_histogram_gpu(gpuimg_ctx *cx, const gpuimg_image *in, const gpuimg_image *mask, struct gi_histogram *out);
#define gi_histogram(cx, ...) GI_PICK(cx, gi_histogram_cpu, gi_histogram_gpu)(cx, __VA_ARGS__)
/* Without waiting, into memory that the GPU can write. */
int gi_start_histogram_gpu(gpuimg_ctx *cx, const gpuimg_image *in, const gpuimg_image *mask, struct gi_histogram *out);

/* Wider samples are counted 16 bits at a time, as the keys of ops/filter/rank.h with the sign bit inverted. */
struct gi_digit {
    int shift;
    uint64_t prefix; /* only keys with these bits above the digit count */
};

/* The key's digit, or -1 if it does not count. */
GI_INLINE int gi_digit_of(struct gi_digit digit, uint64_t key)
{
    return key >> digit.shift >> GI_DIGIT_BITS == digit.prefix ? (int)(key >> digit.shift & (GI_DIGITS - 1)) : -1;
}

/* Of keys of 2, 4 or 8 bytes. */
GI_INLINE uint64_t gi_unsigned_key(const void *row, int size, int i)
{
    if (size == 2)
        return ((const uint16_t *)row)[i];
    return size == 4 ? ((const uint32_t *)row)[i] ^ 1U << 31 : ((const uint64_t *)row)[i] ^ (uint64_t)1 << 63;
}

/* `counts` has GI_DIGITS, on the host. */
int gi_count_digits_cpu(gpuimg_ctx *cx, const gpuimg_image *keys, struct gi_digit digit, uint64_t *counts);
int gi_count_digits_gpu(gpuimg_ctx *cx, const gpuimg_image *keys, struct gi_digit digit, uint64_t *counts);

/* The level t that best parts x <= t from x > t (Otsu 1979): the lowest of equals, and 0 for a single value. An image
 * that is not one channel of u8 or u16 is refused, as a fault of `parameter`. */
int gi_otsu_level(gpuimg_ctx *cx, const char *parameter, const gpuimg_image *grey, double *level);

/* The samples at two percentiles, as numpy's method `lower`. NaN is left out, and all NaN gives 0. */
int gi_percentiles(gpuimg_ctx *cx, const gpuimg_image *in, const double percents[2], double values[2]);

GI_END_C
#endif
