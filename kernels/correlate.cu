/* Correlation with any matrix. Past 3x3 it is bound by its multiply-adds, so a thread slides down each column of taps
 * for 16 outputs at once, and little else is issued. */
#include "ops/correlate.h"
#include "ops/reframe.h"
#include "slide.cuh"
#include "tile.cuh"

constexpr int THREADS = 256, PITCH = THREADS + 128, TILE_ROWS = 32, DOWN = 16;

template <class Real>
static __device__ __forceinline__ void store_column(const gpuimg_image &out, int i, int top, const Real (&sums)[DOWN])
{
    with_type(out.type, [&](auto zero) {
        auto *to = row_of<decltype(zero)>(out, top) + i;
#pragma unroll
        for (int k = 0; k < DOWN; k++, to += out.stride / sizeof zero)
            if (top + k < out.height)
                *to = store_as<decltype(zero)>(sums[k]);
    });
}

template <class In, class Real>
static __global__ void __launch_bounds__(THREADS)
    correlate_tile(gi_correlation plan, Tiles tiles, gpuimg_image in, gpuimg_image out)
{
    const gi_window &window = plan.window;
    In *tile = dynamic_shared<In>();
    load_tile<PITCH, THREADS>(tile, in, window, tiles);
    const int i = tiles.left() + threadIdx.x;
    if (i >= gi_row_samples(&in))
        return;
    const In *corner = tile + tile_lead<In>(in, window) - window.anchor.x * in.channels + threadIdx.x;
    for (int top = 0; top < min(TILE_ROWS, in.height - tiles.top()); top += DOWN) {
        Real sums[DOWN] = {};
        for (int x = 0; x < window.width; x++)
            slide(sums, static_cast<const Real *>(plan.taps) + x * window.height, window.height,
                  Stepping<In>{corner + top * PITCH + x * in.channels, PITCH});
        store_column(out, i, tiles.top() + top, sums);
    }
}

/* For windows too large for a tile. The rows of `extended` have their borders already. */
template <class In, class Real>
static __global__ void correlate_anywhere(gi_correlation plan, Cells cells, gpuimg_image extended, gpuimg_image out)
{
    const gi_window &window = plan.window;
    int i, strip;
    if (!cells.locate(i, strip))
        return;
    Real sums[DOWN] = {};
    for (int x = 0; x < window.width; x++)
        slide(sums, static_cast<const Real *>(plan.taps) + x * window.height, window.height,
              Descending<In>{extended, i + x * out.channels, strip * DOWN - window.anchor.y, window.border});
    store_column(out, i, strip * DOWN, sums);
}

template <class In, class Real>
static int correlate(gpuimg_ctx *cx, const gi_correlation &plan, const gpuimg_image &in, const gpuimg_image &out)
{
    const gi_window &window = plan.window;
    const size_t shared = (size_t)(TILE_ROWS + window.height - 1) * PITCH * sizeof(In);
    if (shared <= cx->max_shared && tile_reach<In>(in, window) <= PITCH - THREADS) {
        Tiles tiles(in, THREADS, TILE_ROWS);
        return launch(cx, correlate_tile<In, Real>, {tiles.count(in), THREADS, shared}, plan, tiles, in, out);
    }
    gpuimg_image extended;
    GI_TRY(gi_extend_rows(cx, window, &in, &extended));
    Cells cells = {gi_row_samples(&in), GI_DIV_UP(in.height, DOWN)};
    return launch(cx, correlate_anywhere<In, Real>, cells.grid(), plan, cells, extended, out);
}

int gi_correlate_gpu(gpuimg_ctx *cx, const gi_correlation *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    return with_slide_types(cx, *in, plan->work, [&](auto sample, auto real, const gpuimg_image &source) {
        return correlate<decltype(sample), decltype(real)>(cx, *plan, source, *out);
    });
}
