/* Inflates zlib streams, a thread block to a stream. It is bound by latency: the deflate blocks are taken in order, and
 * a launch takes as long for a hundred streams as for one.
 *
 * A block is read in stretches, which are cut into a piece for each thread. A thread skims its piece from a guess, and
 * again from where the piece before it ended, until they all agree: Huffman codes soon fall into step. The first piece
 * starts at a known place, so each round settles at least one more. Sums of their sizes then place the pieces' bytes.
 * These are made a tile at a time, in cells that hold either a byte or the distance back to an equal one.
 *
 * No stream can lead out of bounds. Bits are read from a copy in shared memory, a stretch's size is checked before any
 * of it is written, and each distance is checked before it is used. */
#include "cuda/png_decode.h"
#include "png_inflate_codes.cuh"

constexpr int THREADS = 512;
/* Pieces have an odd number of words, which spreads them over the banks. A token has at most 48 bits, so it ends in its
 * own piece or the next. */
constexpr uint32_t FEWEST_PIECE_WORDS = 3, MOST_PIECE_WORDS = 9, SPARE_WORDS = 4;
constexpr uint32_t MOST_TILE_CELLS = 32768; /* a distance within the tile must fit a cell */

/* Work is counted in rounds of skimming, which take an H100 about 4 microseconds. A launch stops after so many. */
constexpr uint32_t ROUNDS_A_LAUNCH = 16000, ROUNDS_A_HEADER = 3, BYTES_A_ROUND = 4096;

/* A cell below BYTE is a distance less 1. An empty one belongs to the match before it. */
constexpr uint32_t BYTE = 0x8000, EMPTY = 0xFFFF;

struct alignas(16) Workspace {
    BlockCodes codes;
    uint32_t words[THREADS * MOST_PIECE_WORDS + SPARE_WORDS];
    uint32_t exits[THREADS];
    uint32_t of_warps[WARP];
    uint32_t sum, weighted_sum;
    /* The tile's cells follow. */
};

/* What a thread finds in its piece. */
struct Skim {
    static constexpr uint32_t STOPS = Meaning::ENDS_BLOCK | Meaning::INVALID, STOP_SHIFT = 16;
    uint32_t exit; /* the bit after its last token; and if it stops, why, shifted by STOP_SHIFT */
    uint32_t size; /* of what it inflates to */

    static __device__ __forceinline__ uint32_t stop_of(uint32_t exit) { return exit >> STOP_SHIFT & STOPS; }
    static __device__ __forceinline__ uint32_t bit_of(uint32_t exit) { return exit & ~(STOPS << STOP_SHIFT); }
};

/* Every thread of the block has one, and they all take the same turns. Methods that return bool give false for a stream
 * that is irregular. */
class Inflater
{
    const gi_inflation &job;
    Workspace &shared;
    uint16_t *const cells;
    const uint32_t tile_cells;
    const uint32_t window; /* the farthest distance that the stream's header allows */

    uint32_t block_start, position, written;
    uint32_t rounds = 0;
    uint32_t last_block_bits = 1 << 17;
    bool is_finished = false;
    uint64_t sum = 0, weighted_sum = 0; /* this thread's part of Adler-32's */

    __device__ __forceinline__ uint32_t stream_bits() const { return 8 * job.stream_size; }
    __device__ __forceinline__ const uint8_t *stream_bytes() const { return (const uint8_t *)job.stream; }
    __device__ __forceinline__ Bits bits() const { return {shared.words}; }

    /* Fills `words` from the one that has bit `from`, with zeros past the end of the stream. */
    __device__ __forceinline__ void load_words(uint32_t from, uint32_t count)
    {
        __syncthreads();
#pragma unroll 5
        for (uint32_t i = threadIdx.x; i < count; i += THREADS)
            shared.words[i] = from / 32 + i < GI_DIV_UP(job.stream_size, 4) ? __ldg(job.stream + from / 32 + i) : 0;
        __syncthreads();
    }

