/* The box filter. Small windows on u8 go to the tensor cores; the rest take five passes, each bound by memory. */
#include "columns.cuh"
#include "ops/box.h"
#include "ops/smooth.h"

namespace
{
template <class Sample, class Total>
struct Sum {
    using In = Sample;
    using Out = Total;
    static constexpr Total identity = 0;
    static __device__ Total fold(Total a, Total b) { return a + b; }
};
} // namespace

template <class Total>
static __global__ void divide(double area, Cells cells, gpuimg_image sums, gpuimg_image out)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    const auto totals = row_of<Vector<Total, 4>>(sums, y)[i];
    Vector<double, 4> means;
    for (int k = 0; k < 4; k++)
        means.at[k] = totals.at[k] / area;
    store4(out, i, y, means);
}

template <class Sample>
static int large_box(gpuimg_ctx *cx, gi_window window, const gpuimg_image &in, const gpuimg_image &out)
{
    constexpr bool bytes = std::is_same_v<Sample, uint8_t>;
    using Total = std::conditional_t<bytes, uint32_t, double>;
    const gpuimg_type storage = bytes ? GPUIMG_S32 : GPUIMG_F64;
    gpuimg_image once = {}, twice = {};
    GI_TRY((fold_and_transpose<Sum<Sample, Total>>(cx, down_columns(window), in, storage, once)));
    GI_TRY((fold_and_transpose<Sum<Total, Total>>(cx, along_rows(window), once, storage, twice)));
    Cells cells = {GI_DIV_UP(gi_row_samples(&in), 4), in.height};
    return launch(cx, divide<Total>, cells.grid(), (double)window.width * window.height, cells, twice, out);
}

int gi_box_gpu(gpuimg_ctx *cx, gi_window window, const gpuimg_image *in, const gpuimg_image *out)
{
    const uint32_t area = window.width * window.height;
    if (in->type == GPUIMG_U8 && out->type == GPUIMG_U8 && in->channels <= GI_SMOOTH_MAX_CHANNELS && area > 1 &&
        GI_MAX(window.width, window.height) <= GI_SMOOTH_MAX_WINDOW) {
        gi_smooth plan = {window, {}, {}, true, area};
        memset(plan.x_taps, 1, window.width);
        memset(plan.y_taps, 1, window.height);
        return gi_smooth_gpu(cx, &plan, in, out);
    }
    return with_type(in->type, [&](auto zero) { return large_box<decltype(zero)>(cx, window, *in, *out); });
}
