/* From pixels to Huffman codes in one kernel, so that no coefficient reaches global memory. It is bound by
 * instructions. A thread has one 8x8 block, which it transforms in registers, and it quantises only the coefficients
 * that will not be zero. A warp has the same block of many MCUs, so that its lanes have like numbers of symbols. */
#include "formats/image/jpeg_frame.h"
#include "jpeg_encode_samples.cuh"

namespace
{

constexpr int END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xF0;
/* A block's bits fit the first number of words. Those of a photograph fit the second, which are in shared memory. */
constexpr int BLOCK_WORDS = 52, QUICK_WORDS = 16;
constexpr unsigned WINDOW_WORDS = RUN_THREADS * 32, SECTOR_WORDS = 8;

/* A coefficient is kept with a bias, in 15 bits, and two share a word. They are 16 places apart in the zigzag, so that
 * a flag for each can be moved to its bit of a mask by one shift. */
constexpr uint32_t BIAS = 1 << 14, BOTH_HALVES = 0x10001;

__device__ constexpr int high_place(int pair)
{
    return pair / 16 * 32 + pair % 16;
}

/* The last index of each array is the thread that has the block, but for `lengths`, which is in the scan's order. */
struct alignas(16) Shared {
    gi_jpeg_coding_tables tables;
    uint32_t thresholds[2][32]; /* for luma and chroma: BIAS less the least magnitude that is not quantised to zero */
    union {
        RunSamples samples;
        uint32_t words[QUICK_WORDS][RUN_THREADS]; /* of each block's bits */
    };
    union {
        uint32_t pairs[32][RUN_THREADS];
        uint32_t window[WINDOW_WORDS]; /* of the run's bits */
    };
    int dcs[RUN_THREADS];
    unsigned lengths[RUN_THREADS];
    uint64_t pool_start;
};

__device__ constexpr int cosine(int frequency, int sample)
{
    constexpr int weights[8][4] = GI_JPEG_COSINES;
    return sample < 4 ? weights[frequency][sample] : weights[frequency][7 - sample] * (frequency % 2 ? -1 : 1);
}

/* One frequency of a row of signed bytes. This pass drops 11 bits, which for two frequencies leaves weights of 4. */
__device__ __forceinline__ int transform_row(const Vector<uint32_t, 2> &row, int u)
{
    if (u % 4 == 0) {
        const int weights = u ? 0x04FCFC04 : 0x04040404;
        return __dp4a((int)row.at[0], weights, __dp4a((int)row.at[1], weights, 0));
    }
    int sum = 1 << 10;
#pragma unroll
    for (int x = 0; x < 8; x += 2) {
        const int pair = (int)((uint16_t)cosine(u, x) | (uint32_t)cosine(u, x + 1) << 16);
        sum = x % 4 ? __dp2a_hi(pair, (int)row.at[x / 4], sum) : __dp2a_lo(pair, (int)row.at[x / 4], sum);
    }
    return sum >> 11;
}

/* This pass drops 15 bits. With its weights doubled, the results are the high halves of `to`, which is 8 apart. */
__device__ __forceinline__ void transform_column(uint32_t *to, const int (&v)[8])
{
    constexpr int START = BIAS << 16 | 1 << 15;
    const int s0 = v[0] + v[7], s1 = v[1] + v[6], s2 = v[2] + v[5], s3 = v[3] + v[4];
    to[0] = START + 2 * cosine(0, 0) * (s0 + s3 + s1 + s2);
    to[32] = START + 2 * cosine(4, 0) * (s0 + s3 - s1 - s2);
#pragma unroll
    for (int k = 2; k < 8; k += 4)
        to[8 * k] = START + 2 * cosine(k, 0) * (s0 - s3) + 2 * cosine(k, 1) * (s1 - s2);
#pragma unroll
    for (int k = 1; k < 8; k += 2) {
        to[8 * k] = START;
#pragma unroll
        for (int n = 0; n < 4; n++)
            to[8 * k] += 2 * cosine(k, n) * (v[n] - v[7 - n]);
    }
}

/* A bit for each place of the zigzag whose coefficient is not quantised to zero. The first place has the highest. */
struct Mask {
    uint32_t halves[2];
};

/* Stores the thread's coefficients. */
__device__ __forceinline__ Mask transform(Shared &shared, const uint32_t (&thresholds)[32])
{
    Vector<uint32_t, 2> rows[8];
#pragma unroll
    for (int y = 0; y < 8; y++)
        rows[y] = shared.samples[y][threadIdx.x];
    uint32_t values[64];
#pragma unroll
    for (int u = 0; u < 8; u++) {
        int column[8];
#pragma unroll
        for (int y = 0; y < 8; y++)
            column[y] = transform_row(rows[y], u);
        transform_column(values + u, column);
    }
    constexpr uint8_t zigzag[] = GI_ZIGZAG;
    constexpr uint32_t FLAGS = BOTH_HALVES << 15;
    Mask mask = {};
#pragma unroll
    for (int i = 0; i < 32; i++) {
        const uint32_t threshold = reinterpret_cast<const Vector<uint32_t, 4> *>(thresholds)[i / 4].at[i % 4];
        const uint32_t pair = __byte_perm(values[zigzag[high_place(i) + 16]], values[zigzag[high_place(i)]], 0x7632);
        shared.pairs[i][threadIdx.x] = pair;
        mask.halves[i / 16] += (((threshold + pair) | (threshold + FLAGS - pair)) & FLAGS) >> i % 16;
    }
    return mask;
}

/* The coefficient at a place of the zigzag, quantised. */
struct Quantised {
    uint32_t magnitude, sign; /* all ones if it is negative */

