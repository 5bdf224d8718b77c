#include "ops/objects/find.h"
#include "cpu/cpu.h"

GI_INLINE void gauge_row(const struct gi_find_band *band, int y, float *restrict gauged, double *restrict samples)
{
    const size_t width = band->grey.width;
    if (band->grey.type == GPUIMG_U8) { /* whose gauge is exact in f32 */
        const uint8_t *bytes = gi_row(&band->grey, y);
        for (size_t x = 0; x < width; x++)
            gauged[x] = ((float)bytes[x] - (float)band->gauge.zero) * (float)band->gauge.scale;
        return;
    }
    gi_load_row_f64(samples, gi_row(&band->grey, y), band->grey.type, (int)width);
    double *restrict powers = gi_row(&band->powers, y);
    for (size_t x = 0; x < width; x++) {
        const double sample = gi_gauged_f64(band->gauge, samples[x]);
        gauged[x] = (float)sample;
        powers[2 * x] = sample;
        powers[2 * x + 1] = sample * sample;
    }
}

GI_VECTORIZED static void gauge_rows(const void *argument, int begin, int end, void *scratch)
{
    const struct gi_find_band band = *(const struct gi_find_band *)argument;
    double *samples = scratch;
    float *gauged = (float *)(samples + band.grey.width);
    for (int y = begin; y < end; y++) {
        const int width = y < band.grey.height ? band.grey.width : 0;
        if (width)
            gauge_row(&band, y, gauged, samples);
        for (int tile = 0, left = 0; tile < band.tiles.count; tile++, left += band.step) {
            float *row = gi_real_row(&band.tiles, tile, y);
            const int count = GI_MIN(GI_MAX(width - left, 0), band.tiles.width);
            memcpy(row, gauged + left, count * sizeof *row);
            memset(row + count, 0, (band.tiles.width - count) * sizeof *row);
        }
    }
}

int gi_gauge_band_cpu(gpuimg_ctx *cx, const struct gi_find_band *band)
{
    const size_t width = band->grey.width;
    return gi_parallel(cx, gauge_rows, band, band->tiles.height, 3 * width, width * (sizeof(double) + sizeof(float)));
}

struct product {
    const gpuimg_image *spectra, *pattern;
};

GI_VECTORIZED static void multiply_rows(const void *argument, int begin, int end, void *scratch)
{
    (void)scratch;
    const struct product *job = argument;
    for (int y = begin; y < end; y++) {
        struct gi_complex *restrict row = gi_row(job->spectra, y);
        const struct gi_complex *pattern = gi_row(job->pattern, y % job->pattern->height);
        for (int u = 0, width = job->pattern->width; u < width; u++)
            row[u] = gi_times_conjugate(row[u], pattern[u]);
    }
}

int gi_correlate_spectra_cpu(gpuimg_ctx *cx, const gpuimg_image *spectra, const gpuimg_image *pattern)
{
    return gi_parallel(cx, multiply_rows, &(struct product){spectra, pattern}, spectra->count * spectra->height,
                       spectra->width, 0);
}

/* The means of u8 come from running sums of whole numbers. These are as exact as the box filter's sums of the powers,
 * so the scores are the same. */
struct running_sums {
    int32_t *columns[2]; /* of the samples less the gauge's zero, and of their squares, down the window */
    int64_t *totals[2];  /* of the columns before each */
};

/* Adds row `y` to the columns, or with a sign of -1 takes it away. */
GI_INLINE void add_to_columns(const struct gi_find_band *band, const struct running_sums *sums, int y, int sign)
{
    const uint8_t *row = gi_row(&band->grey, y), zero = (uint8_t)band->gauge.zero;
    int32_t *restrict plain = sums->columns[0], *restrict squared = sums->columns[1];
    GI_INDEPENDENT
    for (int x = 0; x < band->grey.width; x++) {
        const int sample = row[x] - zero;
        plain[x] += sign * sample;
        squared[x] += sign * sample * sample;
    }
}

/* For a number below 2^51. Unlike a cast, this has vector instructions before AVX-512. */
GI_INLINE double whole_to_f64(int64_t whole)
{
    const double bias = 0x1.8p52;
    return gi_from_bits_f64(gi_bits_f64(bias) + (uint64_t)whole) - bias;
}

