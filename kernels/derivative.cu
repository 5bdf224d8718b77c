/* Derivatives of u8, one or a pair, on the tensor cores. Bound by memory, most of it the wider result. */
#include "banded.cuh"
#include "ops/derivative.h"

using Filter = BandedFilter<2, 2, true>;
constexpr int PITCH = BANDED_PITCH<2>, TILE_ROWS = 64;

struct Term {
    const Bands *bands;
    int start; /* undoes the filter's offset */
};

template <class Out>
static __device__ __forceinline__ Out saturate(int x)
{
    if constexpr (std::is_same_v<Out, float>)
        return (float)x;
    else
        return (Out)min(max(x, LOWEST<Out>), HIGHEST<Out>);
}

template <class Out, bool PAIRED>
static __global__ void __launch_bounds__(BANDED_THREADS)
    derive(Term first, Term second, gi_blend_op op, gi_window window, Tiles tiles, gpuimg_image in, gpuimg_image out)
{
    uint8_t *tile = dynamic_shared<uint8_t>() + BandedOutput<Out>::SHARED;
    load_tile<PITCH, BANDED_THREADS>(tile, in, window, tiles);
    Filter filter(first.bands, tile), other = PAIRED ? Filter(second.bands, tile) : filter;
    BandedOutput<Out> output(dynamic_shared<uint8_t>(), out, tiles);
    for (int rows = min(TILE_ROWS, in.height - tiles.top()); rows > 0; rows -= 16) {
        int a[16], b[16] = {};
        filter.next(a, first.start);
        if constexpr (PAIRED)
            other.next(b, second.start);
        Vector<Out, 8> samples[2];
        if (PAIRED && op == GI_MAGNITUDE) {
#pragma unroll
            for (int k = 0; k < 16; k++)
                samples[k / 8].at[k % 8] =
                    store_as<Out>(gi_blend_samples_f32(GI_MAGNITUDE, 0, (float)a[k], (float)b[k]));
        } else {
#pragma unroll
            for (int k = 0; k < 16; k++)
                samples[k / 8].at[k % 8] = saturate<Out>(a[k] + b[k]);
        }
        output.put(samples[0], samples[1]);
    }
}

/* Centres the taps in a window of `side`, and returns their sum. */
static int byte_taps(int8_t *bytes, int side, int aperture, int order)
{
    double taps[GI_MAX_APERTURE];
    int count = gi_derivative_taps(taps, aperture, order), sum = 0;
    for (int k = 0; k < count; k++)
        sum += bytes[(side - count) / 2 + k] = (int8_t)taps[k];
    return sum;
}

static Term make_term(gpuimg_ctx *cx, const gpuimg_image &in, gi_window window, int aperture, int x_order, int y_order)
{
    int8_t x_taps[GI_MAX_APERTURE] = {}, y_taps[GI_MAX_APERTURE] = {};
    byte_taps(x_taps, window.width, aperture, x_order);
    const int y_sum = byte_taps(y_taps, window.height, aperture, y_order);
    return {make_bands(cx, in, window, x_taps, y_taps), -Filter::OFFSET * y_sum};
}

int gi_derive_bytes_gpu(gpuimg_ctx *cx, gi_derivative plan, const gpuimg_image *in, const gpuimg_image *out)
{
    const int side = GI_MAX(plan.aperture, 3);
    const gi_window window = gi_centred_window(side, side, plan.border);
    const Term first = make_term(cx, *in, window, plan.aperture, plan.order.x, plan.order.y);
    const Term second = plan.paired ? make_term(cx, *in, window, plan.aperture, plan.order.y, plan.order.x) : first;
    if (!first.bands || !second.bands)
        return cx->status;
    const Tiles tiles(*in, BANDED_WIDTH, TILE_ROWS);
    auto run = [&](auto zero) {
        using Out = decltype(zero);
        const Grid grid = {tiles.count(*in), BANDED_THREADS, BandedOutput<Out>::SHARED + (TILE_ROWS + 16) * PITCH};
        return launch(cx, plan.paired ? derive<Out, true> : derive<Out, false>, grid, first, second, plan.op, window,
                      tiles, *in, *out);
    };
    return out->type == GPUIMG_U8 ? run(uint8_t()) : out->type == GPUIMG_S16 ? run(int16_t()) : run(float());
}
