/* Rows of any sample type to and from `real`. */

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

GI_INLINE real REAL(sample_at)(const void *row, gpuimg_type type, int i)
{
    switch (type) {
#define SAMPLE(name, T, low, high)                                                                                     \
    case name:                                                                                                         \
        return (real)((const T *)row)[i];
        GI_SAMPLE_TYPES(SAMPLE)
#undef SAMPLE
    default:
        return 0;
    }
}

/* Four rows a pass, so that the sums go through memory a quarter as often. */
GI_INLINE void REAL(weigh_span)(real *restrict to, const void *const *rows, gpuimg_type type, const real *weights,
                                int taps, int begin, int end)
{
    memset(to + begin, 0, (size_t)(end - begin) * sizeof *to);
    int k = 0;
    for (; k + 4 <= taps; k += 4) {
        const void *a = rows[k], *b = rows[k + 1], *c = rows[k + 2], *d = rows[k + 3];
        const real wa = weights[k], wb = weights[k + 1], wc = weights[k + 2], wd = weights[k + 3];
        for (int i = begin; i < end; i++) {
            real sum = MATH(fma)(wa, REAL(sample_at)(a, type, i), to[i]);
            sum = MATH(fma)(wb, REAL(sample_at)(b, type, i), sum);
            sum = MATH(fma)(wc, REAL(sample_at)(c, type, i), sum);
            to[i] = MATH(fma)(wd, REAL(sample_at)(d, type, i), sum);
        }
    }
    for (; k < taps; k++) {
        const void *row = rows[k];
        const real weight = weights[k];
        for (int i = begin; i < end; i++)
            to[i] = MATH(fma)(weight, REAL(sample_at)(row, type, i), to[i]);
    }
}

GI_VECTORIZED void REAL(gi_weigh_rows)(real *restrict to, const void *const *rows, gpuimg_type type,
                                       const real *weights, int taps, int count)
{
    const int span = 8192 / sizeof(real); /* the sums stay in the first-level cache */
    for (int begin = 0; begin < count; begin += span) {
        switch (type) {
#define WEIGH(name, T, low, high)                                                                                      \
    case name:                                                                                                         \
        REAL(weigh_span)(to, rows, name, weights, taps, begin, GI_MIN(begin + span, count));                           \
        break;
            GI_SAMPLE_TYPES(WEIGH)
#undef WEIGH
        default:
            break;
        }
    }
}
