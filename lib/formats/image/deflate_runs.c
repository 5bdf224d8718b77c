/* Deflate (RFC 1951) with the matches of zlib's Z_RLE, found eight bytes at a time. Each block is written in the
 * shortest of the three forms. */
#include "deflate_runs.h"
#include "cpu/cpu.h"

enum {
    SHORTEST_RUN = 3,
    LONGEST_RUN = 258,
    BLOCK_TOKENS = 1 << 14,
    /* A token is a byte, or FIRST_RUN plus the length of a run over the shortest. */
    FIRST_RUN = 256,
    TOKEN_KINDS = 512,

    END_OF_BLOCK = 256,
    SYMBOLS = 288,
    DISTANCES = 2, /* the second only completes their code */
    LONGEST_CODE = 15,

    /* The symbols that code a block's code lengths */
    REPEAT_LENGTH = 16,
    FEW_ZEROS = 17,
    MANY_ZEROS = 18,
    LENGTH_SYMBOLS = 19,
    LONGEST_LENGTH_CODE = 7,
};

enum form { STORED, FIXED, DYNAMIC };

struct bit_writer {
    uint8_t *next;
    uint64_t pending;
    unsigned count; /* of pending bits */
};

struct gi_run_deflater {
    gpuimg_ctx *cx;
    struct gi_output *out;
    struct bit_writer bits;
    uint32_t checksum;
    bool has_begun;
    uint8_t last, before_block; /* the latest byte, and the one that a run at the block's start repeats */
    int token_count;
    uint16_t tokens[BLOCK_TOKENS];
    uint32_t counts[TOKEN_KINDS];
};

/* Bits */

struct bits {
    uint32_t value, count;
};

/* At most 56 between two flushes. */
static inline void add_bits(struct bit_writer *writer, struct bits bits)
{
    writer->pending |= (uint64_t)bits.value << writer->count;
    writer->count += bits.count;
}

static inline void flush_bits(struct bit_writer *writer)
{
    memcpy(writer->next, &writer->pending, sizeof writer->pending);
    writer->next += writer->count / 8;
    writer->pending >>= writer->count & ~7U;
    writer->count %= 8;
}

static void put_bits(struct bit_writer *writer, uint32_t value, uint32_t count)
{
    add_bits(writer, (struct bits){value, count});
    flush_bits(writer);
}

static void pad_to_byte(struct bit_writer *writer)
{
    put_bits(writer, 0, -writer->count % 8);
}

static struct bits joined(struct bits first, struct bits second)
{
    return (struct bits){first.value | second.value << first.count, first.count + second.count};
}

/* Huffman codes */

