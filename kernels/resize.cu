/* Resizing in two passes. When shrinking, the first reads the whole image and is bound by memory; what it leaves
 * for the second is small. Two passes also keep a thread's loop short when the ratio is large. */
#include "common.cuh"
#include "ops/resize.h"

template <class In, class Real>
static __global__ void resample_columns(gi_resize_axis axis, Cells cells, gpuimg_image in, gpuimg_image out)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    const gi_span span = axis.spans[y];
    const Real *weights = static_cast<const Real *>(axis.weights) + (size_t)y * axis.pitch;
    Vector<Real, 4> sums = {};
#pragma unroll 4
    for (int k = 0; k < span.count; k++) {
        const auto samples = row_of<Vector<In, 4>>(in, span.first + k)[i];
        for (int s = 0; s < 4; s++)
            sums.at[s] = fma(weights[k], (Real)samples.at[s], sums.at[s]);
    }
    row_of<Vector<Real, 4>>(out, y)[i] = sums;
}

template <class Real, class Out>
static __global__ void resample_rows(gi_resize_axis axis, Cells cells, gpuimg_image in, gpuimg_image out)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    const int x = i / in.channels;
    const gi_span span = axis.spans[x];
    const Real *weights = static_cast<const Real *>(axis.weights) + (size_t)x * axis.pitch;
    const Real *samples = row_of<Real>(in, y) + i + (span.first - x) * in.channels;
    Real sum = 0;
    for (int k = 0; k < span.count; k++)
        sum = fma(weights[k], samples[k * in.channels], sum);
    row_of<Out>(out, y)[i] = store_as<Out>(sum);
}

int gi_resize_gpu(gpuimg_ctx *cx, const gi_resizing *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    gpuimg_image between;
    GI_TRY(gi_alloc_scratch(cx, in->width, out->height, in->channels, gi_work_type(in->type, in->type), &between));
    Cells columns = {GI_DIV_UP(gi_row_samples(in), 4), out->height}, rows = {gi_row_samples(out), out->height};
    return with_type(in->type, [&](auto zero) {
        using T = decltype(zero);
        GI_TRY(launch(cx, resample_columns<T, WorkType<T>>, columns.grid(), plan->y, columns, *in, between));
        return launch(cx, resample_rows<WorkType<T>, T>, rows.grid(), plan->x, rows, between, *out);
    });
}
