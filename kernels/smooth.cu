/* Gaussian and box filters of u8 on the tensor cores. In floats, 13 taps already take longer than the memory does.
 * As products with banded matrices of taps, both passes cost a few instructions a sample whatever the window, are
 * exact, and leave the kernel bound by memory.
 *
 * A warp takes 32 columns and walks down them 16 rows at a time. Lane 4g + t holds the fragments of mma.m16n8k32:
 *   along rows:    taps (16 columns out, 32 in) times pixels (32 columns in, 8 rows), giving 16-bit sums;
 *   down columns:  taps (16 rows out, 32 in) times those sums' low bytes (32 rows in, 8 columns), and their high bytes.
 * The order of rows and columns within a fragment is ours to choose, by permuting the taps. It is chosen so that the
 * first product leaves each sum in the lane that feeds it to the second, and the second leaves 8 neighbouring samples
 * in each lane. So nothing but the input passes through shared memory. */
#include "ops/smooth.h"
#include "tile.cuh"

#include <stdlib.h>

constexpr int WARPS = 8, TILE_WIDTH = WARPS * 32;
constexpr int MAX_STEPS = 7, MAX_GROUPS = 4; /* of 32 columns and of 16 rows, that one output fragment depends on */

/* Every register that a banded matrix needs, by the distance from the output to the register's first input. */
struct Bands {
    uint32_t across[32 + 32 * MAX_STEPS]; /* from -32: four neighbouring samples */
    uint32_t down[16 + 16 * MAX_GROUPS];  /* from -16: rows 0, 1, 8 and 9 */
};

struct BandsKey {
    gi_smooth plan;
    int channels, skip;
};

static void fill_bands(const void *argument, void *table)
{
    const auto &[plan, channels, skip] = *static_cast<const BandsKey *>(argument);
    Bands &bands = *static_cast<Bands *>(table) = {};
    for (int b = 0; b < 4; b++) {
        for (int k = 0; k < plan.window.width; k++)
            bands.across[32 + skip + k * channels - b] |= (uint32_t)plan.x_taps[k] << 8 * b;
        for (int k = 0; k < plan.window.height; k++)
            bands.down[16 + k - (b / 2 * 8 + b % 2)] |= (uint32_t)plan.y_taps[k] << 8 * b;
    }
}

/* An odd multiple of 16 bytes, so that the eight rows of a matrix lie in different banks. */
template <int STEPS>
constexpr int PITCH = TILE_WIDTH + 32 * (STEPS - 1) + 16;

/* 16 rows of sums along rows. Word j of lane 4g + t has column 8 (g / 2) + 2j + g % 2 of rows 2t + {0, 1, 8, 9}. */
struct RowSums {
    uint32_t low[4], high[4];
};

template <int STEPS>
static __device__ __forceinline__ RowSums sum_rows(const uint32_t (&taps)[STEPS][2][4], const uint8_t *lane_row)
{
    int sums[2][2][4] = {};
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        uint32_t pixels[4];
        load_matrices(pixels, lane_row + 32 * step);
#pragma unroll
        for (int m = 0; m < 2; m++) {
            multiply_bytes(sums[m][0], taps[step][m], pixels[0], pixels[1]);
            multiply_bytes(sums[m][1], taps[step][m], pixels[2], pixels[3]);
        }
    }
    RowSums packed;
#pragma unroll
    for (int j = 0; j < 4; j++) {
        const int *upper = &sums[j / 2][0][j % 2 * 2], *lower = &sums[j / 2][1][j % 2 * 2];
        const uint32_t a = __byte_perm(upper[0], upper[1], 0x5140), b = __byte_perm(lower[0], lower[1], 0x5140);
        packed.low[j] = __byte_perm(a, b, 0x5410);
        packed.high[j] = __byte_perm(a, b, 0x7632);
    }
    return packed;
}

/* Division by multiplying, which is exact for the divisors that a plan may have. */
struct Rounding {
    uint32_t divisor, reciprocal;
    bool ties_to_even;

    /* `sums` hold half the divisor already. */
    __device__ __forceinline__ void divide(uint32_t (&sums)[16]) const
    {
        if (ties_to_even) {
            for (uint32_t &sum : sums) {
                const uint32_t quotient = __umulhi(sum, reciprocal);
                sum = quotient * divisor == sum ? quotient & ~1U : quotient;
            }
        } else {
            for (uint32_t &sum : sums)
                sum = __umulhi(sum, reciprocal);
        }
    }
};

static __device__ __forceinline__ uint32_t pack_bytes(const uint32_t *values)
{
    return __byte_perm(__byte_perm(values[0], values[1], 0x40), __byte_perm(values[2], values[3], 0x40), 0x5410);
}