GI_INLINE void average_columns(const struct gi_find_band *band, const struct running_sums *sums, double *restrict means)
{
    int64_t *restrict plain = sums->totals[0], *restrict squared = sums->totals[1];
    int64_t total = plain[0] = 0, total_of_squares = squared[0] = 0;
    for (int x = 0; x < band->grey.width; x++) {
        plain[x + 1] = total += sums->columns[0][x];
        squared[x + 1] = total_of_squares += sums->columns[1][x];
    }
    const size_t side = band->pattern.width;
    const double pixels = (double)side * band->pattern.height, scale = band->gauge.scale;
    GI_INDEPENDENT
    for (size_t x = 0; x < (size_t)band->scores.width; x++) {
        means[2 * x] = whole_to_f64(plain[x + side] - plain[x]) * scale / pixels;
        means[2 * x + 1] = whole_to_f64(squared[x + side] - squared[x]) * (scale * scale) / pixels;
    }
}

GI_INLINE void score_row(const struct gi_find_band *band, int y, const double *means, float *restrict spreads)
{
    const double pixels = (double)band->pattern.width * band->pattern.height;
    const int width = band->scores.width;
    float *restrict scores = gi_row(&band->scores, y);
    int64_t nearly_flat = 0;
    for (size_t x = 0; x < (size_t)width; x++) {
        const double spread = gi_window_spread(means[2 * x], means[2 * x + 1], pixels);
        spreads[x] = (float)spread;
        nearly_flat += gi_is_nearly_flat(spread);
    }
    for (int tile = 0, left = 0; tile < band->tiles.count; tile++, left += band->step) {
        const float *products = gi_real_row(&band->tiles, tile, y);
        for (size_t x = left, right = GI_MIN(left + band->step, width); x < right; x++)
            scores[x] = gi_score_of(products[x - left], spreads[x]);
    }
    for (size_t x = 0; nearly_flat && x < (size_t)band->scores.width; x++) {
        const double spread = gi_window_spread(means[2 * x], means[2 * x + 1], pixels);
        if (gi_is_nearly_flat(spread))
            scores[x] = gi_score_of(gi_product_at(band, (int)x, y, means[2 * x]), spread);
    }
}

GI_VECTORIZED static void score_rows(const void *argument, int begin, int end, void *scratch)
{
    const struct gi_find_band band = *(const struct gi_find_band *)argument;
    for (int y = begin; y < end; y++)
        score_row(&band, y, gi_row(&band.powers, y), scratch);
}

GI_VECTORIZED static void score_byte_rows(const void *argument, int begin, int end, void *scratch)
{
    const struct gi_find_band band = *(const struct gi_find_band *)argument;
    const size_t width = band.grey.width;
    double *means = gi_carve(&scratch, 2 * width * sizeof *means);
    struct running_sums sums;
    for (int power = 0; power < 2; power++) {
        sums.columns[power] = memset(gi_carve(&scratch, width * sizeof(int32_t)), 0, width * sizeof(int32_t));
        sums.totals[power] = gi_carve(&scratch, (width + 1) * sizeof(int64_t));
    }
    for (int k = 0; k < band.pattern.height - 1; k++)
        add_to_columns(&band, &sums, begin + k, 1);
    for (int y = begin; y < end; y++) {
        add_to_columns(&band, &sums, y + band.pattern.height - 1, 1);
        average_columns(&band, &sums, means);
        score_row(&band, y, means, scratch);
        add_to_columns(&band, &sums, y, -1);
    }
}

int gi_score_band_cpu(gpuimg_ctx *cx, const struct gi_find_band *band)
{
    const size_t width = band->grey.width, cost = 4 * (size_t)band->scores.width;
    if (band->grey.type != GPUIMG_U8)
        return gi_parallel(cx, score_rows, band, band->scores.height, cost, width * sizeof(float));
    const size_t a_column = 2 * (sizeof(double) + sizeof(int32_t) + sizeof(int64_t)) + sizeof(float);
    return gi_parallel(cx, score_byte_rows, band, band->scores.height, cost,
                       (width + 1) * a_column + 5 * (size_t)GI_ALIGN);
}
