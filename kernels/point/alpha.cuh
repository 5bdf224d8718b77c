/* Weighting by alpha (ops/point/alpha.h) within other kernels. */
#pragma once

#include "ops/point/alpha.h"
#include "tile.cuh"

/* N samples of whole pixels, as one access. */
template <class T, int N>
using Samples = std::conditional_t<N == 4, Four<T>, Vector<T, N>>;

/* As floats, with each colour times its opacity. */
template <class T, int CHANNELS, int N = 4>
__device__ __forceinline__ Vector<float, N> premultiplied(const Samples<T, N> &samples)
{
    auto raised_at = [&](int k) {
        if constexpr (std::is_same_v<Samples<T, N>, uint32_t>)
            return raised_byte(samples, k);
        else
            return raised(samples.at[k]);
    };
    Vector<float, N> values;
#pragma unroll
    for (int alpha = CHANNELS - 1; alpha < N; alpha += CHANNELS) {
        values.at[alpha] = raised_at(alpha) - 0x1p23F;
        const float opacity = gi_opacity_f32(values.at[alpha], HIGHEST<T>);
#pragma unroll
        for (int k = alpha - CHANNELS + 1; k < alpha; k++)
            values.at[k] = weigh_raised(raised_at(k), opacity);
    }
    return values;
}

/* Opaque pixels skip the division. */
template <int CHANNELS, class Real, int N>
__device__ __forceinline__ void unpremultiply(Vector<Real, N> &sums, gi_weighting weighting)
{
#pragma unroll
    for (int first = 0; first < N; first += CHANNELS) {
        if (fabs(sums.at[first + CHANNELS - 1] - weighting.white) <= weighting.slack)
            continue;
        if constexpr (std::is_same_v<Real, float>)
            gi_unpremultiply_pixel_f32(sums.at + first, CHANNELS, weighting);
        else
            gi_unpremultiply_pixel_f64(sums.at + first, CHANNELS, weighting);
    }
}

template <class Real>
__device__ __forceinline__ void unpremultiply_four(Vector<Real, 4> &sums, gi_weighting weighting)
{
    if (weighting.channels == 4)
        unpremultiply<4>(sums, weighting);
    else
        unpremultiply<2>(sums, weighting);
}

template <class T, int N>
__device__ __forceinline__ Samples<T, N> store_pixel_as(const Vector<float, N> &pixel)
{
    if constexpr (N == 4)
        return store_as<T>(pixel);
    else
        return {store_as<T>(pixel.at[0]), store_as<T>(pixel.at[1])};
}

/* Calls `visit` with a zero of the sample type of an image that has alpha, and its channels as a constant's type. */
template <class Visit>
auto with_alpha_layout(const gpuimg_image &image, Visit visit)
{
    constexpr std::integral_constant<int, 2> two;
    constexpr std::integral_constant<int, 4> four;
    if (image.type == GPUIMG_U8)
        return image.channels == 4 ? visit(uint8_t(), four) : visit(uint8_t(), two);
    return image.channels == 4 ? visit(uint16_t(), four) : visit(uint16_t(), two);
}

/* In samples from the start of a tile of load_tile: the end of those that its outputs need. */
template <class T>
__device__ __forceinline__ int tile_end(const gpuimg_image &in, gi_window window, Tiles tiles)
{
    return tile_lead<T>(in, window) + min(tiles.width, gi_row_samples(&in) - tiles.left()) +
           gi_window_after(window) * in.channels;
}

/* The window for load_tile that fills whole chunks of 16 bytes, as is_tile_uniform needs. It adds less than one a side.
 */
template <class T>
__device__ __forceinline__ gi_window widened_to_chunks(const gpuimg_image &in, gi_window window, Tiles tiles)
{
    const int shift = in.channels / 2, end = tile_end<T>(in, window, tiles), after = gi_window_after(window);
    window.anchor.x = tile_lead<T>(in, window) >> shift;
    window.width = window.anchor.x + 1 + after + ((-end & (int)(16 / sizeof(T) - 1)) >> shift);
    return window;
}

/* Whether all of a tile is `opaque`; or, without that, transparent. The whole block must call it. */
template <int PITCH, int THREADS, class T>
__device__ __forceinline__ bool is_tile_uniform(const T *tile, const gpuimg_image &in, gi_window window, Tiles tiles,
                                                bool opaque)
{
    constexpr int CHUNK = 16 / sizeof(T), COLUMNS = PITCH / CHUNK, STEP = THREADS / COLUMNS;
    const int rows = min(tiles.height, in.height - tiles.top()) + window.height - 1;
    uint32_t even = 0, odd = 0; /* the bits of those words that differ from what is wanted */
    if (const int i = threadIdx.x % COLUMNS * CHUNK;
        i < tile_end<T>(in, window, tiles) && threadIdx.x < COLUMNS * STEP) {
#pragma unroll 4
        for (int row = threadIdx.x / COLUMNS; row < rows; row += STEP) {
            const uint4 chunk = *reinterpret_cast<const uint4 *>(tile + row * PITCH + i);
            even |= opaque ? ~(chunk.x & chunk.z) : chunk.x | chunk.z;
            odd |= opaque ? ~(chunk.y & chunk.w) : chunk.y | chunk.w;
        }
    }
    const uint32_t alpha_bits = sizeof(T) == 2 ? 0xFFFF0000 : in.channels == 4 ? 0xFF000000 : 0xFF00FF00;
    return !__syncthreads_or(((sizeof(T) == 2 && in.channels == 4 ? odd : odd | even) & alpha_bits) != 0);
}