template <int STEPS, int GROUPS>
static __global__ void __launch_bounds__(WARPS *WARP)
    smooth(const Bands *__restrict__ bands, Rounding rounding, gi_window window, Tiles tiles, gpuimg_image in,
           gpuimg_image out)
{
    constexpr int PAIRS = GI_DIV_UP(GROUPS, 2);
    const int lane = threadIdx.x % WARP, g = lane / 4, t = lane % 4, left = threadIdx.x / WARP * 32;
    uint8_t *tile = dynamic_shared<uint8_t>();
    load_tile(tile, PITCH<STEPS>, in, window, tiles);
    if (tiles.left() + left >= gi_row_samples(&in))
        return;

    uint32_t across[STEPS][2][4], down[PAIRS][4];
#pragma unroll
    for (int r = 0; r < 4; r++) {
#pragma unroll
        for (int i = 0; i < 2 * STEPS; i++) {
            const int step = i / 2, m = i % 2, column = 8 * (g / 2) + 2 * (2 * m + r % 2) + g % 2;
            across[step][m][r] = bands->across[32 + 32 * step + 16 * (r / 2) + 4 * t - column];
        }
#pragma unroll
        for (int pair = 0; pair < PAIRS; pair++)
            down[pair][r] = bands->down[16 + 16 * (2 * pair + r / 2) + 2 * t - (g + 8 * (r % 2))];
    }

    const uint8_t *lane_row = tile + (lane % 8 + lane / 16 * 8) * PITCH<STEPS> + left + lane / 8 % 2 * 16;
    RowSums recent[2 * PAIRS] = {};
#pragma unroll
    for (int group = 1; group < GROUPS; group++, lane_row += 16 * PITCH<STEPS>)
        recent[group] = sum_rows(across, lane_row);

    const int bottom = min(tiles.top() + tiles.height, in.height);
    for (int top = tiles.top(); top < bottom; top += 16, lane_row += 16 * PITCH<STEPS>) {
#pragma unroll
        for (int group = 1; group < GROUPS; group++)
            recent[group - 1] = recent[group];
        recent[GROUPS - 1] = sum_rows(across, lane_row);

        uint32_t sums[16]; /* 8 samples of row g, then of row g + 8 */
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const int half = rounding.divisor / 2;
            int low[4] = {half, half, half, half}, high[4] = {};
#pragma unroll
            for (int pair = 0; pair < PAIRS; pair++) {
                multiply_bytes(low, down[pair], recent[2 * pair].low[j], recent[2 * pair + 1].low[j]);
                multiply_bytes(high, down[pair], recent[2 * pair].high[j], recent[2 * pair + 1].high[j]);
            }
#pragma unroll
            for (int r = 0; r < 4; r++)
                sums[r / 2 * 8 + 2 * j + r % 2] = 256 * high[r] + low[r];
        }
        rounding.divide(sums);
#pragma unroll
        for (int k = 0; k < 16; k += 8)
            if (top + g + k < bottom)
                row_of<uint2>(out, top + g + k)[(tiles.left() + left) / 8 + t] = {pack_bytes(sums + k),
                                                                                  pack_bytes(sums + k + 4)};
    }
}

/* Finds the instance with enough steps and groups. */
template <int STEPS = 2, int GROUPS = 2, class... Arguments>
static int launch_smooth(gpuimg_ctx *cx, int steps, int groups, Tiles tiles, const gpuimg_image &in,
                         const gpuimg_image &out, Arguments... arguments)
{
    if constexpr (STEPS < MAX_STEPS)
        if (steps > STEPS)
            return launch_smooth<STEPS + 1, GROUPS>(cx, steps, groups, tiles, in, out, arguments...);
    if constexpr (GROUPS < MAX_GROUPS)
        if (groups > GROUPS)
            return launch_smooth<STEPS, GROUPS + 1>(cx, steps, groups, tiles, in, out, arguments...);
    const size_t shared = (size_t)(tiles.height + 16 * (GROUPS - 1)) * PITCH<STEPS>;
    return launch(cx, smooth<STEPS, GROUPS>, {tiles.count(in), WARPS * WARP, shared}, arguments..., tiles, in, out);
}

int gi_smooth_gpu(gpuimg_ctx *cx, const gi_smooth *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    const gi_window &window = plan->window;
    const int lead = tile_lead(*in, window);
    const BandsKey key = {*plan, in->channels, lead - window.anchor.x * in->channels};
    auto bands = static_cast<const Bands *>(gi_table(cx, fill_bands, &key, sizeof key, sizeof(Bands)));
    if (!bands)
        return cx->status;

    const Rounding rounding = {plan->divisor, (uint32_t)GI_DIV_UP(1ULL << 32, plan->divisor),
                               plan->halves_to_even && plan->divisor % 2 == 0};
    const int steps = GI_DIV_UP(lead + 32 + gi_window_after(window) * in->channels, 32);
    const int groups = GI_DIV_UP(16 + window.height - 1, 16);
    const char *tune = getenv("TUNE_ROWS");
    Tiles tiles(*in, TILE_WIDTH, tune ? atoi(tune) : cx->max_shared >= 96 << 10 ? 128 : 64);
    return launch_smooth(cx, steps, groups, tiles, *in, *out, bands, rounding, window);
}