    __device__ Quantised(const Shared &shared, const gi_jpeg_component_tables &tables, int base, unsigned past_base)
    {
        const auto *high = reinterpret_cast<const uint16_t *>(&shared.pairs[base / 2][threadIdx.x]) + 1;
        const int value =
            high[(int)(past_base * 2 * RUN_THREADS - past_base / 16 * (32 * RUN_THREADS + 1))] - (int)BIAS;
        const auto divisor = reinterpret_cast<const uint2 &>(tables.divisors[base + past_base]);
        magnitude = __umulhi(abs(value) + divisor.x, divisor.y);
        sign = value >> 31;
    }

    __device__ int value() const { return (int)((magnitude ^ sign) - sign); }
};

/* A luma block of a colour MCU that lies wholly outside the picture repeats the DC before it, with no AC. */
__device__ __forceinline__ bool is_filler(const gi_jpeg_picture &picture, int2 mcu, int part)
{
    return 8 * (picture.across * mcu.x + part % 2) >= picture.width ||
           8 * (picture.down * mcu.y + part / 2) >= picture.height;
}

/* The thread whose DC predicts that of a luma block. An MCU's first block is never filler. */
__device__ __forceinline__ int luma_predictor(const gi_jpeg_picture &picture, int2 mcu, int slot, int part)
{
    if (part == 0) {
        mcu = mcu.x ? make_int2(mcu.x - 1, mcu.y) : make_int2(picture.mcu_columns - 1, mcu.y - 1);
        slot--, part = picture.across * picture.down;
    }
    do
        part--;
    while (is_filler(picture, mcu, part));
    return part * picture.run_slots + slot;
}

/* One block's bits, in words whose highest bit is the first. */
struct BlockBits {
    uint32_t *quick, *further; /* RUN_THREADS apart; the words past those */
    unsigned count = 0, held = 0;
    uint32_t pending = 0; /* its lowest `held` bits */

    __device__ uint32_t word(unsigned i) const
    {
        return i < QUICK_WORDS ? quick[i * RUN_THREADS] : further[i - QUICK_WORDS];
    }