    __device__ __forceinline__ void put_byte(uint32_t place, uint8_t byte)
    {
        job.out[place] = byte;
        sum += byte;
        weighted_sum += (uint64_t)byte * (job.out_size - place);
    }

    /* Skimming */

    /* One code a turn, whichever its alphabet, so that a warp's threads stay together. */
    __device__ __forceinline__ Skim skim(uint32_t at, uint32_t end) const
    {
        uint32_t size = 0;
        Meaning meaning = {0};
        do {
            const uint32_t next = bits().peek(at);
            meaning = shared.codes.look_up(meaning.is(Meaning::LENGTH) ? DISTANCES : LITERALS_AND_LENGTHS, next);
            at += meaning.bits();
            size += meaning.is(Meaning::LENGTH) ? meaning.value(next) : meaning.is(Meaning::LITERAL);
        } while (!meaning.is(Skim::STOPS) && (at < end || meaning.is(Meaning::LENGTH)));
        return {at | (meaning.packed & Skim::STOPS) << Skim::STOP_SHIFT, size};
    }

    /* Skims until every piece up to the first that stops is entered where the one before it is left. Returns the number
     * of that last piece, and sets this thread's entry and size. */
    __device__ __forceinline__ uint32_t settle(uint32_t piece_bits, uint32_t &entry, uint32_t &size)
    {
        const uint32_t start = threadIdx.x * piece_bits, lane = threadIdx.x % WARP;
        const bool is_past_end = position / 32 * 32 + start >= stream_bits();
        Skim own = {(uint32_t)Meaning::INVALID << Skim::STOP_SHIFT, 0};
        entry = threadIdx.x ? start : position % 32;
        for (bool is_unsettled = true;;) {
            if (is_unsettled && !is_past_end)
                own = skim(entry, start + piece_bits);
            shared.exits[threadIdx.x] = own.exit;
            rounds++;
            __syncthreads();
            const uint32_t before = threadIdx.x ? shared.exits[threadIdx.x - 1] : entry;
            is_unsettled = !Skim::stop_of(before) && before != entry;
            entry = is_unsettled ? before : entry;

            /* Twice the number of the first piece that is unsettled, or 1 more than that for one that is the last. */
            const bool is_last = Skim::stop_of(own.exit) || threadIdx.x == THREADS - 1;
            const unsigned notable = __ballot_sync(ALL_LANES, is_unsettled || is_last);
            if ((int)lane == (notable ? __ffs(notable) - 1 : 0))
                shared.of_warps[threadIdx.x / WARP] = notable ? 2 * threadIdx.x + !is_unsettled : 0;
            __syncthreads();
            const uint32_t of_warp = lane < THREADS / WARP ? shared.of_warps[lane] : 0;
            const unsigned warps = __ballot_sync(ALL_LANES, of_warp);
            const uint32_t first = __shfl_sync(ALL_LANES, of_warp, __ffs(warps) - 1);
            if (first % 2) {
                size = threadIdx.x <= first / 2 ? own.size : 0;
                return first / 2;
            }
        }
    }

    /* The sum of the earlier threads' values, and of all. */
    __device__ __forceinline__ uint32_t sum_before(uint32_t value, uint32_t &total)
    {
        const uint32_t lane = threadIdx.x % WARP, in_warp = warp_prefix_sum(value);
        __syncthreads();
        if (lane == WARP - 1)
            shared.of_warps[threadIdx.x / WARP] = in_warp;
        __syncthreads();
        const uint32_t of_warp = lane < THREADS / WARP ? shared.of_warps[lane] : 0, up_to = warp_prefix_sum(of_warp);
        total = __shfl_sync(ALL_LANES, up_to, WARP - 1);
        return __shfl_sync(ALL_LANES, up_to - of_warp, threadIdx.x / WARP) + in_warp - value;
    }

    /* Making bytes */

    /* A thread's way through its piece. Places count bytes from the start of the stretch. */
    struct Cursor {
        uint32_t at;
        uint32_t place, token_end, piece_end;
        uint32_t cell; /* of the token under way */
    };

