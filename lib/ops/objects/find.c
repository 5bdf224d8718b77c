#include "find.h"
#include "ops/checks.h"
#include "ops/filter/box.h"
#include "ops/filter/correlate.h"
#include "ops/point/grey.h"
#include "private/batching.h"

enum {
    MOST_DIRECT_TAPS_CPU = 100,
    MOST_DIRECT_TAPS_GPU = 32 * 32, /* which spares a small job the loading of cuFFT */
    LEAST_TILE_CPU = 128,
    LEAST_TILE_GPU = 512,
};

struct finder {
    gpuimg_image grey;
    struct gi_find_band band;
    double *taps; /* the pattern, on the host */
    bool is_direct;
    gpuimg_size tile;
    gpuimg_image pattern_spectrum;
};

gpuimg_find_params gpuimg_find_defaults(void)
{
    return (gpuimg_find_params){.min_score = -INFINITY};
}

int gpuimg_find_check(gpuimg_ctx *cx, const gpuimg_find_params *params)
{
    if (!params->pattern)
        return gi_fail_on(cx, "pattern", GPUIMG_USAGE, "there is nothing to find; give a template");
    GI_TRY(gi_check_range(cx, "max_count", params->max_count, 0, INT32_MAX));
    return params->min_score == -INFINITY ? GPUIMG_OK : gi_check_range(cx, "min_score", params->min_score, -1, 1);
}

/* The pattern */

static int normalise_pattern(gpuimg_ctx *cx, const gpuimg_image *source, double **taps)
{
    gpuimg_image placed, grey, host;
    if (source->width > GPUIMG_MAX_WINDOW || source->height > GPUIMG_MAX_WINDOW)
        return gi_fail_on(cx, "pattern", GPUIMG_INPUT, "a template may have sides of up to %d; crop or shrink it",
                          GPUIMG_MAX_WINDOW);
    GI_TRY(gi_input(cx, source, &placed));
    GI_TRY(gi_grey(cx, &placed, &grey));
    GI_TRY(gi_place(cx, &grey, GPUIMG_CPU, &host));
    const int count = host.width * host.height;
    double *values = *taps = gpuimg_malloc(cx, count * sizeof *values), sum = 0, squares = 0;
    if (!values)
        return GPUIMG_NOMEM;
    for (int i = 0; i < count; i++)
        sum += values[i] = gi_grey_at(&host, i % host.width, i / host.width) - gi_grey_at(&host, 0, 0);
    for (int i = 0; i < count; i++) {
        values[i] -= sum / count;
        squares += values[i] * values[i];
    }
    if (!isnormal(squares))
        return gi_fail_on(cx, "pattern", GPUIMG_INPUT,
                          "the template %s, so it fits anywhere; give one with some detail",
                          squares == 0 ? "is flat" : "has NaN or infinity");
    for (int i = 0; i < count; i++)
        values[i] /= sqrt(squares);
    return GPUIMG_OK;
}

/* A plane of that size on the context's device, with the taps in its top left corner. */
static int place_taps(gpuimg_ctx *cx, gpuimg_matrix taps, double scale, gpuimg_size size, gpuimg_image *plane)
{
    gpuimg_image host = {.width = size.width, .height = size.height, .channels = 1, .count = 1, .type = GPUIMG_F32};
    host.device = GPUIMG_CPU;
    GI_TRY(gpuimg_alloc(cx, &host));
    memset(host.data, 0, host.stride * host.height);
    for (int i = 0; i < taps.width * taps.height; i++)
        gi_real_row(&host, 0, i / taps.width)[i % taps.width] = (float)(taps.values[i] * scale);
    return gi_place(cx, &host, cx->device, plane);
}

/* A power of two, of which the overlap takes a quarter at most, unless a smaller one holds the picture. */
static int tile_side(const gpuimg_ctx *cx, int pattern, int picture)
{
    const int least = GI_PICK(cx, LEAST_TILE_CPU, LEAST_TILE_GPU);
    int side = 16;
    while (side < picture && side < GI_MAX(4 * pattern, least))
        side *= 2;
    return side;
}

static int prepare(gpuimg_ctx *cx, const gpuimg_image *pattern, struct finder *finder)
{
    const gpuimg_image *grey = &finder->grey;
    GI_TRY(normalise_pattern(cx, pattern, &finder->taps));
    if (grey->width < pattern->width || grey->height < pattern->height)
        return gi_fail(cx, GPUIMG_INPUT,
                       "this image is %dx%d, and cannot hold the template of %dx%d; give a smaller one", grey->width,
                       grey->height, pattern->width, pattern->height);
    const gpuimg_matrix taps = {finder->taps, pattern->width, pattern->height};
    GI_TRY(place_taps(cx, taps, 1, (gpuimg_size){taps.width, taps.height}, &finder->band.pattern));
    GI_TRY(gi_find_gauge(cx, grey, &finder->band.gauge));
    finder->is_direct = taps.width * taps.height <= GI_PICK(cx, MOST_DIRECT_TAPS_CPU, MOST_DIRECT_TAPS_GPU) ||
                        (!GI_IS_GPU(cx->device) && !gi_cpu_has_fft());
    finder->tile = (gpuimg_size){finder->is_direct ? grey->width : tile_side(cx, taps.width, grey->width),
                                 tile_side(cx, taps.height, grey->height)};
    finder->band.step = finder->tile.width - taps.width + 1;
    if (finder->is_direct)
        return GPUIMG_OK;
    gpuimg_image plane;
    GI_TRY(place_taps(cx, taps, 1 / ((double)finder->tile.width * finder->tile.height), finder->tile, &plane));
    GI_TRY(gi_alloc_spectra(cx, &plane, &finder->pattern_spectrum));
    return gi_transform(cx, &plane, &finder->pattern_spectrum);
}

