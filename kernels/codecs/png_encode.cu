/* Deflates filtered rows, a block to a strip. Bound by finding the tokens, which is done three times rather than
 * keeping them: to count them, to learn where each thread's bits start, and to write those bits. */
#include "png_encode.cuh"

constexpr int THREADS = GI_PNG_STRIP / GI_PNG_PIECE;

/* The values of the block's earlier threads, combined; 0 must change nothing. */
template <class Combine>
static __device__ __forceinline__ int combine_earlier(int value, int (&of_warps)[WARP], Combine combine)
{
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    auto scan = [&](int own) {
        for (unsigned gap = 1; gap < WARP; gap *= 2) {
            const int earlier = __shfl_up_sync(ALL_LANES, own, gap);
            own = combine(own, lane >= gap ? earlier : 0);
        }
        return own;
    };
    value = scan(value);
    if (lane == WARP - 1)
        of_warps[warp] = value;
    __syncthreads();
    const int warps = __shfl_sync(ALL_LANES, scan(lane < warp ? of_warps[lane] : 0), WARP - 1);
    const int lanes = __shfl_up_sync(ALL_LANES, value, 1);
    return combine(warps, lane ? lanes : 0);
}

static __device__ __forceinline__ int change_before(const Piece &piece)
{
    __shared__ int changes[WARP];
    return combine_earlier(piece.last_change(), changes, [](int a, int b) { return max(a, b); });
}

/* The block's strip. */
struct StripBytes {
    const uint8_t *data;
    uint8_t *stream; /* its picture's */
    int size;
    unsigned number;
    bool last;

    __device__ explicit StripBytes(const gi_png_batch &batch)
    {
        const gi_png_picture &picture = picture_with<&gi_png_place::strip>(batch, blockIdx.x);
        number = (unsigned)(blockIdx.x - picture.start.strip);
        const size_t first = (size_t)number * GI_PNG_STRIP;
        const size_t rest = gi_png_filtered_size(&picture.image) - first;
        data = picture.filtered + first;
        stream = picture.stream;
        last = rest <= GI_PNG_STRIP;
        size = last ? (int)rest : GI_PNG_STRIP;
    }

    __device__ Piece own_piece() const
    {
        const int first = threadIdx.x * GI_PNG_PIECE, rest = max(size - first, 0);
        return {reinterpret_cast<const uint64_t *>(data + min(first, size) / 8 * 8), first,
                min(rest, (int)GI_PNG_PIECE), rest && rest <= GI_PNG_PIECE};
    }
};

static __global__ void __launch_bounds__(THREADS) count_tokens(gi_png_batch batch, Strip *strips)
{
    __shared__ unsigned counts[SYMBOLS];
    Strip &strip = strips[blockIdx.x];
    const StripBytes bytes(batch);
    const Piece piece = bytes.own_piece();
    if (threadIdx.x < SYMBOLS)
        counts[threadIdx.x] = 0;
    __syncthreads();
    piece.each_token(change_before(piece), [&](Token token) { atomicAdd(&counts[token.symbol], 1U); });

    unsigned sum = 0, weighted_sum = 0;
    piece.each_byte([&](int byte, int place) {
        sum += byte;
        weighted_sum += byte * (bytes.size - place);
    });
    sum = warp_total(sum);
    weighted_sum = warp_total(weighted_sum % ADLER_MODULUS);
    if (threadIdx.x % WARP == 0) {
        atomicAdd(&strip.sum, sum);
        atomicAdd(&strip.weighted_sum, weighted_sum);
    }
    __syncthreads();
    if (threadIdx.x < SYMBOLS)
        strip.counts[threadIdx.x] = counts[threadIdx.x];
    if (threadIdx.x == 0) {
        strip.size = bytes.size;
        strip.number = bytes.number;
        strip.last = bytes.last;
    }
}

