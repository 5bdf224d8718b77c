/* Derivatives of u8, one or a pair, on the tensor cores. Bound by memory, most of it the wider result. */
#include "banded.cuh"
#include "derivative.cuh"

using Filter = BandedFilter<2, 2, true>;
constexpr int PITCH = BANDED_PITCH<2>, TILE_ROWS = 64;

struct Term {
    const Bands *bands;
    int start; /* undoes the filter's offset */
};

/* Left to itself, ptxas would spill a register of the single derivative to f32, to fit more blocks. */
template <class Out, bool PAIRED>
static __global__ void __launch_bounds__(BANDED_THREADS, sizeof(Out) == 4 && !PAIRED ? 2 : 0)
    derive(Term first, Term second, gi_pairwise_op op, gi_window window, Tiles tiles, gpuimg_image in, gpuimg_image out)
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
        const bool as_magnitudes = PAIRED && op == GI_MAGNITUDE;
        output.put(combine<Out, 8>(as_magnitudes, a, b), combine<Out, 8>(as_magnitudes, a + 8, b + 8));
    }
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
    if (side == 3 && in->channels == 1)
        return derive_3x3(cx, plan, *in, *out);
    const gi_window window = gi_centred_window(side, side, plan.border);
    const Term first = make_term(cx, *in, window, plan.aperture, plan.order.x, plan.order.y);
    const Term second = plan.paired ? make_term(cx, *in, window, plan.aperture, plan.order.y, plan.order.x) : first;
    if (!first.bands || !second.bands)
        return cx->status;
    const Tiles tiles(*in, BANDED_WIDTH, TILE_ROWS);
    return with_derivative_type(out->type, [&](auto zero) {
        using Out = decltype(zero);
        const Grid grid = {tiles.count(*in), BANDED_THREADS, BandedOutput<Out>::SHARED + (TILE_ROWS + 16) * PITCH};
        return launch(cx, plan.paired ? derive<Out, true> : derive<Out, false>, grid, first, second, plan.op, window,
                      tiles, *in, *out);
    });
}
