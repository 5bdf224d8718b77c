/* A perspective warp, a thread to a pixel. Bound by its narrow loads, which the cache serves: a thread block is a
 * tile, so that it reads one patch of the input at any angle. */
#include "common.cuh"
#include "ops/warp.h"

constexpr int TILE_WIDTH = WARP, TILE_HEIGHT = 8;

template <int TAPS, class Real>
struct Neighbours {
    int at[TAPS];
    Real weights[TAPS];

    __device__ Neighbours(gi_footing footing, int side, gpuimg_border border)
    {
        if constexpr (std::is_same_v<Real, float>)
            gi_neighbours_f32(footing, TAPS, side, border, at, weights);
        else
            gi_neighbours_f64(footing, TAPS, side, border, at, weights);
    }
};

/* CHANNELS is 0 for any number. A known one lets all of a pixel's loads be under way at once. */
template <class T, int TAPS, int CHANNELS>
static __global__ void warp(gi_warping plan, unsigned tiles_across, gpuimg_image in, gpuimg_image out)
{
    using Real = WorkType<T>;
    const int x = blockIdx.x % tiles_across * TILE_WIDTH + threadIdx.x % TILE_WIDTH;
    const int y = blockIdx.x / tiles_across * TILE_HEIGHT + threadIdx.x / TILE_WIDTH;
    if (x >= out.width || y >= out.height)
        return;
    gi_footing across, down;
    gi_warp_pixel(&plan, TAPS, x, y, &across, &down);
    const Neighbours<TAPS, Real> columns(across, in.width, plan.border), rows(down, in.height, plan.border);

    const int channels = CHANNELS ? CHANNELS : in.channels;
    for (int c = 0; c < channels; c++) {
        Real sum = 0;
#pragma unroll
        for (int j = 0; j < TAPS; j++) {
            Real row_sum = 0;
#pragma unroll
            for (int i = 0; i < TAPS; i++) {
                const Real sample = to_real<Real>(__ldg(row_of<T>(in, rows.at[j]) + columns.at[i] * channels + c));
                row_sum = FOR_REAL(gi_add_weighted, row_sum, columns.weights[i], sample, std::is_integral_v<T>);
            }
            sum = FOR_REAL(gi_add_weighted, sum, rows.weights[j], row_sum, std::is_integral_v<T>);
        }
        row_of<T>(out, y)[x * channels + c] = store_as<T>(sum);
    }
}

template <class T, int CHANNELS>
static auto kernel_for(int taps)
{
    return taps == 1 ? warp<T, 1, CHANNELS> : taps == 2 ? warp<T, 2, CHANNELS> : warp<T, 4, CHANNELS>;
}

int gi_warp_gpu(gpuimg_ctx *cx, const gi_warping *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    const unsigned tiles_across = GI_DIV_UP(out->width, TILE_WIDTH);
    const Grid grid = {(size_t)tiles_across * GI_DIV_UP(out->height, TILE_HEIGHT), TILE_WIDTH * TILE_HEIGHT};
    auto kernel = in->type == GPUIMG_U8 && in->channels == 3
                      ? kernel_for<uint8_t, 3>(plan->taps)
                      : with_type(in->type, [&](auto zero) { return kernel_for<decltype(zero), 0>(plan->taps); });
    return launch(cx, kernel, grid, *plan, tiles_across, *in, *out);
}
