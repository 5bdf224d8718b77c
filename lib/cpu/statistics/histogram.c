#include "ops/statistics/histogram.h"
#include "cpu/cpu.h"

#include <stdatomic.h>

enum { COPIES = 8 }; /* so that a run of equal samples does not wait on one counter */

struct job {
    const gpuimg_image *in, *mask;
    _Atomic uint64_t *totals;
};

static void count_row(uint64_t (*restrict counts)[GI_LEVELS], const uint8_t *restrict row, size_t samples)
{
    size_t i = 0;
    for (; i + COPIES <= samples; i += COPIES)
        for (size_t k = 0; k < COPIES; k++)
            counts[k][row[i + k]]++;
    for (; i < samples; i++)
        counts[0][row[i]]++;
}

static void count_rows(const void *argument, int begin, int end, void *scratch)
{
    const struct job *job = argument;
    const int samples = gi_row_samples(job->in), channels = job->in->channels;
    uint64_t(*counts)[GI_LEVELS] = memset(scratch, 0, COPIES * sizeof *counts);
    for (int y = begin; y < end; y++) {
        const uint8_t *row = gi_row(job->in, y), *mask = job->mask->data ? gi_row(job->mask, y) : NULL;
        if (!mask)
            count_row(counts, row, samples);
        for (int x = 0; mask && x < job->in->width; x++)
            for (int c = 0; c < channels; c++)
                counts[(unsigned)x % COPIES][row[x * channels + c]] += mask[x] != 0;
    }
    for (int k = 0; k < COPIES; k++)
        for (int x = 0; x < GI_LEVELS; x++)
            job->totals[x] += counts[k][x];
}

int gi_histogram_cpu(gpuimg_ctx *cx, const gpuimg_image *in, const gpuimg_image *mask, struct gi_histogram *out)
{
    _Atomic uint64_t totals[GI_LEVELS] = {0};
    GI_TRY(gi_parallel(cx, count_rows, &(struct job){in, mask, totals}, in->height, gi_row_samples(in),
                       COPIES * sizeof out->counts));
    for (int x = 0; x < GI_LEVELS; x++)
        out->counts[x] = totals[x];
    return GPUIMG_OK;
}

struct digit_job {
    const gpuimg_image *keys;
    struct gi_digit digit;
    _Atomic uint64_t *totals;
};

static void count_digits_in_rows(const void *argument, int begin, int end, void *scratch)
{
    const struct digit_job job = *(const struct digit_job *)argument;
    const int samples = gi_row_samples(job.keys), size = gi_type_size(job.keys->type);
    uint64_t *counts =
        memset(scratch, 0, (1 + GI_DIGITS) * sizeof *counts); /* the first is of those that do not count */
    for (int y = begin; y < end; y++) {
        const void *row = gi_row(job.keys, y);
        for (int i = 0; i < samples; i++)
            counts[1 + gi_digit_of(job.digit, gi_unsigned_key(row, size, i))]++;
    }
    for (int digit = 0; digit < GI_DIGITS; digit++)
        if (counts[1 + digit])
            job.totals[digit] += counts[1 + digit];
}

int gi_count_digits_cpu(gpuimg_ctx *cx, const gpuimg_image *keys, struct gi_digit digit, uint64_t *counts)
{
    const struct digit_job job = {keys, digit, memset(counts, 0, GI_DIGITS * sizeof *counts)};
    return gi_parallel(cx, count_digits_in_rows, &job, keys->height, gi_row_samples(keys) / 4,
                       (1 + GI_DIGITS) * sizeof *counts);
}
