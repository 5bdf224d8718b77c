#include "ops/contrast/equalize.h"

int gi_equalizing_table_cpu(gpuimg_ctx *cx, const gpuimg_image *grey, uint8_t *table)
{
    struct gi_histogram histogram;
    GI_TRY(gi_histogram_cpu(cx, grey, &(gpuimg_image){0}, &histogram));
    uint64_t so_far = 0, lowest = 0;
    for (int level = 0; level < GI_LEVELS; level++) {
        so_far += histogram.counts[level];
        lowest = lowest ? lowest : so_far;
        table[level] = gi_equalized(level, so_far, lowest, (uint64_t)grey->width * grey->height);
    }
    return GPUIMG_OK;
}
