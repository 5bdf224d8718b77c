/* What the PNG encoder's kernels share, and what one thread computes in them. */
#pragma once

#include "cuda/png_encode.h"
#include "png_common.cuh"

/* The picture that a row or a strip of the batch belongs to. */
template <size_t gi_png_place::*UNIT>
__device__ __forceinline__ const gi_png_picture &picture_with(const gi_png_batch &batch, size_t index)
{
    size_t low = 0, high = batch.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        (batch.pictures[middle].start.*UNIT <= index ? low : high) = middle;
    }
    return batch.pictures[low];
}

template <class T>
__device__ __forceinline__ T warp_total(T value)
{
    for (int gap = WARP / 2; gap; gap /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, gap);
    return value;
}

/* Filters */

struct Neighbourhood {
    int here, left, above, corner;

    __device__ __forceinline__ int8_t residue(int filter) const
    {
        return (int8_t)(here - (filter == NONE      ? 0
                                : filter == SUB     ? left
                                : filter == UP      ? above
                                : filter == AVERAGE ? (left + above) >> 1
                                                    : paeth_of(left, above, corner)));
    }
};

/* Deflate */

constexpr int SHORTEST_MATCH = 6; /* a photograph's shorter runs cost less as literals */
constexpr int DISTANCE_CODES = 2; /* of one bit each, so that the code is complete; 0 is distance 1 */
constexpr int HEADER_WORDS =
    GI_DIV_UP(BLOCK_TYPE_BITS + 14 + 3 * LENGTH_SYMBOLS + LONGEST_LENGTH_CODE * (SYMBOLS + DISTANCE_CODES), 32);

/* A symbol and the plain bits that follow its code. */
struct Token {
    int symbol;
    unsigned extra = 0;
    int extra_bits = 0;
};

/* The extra bits of a match's length, and the bit of its distance. */
__device__ __forceinline__ int bits_after(int symbol)
{
    return symbol < FIRST_MATCH ? 0 : symbol == SYMBOLS - 1 ? 1 : max((symbol - FIRST_MATCH) / 4, 1);
}

__device__ __forceinline__ Token match_of(int length)
{
    if (length == LONGEST_MATCH)
        return {SYMBOLS - 1, 0, 1};
    const int excess = length - 3, bits = 29 - __clz(excess | 4);
    return {FIRST_MATCH + 4 * bits + (excess >> bits), excess & ((1U << bits) - 1), bits + 1};
}

struct alignas(4) Code {
    uint16_t bits, length; /* the first bit is the lowest */
};

/* Writes at any bit of memory that was zero, beside other threads. */
class BitWriter
{
    uint32_t *word;
    uint64_t pending = 0;
    int count;

  public:
    __device__ BitWriter(void *words, size_t bit) : word(static_cast<uint32_t *>(words) + bit / 32), count(bit % 32) {}

    /* Up to 32 bits. */
    __device__ __forceinline__ void put(uint32_t bits, int length)
    {
        pending |= (uint64_t)bits << count;
        count += length;
        if (count >= 32) {
            atomicOr(word++, (uint32_t)pending);
            pending >>= 32;
            count -= 32;
        }
    }

    __device__ __forceinline__ void put(const Code *codes, Token token)
    {
        const Code code = codes[token.symbol];
        put(code.bits | token.extra << code.length, code.length + token.extra_bits);
    }

    __device__ __forceinline__ void put_stored_header(bool last, unsigned size)
    {
        put(STORED_BLOCK | last, BLOCK_TYPE_BITS);
        put(0, -count & 7);
        put(size | ~size << 16, 32);
    }

    __device__ __forceinline__ void finish()
    {
        if (pending)
            atomicOr(word, (uint32_t)pending);
    }
};

/* Strips */

/* Zeros at first. Each group of members is one kernel's result. */
struct Strip {
    unsigned counts[SYMBOLS];
    unsigned sum, weighted_sum; /* Adler-32's two, each without its start */
    unsigned size, number;      /* among its picture's strips */
    bool last;

    Code codes[SYMBOLS];
    uint32_t header[HEADER_WORDS];
    unsigned header_bits, coded_bits; /* the first is 0 if it goes on with the block of the strip before */
    bool stored, ends_block;

    size_t start; /* in bits of its picture's stream */
};

/* One thread's part of a strip. A repeat is a byte that equals the one before it in the strip. */
struct Piece {
    const uint64_t *words;
    int first, size; /* the size is 0 past the end of the strip */
    bool ends_strip;

    __device__ __forceinline__ int byte_before() const
    {
        return first && size ? reinterpret_cast<const uint8_t *>(words)[-1] : -1;
    }

    template <class Visit>
    __device__ __forceinline__ void each_byte(Visit visit) const
    {
#pragma unroll 1
        for (int i = 0; i < size; i += 8) {
            const uint64_t word = words[i / 8];
#pragma unroll
            for (int k = 0; k < 8; k++)
                if (i + k < size)
                    visit((int)(word >> 8 * k & 0xFF), first + i + k);
        }
    }

    /* The place in the strip of a whole piece's last byte that is no repeat, or 0. */
    __device__ __forceinline__ int last_change() const
    {
        if (size < GI_PNG_PIECE)
            return 0;
        for (int i = GI_PNG_PIECE / 8 - 1; i >= 0; i--) {
            const uint64_t changes = words[i] ^ (words[i] << 8 | (i ? words[i - 1] >> 56 : (uint8_t)byte_before()));
            if (changes)
                return first + 8 * i + 7 - __clzll(changes) / 8;
        }
        return 0;
    }

    /* A run is coded where it ends or fills a match, so nothing has to look ahead. `change` is the place of the last
     * byte before this piece that is no repeat. */
    template <class Visit>
    __device__ __forceinline__ void each_token(int change, Visit visit) const
    {
        int previous = byte_before(), run = first ? (first - 1 - change) % LONGEST_MATCH : 0;
        auto end_run = [&] {
            if (run >= SHORTEST_MATCH)
                visit(match_of(run));
            else
#pragma unroll 1
                for (int i = 0; i < run; i++)
                    visit(Token{previous});
            run = 0;
        };
        each_byte([&](int byte, int) {
            const bool repeats = byte == previous;
            run += repeats;
            if (repeats ? run == LONGEST_MATCH : run > 0)
                end_run();
            if (!repeats)
                visit(Token{byte});
            previous = byte;
        });
        if (ends_strip)
            end_run();
    }
};

/* It also clears the streams. */
int filter_png_rows(gpuimg_ctx *cx, const gi_png_batch &batch);
int design_png_codes(gpuimg_ctx *cx, Strip *strips, size_t count);
