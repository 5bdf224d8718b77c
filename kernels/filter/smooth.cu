/* Gaussian and box filters from u8 to u8. On the tensor cores they are bound by memory at any window.
 * A tile that alpha must weight takes three times the instructions and more registers, so it is left to a second
 * kernel. */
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

    /* The same for sums of colour times alpha, and of alpha, which hold nothing more. Colours are left
     * in byte 0: a quotient that is a little low is rounded into the fraction of 2^23, and its remainder says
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
static __device__ __forceinline__ EightBytes pack_quotients(const int *q)
{
    constexpr uint32_t SECOND_PAIR = WEIGHTED ? 0x60 : 0x62, FIRST_PAIR = WEIGHTED == 4 ? 0x40 : SECOND_PAIR;
    EightBytes words;
    for (int k = 0; k < 2; k++, q += 4)
        words.at[k] = __byte_perm(__byte_perm(q[0], q[1], FIRST_PAIR), __byte_perm(q[2], q[3], SECOND_PAIR), 0x5410);
    return words;
}

struct SmoothJob : Tiles {
    gpuimg_image in, out;
};
using SmoothJobs = JobList<SmoothJob>;

struct Smoothing {
    const Bands *bands;
    Rounding rounding;
    gi_window window;
    unsigned *mixed; /* with alpha: how many tiles are neither opaque nor transparent, and then their numbers */
};

/* As many blocks to a multiprocessor as fit without a spill. */
template <int STEPS, int GROUPS>
#if __CUDA_ARCH__ >= 1000
constexpr int PLAIN_BLOCKS = GROUPS == 2 && STEPS <= 3 ? 3 : (STEPS + GROUPS < 10 ? 2 : 1);
#else
constexpr int PLAIN_BLOCKS = GROUPS == 2 && STEPS <= 3 ? 3 : 2;
#endif

template <int STEPS, int GROUPS>
static __global__ void __launch_bounds__(BANDED_THREADS, PLAIN_BLOCKS<STEPS, GROUPS>)
    smooth(Smoothing plan, const __grid_constant__ SmoothJobs jobs)
{
    constexpr int PITCH = BANDED_PITCH<STEPS>;
    const SmoothJob &job = jobs.mine();
    const Tiles tiles = job;
    uint8_t *tile = dynamic_shared<uint8_t>() + BandedOutput<uint8_t>::SHARED;
    load_tile<PITCH, BANDED_THREADS>(
        tile, job.in, plan.mixed ? widened_to_chunks<uint8_t>(job.in, plan.window, tiles) : plan.window, tiles);
    BandedOutput<uint8_t> output(dynamic_shared<uint8_t>(), job.out, tiles);
    int rows = min(tiles.height, job.in.height - tiles.top());
    auto is_uniform = [&](bool opaque) {
        return is_tile_uniform<PITCH, BANDED_THREADS>(tile, job.in, plan.window, tiles, opaque);
    };
    if (plan.mixed && !is_uniform(true)) {
        if (is_uniform(false)) {
            for (; rows > 0; rows -= 16)
                output.put(EightBytes(), EightBytes());
        } else if (threadIdx.x == 0) {
            plan.mixed[1 + atomicAdd(plan.mixed, 1U)] = blockIdx.x;
        }
        return;
    }
    for (BandedFilter<STEPS, GROUPS, false> filter(plan.bands, tile); rows > 0; rows -= 16) {
        int sums[16];
        filter.next(sums, plan.rounding.divisor / 2);
        plan.rounding.divide(sums);
        output.put(pack_quotients(sums), pack_quotients(sums + 8));
    }
}

/* The blocks take turns at the tiles that `smooth` has left. */
template <int STEPS, int GROUPS>
static __global__ void __launch_bounds__(BANDED_THREADS, STEPS + GROUPS <= 6 ? 2 : 1)
    smooth_by_alpha(Smoothing plan, const __grid_constant__ SmoothJobs jobs)
{
    uint8_t *tile = dynamic_shared<uint8_t>() + BandedOutput<uint8_t>::SHARED;
    for (unsigned turn = blockIdx.x; turn < *plan.mixed; turn += gridDim.x) {
        const unsigned number = plan.mixed[1 + turn];
        const SmoothJob &job = jobs.of_block(number);
        Tiles tiles = job;
        tiles.first_block += blockIdx.x - number; /* which makes that tile this block's */
        load_tile<BANDED_PITCH<STEPS>, BANDED_THREADS>(tile, job.in, plan.window, tiles);
        BandedOutput<uint8_t> output(dynamic_shared<uint8_t>(), job.out, tiles);
        BandedFilter<STEPS, GROUPS, false, true> filter(plan.bands, tile, AlphaProducts(job.in.channels));
        for (int rows = min(tiles.height, job.in.height - tiles.top()); rows > 0; rows -= 16) {
            int sums[16];
            filter.next(sums, 0);
            if (job.in.channels == 4) {
                plan.rounding.divide_by_alpha<4>(sums);
                output.put(pack_quotients<4>(sums), pack_quotients<4>(sums + 8));
            } else {
                plan.rounding.divide_by_alpha<2>(sums);
                output.put(pack_quotients<2>(sums), pack_quotients<2>(sums + 8));
            }
        }
    }
}

struct SmoothKernels {
    void (*plain)(Smoothing, SmoothJobs), (*by_alpha)(Smoothing, SmoothJobs);
    int extra_rows, pitch; /* of their tile */
};

/* Finds the instances with enough steps and groups. */
template <int STEPS = 2, int GROUPS = 2>
static SmoothKernels kernels_for(int steps, int groups)
{
    if constexpr (STEPS < MAX_STEPS)
        if (steps > STEPS)
            return kernels_for<STEPS + 1, GROUPS>(steps, groups);
    if constexpr (GROUPS < MAX_GROUPS)
        if (groups > GROUPS)
            return kernels_for<STEPS, GROUPS + 1>(steps, groups);
    return {smooth<STEPS, GROUPS>, smooth_by_alpha<STEPS, GROUPS>, 16 * (GROUPS - 1), BANDED_PITCH<STEPS>};
}

static int run(gpuimg_ctx *cx, SmoothKernels kernels, Smoothing plan, const SmoothJobs &jobs)
{
    const SmoothJob &first = jobs.jobs[0];
    const size_t shared = BandedOutput<uint8_t>::SHARED + (size_t)(first.height + kernels.extra_rows) * kernels.pitch;
    if (first.in.alpha) {
        plan.mixed = static_cast<unsigned *>(gi_cuda_zeros(cx, (1 + jobs.blocks) * sizeof *plan.mixed));
        if (!plan.mixed)
            return cx->status;
    }
    GI_TRY(launch(cx, kernels.plain, {jobs.blocks, BANDED_THREADS, shared}, plan, jobs));
    const size_t blocks = GI_MIN(jobs.blocks, 2 * (size_t)cx->multiprocessors);
    return plan.mixed ? launch(cx, kernels.by_alpha, {blocks, BANDED_THREADS, shared}, plan, jobs) : GPUIMG_OK;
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
    SmoothJobs jobs;
    for (size_t i = 0; i < count; i++) {
        const Tiles tiles(in[i], BANDED_WIDTH, height);
        jobs.add({tiles, in[i], out[i]}, tiles.count(in[i]));
        if (jobs.is_full() || i == count - 1) {
            GI_TRY(run(cx, kernels_for(steps, groups), {bands, rounding, window, nullptr}, jobs));
            jobs.clear();
        }
    }
    return GPUIMG_OK;
}