    /* Marks the first cell of each token, and of each 32, so that a warp finds a match's distance among its own. */
    __device__ __forceinline__ bool mark_tokens(Cursor &cursor, uint32_t tile_start, uint32_t tile_end)
    {
        bool is_valid = true;
        for (const uint32_t end = min(cursor.piece_end, tile_end); cursor.place < end;) {
            if (cursor.place == cursor.token_end) {
                uint32_t next = bits().peek(cursor.at);
                Meaning meaning = shared.codes.look_up(LITERALS_AND_LENGTHS, next);
                const uint32_t value = meaning.value(next);
                cursor.at += meaning.bits();
                cursor.cell = BYTE | value;
                cursor.token_end += meaning.is(Meaning::LENGTH) ? value : 1;
                if (meaning.is(Meaning::LENGTH)) {
                    next = bits().peek(cursor.at);
                    meaning = shared.codes.look_up(DISTANCES, next);
                    cursor.at += meaning.bits();
                    cursor.cell = meaning.value(next) - 1;
                    is_valid &= cursor.cell < min(window, written + cursor.place);
                }
            }
            const uint32_t marked_end = min(cursor.token_end, end);
            cells[cursor.place - tile_start] = (uint16_t)cursor.cell;
#pragma unroll 1
            for (uint32_t place = (cursor.place | (WARP - 1)) + 1; place < marked_end; place += WARP)
                cells[place - tile_start] = (uint16_t)cursor.cell;
            cursor.place = marked_end;
        }
        return is_valid;
    }

    /* Gives each empty cell its match's distance, or the byte itself if that lies before the tile. */
    __device__ __forceinline__ void fill_cells(uint32_t first, uint32_t count)
    {
        constexpr int AT_ONCE = 4; /* loads in flight */
        const uint32_t lane = threadIdx.x % WARP;
        for (uint32_t base = (threadIdx.x - lane) * AT_ONCE; base < count; base += AT_ONCE * THREADS) {
            uint32_t filled[AT_ONCE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                const uint32_t i = base + k * WARP + lane, own = i < count ? cells[i] : BYTE;
                const unsigned marked = __ballot_sync(ALL_LANES, own != EMPTY);
                filled[k] = __shfl_sync(ALL_LANES, own, lane - __clz(marked << (WARP - 1 - lane)));
            }
            uint8_t earlier[AT_ONCE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                const uint32_t i = base + k * WARP + lane;
                const bool is_earlier = filled[k] < BYTE && filled[k] >= i;
                earlier[k] = is_earlier ? job.out[first + i - filled[k] - 1] : 0;
                filled[k] = is_earlier ? BYTE : filled[k];
            }
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
                cells[base + k * WARP + lane] = (uint16_t)(filled[k] | earlier[k]);
        }
    }

    /* Follows each distance to a byte. Threads shorten each other's ways as they go, with no barrier: whatever a cell
     * holds meanwhile leads to the same byte. */
    __device__ __forceinline__ void resolve_cells(uint32_t first, uint32_t count)
    {
        volatile uint16_t *const changing = cells;
        for (uint32_t i = threadIdx.x; i < count; i += THREADS) {
            uint32_t cell = changing[i];
            while (cell < BYTE) {
                const uint32_t source = changing[i - cell - 1];
                cell = source < BYTE ? cell + source + 1 : source;
                changing[i] = (uint16_t)cell;
            }
            put_byte(first + i, (uint8_t)cell);
        }
    }

    __device__ __forceinline__ bool make_bytes(Cursor cursor, uint32_t total)
    {
        for (uint32_t start = 0; start < total; start += tile_cells) {
            const uint32_t count = min(total - start, tile_cells);
            for (uint32_t i = threadIdx.x; i < GI_DIV_UP(count, 8); i += THREADS)
                reinterpret_cast<uint4 *>(cells)[i] = make_uint4(~0U, ~0U, ~0U, ~0U);
            __syncthreads();
            if (!__syncthreads_and(mark_tokens(cursor, start, start + count)))
                return false;
            fill_cells(written + start, count);
            __syncthreads();
            resolve_cells(written + start, count);
            __syncthreads();
        }
        written += total;
        rounds += total / BYTES_A_ROUND + 1;
        return true;
    }

