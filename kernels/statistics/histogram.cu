/* Counts the values of u8. Bound by atomic steps in shared memory, one a sample. Each lane has its own column of
 * counters, in its own bank, so that a warp's step takes one pass whatever the picture. */
#include "ops/statistics/histogram.h"
#include "point/row_batch.cuh"

constexpr int THREADS = 1024, BLOCKS_PER_MULTIPROCESSOR = 2, SAMPLES = 16;

/* Zeros between launches, which spares each a fill. */
struct Totals {
    unsigned long long counts[GI_LEVELS];
    unsigned finished_blocks;
};

/* The last block to finish moves the totals to `out`. */
static __global__ void __launch_bounds__(THREADS)
    count_values(Cells cells, gpuimg_image in, gpuimg_image mask, Totals *totals, gi_histogram *out)
{
    __shared__ unsigned counts[GI_LEVELS][WARP];
    const int lane = threadIdx.x % WARP;
    for (int x = threadIdx.x / WARP; x < GI_LEVELS; x += THREADS / WARP)
        counts[x][lane] = 0;
    __syncthreads();

    int i, batch;
    for (size_t cell = (size_t)blockIdx.x * THREADS + threadIdx.x; cells.locate(cell, i, batch);
         cell += (size_t)gridDim.x * THREADS) {
        const int rows = min(BATCH, in.height - BATCH * batch),
                  samples = min(SAMPLES, gi_row_samples(&in) - SAMPLES * i);
        if (rows == BATCH && samples == SAMPLES && !mask.data) {
            Vector<uint32_t, 4> vectors[BATCH];
            load_batch(vectors, in, i, batch);
#pragma unroll
            for (int k = 0; k < BATCH * SAMPLES; k++)
                atomicAdd(&counts[vectors[k / SAMPLES].at[k / 4 % 4] >> k % 4 * 8 & 0xFF][lane], 1);
            continue;
        }
        for (int at = SAMPLES * i; at < SAMPLES * i + samples; at++)
            for (int y = BATCH * batch; y < BATCH * batch + rows; y++)
                if (!mask.data || row_of<uint8_t>(mask, y)[at / in.channels])
                    atomicAdd(&counts[row_of<uint8_t>(in, y)[at]][lane], 1);
    }
    __syncthreads();

    if (threadIdx.x < GI_LEVELS) {
        unsigned long long total = 0;
        for (int k = 0; k < WARP; k++)
            total += counts[threadIdx.x][(lane + k) % WARP];
        atomicAdd(&totals->counts[threadIdx.x], total);
        __threadfence();
    }
    __syncthreads(); /* all of the block's counts are in before it is called finished */
    const bool is_last = __syncthreads_or(threadIdx.x == 0 && atomicAdd(&totals->finished_blocks, 1) == gridDim.x - 1);
    if (is_last && threadIdx.x < GI_LEVELS)
        out->counts[threadIdx.x] = atomicExch(&totals->counts[threadIdx.x], 0);
    if (is_last && threadIdx.x == 0)
        totals->finished_blocks = 0;
}

static void clear_totals(const void *, void *totals)
{
    *static_cast<Totals *>(totals) = {};
}

int gi_start_histogram_gpu(gpuimg_ctx *cx, const gpuimg_image *in, const gpuimg_image *mask, gi_histogram *out)
{
    auto *totals = static_cast<Totals *>(const_cast<void *>(gi_table(cx, clear_totals, "", 0, sizeof(Totals))));
    if (!totals)
        return cx->status;
    const Cells cells = batch_cells(GI_DIV_UP(gi_row_samples(in), SAMPLES), *in);
    const size_t needed = GI_DIV_UP((size_t)cells.columns * cells.rows, THREADS);
    const size_t resident = (size_t)cx->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    return launch(cx, count_values, {GI_MIN(needed, resident), THREADS}, cells, *in, *mask, totals, out);
}

int gi_histogram_gpu(gpuimg_ctx *cx, const gpuimg_image *in, const gpuimg_image *mask, gi_histogram *out)
{
    auto *host = static_cast<gi_histogram *>(gi_cuda_mailbox(cx, sizeof *out));
    if (!host)
        return cx->status;
    GI_TRY(gi_start_histogram_gpu(cx, in, mask, host));
    GI_TRY(gi_cuda_wait(cx));
    memcpy(out, host, sizeof *out);
    return GPUIMG_OK;
}
