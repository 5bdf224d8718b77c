/* Rows of any sample type to and from `real`. */
#include "sample_tmpl.h"

GI_VECTORIZED void REAL(gi_load_row)(real *restrict to, const void *restrict from, gpuimg_type type, int count)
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

GI_VECTORIZED void REAL(gi_store_row)(void *restrict to, gpuimg_type type, const real *restrict from, int count)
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

GI_VECTORIZED void REAL(gi_weigh_rows)(real *restrict to, const void *const *rows, gpuimg_type type,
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
