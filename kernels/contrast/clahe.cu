/* CLAHE. Counting is bound by an atomic step for each sample, and mapping by its arithmetic. */
#include "common.cuh"
#include "ops/contrast/clahe.h"

constexpr int THREADS = 256, BYTE_LEVELS = 256;

/* A block counts some rows of a tile, and a warp one row at a time. For u8, each lane has its own column of counters
 * in shared memory; those of u16 do not fit there. */
template <class T>
static __global__ void __launch_bounds__(THREADS)
    count_tiles(const __grid_constant__ gi_clahe plan, int slices, uint32_t *all_counts)
{
    constexpr bool IS_BYTE = sizeof(T) == 1;
    constexpr int AT_ONCE = 16 / sizeof(T);
    __shared__ uint32_t columns[IS_BYTE ? BYTE_LEVELS : 1][WARP];
    const int tile = blockIdx.x / slices, lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    uint32_t *counts = all_counts + (size_t)tile * plan.levels;
    for (int level = warp; IS_BYTE && level < BYTE_LEVELS; level += THREADS / WARP)
        columns[level][lane] = 0;
    __syncthreads();

    const auto count = [&](T level) { atomicAdd(IS_BYTE ? &columns[IS_BYTE ? level : 0][lane] : counts + level, 1U); };
    const int left = tile % plan.grid.width * plan.tile.width, top = tile / plan.grid.width * plan.tile.height;
    const int right = left + plan.tile.width, first = min(GI_ROUND_UP(left, AT_ONCE), right);
    const int end = max(min(right, plan.in.width) / AT_ONCE * AT_ONCE, first);
    for (int y = blockIdx.x % slices * (THREADS / WARP) + warp; y < plan.tile.height; y += slices * (THREADS / WARP)) {
        const T *row = row_of<T>(plan.in, gi_border_index(top + y, plan.in.height, GPUIMG_REFLECT101));
#pragma unroll 2
        for (int x = first + lane * AT_ONCE; x < end; x += WARP * AT_ONCE) {
            const auto words = *reinterpret_cast<const Vector<uint32_t, 4> *>(row + x);
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
                count((T)(words.at[k * sizeof(T) / 4] >> k * sizeof(T) % 4 * 8));
        }
        for (int i = lane; i < first - left + right - end; i += WARP)
            count(row[gi_border_index(left + i < first ? left + i : left + i - first + end, plan.in.width,
                                      GPUIMG_REFLECT101)]);
    }
    __syncthreads();

    if constexpr (IS_BYTE) {
        uint32_t total = 0;
        for (int k = 0; k < WARP; k++)
            total += columns[threadIdx.x][(lane + k) % WARP];
        atomicAdd(counts + threadIdx.x, total);
    }
}

/* A block for each tile, and a stretch of its levels for each thread. */
template <class T>
static __global__ void __launch_bounds__(THREADS)
    make_tables(const __grid_constant__ gi_clahe plan, const uint32_t *counts)
{
    __shared__ uint32_t total;
    const int each = plan.levels / THREADS, first = threadIdx.x * each;
    const size_t start = (size_t)blockIdx.x * plan.levels;
    uint32_t own = 0;
    for (int level = first; level < first + each; level++)
        own += min(counts[start + level], plan.most);
    uint32_t sum = block_prefix_sum(own);
    if (threadIdx.x == THREADS - 1)
        total = sum;
    __syncthreads();
    const uint32_t clipped = (uint32_t)plan.tile.width * plan.tile.height - total;
    sum -= own;
    for (int level = first; level < first + each; level++) {
        sum += min(counts[start + level], plan.most);
        static_cast<T *>(plan.tables)[start + level] = (T)gi_clahe_entry(&plan, level, sum, clipped);
    }
}

/* The entries of four neighbouring tables of u8 are packed in a word, so that a pixel takes one lookup. There is such a
 * table for each corner of the tiles, those on the image's edge too, and here a block for each. */
static __global__ void pack_tables(const __grid_constant__ gi_clahe plan, uint32_t *packed)
{
    const int x = blockIdx.x % (plan.grid.width + 1), y = blockIdx.x / (plan.grid.width + 1);
    uint32_t word = 0;
    for (int k = 0; k < 4; k++) {
        const int column = gi_border_index(x - 1 + k % 2, plan.grid.width, GPUIMG_REPLICATE),
                  row = gi_border_index(y - 1 + k / 2, plan.grid.height, GPUIMG_REPLICATE);
        const auto *table = static_cast<const uint8_t *>(plan.tables) + (row * plan.grid.width + column) * BYTE_LEVELS;
        word |= (uint32_t)table[threadIdx.x] << 8 * k;
    }
    packed[blockIdx.x * BYTE_LEVELS + threadIdx.x] = word;
}

static __device__ __forceinline__ unsigned corner_of(gi_tile_pair between)
{
    return between.second ? between.first + 1 : 0;
}