    /* Blocks */

    /* What lies past the block's end is skimmed in vain, and blocks tend to be as long as the one before. */
    __device__ __forceinline__ uint32_t choose_piece_words() const
    {
        const uint32_t expected = last_block_bits + last_block_bits / 16, done = position - block_start;
        const uint32_t rest = min(done < expected ? expected - done : done / 2, stream_bits() - position);
        return min(max(GI_DIV_UP(rest, 32 * THREADS) | 1, FEWEST_PIECE_WORDS), MOST_PIECE_WORDS);
    }

    __device__ __forceinline__ bool inflate_stretch(bool &ends_block)
    {
        const uint32_t piece_words = choose_piece_words();
        load_words(position, THREADS * piece_words + SPARE_WORDS);
        uint32_t entry, size, total;
        const uint32_t exit = shared.exits[settle(32 * piece_words, entry, size)];
        const uint32_t place = sum_before(size, total);
        position = position / 32 * 32 + Skim::bit_of(exit);
        ends_block = Skim::stop_of(exit);
        if (Skim::stop_of(exit) == Meaning::INVALID || position > stream_bits() || total > job.out_size - written)
            return false;
        return make_bytes({entry, place, place, place + size, 0}, total);
    }

    __device__ __forceinline__ bool copy_stored_block()
    {
        const uint32_t header = GI_DIV_UP(block_start + BLOCK_TYPE_BITS, 8), start = header + 4;
        const uint32_t sizes = bits().peek(8 * header - block_start / 32 * 32), size = sizes & 0xFFFF;
        if (size != ~sizes >> 16 || start + size > job.stream_size || size > job.out_size - written)
            return false;
#pragma unroll 8
        for (uint32_t i = threadIdx.x; i < size; i += THREADS)
            put_byte(written + i, __ldg(stream_bytes() + start + i));
        written += size;
        position = 8 * (start + size);
        rounds += size / BYTES_A_ROUND + 1;
        return true;
    }

    /* Goes to the end of the block or of the launch's work. A block that an earlier launch began has its header read
     * again. */
    __device__ __forceinline__ bool inflate_block()
    {
        load_words(block_start, GI_DIV_UP(LONGEST_HEADER, 32) + SPARE_WORDS);
        const uint32_t head = bits().peek(block_start % 32), type = head & BLOCK_TYPE_MASK;
        bool has_ended = type == STORED_BLOCK;
        if (type == STORED_BLOCK) {
            if (!copy_stored_block())
                return false;
        } else {
            if (type != FIXED_BLOCK && type != DYNAMIC_BLOCK)
                return false;
            const uint32_t data = shared.codes.read(bits(), block_start % 32 + BLOCK_TYPE_BITS, type == FIXED_BLOCK);
            position = max(position, block_start / 32 * 32 + data);
            if (!data || position > stream_bits())
                return false;
            rounds += ROUNDS_A_HEADER;
            do {
                if (!inflate_stretch(has_ended))
                    return false;
            } while (!has_ended && rounds < ROUNDS_A_LAUNCH);
            last_block_bits = position - block_start;
        }
        block_start = has_ended ? position : block_start;
        is_finished = has_ended && head & LAST_BLOCK;
        return true;
    }

    /* The stream's header and trailer */

    __device__ __forceinline__ bool is_header_valid() const
    {
        constexpr int DEFLATE = 8, HAS_DICTIONARY = 0x20, DIVISOR = 31;
        const uint8_t method = stream_bytes()[0], flags = stream_bytes()[1];
        return job.stream_size > GI_ZLIB_HEADER + GI_ZLIB_TRAILER && method % 16 == DEFLATE &&
               window <= LARGEST_WINDOW && !(flags & HAS_DICTIONARY) && (method << 8 | flags) % DIVISOR == 0;
    }