/* The symbols that occur, rarest first, and their number. No count is above 65535. */
static int sort_symbols(const uint32_t *counts, int symbols, uint16_t *sorted)
{
    uint16_t other[SYMBOLS], *from = sorted, *to = other;
    int used = 0;
    for (int symbol = 0; symbol < symbols; symbol++)
        if (counts[symbol])
            sorted[used++] = (uint16_t)symbol;
    for (int shift = 0; shift < 16; shift += 8, from = other, to = sorted) {
        uint16_t starts[257] = {0};
        for (int i = 0; i < used; i++)
            starts[(counts[from[i]] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (int i = 0; i < used; i++)
            to[starts[counts[from[i]] >> shift & 255]++] = from[i];
    }
    return used;
}

/* At least two symbols occur. While the tree is too deep, the rarest are made to count for more. */
static void find_lengths(const uint32_t *counts, int symbols, int longest, uint8_t *lengths)
{
    uint16_t sorted[SYMBOLS], parents[2 * SYMBOLS];
    uint32_t weights[2 * SYMBOLS];
    uint8_t depths[2 * SYMBOLS] = {UINT8_MAX};
    const int leaves = sort_symbols(counts, symbols, sorted), root = 2 * leaves - 2;
    for (uint32_t least = 1; depths[0] > longest; least *= 2) {
        for (int i = 0; i < leaves; i++)
            weights[i] = GI_MAX(counts[sorted[i]], least);
        /* Both the leaves and the nodes made so far are in order of weight. */
        for (int made = leaves, leaf = 0, node = leaves; made <= root; made++) {
            weights[made] = 0;
            for (int side = 0; side < 2; side++) {
                const int child = leaf < leaves && (node == made || weights[leaf] <= weights[node]) ? leaf++ : node++;
                weights[made] += weights[child];
                parents[child] = (uint16_t)made;
            }
        }
        depths[root] = 0;
        for (int i = root - 1; i >= 0; i--)
            depths[i] = depths[parents[i]] + 1;
    }
    memset(lengths, 0, symbols);
    for (int i = 0; i < leaves; i++)
        lengths[sorted[i]] = depths[i];
}

/* Deflate writes a code from its highest bit, and everything else from its lowest. */
static struct bits reversed(uint32_t code, uint32_t length)
{
    code = __builtin_bswap16((uint16_t)code);
    code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    return (struct bits){code >> (16 - length), length};
}

static void assign_codes(const uint8_t *lengths, int symbols, struct bits *codes)
{
    uint32_t of_length[LONGEST_CODE + 1] = {0}, next[LONGEST_CODE + 1] = {0};
    for (int symbol = 0; symbol < symbols; symbol++)
        of_length[lengths[symbol]]++;
    for (int length = 2; length <= LONGEST_CODE; length++)
        next[length] = 2 * (next[length - 1] + of_length[length - 1]);
    for (int symbol = 0; symbol < symbols; symbol++)
        codes[symbol] = reversed(next[lengths[symbol]]++, lengths[symbol]);
}

/* A symbol, and the bits that follow its code. */
struct item {
    int symbol;
    struct bits extra;
};

static struct item item_of_token(int token)
{
    if (token < FIRST_RUN)
        return (struct item){token, {0, 0}};
    const uint32_t excess = token - FIRST_RUN;
    if (excess == LONGEST_RUN - SHORTEST_RUN)
        return (struct item){285, {0, 0}};
    const uint32_t extra = excess < 8 ? 0 : 29 - __builtin_clz(excess);
    return (struct item){(int)(257 + 4 * extra + (excess >> extra)), {excess & ((1U << extra) - 1), extra}};
}

static int bytes_of_token(int token)
{
    return token < FIRST_RUN ? 1 : token - FIRST_RUN + SHORTEST_RUN;
}

/* Blocks */

/* The first item of `count` equal code lengths, and how many it stands for. */
static int describe_lengths(int length, int count, bool is_repeated, struct item *item)
{
    if (count < 3 || (length && !is_repeated)) {
        *item = (struct item){length, {0, 0}};
        return 1;
    }
    count = GI_MIN(count, length ? 6 : 138);
    if (length)
        *item = (struct item){REPEAT_LENGTH, {count - 3, 2}};
    else
        *item = count < 11 ? (struct item){FEW_ZEROS, {count - 3, 3}} : (struct item){MANY_ZEROS, {count - 11, 7}};
    return count;
}

/* What tells a decoder a dynamic block's code. */
static void put_lengths(struct bit_writer *writer, const uint8_t *symbol_lengths)
{
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    int symbols = SYMBOLS, listed = LENGTH_SYMBOLS, item_count = 0;
    while (!symbol_lengths[symbols - 1])
        symbols--;
    uint8_t lengths[SYMBOLS + DISTANCES], own_lengths[LENGTH_SYMBOLS];
    memcpy(lengths, symbol_lengths, symbols);
    memset(lengths + symbols, 1, DISTANCES);

    struct item items[SYMBOLS + DISTANCES];
    uint32_t counts[LENGTH_SYMBOLS] = {0};
    for (int at = 0, end = 0; at < symbols + DISTANCES; counts[items[item_count++].symbol]++) {
        while (end < symbols + DISTANCES && lengths[end] == lengths[at])
            end++;
        at += describe_lengths(lengths[at], end - at, at && lengths[at - 1] == lengths[at], &items[item_count]);
    }
    struct bits codes[LENGTH_SYMBOLS];
    find_lengths(counts, LENGTH_SYMBOLS, LONGEST_LENGTH_CODE, own_lengths);
    assign_codes(own_lengths, LENGTH_SYMBOLS, codes);
    while (!own_lengths[order[listed - 1]])
        listed--;

    put_bits(writer, symbols - 257, 5);
    put_bits(writer, DISTANCES - 1, 5);
    put_bits(writer, listed - 4, 4);
    for (int i = 0; i < listed; i++)
        put_bits(writer, own_lengths[order[i]], 3);
    for (int i = 0; i < item_count; i++) {
        add_bits(writer, joined(codes[items[i].symbol], items[i].extra));
        flush_bits(writer);
    }
}

GI_VECTORIZED static void put_tokens(struct gi_run_deflater *deflater, const uint8_t *lengths, uint32_t distance_bits)
{
    struct bits codes[SYMBOLS], of_token[TOKEN_KINDS];
    assign_codes(lengths, SYMBOLS, codes);
    for (int token = 0; token < TOKEN_KINDS; token++) {
        const struct item item = item_of_token(token);
        of_token[token] = joined(codes[item.symbol], item.extra);
        of_token[token].count += token < FIRST_RUN ? 0 : distance_bits; /* a distance of 1 is all zeros */
    }
    struct bit_writer writer = deflater->bits;
    const uint16_t *token = deflater->tokens, *end = token + deflater->token_count;
    for (; end - token >= 2; token += 2) {
        add_bits(&writer, of_token[token[0]]);
        add_bits(&writer, of_token[token[1]]);
        flush_bits(&writer);
    }
    if (token < end)
        add_bits(&writer, of_token[*token]);
    add_bits(&writer, codes[END_OF_BLOCK]);
    flush_bits(&writer);
    deflater->bits = writer;
}

static void put_stored(struct gi_run_deflater *deflater, uint32_t size)
{
    struct bit_writer *writer = &deflater->bits;
    pad_to_byte(writer);
    put_bits(writer, size | ~size << 16, 32);
    uint8_t byte = deflater->before_block;
    for (const uint16_t *token = deflater->tokens; token < deflater->tokens + deflater->token_count; token++) {
        byte = *token < FIRST_RUN ? (uint8_t)*token : byte;
        for (int i = bytes_of_token(*token); i > 0; i--)
            *writer->next++ = byte;
    }
}

/* What the tokens of a block add up to. */
struct tally {
    uint32_t counts[SYMBOLS];
    uint32_t bytes, runs, extra_bits;
};

static size_t coded_bits(const struct tally *tally, const uint8_t *lengths, size_t distance_bits)
{
    size_t bits = tally->extra_bits + tally->runs * distance_bits;
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        bits += (size_t)tally->counts[symbol] * lengths[symbol];
    return bits;
}

static void put_block(struct gi_run_deflater *deflater, bool is_last)
{
    enum { FIXED_DISTANCE_BITS = 5, DYNAMIC_DISTANCE_BITS = 1, STORED_HEAD = 4 };
    struct tally tally = {.counts[END_OF_BLOCK] = 1};
    for (int token = 0; token < TOKEN_KINDS; token++) {
        const struct item item = item_of_token(token);
        const uint32_t count = deflater->counts[token];
        tally.counts[item.symbol] += count;
        tally.bytes += count * bytes_of_token(token);
        tally.runs += token < FIRST_RUN ? 0 : count;
        tally.extra_bits += count * item.extra.count;
    }
    uint8_t dynamic[SYMBOLS], fixed[SYMBOLS];
    find_lengths(tally.counts, SYMBOLS, LONGEST_CODE, dynamic);
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        fixed[symbol] = symbol < 144 || symbol >= 280 ? 8 : symbol < 256 ? 9 : 7;

    /* A dynamic block's head is measured by writing it, and taken back if another form is shorter. */
    struct bit_writer *writer = &deflater->bits, start = *writer;
    put_bits(writer, is_last | DYNAMIC << 1, 3);
    const struct bit_writer head = *writer;
    put_lengths(writer, dynamic);
    const size_t head_bits = 8 * (size_t)(writer->next - head.next) + writer->count - head.count;
    const size_t as_dynamic = head_bits + coded_bits(&tally, dynamic, DYNAMIC_DISTANCE_BITS);
    const size_t as_fixed = coded_bits(&tally, fixed, FIXED_DISTANCE_BITS);
    /* It wins only below 65536 bytes, which is its limit, since a fixed code spends at most 18 bits on a token. */
    const size_t as_stored = -head.count % 8 + 8 * ((size_t)STORED_HEAD + tally.bytes);
    if (as_dynamic < GI_MIN(as_fixed, as_stored)) {
        put_tokens(deflater, dynamic, DYNAMIC_DISTANCE_BITS);
        return;
    }
    *writer = start;
    put_bits(writer, is_last | (as_fixed < as_stored ? FIXED : STORED) << 1, 3);
    if (as_fixed < as_stored)
        put_tokens(deflater, fixed, FIXED_DISTANCE_BITS);
    else
        put_stored(deflater, tally.bytes);
}

static int end_block(struct gi_run_deflater *deflater, bool is_last)
{
    enum { MOST_BYTES_A_TOKEN = 3, MOST_OTHER_BYTES = 1024 };
    struct gi_output *out = deflater->out;
    GI_TRY(gi_reserve(deflater->cx, out, MOST_BYTES_A_TOKEN * (size_t)deflater->token_count + MOST_OTHER_BYTES));
    deflater->bits.next = out->data + out->size;
    put_block(deflater, is_last);
    if (is_last) {
        pad_to_byte(&deflater->bits);
        put_bits(&deflater->bits, __builtin_bswap32(deflater->checksum), 32);
    }
    out->size = deflater->bits.next - out->data;
    deflater->before_block = deflater->last;
    deflater->token_count = 0;
    memset(deflater->counts, 0, sizeof deflater->counts);
    return GPUIMG_OK;
}

/* Tokens */

/* The next eight bytes, with zeros for those that equal `byte`. */
static inline uint64_t differences(const uint8_t *bytes, uint8_t byte)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word ^ byte * UINT64_C(0x0101010101010101);
}

static inline int run_length(const uint8_t *bytes, uint8_t byte, int most)
{
    int length = 0;
    uint64_t word;
    while (!(word = differences(bytes + length, byte)) && length + 8 < most)
        length += 8;
    length += word ? __builtin_ctzll(word) / 8 : 8;
    return GI_MIN(length, most);
}

/* Until the bytes end or the block is full. Returns the first byte that is left. */
static const uint8_t *add_tokens(struct gi_run_deflater *deflater, const uint8_t *next, const uint8_t *end)
{
    int count = deflater->token_count;
    uint8_t last = deflater->has_begun ? deflater->last : (uint8_t) ~*next;
    while (next < end && count < BLOCK_TOKENS) {
        int token;
        if (differences(next, last) & 0xFFFFFF || end - next < SHORTEST_RUN) {
            token = last = *next++;
        } else {
            const int length = run_length(next, last, (int)GI_MIN(end - next, LONGEST_RUN));
            token = FIRST_RUN + length - SHORTEST_RUN;
            next += length;
        }
        deflater->tokens[count++] = (uint16_t)token;
        deflater->counts[token]++;
    }
    deflater->token_count = count;
    deflater->last = last;
    deflater->has_begun = true;
    return next;
}

struct gi_run_deflater *gi_start_deflating(gpuimg_ctx *cx, struct gi_output *out)
{
    enum { ZLIB_HEADER = 0x78 | 0x01 << 8 };
    struct gi_run_deflater *deflater = gpuimg_malloc(cx, sizeof *deflater);
    if (deflater)
        *deflater = (struct gi_run_deflater){cx, out, .bits = {.pending = ZLIB_HEADER, .count = 16}, .checksum = 1};
    return deflater;
}

int gi_deflate_runs(struct gi_run_deflater *deflater, gpuimg_bytes data)
{
    deflater->checksum = gi_adler32(deflater->checksum, data.data, data.size);
    for (const uint8_t *next = data.data, *end = next + data.size; next < end; next = add_tokens(deflater, next, end))
        if (deflater->token_count == BLOCK_TOKENS)
            GI_TRY(end_block(deflater, false));
    return GPUIMG_OK;
}

int gi_finish_deflating(struct gi_run_deflater *deflater)
{
    return end_block(deflater, true);
}
