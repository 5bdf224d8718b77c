/* Pointwise arithmetic on two images. Bound by memory. */
#include "batch.cuh"
#include "ops/blend.h"

template <class Real, gi_blend_op OP>
static __global__ void blend(gi_blending plan, Cells cells, gpuimg_image a, gpuimg_image b, gpuimg_image out)
{
    int i, batch;
    if (!cells.locate(i, batch))
        return;
    Vector<Real, 4> first[BATCH], second[BATCH];
    load_reals(first, a, i, batch);
    load_reals(second, b, i, batch);
#pragma unroll
    for (int k = 0; k < 4 * BATCH; k++) {
        Real &x = first[k / 4].at[k % 4];
        x = plan.kept >> k % 4 & 1 ? x * (Real)plan.kept_scale
                                   : FOR_REAL(gi_blend_samples, OP, (Real)plan.amount, x, second[k / 4].at[k % 4]);
    }
    store_reals(first, out, i, batch);
}

int gi_blend_gpu(gpuimg_ctx *cx, gi_blending plan, const gpuimg_image *a, const gpuimg_image *b,
                 const gpuimg_image *out)
{
#define KERNELS(op) {blend<float, op>, blend<double, op>},
    static decltype(&blend<float, GI_SUM>) const kernels[][2] = {GI_BLEND_OPS(KERNELS)};
    Cells cells = batch_cells(GI_DIV_UP(gi_row_samples(a), 4), *a);
    return launch(cx, kernels[plan.op][gi_blend_work_type(plan, a, b, out) == GPUIMG_F64], cells.grid(), plan, cells,
                  *a, *b, *out);
}