    __device__ __forceinline__ bool is_trailer_valid(const gi_png_progress &progress) const
    {
        const uint32_t end = GI_DIV_UP(position, 8);
        if (written != job.out_size || end + GI_ZLIB_TRAILER != job.stream_size)
            return false;
        uint32_t stated = 0;
        for (int k = 0; k < GI_ZLIB_TRAILER; k++)
            stated = stated << 8 | stream_bytes()[end + k];
        return stated == adler_of(progress.sum, progress.weighted_sum, written);
    }

    __device__ __forceinline__ void report(bool is_valid)
    {
        atomicAdd(&shared.sum, (uint32_t)(sum % ADLER_MODULUS));
        atomicAdd(&shared.weighted_sum, (uint32_t)(weighted_sum % ADLER_MODULUS));
        __syncthreads();
        if (threadIdx.x)
            return;
        gi_png_progress progress = {GI_PNG_INFLATING,
                                    block_start,
                                    position,
                                    written,
                                    shared.sum % ADLER_MODULUS,
                                    shared.weighted_sum % ADLER_MODULUS};
        if (!is_valid || is_finished)
            progress.state = is_valid && is_trailer_valid(progress) ? GI_PNG_SOUND : GI_PNG_IRREGULAR;
        *job.progress = progress;
    }

  public:
    __device__ __forceinline__ Inflater(const gi_inflation &inflation, uint32_t cells_in_tile)
        : job(inflation), shared(*dynamic_shared<Workspace>()), cells(reinterpret_cast<uint16_t *>(&shared + 1)),
          tile_cells(cells_in_tile), window(256U << (stream_bytes()[0] >> 4))
    {
        const gi_png_progress progress = *job.progress;
        block_start = max(progress.block_start, 8U * GI_ZLIB_HEADER);
        position = max(progress.position, block_start);
        written = progress.written;
        if (threadIdx.x == 0)
            shared.sum = progress.sum, shared.weighted_sum = progress.weighted_sum;
        __syncthreads();
    }

    __device__ __forceinline__ void run()
    {
        bool is_valid = is_header_valid();
        while (is_valid && !is_finished && rounds < ROUNDS_A_LAUNCH)
            is_valid = inflate_block();
        report(is_valid);
    }
};

struct Inflations {
    gi_inflation of_block[GI_PNGS_AT_ONCE];
};

static __global__ void __launch_bounds__(THREADS, 1024 / THREADS)
    inflate_streams(const __grid_constant__ Inflations list, uint32_t tile_cells)
{
    const gi_inflation job = list.of_block[blockIdx.x];
    Inflater(job, tile_cells).run();
}

int gi_inflate_gpu(gpuimg_ctx *cx, const gi_inflation *list, size_t count)
{
    Inflations inflations = {};
    memcpy(inflations.of_block, list, count * sizeof *list);
    uint32_t tile_cells = MOST_TILE_CELLS;
    while (sizeof(Workspace) + tile_cells * sizeof(uint16_t) > cx->max_shared)
        tile_cells /= 2;
    const Grid grid = {count, THREADS, sizeof(Workspace) + tile_cells * sizeof(uint16_t)};
    return launch(cx, inflate_streams, grid, inflations, tile_cells);
}

/* Spans start at any byte, so bytes are moved singly. That is little beside inflating them. */
static __global__ void join_spans(const gi_chunk_span *spans)
{
    const gi_chunk_span span = spans[blockIdx.x];
#pragma unroll 8
    for (uint32_t i = threadIdx.x; i < (uint32_t)span.size; i += blockDim.x)
        span.to[i] = __ldg(span.from + i);
}

int gi_join_spans(gpuimg_ctx *cx, const gi_chunk_span *spans, size_t count)
{
    return launch(cx, join_spans, {count, 256}, spans);
}
