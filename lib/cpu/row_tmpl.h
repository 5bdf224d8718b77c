/* Rows of any sample type to and from `real`. */
#include "sample_tmpl.h"

GI_VECTORIZED static void REAL(load_row)(real *restrict to, const void *restrict from, gpuimg_type type, int count)
{
    switch (type) {
#define LOAD(name, T, low, high)                                                                                       \
    case name:                                                                                                         \
        for (int i = 0; i < count; i++)                                                                                \
            to[i] = (real)((const T *)from)[i];                                                                        \
        break;
        GI_SAMPLE_TYPES(LOAD)
#undef LOAD
    default:
        break;
    }
}

GI_VECTORIZED static void REAL(store_row)(void *restrict to, gpuimg_type type, const real *restrict from, int count)
{
    switch (type) {
#define STORE(name, T, low, high)                                                                                      \
    case name:                                                                                                         \
        for (int i = 0; i < count; i++)                                                                                \
            ((T *)to)[i] = (T)(sizeof(T) < 4 ? REAL(gi_saturate)(from[i], (real)(low), (real)(high))                   \
                                             : gi_saturate_f64(from[i], low, high));                                   \
        break;
        GI_INTEGER_TYPES(STORE)
#undef STORE
    case GPUIMG_F32:
        for (int i = 0; i < count; i++)
            ((float *)to)[i] = gi_canonical_f32((float)from[i]);
        break;
    default:
        for (int i = 0; i < count; i++)
            ((double *)to)[i] = gi_canonical_f64(from[i]);
    }
}

/* Inlined with a constant `count`, the sums stay in registers. */
GI_INLINE void REAL(weigh_block)(real *restrict to, const void *const *rows, gpuimg_type type, const real *weights,
                                 int taps, size_t at, int count, bool adds)
{
    real sums[BLOCK_SIZE / sizeof(real)];
    const void *first = (const char *)rows[0] + at * gi_type_size(type);
    for (int i = 0; i < count; i++)
        sums[i] = MATH(fma)(weights[0], REAL(gi_sample_at)(first, type, i), adds ? to[at + i] : 0);
    for (int k = 1; k < taps; k++) {
        const void *row = (const char *)rows[k] + at * gi_type_size(type);
        for (int i = 0; i < count; i++)
            sums[i] = MATH(fma)(weights[k], REAL(gi_sample_at)(row, type, i), sums[i]);
    }
    for (int i = 0; i < count; i++)
        to[at + i] = sums[i];
}

GI_INLINE void REAL(weigh_some)(real *restrict to, const void *const *rows, gpuimg_type type, const real *weights,
                                int taps, int count, bool adds)
{
    const int block = BLOCK_SIZE / sizeof(real);
    int at = 0;
    for (; at + block <= count; at += block)
        REAL(weigh_block)(to, rows, type, weights, taps, at, block, adds);
    REAL(weigh_block)(to, rows, type, weights, taps, at, count % block, adds);
}

GI_VECTORIZED static void REAL(weigh_rows)(real *restrict to, const void *const *rows, gpuimg_type type,
                                           const real *weights, int taps, int count, bool adds)
{
    for (int k = 0; k < taps; k += ROWS_AT_ONCE, adds = true) {
        switch (type) {
#define WEIGH(name, T, low, high)                                                                                      \
    case name:                                                                                                         \
        REAL(weigh_some)(to, rows + k, name, weights + k, GI_MIN(taps - k, ROWS_AT_ONCE), count, adds);                \
        break;
            GI_SAMPLE_TYPES(WEIGH)
#undef WEIGH
        default:
            break;
        }
    }
}