/* gi_clahe_mix of bytes k and k + 1 of a word. */
static __device__ __forceinline__ float mix_bytes(uint32_t word, int k, float share)
{
    return weigh_raised(raised_byte(word, k), 1 - share) + weigh_raised(raised_byte(word, k + 1), share);
}

static __device__ __forceinline__ float map_pixel(const gi_clahe &plan, const uint32_t *packed, uint32_t pixels, int k,
                                                  gi_tile_pair across, gi_tile_pair down)
{
    const unsigned corner = corner_of(down) * (plan.grid.width + 1) + corner_of(across);
    const uint32_t entries = __ldg(packed + __byte_perm(pixels, corner, 0x6540 + k));
    return gi_clahe_mix(mix_bytes(entries, 0, across.share), mix_bytes(entries, 2, across.share), down.share);
}

static __device__ __forceinline__ float map_pixel(const gi_clahe &plan, const uint32_t *, Four<uint16_t> pixels, int k,
                                                  gi_tile_pair across, gi_tile_pair down)
{
    const auto along_row = [&](size_t row) {
        const uint16_t *entries = static_cast<const uint16_t *>(plan.tables) + row * plan.grid.width * plan.levels;
        const auto entry = [&](int column) {
            return to_real<float>(__ldg(entries + column * plan.levels + pixels.at[k]));
        };
        return gi_clahe_mix(entry(across.first), entry(across.second), across.share);
    };
    return gi_clahe_mix(along_row(down.first), along_row(down.second), down.share);
}

constexpr int MAPPED_ROWS = 8, MAPPED_FOURS = 2;

/* A thread takes a few pixels of several rows, which share their columns' weights and their rows'. */
template <class T>
static __global__ void map_pixels(const __grid_constant__ gi_clahe plan, const uint32_t *packed, Cells cells,
                                  gpuimg_image out)
{
    using Pixels = Vector<Four<T>, MAPPED_FOURS>;
    int i, band;
    if (!cells.locate(i, band))
        return;
    Pixels pixels[MAPPED_ROWS];
#pragma unroll
    for (int row = 0; row < MAPPED_ROWS; row++)
        pixels[row] = row_of<Pixels>(plan.in, min(band * MAPPED_ROWS + row, out.height - 1))[i];
    gi_tile_pair across[4 * MAPPED_FOURS];
#pragma unroll
    for (int k = 0; k < 4 * MAPPED_FOURS; k++)
        across[k] = gi_tiles_around(4 * MAPPED_FOURS * i + k, plan.per_column, plan.grid.width);
#pragma unroll
    for (int row = 0; row < MAPPED_ROWS; row++) {
        const int y = band * MAPPED_ROWS + row;
        const gi_tile_pair down = gi_tiles_around(y, plan.per_row, plan.grid.height);
#pragma unroll
        for (int n = 0; n < MAPPED_FOURS; n++) {
            Vector<float, 4> mixed;
#pragma unroll
            for (int k = 0; k < 4; k++)
                mixed.at[k] = map_pixel(plan, packed, pixels[row].at[n], k, across[4 * n + k], down);
            pixels[row].at[n] = store_as<T>(mixed);
        }
        if (y < out.height)
            row_of<Pixels>(out, y)[i] = pixels[row];
    }
}

template <class T>
static int run_clahe(gpuimg_ctx *cx, const gi_clahe &plan, const gpuimg_image &out)
{
    constexpr int BLOCKS_A_MULTIPROCESSOR = 6, LEAST_SLICE = 64;
    const size_t tiles = (size_t)plan.grid.width * plan.grid.height;
    auto *counts = static_cast<uint32_t *>(gi_cuda_zeros(cx, tiles * plan.levels * sizeof(uint32_t)));
    if (!counts)
        return cx->status;
    const int wanted = (int)GI_MAX(BLOCKS_A_MULTIPROCESSOR * cx->multiprocessors / tiles, 1);
    const int slices = GI_MIN(wanted, GI_DIV_UP(plan.tile.height, LEAST_SLICE));
    const Cells cells = {GI_DIV_UP(out.width, 4 * MAPPED_FOURS), GI_DIV_UP(out.height, MAPPED_ROWS)};
    GI_TRY(launch(cx, count_tiles<T>, {tiles * slices, THREADS}, plan, slices, counts));
    GI_TRY(launch(cx, make_tables<T>, {tiles, THREADS}, plan, counts));
    uint32_t *packed = nullptr;
    if (sizeof(T) == 1) {
        const size_t corners = (size_t)(plan.grid.width + 1) * (plan.grid.height + 1);
        GI_TRY(allocate(cx, packed, corners * BYTE_LEVELS));
        GI_TRY(launch(cx, pack_tables, {corners, BYTE_LEVELS}, plan, packed));
    }
    return launch(cx, map_pixels<T>, cells.grid(), plan, packed, cells, out);
}

int gi_clahe_gpu(gpuimg_ctx *cx, const gi_clahe *plan, const gpuimg_image *out)
{
    return (out->type == GPUIMG_U8 ? run_clahe<uint8_t> : run_clahe<uint16_t>)(cx, *plan, *out);
}
