/* A thread block sums a band, and a thread four of its slots. Bound by arithmetic in f64, a dozen steps a sample. */
#include "common.cuh"
#include "ops/moments.h"

constexpr int AHEAD = 4; /* vectors loaded before the first is used */

template <class T>
static __global__ void sum_band(int band_rows, gpuimg_image in, gpuimg_image mask, gi_moments *out)
{
    const int top = blockIdx.x * band_rows, samples = gi_row_samples(&in);
    gi_slot slots[GI_SLOT_GROUP] = {};
    for (int y = top; y < min(top + band_rows, in.height); y++) {
        for (int first = GI_SLOT_GROUP * threadIdx.x; first < samples; first += AHEAD * GI_SLOTS) {
            Vector<T, GI_SLOT_GROUP> vectors[AHEAD] = {};
#pragma unroll
            for (int k = 0; k < AHEAD; k++)
                if (first + k * GI_SLOTS < samples)
                    vectors[k] = row_of<Vector<T, GI_SLOT_GROUP>>(in, y)[(first + k * GI_SLOTS) / GI_SLOT_GROUP];
#pragma unroll
            for (int k = 0; k < AHEAD * GI_SLOT_GROUP; k++) {
                const int s = k % GI_SLOT_GROUP, i = first + k / GI_SLOT_GROUP * GI_SLOTS + s;
                if (i < samples && (!mask.data || row_of<uint8_t>(mask, y)[i / in.channels]))
                    slots[s] = gi_add_to_slot(slots[s], vectors[k / GI_SLOT_GROUP].at[s]);
            }
        }
    }

    __shared__ gi_moments groups[GI_SLOT_GROUPS];
    gi_moments mine = {};
#pragma unroll
    for (const gi_slot &slot : slots)
        mine = gi_merge_moments(mine, gi_close_slot(slot));
    for (unsigned half = GI_SLOT_GROUPS / 2; half; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half)
            groups[threadIdx.x] = mine;
        __syncthreads();
        if (threadIdx.x < half)
            mine = gi_merge_moments(mine, groups[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = mine;
}

int gi_moments_gpu(gpuimg_ctx *cx, gi_bands bands, const gpuimg_image *in, const gpuimg_image *mask, gi_moments *out)
{
    auto *host = static_cast<gi_moments *>(gi_cuda_mailbox(cx, bands.count * sizeof *out));
    if (!host)
        return cx->status;
    GI_TRY(with_type(in->type, [&](auto zero) {
        return launch(cx, sum_band<decltype(zero)>, {(size_t)bands.count, GI_SLOT_GROUPS}, bands.rows, *in, *mask,
                      host);
    }));
    GI_TRY(gi_cuda_wait(cx));
    memcpy(out, host, bands.count * sizeof *out);
    return GPUIMG_OK;
}
