/* Separable filters of u8 with whole taps, on the tensor cores. In floats, 13 taps already take longer than the memory
 * does. As products with banded matrices of taps, both passes are exact and cost a few instructions a sample whatever
 * the window.
 *
 * A warp takes 32 columns and walks down them 16 rows at a time. Lane 4g + t holds the fragments of mma.m16n8k32:
 *   along rows:    taps (16 columns out, 32 in) times pixels (32 columns in, 8 rows), giving 16-bit sums;
 *   down columns:  taps (16 rows out, 32 in) times those sums' low bytes (32 rows in, 8 columns), and their high bytes.
 * The order of rows and columns within a fragment is ours to choose, by permuting the taps. It is chosen so that the
 * first product leaves each sum in the lane that feeds it to the second, and the second leaves 8 neighbouring samples
 * in each lane. So nothing but the input passes through shared memory.
 *
 * No kernel that uses this may spill registers: ptxas 13.0 has then lost some of the sums that one turn of the loop
 * leaves for the next. The Makefile has it warn of a spill. */
#pragma once

#include "tile.cuh"

constexpr int BANDED_THREADS = 256, BANDED_WIDTH = BANDED_THREADS;
constexpr int MAX_STEPS = 7, MAX_GROUPS = 4; /* of 32 columns and of 16 rows, that one output fragment depends on */

/* An odd multiple of 16 bytes, so that the eight rows of a matrix lie in different banks. */
template <int STEPS>
constexpr int BANDED_PITCH = BANDED_WIDTH + 32 * (STEPS - 1) + 16;

/* Every register that a banded matrix needs, by the distance from the output to the register's first input. */
struct Bands {
    uint32_t across[32 + 32 * MAX_STEPS]; /* from -32: four neighbouring samples */
    uint32_t down[16 + 16 * MAX_GROUPS];  /* from -16: rows 0, 1, 8 and 9 */
};

/* A table on the device, or NULL with the failure in cx->status. Taps are bytes, of either sign. */
const Bands *make_bands(gpuimg_ctx *cx, const gpuimg_image &in, gi_window window, const void *x_taps,
                        const void *y_taps);

/* Turns a word of pixels with alpha into the low and the high bytes of each colour times its alpha. Alpha is kept. */
struct AlphaProducts {
    uint32_t first_samples, first_alpha; /* selectors for the first two bytes, which may be a pixel of their own */

    __device__ __forceinline__ explicit AlphaProducts(int channels = 4)
        : first_samples(channels == 4 ? 0x5150 : 0x5450), first_alpha(channels == 4 ? 0x5553 : 0x5551)
    {
    }

    __device__ __forceinline__ void split(uint32_t &word, uint32_t &high) const
    {
        const uint32_t first = __byte_perm(word, 1, first_samples) * __byte_perm(word, 1, first_alpha);
        const uint32_t second = __byte_perm(word, 1, 0x5452) * (word >> 24);
        word = __byte_perm(first, second, 0x6420);
        high = __byte_perm(first, second, 0x7531);
    }
};

/* One warp's walk down a tile. With SIGNED taps the sums along rows are offset, to be unsigned too. A WEIGHTED filter
 * sums colours times alpha, so its samples have two bytes, its sums along rows three, and its results all of 32 bits.
 */
template <int STEPS, int GROUPS, bool SIGNED, bool WEIGHTED = false>
class BandedFilter
{
    static constexpr int PITCH = BANDED_PITCH<STEPS>, PAIRS = GI_DIV_UP(GROUPS, 2), BYTES = WEIGHTED ? 3 : 2;
    static constexpr bool KEEPS_TAPS = STEPS + GROUPS < (WEIGHTED ? 6 : 9); /* or there are too few registers */

    /* 16 rows of sums along rows. Word j of lane 4g + t has column 8 (g / 2) + 2j + g % 2 of rows 2t + {0, 1, 8, 9}. */
    struct RowSums {
        uint32_t bytes[BYTES][4];
    };

    uint32_t across[STEPS][2][4], down[PAIRS][4];
    RowSums recent[2 * PAIRS] = {};
    const uint32_t *lane_across;
    const uint8_t *lane_row;
    AlphaProducts products;

    __device__ __forceinline__ void load_across(int step)
    {
#pragma unroll
        for (int k = 0; k < 8; k++) {
            const uint32_t *word = lane_across + 32 * step + 16 * (k % 4 / 2) - 4 * (k / 4) - 2 * (k % 2);
            across[step][k / 4][k % 4] = KEEPS_TAPS ? __ldg(word) : __ldca(word);
        }
    }

    __device__ __forceinline__ RowSums sum_rows()
    {
        int sums[2][2][4], high_sums[2][2][4] = {};
#pragma unroll
        for (int k = 0; k < 16; k++)
            sums[k / 8][k / 4 % 2][k % 4] = OFFSET;
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            uint32_t pixels[4], high[4];
            load_matrices(pixels, lane_row + 32 * step);
            if constexpr (!KEEPS_TAPS)
                load_across(step);
            if constexpr (WEIGHTED) {
#pragma unroll
                for (int k = 0; k < 4; k++)
                    products.split(pixels[k], high[k]);
#pragma unroll
                for (int k = 0; k < 4; k++)
                    multiply_bytes<SIGNED>(high_sums[k / 2][k % 2], across[step][k / 2], high[k % 2 * 2],
                                           high[k % 2 * 2 + 1]);
            }
#pragma unroll
            for (int m = 0; m < 2; m++) {
                multiply_bytes<SIGNED>(sums[m][0], across[step][m], pixels[0], pixels[1]);
                multiply_bytes<SIGNED>(sums[m][1], across[step][m], pixels[2], pixels[3]);
            }
        }
        lane_row += 16 * PITCH;
#pragma unroll
        for (int k = 0; k < 16 * WEIGHTED; k++)
            sums[k / 8][k / 4 % 2][k % 4] += 256 * high_sums[k / 8][k / 4 % 2][k % 4];

