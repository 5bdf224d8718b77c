/* Gaussian and box filters from u8 to u8. On the tensor cores they are bound by memory at any window.
 * A tile that alpha must weight takes about three times the instructions, and is bound by those. */
#include "banded.cuh"
#include "job_list.cuh"
#include "ops/filter/smooth.h"
#include "point/alpha.cuh"

/* Division by multiplying, which is exact for the divisors that a plan may have. It leaves each quotient in byte 2. */
struct Rounding {
    uint32_t divisor, reciprocal;
    bool ties_to_even;   /* which only an even divisor has */
    bool halves_to_even; /* whatever the divisor */

    /* `sums` hold half the divisor already. */
    template <int N>
    __device__ __forceinline__ void divide(int (&sums)[N]) const
    {
        if (ties_to_even) {
            for (int &sum : sums) {
                const uint32_t quotient = __umulhi(sum, reciprocal);
                sum = (quotient * divisor == (uint32_t)sum ? quotient & ~1U : quotient) << 16;
            }
        } else if (divisor != 1 << 16) {
            for (int &sum : sums)
                sum = __umulhi(sum, reciprocal) << 16;
        }
    }

    /* The same for sums of colour times alpha, and of alpha, which hold nothing more. Colours are gi_weighted_colour's,
     * but in byte 0: a quotient that is a little low is rounded into the fraction of 2^23, and its remainder says
     * whether to add one. */
    template <int CHANNELS>
    __device__ __forceinline__ void divide_by_alpha(int (&sums)[16]) const
    {
        constexpr uint32_t BITS_OF_ZERO = 0x4B000000;
        int alphas[16 / CHANNELS];
#pragma unroll
        for (int k = 0; k < 16; k += CHANNELS) {
            const uint32_t alpha_sum = max(sums[k + CHANNELS - 1], 1), twice = 2 * alpha_sum;
            const float inverse = __fdividef(1 - 0x1p-19F, (float)alpha_sum);
            alphas[k / CHANNELS] = sums[k + CHANNELS - 1] + divisor / 2;
#pragma unroll
            for (int c = k; c < k + CHANNELS - 1; c++) {
                const uint32_t estimate = __float_as_uint(fmaf((float)(uint32_t)sums[c], inverse, 0x1p23F));
                const uint32_t room = estimate * twice + (alpha_sum - BITS_OF_ZERO * twice - 2U * sums[c]);
                sums[c] = estimate + ((room - ((estimate | !halves_to_even) & 1)) >> 31);
            }
        }
        divide(alphas);
#pragma unroll
        for (int k = CHANNELS - 1; k < 16; k += CHANNELS)
            sums[k] = alphas[k / CHANNELS];
    }
};

/* Of the plain division, or with WEIGHTED channels of that by alpha. */
template <int WEIGHTED = 0>
static __device__ __forceinline__ Vector<uint8_t, 8> pack_quotients(const int *q)
{
    constexpr uint32_t FIRST_PAIR = !WEIGHTED       ? 0x62
                                    : WEIGHTED == 2 ? 0x60
                                                    : 0x40,
                       SECOND_PAIR = WEIGHTED ? 0x60 : 0x62;
    uint32_t words[2];
    for (int k = 0; k < 2; k++, q += 4)
        words[k] = __byte_perm(__byte_perm(q[0], q[1], FIRST_PAIR), __byte_perm(q[2], q[3], SECOND_PAIR), 0x5410);
    Vector<uint8_t, 8> bytes;
    memcpy(&bytes, words, sizeof bytes);
    return bytes;
}

/* Whether a lane's sums of alpha, with half the divisor, are those of opaque pixels. The image has `rows` from the
 * first of the 16 on. Sums beyond the image do not count. */
static __device__ __forceinline__ bool are_opaque(const int (&sums)[16], Rounding rounding, const gpuimg_image &in,
                                                  Tiles tiles, int rows)
{
    const int lane = threadIdx.x % WARP, row = lane / 4, opaque = UINT8_MAX * rounding.divisor + rounding.divisor / 2;
    const int left = gi_row_samples(&in) - tiles.left() - (int)(threadIdx.x / WARP * 32 + lane % 4 * 8);
    bool is_opaque = true;
#pragma unroll
    for (int k = 1; k < 16; k += 2)
        if (k % 4 == 3 || in.channels == 2)
            is_opaque &= sums[k] == opaque || k % 8 >= left || row + k / 8 * 8 >= rows;
    return is_opaque;
}

struct SmoothJob : Tiles {
    gpuimg_image in, out;
};
using SmoothJobs = JobList<SmoothJob>;