    __device__ void append(uint32_t word)
    {
        if (count < QUICK_WORDS)
            quick[count * RUN_THREADS] = word;
        else
            further[count - QUICK_WORDS] = word;
        count++;
    }

    __device__ void put(uint32_t entry, uint32_t value_bits = 0)
    {
        const uint32_t above = __funnelshift_l(pending, 0, entry);
        pending = __funnelshift_l(0, pending, entry) | entry >> GI_JPEG_LENGTH_BITS | value_bits;
        held += entry % (1 << GI_JPEG_LENGTH_BITS);
        if (held >= 32)
            append(__funnelshift_r(pending, above, held -= 32));
    }

    __device__ void put_value(const uint32_t *entries, uint32_t magnitude, uint32_t sign)
    {
        const int size = 32 - __clz(magnitude);
        put(entries[size], magnitude ^ (sign & ~(~0U << size)));
    }

    /* Returns their number. */
    __device__ unsigned finish()
    {
        const unsigned length = 32 * count + held;
        if (held)
            append(pending << (32 - held));
        return length;
    }

    /* Adds to the window what falls within it. `offset` is in bits from its start. */
    __device__ void copy_to(uint32_t *window, int offset) const
    {
        uint32_t previous = 0;
#pragma unroll 1
        for (unsigned i = 0; i <= count; i++) {
            const uint32_t own = i < count ? word(i) : 0, shifted = __funnelshift_r(own, previous, offset);
            const unsigned at = (offset >> 5) + i;
            if (shifted && at < WINDOW_WORDS)
                atomicOr(window + at, shifted);
            previous = own;
        }
    }
};

__device__ __forceinline__ void code_block(BlockBits &bits, const Shared &shared,
                                           const gi_jpeg_component_tables &tables, int dc_difference, Mask mask)
{
    bits.put_value(tables.dc, abs(dc_difference), dc_difference >> 31);
    mask.halves[0] &= ~0U >> 1;
    int next = 1;
#pragma unroll
    for (int base = 0; base < 64; base += 32) {
        for (uint32_t left = mask.halves[base / 32]; left;) {
            const int past_base = __clz(left);
            left &= 0x7FFFFFFFU >> past_base;
            const Quantised coefficient(shared, tables, base, past_base);
            int zeros = base + past_base - next;
#pragma unroll 1
            for (; zeros >= 16; zeros -= 16)
                bits.put(tables.ac[SIXTEEN_ZEROS]);
            bits.put_value(tables.ac + 16 * zeros, coefficient.magnitude, coefficient.sign);
            next = base + past_base + 1;
        }
    }
    if (next < 64)
        bits.put(tables.ac[END_OF_BLOCK]);
}

struct Sums {
    unsigned before, all;
};

/* Of the lengths of the blocks before number `order`, and of all. Each warp adds them up for itself. */
__device__ __forceinline__ Sums sum_lengths(const Shared &shared, unsigned order)
{
    constexpr unsigned EACH = RUN_THREADS / WARP;
    unsigned own = 0, nearby = 0;
#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        own += shared.lengths[threadIdx.x % WARP * EACH + i];
        nearby += i < order % EACH ? shared.lengths[order / EACH * EACH + i] : 0;
    }
    const unsigned so_far = warp_prefix_sum(own);
    return {__shfl_sync(ALL_LANES, so_far - own, order / EACH) + nearby, __shfl_sync(ALL_LANES, so_far, WARP - 1)};
}