/* The scores */

static int correlate_tiles(gpuimg_ctx *cx, const struct finder *finder, struct gi_window window, gpuimg_image *tiles)
{
    const gpuimg_image samples = *tiles;
    if (finder->is_direct) {
        GI_TRY(gi_alloc_planes(cx, samples.width, samples.height, 1, tiles));
        return gi_correlate(cx, window, finder->taps, &samples, tiles);
    }
    gpuimg_image spectra;
    GI_TRY(gi_alloc_spectra(cx, tiles, &spectra));
    GI_TRY(gi_transform(cx, tiles, &spectra));
    GI_TRY(GI_PICK(cx, gi_correlate_spectra_cpu, gi_correlate_spectra_gpu)(cx, &spectra, &finder->pattern_spectrum));
    return gi_transform(cx, &spectra, tiles);
}

static gpuimg_image rows_of(gpuimg_image image, int first, int most)
{
    image.data = gi_row(&image, first);
    image.height = GI_MIN(image.height - first, most);
    return image;
}

static int score_band(gpuimg_ctx *cx, const struct finder *finder, int top, gpuimg_image scores)
{
    struct gi_find_band band = finder->band;
    const struct gi_window window = {band.pattern.width, band.pattern.height, {0, 0}, GPUIMG_REPLICATE};
    band.grey = rows_of(finder->grey, top, finder->tile.height);
    band.scores = scores;
    GI_TRY(gi_alloc_planes(cx, finder->tile.width, finder->is_direct ? band.grey.height : finder->tile.height,
                           GI_DIV_UP(scores.width, band.step), &band.tiles));
    const bool needs_powers = GI_IS_GPU(cx->device) || band.grey.type != GPUIMG_U8;
    if (needs_powers)
        GI_TRY(gi_alloc_scratch(cx, band.grey.width, band.grey.height, 2, GPUIMG_F64, &band.powers));
    GI_TRY(GI_PICK(cx, gi_gauge_band_cpu, gi_gauge_band_gpu)(cx, &band));
    GI_TRY(correlate_tiles(cx, finder, window, &band.tiles));
    if (needs_powers) {
        const gpuimg_image powers = band.powers;
        GI_TRY(gi_alloc_scratch(cx, powers.width, powers.height, 2, GPUIMG_F64, &band.powers));
        GI_TRY(GI_PICK(cx, gi_box_cpu, gi_box_gpu)(cx, window, &powers, &band.powers));
    }
    return GI_PICK(cx, gi_score_band_cpu, gi_score_band_gpu)(cx, &band);
}

static int score(gpuimg_ctx *cx, const gpuimg_find_params *params, const gpuimg_image *source, gpuimg_image *out)
{
    struct finder finder = {0};
    gpuimg_image in;
    GI_TRY(gpuimg_find_check(cx, params));
    GI_TRY(gi_input(cx, source, &in));
    GI_TRY(gi_check_indexable(cx, &in));
    GI_TRY(gi_grey(cx, &in, &finder.grey));
    GI_TRY(prepare(cx, params->pattern, &finder));
    const gpuimg_image *pattern = params->pattern;
    GI_TRY(gi_alloc_planes(cx, in.width - pattern->width + 1, in.height - pattern->height + 1, 1, out));
    for (int top = 0, rows = finder.tile.height - pattern->height + 1; top < out->height; top += rows) {
        const gi_mark mark = gi_begin(cx);
        GI_TRY(gi_release(cx, mark, score_band(cx, &finder, top, rows_of(*out, top, rows)), NULL));
    }
    return GPUIMG_OK;
}

int gpuimg_find_scores(gpuimg_ctx *cx, const gpuimg_find_params *params, const gpuimg_image *in, gpuimg_image *out)
{
    const gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, score(cx, params, in, out), out);
}

static int find(gpuimg_ctx *cx, const gpuimg_find_params *params, const gpuimg_image *in, gpuimg_places *out)
{
    gpuimg_image scores, on_host;
    GI_TRY(gpuimg_find_scores(cx, params, in, &scores));
    GI_TRY(gi_place(cx, &scores, GPUIMG_CPU, &on_host));
    const size_t most = params->max_count ? (size_t)params->max_count : isinf(params->min_score) ? 1 : SIZE_MAX;
    return gi_pick_places(cx, &on_host, (gpuimg_size){params->pattern->width / 2, params->pattern->height / 2}, most,
                          params->min_score, out);
}

int gpuimg_find(gpuimg_ctx *cx, const gpuimg_find_params *params, const gpuimg_image *in, gpuimg_places *out)
{
    gpuimg_places found = {0};
    const gi_mark mark = gi_begin(cx);
    const int status = find(cx, params, in, &found);
    *out = status ? (gpuimg_places){0} : found;
    return gi_release(cx, mark, status, found.places);
}