/* A warp lays a picture's strips end to end, and puts zlib's header and checksum around them. */
static __global__ void __launch_bounds__(WARP) place_strips(gi_png_batch batch, Strip *strips)
{
    const gi_png_picture picture = batch.pictures[blockIdx.x];
    const size_t count = gi_png_strip_count(&picture.image), size = gi_png_filtered_size(&picture.image);
    size_t end = 8 * GI_ZLIB_HEADER;
    unsigned long long sum = 0, weighted_sum = 0;
    strips += picture.start.strip;
    for (size_t first = 0; first < count; first += WARP) {
        const size_t i = first + threadIdx.x;
        const unsigned own = i < count ? strips[i].coded_bits : 0, up_to_own = warp_prefix_sum(own);
        if (i < count) {
            Strip &strip = strips[i];
            const size_t after = size - i * GI_PNG_STRIP - strip.size;
            strip.start = end + up_to_own - own;
            sum += strip.sum;
            weighted_sum += (strip.weighted_sum + after % ADLER_MODULUS * strip.sum) % ADLER_MODULUS;
        }
        end += __shfl_sync(ALL_LANES, up_to_own, WARP - 1);
    }
    const uint32_t adler = adler_of(warp_total(sum), warp_total(weighted_sum), size);
    if (threadIdx.x == 0) {
        end /= 8;
        picture.stream[0] = 0x78; /* deflate, with a window of 32 KiB */
        picture.stream[1] = 0x01; /* the fastest kind */
        for (int k = 0; k < GI_ZLIB_TRAILER; k++)
            picture.stream[end++] = (uint8_t)(adler >> (24 - 8 * k));
        batch.stream_sizes[blockIdx.x] = end;
    }
}

static __device__ __forceinline__ void store_piece(uint8_t *stream, const Strip &strip, const Piece &piece)
{
    BitWriter out(stream, strip.start + 8 * (piece.first ? GI_PNG_STORED_HEADER + piece.first : 0));
    if (!piece.first)
        out.put_stored_header(strip.last, strip.size);
    piece.each_byte([&](int byte, int) { out.put(byte, 8); });
    out.finish();
}

static __global__ void __launch_bounds__(THREADS) write_strips(gi_png_batch batch, const Strip *strips)
{
    __shared__ Code codes[SYMBOLS];
    __shared__ int bits_of_warps[WARP];
    const Strip &strip = strips[blockIdx.x];
    const StripBytes bytes(batch);
    const Piece piece = bytes.own_piece();
    if (strip.stored) {
        if (piece.size)
            store_piece(bytes.stream, strip, piece);
        return;
    }
    if (threadIdx.x < SYMBOLS)
        codes[threadIdx.x] = strip.codes[threadIdx.x];
    if (threadIdx.x < HEADER_WORDS && strip.header_bits) {
        BitWriter header(bytes.stream, strip.start + 32 * threadIdx.x);
        if (const uint32_t word = strip.header[threadIdx.x])
            header.put(word, 32);
        header.finish();
    }
    __syncthreads();

    const int change = change_before(piece);
    int bits = 0;
    piece.each_token(change, [&](Token token) { bits += codes[token.symbol].length + token.extra_bits; });
    const int earlier = combine_earlier(bits, bits_of_warps, [](int a, int b) { return a + b; });

    BitWriter out(bytes.stream, strip.start + strip.header_bits + earlier);
    piece.each_token(change, [&](Token token) { out.put(codes, token); });
    if (piece.ends_strip && strip.ends_block)
        out.put(codes, Token{END_OF_BLOCK});
    if (piece.ends_strip && strip.ends_block && !strip.last)
        out.put_stored_header(false, 0);
    out.finish();
}

int gi_png_streams_gpu(gpuimg_ctx *cx, const gi_png_batch *batch)
{
    const size_t count = batch->end.strip;
    auto *strips = static_cast<Strip *>(gi_cuda_zeros(cx, count * sizeof(Strip)));
    if (!strips)
        return cx->status;
    GI_TRY(filter_png_rows(cx, *batch));
    GI_TRY(launch(cx, count_tokens, {count, THREADS}, *batch, strips));
    GI_TRY(design_png_codes(cx, strips, count));
    GI_TRY(launch(cx, place_strips, {batch->count, WARP}, *batch, strips));
    return launch(cx, write_strips, {count, THREADS}, *batch, strips);
}