/* Takes room in the pool for the run's bits, and stores them if there is any. Only noise takes a second window. */
__device__ __forceinline__ void store_run(Shared &shared, const gi_jpeg_batch &batch, const BlockBits &bits, Sums sums)
{
    const unsigned words = GI_ROUND_UP(GI_DIV_UP(sums.all, 32), SECTOR_WORDS);
    const uint64_t pool_start = threadIdx.x == 0 ? atomicAdd(batch.pool_words, (unsigned long long)words) : 0;
    auto *window = reinterpret_cast<uint4 *>(shared.window);
#pragma unroll 1
    for (unsigned first = 0; first < words; first += WINDOW_WORDS) {
        const unsigned vectors = min(words - first, WINDOW_WORDS) / 4;
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < vectors; i += RUN_THREADS)
            window[i] = {};
        __syncthreads();
        bits.copy_to(shared.window, (int)(sums.before - 32 * first));
        if (threadIdx.x == 0 && first == 0)
            batch.runs[blockIdx.x].pool_start = shared.pool_start = pool_start;
        __syncthreads();
        if (shared.pool_start + words > batch.pool_capacity)
            return;
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < vectors; i += RUN_THREADS)
            reinterpret_cast<uint4 *>(batch.pool + shared.pool_start + first)[i] = window[i];
    }
}

__device__ __forceinline__ void load_tables(Shared &shared, const gi_jpeg_coding_tables &tables)
{
    start_copying_to_shared(&shared.tables, &tables, sizeof tables);
    if (threadIdx.x >= 64)
        return;
    const gi_jpeg_divisor *high =
        (threadIdx.x < 32 ? tables.luma : tables.chroma).divisors + high_place(threadIdx.x % 32);
    shared.thresholds[threadIdx.x / 32][threadIdx.x % 32] = BIAS * BOTH_HALVES - (high[0].half << 16 | high[16].half);
}

__global__ void __launch_bounds__(RUN_THREADS, 5) code_runs(gi_jpeg_batch batch)
{
    __shared__ Shared shared;
    const unsigned index =
        file_of(blockIdx.x, batch.picture_count, [&](unsigned i) { return batch.pictures[i].first_run; });
    const gi_jpeg_picture picture = batch.pictures[index];
    const Slots slots(picture);
    load_tables(shared, batch.tables[picture.tables]);
    load_samples(shared.samples, picture, slots);
    wait_for_copies();
    __syncthreads();

    const int part = threadIdx.x * picture.mcu_blocks / RUN_THREADS, slot = threadIdx.x - part * picture.run_slots;
    const bool is_luma = part < picture.across * picture.down;
    const gi_jpeg_component_tables &tables = is_luma ? shared.tables.luma : shared.tables.chroma;
    Mask mask = transform(shared, shared.thresholds[!is_luma]);
    int dc = shared.dcs[threadIdx.x] = Quantised(shared, tables, 0, 0).value();
    __syncthreads();

    uint32_t further_words[BLOCK_WORDS - QUICK_WORDS];
    BlockBits bits = {&shared.words[0][threadIdx.x], further_words};
    if (slots.is_coded(slot)) {
        const int2 mcu = slots.locate(slot);
        if (is_luma && is_filler(picture, mcu, part))
            mask = {}, dc = 0;
        else if (slots.first + slot > 0 || (is_luma && part > 0))
            dc -= shared.dcs[is_luma ? luma_predictor(picture, mcu, slot, part) : threadIdx.x - 1];
        code_block(bits, shared, tables, dc, mask);
    }
    const unsigned order = slot * picture.mcu_blocks + part;
    shared.lengths[order] = bits.finish();
    __syncthreads();

    const Sums sums = sum_lengths(shared, order);
    if (threadIdx.x == 0) {
        batch.runs[blockIdx.x].size.bits = sums.all;
        batch.runs[blockIdx.x].picture = index;
        atomicAdd(&batch.groups[picture.first_group + (blockIdx.x - picture.first_run) / GI_JPEG_GROUP_RUNS].bits,
                  sums.all);
    }
    store_run(shared, batch, bits, sums);
}

} // namespace

int gi_jpeg_code_runs_gpu(gpuimg_ctx *cx, const gi_jpeg_batch *batch)
{
    return launch(cx, code_runs, {batch->run_count, RUN_THREADS}, *batch);
}