/* weigh_block for `count` pixels from `x` on. Each channel has sums of its own. */
GI_INLINE void REAL(weigh_by_alpha)(real *restrict to, const void *const *rows, gpuimg_type type, int channels,
                                    const real *weights, int taps, size_t x, int count, bool adds)
{
    real sums[4][BLOCK_SIZE / 2];
    to += x * channels;
    for (int c = 0; c < channels; c++)
        memset(sums[c], 0, count * sizeof(real));
    for (int p = 0; adds && p < count; p++)
        for (int c = 0; c < channels; c++)
            sums[c][p] = to[p * channels + c];
    for (int k = 0; k < taps; k++) {
        const void *row = (const char *)rows[k] + x * channels * gi_type_size(type);
        GI_ROLLED
        for (int p = 0; p < count; p++) {
            real pixel[4];
            GI_UNROLL
            for (int c = 0; c < channels; c++)
                pixel[c] = (real)gi_channel_at(row, type, channels, p, c);
            REAL(gi_premultiply_pixel)(pixel, channels, (real)gi_type_white(type));
            GI_UNROLL
            for (int c = 0; c < channels; c++)
                sums[c][p] = MATH(fma)(weights[k], pixel[c], sums[c][p]);
        }
    }
    GI_ROLLED
    for (int p = 0; p < count; p++)
        for (int c = 0; c < channels; c++)
            to[p * channels + c] = sums[c][p];
}

/* Opaque stretches take the plain path, and transparent ones add nothing. */
GI_INLINE bool REAL(weigh_some_pixels)(real *restrict to, const void *const *rows, const gpuimg_image *image,
                                       gpuimg_type type, int channels, const real *weights, int taps, bool adds)
{
    const int size = gi_type_size(type), block = BLOCK_SIZE / sizeof(real), stretch = BLOCK_SIZE / size;
    const int count = gi_row_samples(image), whole = count / stretch * stretch;
    const uint64_t alpha_bits = gi_alpha_bits(image);
    bool is_opaque = true;
    for (int first = 0; first < whole; first += stretch) {
        if (are_uniform(rows, taps, (size_t)first * size, alpha_bits, true)) {
            GI_ROLLED
            for (int at = first; at < first + stretch; at += block)
                REAL(weigh_block)(to, rows, type, weights, taps, at, block, adds);
            continue;
        }
        is_opaque = false;
        if (!are_uniform(rows, taps, (size_t)first * size, alpha_bits, false))
            REAL(weigh_by_alpha)(to, rows, type, channels, weights, taps, first / channels, stretch / channels, adds);
        else if (!adds)
            memset(to + first, 0, stretch * sizeof *to);
    }
    REAL(weigh_by_alpha)(to, rows, type, channels, weights, taps, whole / channels, count % stretch / channels, adds);
    for (int k = 0; k < taps; k++)
        for (int x = whole / channels; is_opaque && x < image->width; x++)
            is_opaque = gi_channel_at(rows[k], type, channels, x, channels - 1) == (int)gi_type_white(type);
    return !is_opaque;
}

GI_VECTORIZED static bool REAL(weigh_pixel_rows)(real *restrict to, const void *const *rows, const gpuimg_image *image,
                                                 const real *weights, int taps)
{
    bool has_weighted = false;
    if (!image->alpha)
        REAL(weigh_rows)(to, rows, image->type, weights, taps, gi_row_samples(image), false);
    for (int k = 0; image->alpha && k < taps; k += ROWS_AT_ONCE) {
#define WEIGH(name, count)                                                                                             \
    if (image->type == (name) && image->channels == (count))                                                           \
        has_weighted |= REAL(weigh_some_pixels)(to, rows + k, image, name, count, weights + k,                         \
                                                GI_MIN(taps - k, ROWS_AT_ONCE), k > 0);
        GI_ALPHA_LAYOUTS(WEIGH)
#undef WEIGH
    }
    return has_weighted;
}

void REAL(gi_load_row)(real *to, const void *from, gpuimg_type type, int count)
{
    REAL(load_row)(to, from, type, count);
}

void REAL(gi_store_row)(void *to, gpuimg_type type, const real *from, int count)
{
    REAL(store_row)(to, type, from, count);
}

void REAL(gi_weigh_rows)(real *to, const void *const *rows, gpuimg_type type, const real *weights, int taps, int count,
                         bool adds)
{
    REAL(weigh_rows)(to, rows, type, weights, taps, count, adds);
}

bool REAL(gi_weigh_pixel_rows)(real *to, const void *const *rows, const gpuimg_image *image, const real *weights,
                               int taps)
{
    return REAL(weigh_pixel_rows)(to, rows, image, weights, taps);
}
