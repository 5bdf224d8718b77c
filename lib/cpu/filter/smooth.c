/* Column sums fit 16 bits and row sums 24, so both run in the widest vectors that hold them exactly: u16 and f32.
 * Symmetric taps halve the multiplications. Rows are taken in blocks, whose sums stay in registers. */
#include "ops/filter/smooth.h"
#include "cpu/cpu.h"

enum { BLOCK = GI_ALIGN }; /* so a row's padding holds its last block */

struct job {
    const struct gi_smooth *plan;
    const gpuimg_image *in, *out;
    const void *zeros;
};

GI_INLINE void sum_columns(float *restrict to, const void *const *rows, const uint8_t *taps, int count, int at)
{
    uint16_t sums[BLOCK];
    const uint8_t *middle = (const uint8_t *)rows[count / 2] + at;
    for (int i = 0; i < BLOCK; i++)
        sums[i] = (uint16_t)(middle[i] * taps[count / 2]);
    for (int k = 0; k < count / 2; k++) {
        const uint8_t *above = (const uint8_t *)rows[k] + at, *below = (const uint8_t *)rows[count - 1 - k] + at;
        for (int i = 0; i < BLOCK; i++)
            sums[i] = (uint16_t)(sums[i] + (above[i] + below[i]) * taps[k]);
    }
    for (int i = 0; i < BLOCK; i++)
        to[i] = sums[i];
}

