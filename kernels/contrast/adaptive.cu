/* The adaptive threshold: a box's sums on the tensor cores, each compared with its pixel as it comes. Bound by memory.
 *
 * The area is odd, so the rounded mean less the offset is below the pixel just where
 * sum + area / 2 - (pixel + offset) area is negative, and nothing is divided. */
#include "filter/banded.cuh"
#include "ops/contrast/contrast.h"

constexpr int TILE_ROWS = 96;

/* Eight sums, each short of (255 - pixel) times the area, to 255 where the whole is negative and else to 0. */
static __device__ __forceinline__ EightBytes compare(const int *sums, const uint8_t *pixels, uint32_t area)
{
    auto words = *reinterpret_cast<const EightBytes *>(pixels);
#pragma unroll
    for (int k = 0; k < 2; k++, sums += 4) {
        const uint32_t inverted = ~words.at[k];
        auto signs = [](uint32_t first, uint32_t second) { return __byte_perm(first, second, 0x73); };
        words.at[k] = __byte_perm(
            signs(__dp2a_lo(area, inverted, (uint32_t)sums[0]), __dp2a_lo(area << 16, inverted, (uint32_t)sums[1])),
            signs(__dp2a_hi(area, inverted, (uint32_t)sums[2]), __dp2a_hi(area << 16, inverted, (uint32_t)sums[3])),
            0x5410);
    }
    return words;
}

template <int STEPS, int GROUPS>
static __global__ void __launch_bounds__(BANDED_THREADS)
    threshold_by_mean(const Bands *bands, int offset, gi_window window, Tiles tiles, gpuimg_image in, gpuimg_image out)
{
    constexpr int PITCH = BANDED_PITCH<STEPS>;
    uint8_t *tile = dynamic_shared<uint8_t>() + BandedOutput<uint8_t>::SHARED;
    load_tile<PITCH, BANDED_THREADS>(tile, in, window, tiles);
    BandedFilter<STEPS, GROUPS, false> filter(bands, tile);
    BandedOutput<uint8_t> output(dynamic_shared<uint8_t>(), out, tiles);
    const int area = window.width * window.height;
    const uint8_t *pixels = tile + (window.anchor.y + threadIdx.x % WARP / 4) * PITCH + tile_lead<uint8_t>(in, window) +
                            threadIdx.x / WARP * 32 + threadIdx.x % 4 * 8;
    for (int rows = min(TILE_ROWS, in.height - tiles.top()); rows > 0; rows -= 16, pixels += 16 * PITCH) {
        int sums[16];
        filter.next(sums, area / 2 - (UINT8_MAX + offset) * area);
        output.put(compare(sums, pixels, area), compare(sums + 8, pixels + 8 * PITCH, area));
    }
}

template <int STEPS, int GROUPS>
static int run(gpuimg_ctx *cx, const Bands *bands, int offset, gi_window window, const gpuimg_image &in,
               const gpuimg_image &out)
{
    const Tiles tiles(in, BANDED_WIDTH, TILE_ROWS);
    const size_t shared = BandedOutput<uint8_t>::SHARED + (TILE_ROWS + 16 * (GROUPS - 1)) * BANDED_PITCH<STEPS>;
    return launch(cx, threshold_by_mean<STEPS, GROUPS>, {tiles.count(in), BANDED_THREADS, shared}, bands, offset,
                  window, tiles, in, out);
}

int gi_threshold_by_mean_gpu(gpuimg_ctx *cx, gi_window window, int offset, const gpuimg_image *grey,
                             const gpuimg_image *out)
{
    uint8_t ones[16 * MAX_GROUPS];
    memset(ones, 1, sizeof ones);
    const Bands *bands = make_bands(cx, *grey, window, ones, ones);
    if (!bands)
        return cx->status;
    auto with_room = window.width <= 17 ? run<2, 2> : window.width <= 33 ? run<2, 3> : run<3, 4>;
    return with_room(cx, bands, offset, window, *grey, *out);
}