template <int STEPS, int GROUPS, bool HAS_ALPHA>
static __global__ void __launch_bounds__(BANDED_THREADS, STEPS + GROUPS <= 5 ? 3 : 2)
    smooth(const Bands *bands, Rounding rounding, gi_window window, const __grid_constant__ SmoothJobs jobs)
{
    constexpr int PITCH = BANDED_PITCH<STEPS>;
    const SmoothJob &job = jobs.mine();
    const Tiles tiles = job;
    uint8_t *tile = dynamic_shared<uint8_t>() + BandedOutput<uint8_t>::SHARED;
    load_tile<PITCH, BANDED_THREADS>(tile, job.in,
                                     HAS_ALPHA ? widened_to_chunks<uint8_t>(job.in, window, tiles) : window, tiles);
    BandedOutput<uint8_t> output(dynamic_shared<uint8_t>(), job.out, tiles);
    const int height = min(tiles.height, job.in.height - tiles.top()), channels = job.in.channels;
    int y = 0, sums[16];

    /* A tile whose first pixel is opaque is taken to be so until its sums show otherwise. */
    const int first_alpha =
        HAS_ALPHA ? tile[window.anchor.y * PITCH + tile_lead<uint8_t>(job.in, window) + channels - 1] : UINT8_MAX;
    if (first_alpha == UINT8_MAX) {
        for (BandedFilter<STEPS, GROUPS, false> filter(bands, tile); y < height; y += 16) {
            filter.next(sums, rounding.divisor / 2);
            const bool is_right = !HAS_ALPHA || are_opaque(sums, rounding, job.in, tiles, height - y);
            rounding.divide(sums);
            if constexpr (!HAS_ALPHA)
                output.put(pack_quotients(sums), pack_quotients(sums + 8));
            else if (!output.put_if(is_right, pack_quotients(sums), pack_quotients(sums + 8)))
                break;
        }
    }
    if constexpr (HAS_ALPHA) {
        if (y >= height)
            return;
        if (first_alpha == 0 && is_tile_uniform<PITCH, BANDED_THREADS>(tile, job.in, window, tiles, y, false)) {
            for (; y < height; y += 16)
                output.put({}, {});
            return;
        }
        BandedFilter<STEPS, GROUPS, false, true> filter(bands, tile + y * PITCH, AlphaProducts(channels));
        for (; y < height; y += 16) {
            filter.next(sums, 0);
            if (channels == 4) {
                rounding.divide_by_alpha<4>(sums);
                output.put(pack_quotients<4>(sums), pack_quotients<4>(sums + 8));
            } else {
                rounding.divide_by_alpha<2>(sums);
                output.put(pack_quotients<2>(sums), pack_quotients<2>(sums + 8));
            }
        }
    }
}

struct SmoothKernel {
    void (*function)(const Bands *, Rounding, gi_window, SmoothJobs);
    int extra_rows, pitch; /* of its tile */
};

/* Finds the instance with enough steps and groups. */
template <int STEPS = 2, int GROUPS = 2>
static SmoothKernel kernel_for(int steps, int groups, bool has_alpha)
{
    if constexpr (STEPS < MAX_STEPS)
        if (steps > STEPS)
            return kernel_for<STEPS + 1, GROUPS>(steps, groups, has_alpha);
    if constexpr (GROUPS < MAX_GROUPS)
        if (groups > GROUPS)
            return kernel_for<STEPS, GROUPS + 1>(steps, groups, has_alpha);
    return {has_alpha ? smooth<STEPS, GROUPS, true> : smooth<STEPS, GROUPS, false>, 16 * (GROUPS - 1),
            BANDED_PITCH<STEPS>};
}

/* Tall tiles share more of the window's rows, but small images must still fill the GPU. */
static int tile_height(const gpuimg_ctx *cx, int groups, const gpuimg_image *in, size_t count)
{
    const int tall = cx->max_shared < 96 << 10 ? 64 : groups == 2 ? 96 : 128;
    size_t tiles = 0;
    for (size_t i = 0; i < count; i++)
        tiles += Tiles(in[i], BANDED_WIDTH, tall).count(in[i]);
    return tiles < 2 * (size_t)cx->multiprocessors ? 32 : tall;
}

int gi_smooth_gpu(gpuimg_ctx *cx, const gi_smooth *plan, const gpuimg_image *in, const gpuimg_image *out, size_t count)
{
    const gi_window &window = plan->window;
    const int lead = tile_lead<uint8_t>(*in, window);
    const Bands *bands = make_bands(cx, *in, window, plan->x_taps, plan->y_taps);
    if (!bands)
        return cx->status;

    const Rounding rounding = {plan->divisor, (uint32_t)GI_DIV_UP(1ULL << 32, plan->divisor),
                               plan->halves_to_even && plan->divisor % 2 == 0, plan->halves_to_even != 0};
    const int steps = GI_DIV_UP(lead + 32 + gi_window_after(window) * in->channels, 32);
    const int groups = GI_DIV_UP(16 + window.height - 1, 16), height = tile_height(cx, groups, in, count);
    const SmoothKernel kernel = kernel_for(steps, groups, in->alpha);
    const size_t shared = BandedOutput<uint8_t>::SHARED + (size_t)(height + kernel.extra_rows) * kernel.pitch;
    SmoothJobs jobs;
    for (size_t i = 0; i < count; i++) {
        const Tiles tiles(in[i], BANDED_WIDTH, height);
        jobs.add({tiles, in[i], out[i]}, tiles.count(in[i]));
        if (jobs.is_full() || i == count - 1) {
            GI_TRY(launch(cx, kernel.function, {jobs.blocks, BANDED_THREADS, shared}, bands, rounding, window, jobs));
            jobs.clear();
        }
    }
    return GPUIMG_OK;
}
