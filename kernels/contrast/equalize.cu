/* The table for equalising. Bound by counting the histogram; the table is made here so that the host need not wait. */
#include "common.cuh"
#include "ops/contrast/equalize.h"

/* One block, with a thread for each level. */
static __global__ void make_table(const gi_histogram *histogram, uint64_t pixels, uint8_t *table)
{
    __shared__ uint64_t counts[GI_LEVELS];
    counts[threadIdx.x] = histogram->counts[threadIdx.x];
    __syncthreads();
    uint64_t so_far = 0, lowest = 0;
    for (unsigned level = 0; level < GI_LEVELS; level++) {
        so_far += level <= threadIdx.x ? counts[level] : 0;
        lowest = lowest ? lowest : counts[level];
    }
    table[threadIdx.x] = gi_equalized(threadIdx.x, so_far, lowest, pixels);
}

int gi_equalizing_table_gpu(gpuimg_ctx *cx, const gpuimg_image *grey, uint8_t *table)
{
    const gpuimg_image no_mask = {};
    gi_histogram *histogram;
    GI_TRY(allocate(cx, histogram, 1));
    GI_TRY(gi_start_histogram_gpu(cx, grey, &no_mask, histogram));
    return launch(cx, make_table, {1, GI_LEVELS}, histogram, (uint64_t)grey->width * grey->height, table);
}
