/* Normalised cross-correlation (Lewis 1995). With T the pattern less its mean, at a length of 1, and I a window:
 *
 *     score = the sum of T I / sqrt(the sum of I^2 - the sum of I, squared, over their number)
 *
 * The first sum is in f32, by a direct correlation or through the FFT, and the others are in f64. The picture is taken
 * a band of rows at a time. For the FFT a band is cut into overlapping tiles, so that one plan serves most pictures. */
#ifndef GI_FIND_H
#define GI_FIND_H

#include "ops/fourier/transform.h"
#include "ops/statistics/gauge.h"

GI_BEGIN_C

/* All on the context's device. */
struct gi_find_band {
    gpuimg_image grey; /* the band's rows */
    struct gi_gauge gauge;
    gpuimg_image pattern; /* T, of f32 */
    int step;             /* from one tile to the next */
    gpuimg_image tiles;   /* a stack of f32: the gauged samples, and later the first sums */
    gpuimg_image scores;  /* the band's */
    /* Two channels of f64: each gauged sample and its square, and later their means. The CPU has none for u8. */
    gpuimg_image powers;
};

GI_INLINE double gi_grey_at(const gpuimg_image *grey, int x, int y)
{
    switch (grey->type) {
#define GI_READ(name, T, low, high)                                                                                    \
    case name:                                                                                                         \
        return ((const T *)gi_row(grey, y))[x];
        GI_SAMPLE_TYPES(GI_READ)
#undef GI_READ
    default:
        return 0;
    }
}

/* The sum of the squares of a window less its mean; 0 if that is only the rounding of the means. */
GI_INLINE double gi_window_spread(double mean, double mean_square, double pixels)
{
    const double variance = mean_square - mean * mean;
    return variance > 2e-14 * mean_square ? variance * pixels : 0;
}

/* Whether the rounding of the first sum, which goes by the whole picture's contrast, would show in the score. */
GI_INLINE bool gi_is_nearly_flat(double spread)
{
    return (spread > 0) & (spread < 1e-5);
}

/* That sum again, for such a window. */
GI_INLINE float gi_product_at(const struct gi_find_band *band, int x, int y, double mean)
{
    float sum = 0;
    for (int v = 0; v < band->pattern.height; v++)
        for (int u = 0; u < band->pattern.width; u++)
            sum += gi_real_row(&band->pattern, 0, v)[u] *
                   (float)(gi_gauged_f64(band->gauge, gi_grey_at(&band->grey, x + u, y + v)) - mean);
    return sum;
}

GI_INLINE float gi_score_of(float product, double spread)
{
    const float score = (float)spread > 0 ? product / sqrtf((float)spread) : 0;
    return GI_MIN(GI_MAX(score, -1), 1);
}

/* Fills the tiles, with zeros past the band, and the powers. */
int gi_gauge_band_cpu(gpuimg_ctx *cx, const struct gi_find_band *band);
int gi_gauge_band_gpu(gpuimg_ctx *cx, const struct gi_find_band *band);

/* In place, each member of a stack times the conjugate of one spectrum. */
int gi_correlate_spectra_cpu(gpuimg_ctx *cx, const gpuimg_image *spectra, const gpuimg_image *pattern);
int gi_correlate_spectra_gpu(gpuimg_ctx *cx, const gpuimg_image *spectra, const gpuimg_image *pattern);

int gi_score_band_cpu(gpuimg_ctx *cx, const struct gi_find_band *band);
int gi_score_band_gpu(gpuimg_ctx *cx, const struct gi_find_band *band);

/* The places, from scores on the host, which it spoils. `reach` is how far a place rules out others. */
int gi_pick_places(gpuimg_ctx *cx, const gpuimg_image *scores, gpuimg_size reach, size_t most, double least,
                   gpuimg_places *found);

GI_END_C
#endif