        RowSums packed;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const int *upper = &sums[j / 2][0][j % 2 * 2], *lower = &sums[j / 2][1][j % 2 * 2];
            const uint32_t a = __byte_perm(upper[0], upper[1], 0x5140), b = __byte_perm(lower[0], lower[1], 0x5140);
            packed.bytes[0][j] = __byte_perm(a, b, 0x5410);
            packed.bytes[1][j] = __byte_perm(a, b, 0x7632);
            if constexpr (WEIGHTED)
                packed.bytes[2][j] =
                    __byte_perm(__byte_perm(upper[0], upper[1], 0x62), __byte_perm(lower[0], lower[1], 0x62), 0x5410);
        }
        return packed;
    }

  public:
    /* Each result is too large by this times the sum of the taps down a column. */
    static constexpr int OFFSET = SIGNED ? 1 << 15 : 0;

    __device__ __forceinline__ BandedFilter(const Bands *__restrict__ bands, const uint8_t *tile,
                                            AlphaProducts its_products = AlphaProducts())
        : products(its_products)
    {
        const int lane = threadIdx.x % WARP, g = lane / 4, t = lane % 4;
        lane_across = bands->across + 32 + 4 * t - (8 * (g / 2) + g % 2);
        const uint32_t *lane_down = bands->down + 16 + 2 * t - g;
#pragma unroll
        for (int step = 0; step < (KEEPS_TAPS ? STEPS : 0); step++)
            load_across(step);
#pragma unroll
        for (int k = 0; k < 4 * PAIRS; k++)
            down[k / 4][k % 4] = __ldg(lane_down + 16 * (k / 2) - 8 * (k % 2));
        lane_row = tile + (lane % 8 + lane / 16 * 8) * PITCH + threadIdx.x / WARP * 32 + lane / 8 % 2 * 16;
#pragma unroll
        for (int group = 1; group < GROUPS; group++)
            recent[group] = sum_rows();
    }

    /* The next 16 rows, plus `start`. Lane 4g + t gets columns 8t to 8t + 7 of row g, and then of row g + 8. */
    __device__ __forceinline__ void next(int (&sums)[16], int start)
    {
#pragma unroll
        for (int group = 1; group < GROUPS; group++)
            recent[group - 1] = recent[group];
        recent[GROUPS - 1] = sum_rows();
#pragma unroll
        for (int j = 0; j < 4; j++) {
            int part[4] = {};
#pragma unroll
            for (int b = BYTES - 1; b >= 0; b--) {
#pragma unroll
                for (int r = 0; r < 4; r++)
                    part[r] = (int)(256U * part[r] + (b ? 0 : start));
#pragma unroll
                for (int pair = 0; pair < PAIRS; pair++)
                    multiply_bytes<SIGNED>(part, down[pair], recent[2 * pair].bytes[b][j],
                                           recent[2 * pair + 1].bytes[b][j]);
            }
#pragma unroll
            for (int r = 0; r < 4; r++)
                sums[r / 2 * 8 + 2 * j + r % 2] = part[r];
        }
    }
};

/* In words, which the compiler would otherwise take apart and join again. */
using EightBytes = Vector<uint32_t, 2>;

/* A lane's results are 32 bytes of a row at best, and writing those costs the second-level cache as much as whole
 * lines do. So the block gathers 16 rows in shared memory, and writes them while it computes the next 16. */
template <class T>
class BandedOutput
{
    static constexpr int PITCH = BANDED_WIDTH + 32 / sizeof(T), CHUNK = 16 / sizeof(T), CHUNKS = BANDED_WIDTH / CHUNK;
    static constexpr int ROWS_AT_ONCE = BANDED_THREADS / CHUNKS;

    T *stage;
    char *to;
    size_t step;
    int rows; /* left in the image, from this thread's next */
    int half = 0;

  public:
    static constexpr size_t SHARED = 2 * 16 * PITCH * sizeof(T);

    __device__ __forceinline__ BandedOutput(void *shared, const gpuimg_image &out, Tiles tiles)
        : stage(static_cast<T *>(shared))
    {
        const int x = tiles.left() + threadIdx.x % CHUNKS * CHUNK, y = tiles.top() + threadIdx.x / CHUNKS;
        to = reinterpret_cast<char *>(row_of<T>(out, y) + x);
        step = ROWS_AT_ONCE * out.stride;
        rows = x < gi_row_samples(&out) ? out.height - y : 0;
    }

    /* Takes samples in the order of BandedFilter::next, eight at a time. The whole block must call it. */
    template <class Eight>
    __device__ __forceinline__ void put(const Eight &upper, const Eight &lower)
    {
        static_assert(sizeof(Eight) == 8 * sizeof(T));
        T *mine = stage + half + threadIdx.x % WARP / 4 * PITCH + threadIdx.x / WARP * 32 + threadIdx.x % 4 * 8;
        *reinterpret_cast<Eight *>(mine) = upper;
        *reinterpret_cast<Eight *>(mine + 8 * PITCH) = lower;
        __syncthreads();
        const T *from = stage + half + threadIdx.x / CHUNKS * PITCH + threadIdx.x % CHUNKS * CHUNK;
#pragma unroll
        for (int y = 0; y < 16; y += ROWS_AT_ONCE, rows -= ROWS_AT_ONCE, to += step)
            if (rows > 0)
                *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(from + y * PITCH);
        half ^= 16 * PITCH;
    }
};