GI_INLINE void sum_row(uint8_t *restrict to, const float *middle, const float *weights, int reach, ptrdiff_t channels)
{
    float sums[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        sums[i] = fmaf(middle[i], weights[reach], 0.5F);
    for (int k = 1; k <= reach; k++) {
        const float *left = middle - k * channels, *right = middle + k * channels;
        for (int i = 0; i < BLOCK; i++)
            sums[i] = fmaf(left[i] + right[i], weights[reach + k], sums[i]);
    }
    for (int i = 0; i < BLOCK; i++)
        to[i] = (uint8_t)(int)sums[i];
}

/* With alpha, a block is weighted only if its window holds neither opaque pixels alone nor transparent ones alone. */

enum coverage { SOME_CLEAR = 1, SOME_VISIBLE = 2, MIXED = SOME_CLEAR | SOME_VISIBLE };

/* One thread's sums down the columns. The rows have room for the window's reach on both sides. */
struct columns {
    float *plain;
    int32_t *weighted[4];        /* a row for each channel: sums of colour times alpha, and then of alpha */
    uint8_t *coverage, *reached; /* of each block of `plain`; and of all the blocks that a block's window reaches */
};

GI_INLINE uint8_t coverage_of(const float *sums, int count, int channels, float opaque)
{
    int coverage = 0;
    for (int i = 0; i < BLOCK; i++) {
        const int mask = i < count && i % channels == channels - 1 ? MIXED : 0;
        coverage |= ((sums[i] != opaque ? SOME_CLEAR : 0) | (sums[i] != 0 ? SOME_VISIBLE : 0)) & mask;
    }
    return (uint8_t)coverage;
}

GI_INLINE void sum_weighted_columns(int32_t *const to[4], const void *const *rows, const struct gi_smooth *plan, int x,
                                    int channels)
{
    const int pixels = BLOCK / channels;
    float sums[4][BLOCK / 2] = {{0}};
    for (int k = 0; k < plan->window.height; k++) {
        const void *row = (const uint8_t *)rows[k] + (size_t)x * channels;
        const float tap = plan->y_taps[k];
        GI_ROLLED
        for (int p = 0; p < pixels; p++) {
            const float weight = tap * (float)gi_channel_at(row, GPUIMG_U8, channels, p, channels - 1);
            GI_UNROLL
            for (int c = 0; c < channels - 1; c++)
                sums[c][p] = fmaf(weight, (float)gi_channel_at(row, GPUIMG_U8, channels, p, c), sums[c][p]);
            sums[channels - 1][p] += weight;
        }
    }
    for (int c = 0; c < channels; c++)
        GI_ROLLED
    for (int p = 0; p < pixels; p++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the columns exist for any picture with alpha */
        to[c][x + p] = (int32_t)sums[c][p];
}

GI_INLINE void sum_weighted_row(uint8_t *restrict to, int32_t *const columns[4], const struct gi_smooth *plan, int x,
                                int channels)
{
    const int pixels = BLOCK / channels, reach = plan->window.width / 2, shift = __builtin_ctz(plan->divisor);
    uint32_t sums[4][BLOCK / 2], words[BLOCK / 2];
    uint16_t half_words[BLOCK / 2];
    for (int c = 0; c < channels; c++)
        GI_ROLLED
    for (int p = 0; p < pixels; p++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the columns exist for any picture with alpha */
        sums[c][p] = (uint32_t)columns[c][x + p] * plan->x_taps[reach];
    for (int k = 1; k <= reach; k++) {
        GI_UNROLL
        for (int c = 0; c < channels; c++)
            GI_ROLLED
        for (int p = 0; p < pixels; p++)
            sums[c][p] += (uint32_t)(columns[c][x + p - k] + columns[c][x + p + k]) * plan->x_taps[reach + k];
    }
    GI_ROLLED
    for (int p = 0; p < pixels; p++) {
        const uint32_t alpha = sums[channels - 1][p];
        uint32_t pixel = (alpha + plan->divisor / 2) >> shift << 8 * (channels - 1);
        GI_UNROLL
        for (int c = 0; c < channels - 1; c++)
            pixel |= gi_weighted_colour(sums[c][p], alpha) << 8 * c;
        words[p] = pixel;
        half_words[p] = (uint16_t)pixel;
    }
    memcpy(to, channels == 4 ? (const void *)words : half_words, BLOCK);
}

/* Fills in `reached`, and returns whether all is opaque. */
GI_INLINE bool find_coverage(const struct job *job, const struct columns *columns, int blocks, int halo, int channels)
{
    const struct gi_smooth *plan = job->plan;
    int opaque = 0, all = 0;
    for (int k = 0; k < plan->window.height; k++)
        opaque += UINT8_MAX * plan->y_taps[k];
    uint8_t *coverage = columns->coverage;
    for (int b = 0; b < blocks - 1; b++)
        coverage[b] = coverage_of(columns->plain + (size_t)b * BLOCK, BLOCK, channels, (float)opaque);
    const int last = (blocks - 1) * BLOCK;
    coverage[blocks - 1] = coverage_of(columns->plain + last, gi_row_samples(job->in) - last, channels, (float)opaque);
    for (int b = 0; b < blocks; b++)
        all |= coverage[b];
    /* These two borders bring pixels from elsewhere to the ends. */
    if (plan->window.border == GPUIMG_CONSTANT || (plan->window.border == GPUIMG_WRAP && all == MIXED))
        all = coverage[0] = coverage[blocks - 1] = MIXED;
    if (all == SOME_VISIBLE)
        return true;
    for (int b = 0; b < blocks; b++) {
        columns->reached[b] = 0;
        for (int near = GI_MAX(b - halo, 0); near <= GI_MIN(b + halo, blocks - 1); near++)
            columns->reached[b] |= coverage[near];
    }
    return false;
}

/* Writes the blocks that are not opaque, and returns false if there are none. */
GI_INLINE bool smooth_by_alpha(const struct job *job, uint8_t *to, const void *const *rows,
                               const struct columns *columns, int channels)
{
    const struct gi_window window = job->plan->window;
    const int blocks = GI_DIV_UP(gi_row_samples(job->in), BLOCK), pixels = BLOCK / channels;
    const int halo = GI_DIV_UP(window.anchor.x, pixels);
    if (find_coverage(job, columns, blocks, halo, channels))
        return false;
    for (int b = 0, summed = 0; b < blocks; b++)
        for (summed = GI_MAX(summed, b - halo); columns->reached[b] == MIXED && summed <= GI_MIN(b + halo, blocks - 1);
             summed++)
            sum_weighted_columns(columns->weighted, rows, job->plan, summed * pixels, channels);
    for (int c = 0; c < channels; c++)
        gi_extend_row(columns->weighted[c], job->in->width, sizeof(int32_t), window.anchor.x, window.anchor.x,
                      window.border);
    for (int b = 0; b < blocks; b++) {
        if (columns->reached[b] == MIXED)
            sum_weighted_row(to + (size_t)b * BLOCK, columns->weighted, job->plan, b * pixels, channels);
        else if (columns->reached[b] == SOME_CLEAR)
            memset(to + (size_t)b * BLOCK, 0, BLOCK);
    }
    return true;
}

/* In bytes, for each row of `struct columns`. */
static size_t row_size(const struct job *job, int channels)
{
    const size_t margin = GI_ROUND_UP((size_t)job->plan->window.anchor.x * channels, BLOCK);
    return GI_ROUND_UP((size_t)job->in->width * channels + 2 * margin + BLOCK, BLOCK) * sizeof(float);
}

static size_t scratch_size(const struct job *job)
{
    const int channels = job->in->channels;
    return row_size(job, channels) + (job->in->alpha ? (channels + 1) * row_size(job, 1) : 0);
}

static struct columns carve_columns(const struct job *job, void *scratch)
{
    const int channels = job->in->channels, reach = job->plan->window.anchor.x;
    memset(scratch, 0, scratch_size(job));
    struct columns columns = {.plain = (float *)gi_carve(&scratch, row_size(job, channels)) +
                                       GI_ROUND_UP(reach * channels, BLOCK)};
    if (!job->in->alpha)
        return columns;
    for (int c = 0; c < channels; c++)
        columns.weighted[c] = (int32_t *)gi_carve(&scratch, row_size(job, 1)) + GI_ROUND_UP(reach, BLOCK);
    columns.coverage = scratch;
    columns.reached = columns.coverage + job->in->width;
    return columns;
}

GI_VECTORIZED static void smooth_rows(const void *argument, int begin, int end, void *scratch)
{
    const struct job *job = argument;
    const struct gi_smooth *plan = job->plan;
    const struct gi_window window = plan->window;
    const int samples = gi_row_samples(job->in), channels = job->in->channels, reach = window.width / 2;
    const void *rows[GI_SMOOTH_MAX_WINDOW];
    float weights[GI_SMOOTH_MAX_WINDOW] = {0};
    for (int k = 0; k < window.width; k++)
        weights[k] = (float)plan->x_taps[k] / (float)plan->divisor;

    const struct columns columns = carve_columns(job, scratch);
    for (int y = begin; y < end; y++) {
        uint8_t *to = gi_row(job->out, y);
        gi_window_rows(rows, job->in, y - window.anchor.y, window.height, window.border, job->zeros);
        for (int at = 0; at < samples; at += BLOCK)
            sum_columns(columns.plain + at, rows, plan->y_taps, window.height, at);
        const bool is_weighted = job->in->alpha && (channels == 4 ? smooth_by_alpha(job, to, rows, &columns, 4)
                                                                  : smooth_by_alpha(job, to, rows, &columns, 2));
        gi_extend_row(columns.plain, job->in->width, channels * sizeof(float), reach, reach, window.border);
        for (int at = 0; at < samples; at += BLOCK)
            if (!is_weighted || columns.reached[at / BLOCK] == SOME_VISIBLE)
                sum_row(to + at, columns.plain + at, weights, reach, channels);
    }
}

int gi_smooth_cpu(gpuimg_ctx *cx, const struct gi_smooth *plan, const gpuimg_image *in, const gpuimg_image *out,
                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct job job = {plan, &in[i], &out[i], gi_zeros(cx, out[i].stride)};
        if (!job.zeros)
            return cx->status;
        GI_TRY(gi_parallel(cx, smooth_rows, &job, in[i].height, gi_row_samples(&in[i]), scratch_size(&job)));
        gpuimg_free(cx, job.zeros);
    }
    return GPUIMG_OK;
}
