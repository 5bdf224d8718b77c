/* BMP, of Windows and OS/2: palettes, runs, and masks of bits. */
#include "formats/formats.h"

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, OS2_HEADER = 64, V5_HEADER = 124 };
enum compression { PLAIN, RUNS_OF_8, RUNS_OF_4, MASKS, MASKS_WITH_ALPHA = 6 };

/* A little-endian number; 0 past the end. */
static uint32_t number_at(gpuimg_bytes file, size_t at, size_t size)
{
    uint32_t number = 0;
    if (at + size <= file.size)
        memcpy(&number, file.data + at, size);
    return number;
}

/* Two letters are too few, so the header's size must be one of those in use, unless the file ends first. */
static bool recognizes(struct gi_source *source)
{
    static const uint8_t sizes[] = {CORE_HEADER, 16, INFO_HEADER, 52, 56, OS2_HEADER, 108, V5_HEADER};
    if (!gi_matches(source, 0, "BM"))
        return false;
    if (!gi_have(source, FILE_HEADER + 4))
        return true;
    const uint32_t size = number_at((gpuimg_bytes){source->data, source->size}, FILE_HEADER, 4);
    return size <= UINT8_MAX && memchr(sizes, (int)size, sizeof sizes);
}

struct header {
    gpuimg_bytes file;
    uint32_t size, compression, bits;
    bool is_top_down, keeps_indices;
    size_t pixels, stride;
    uint32_t masks[4]; /* of red, green, blue and alpha */
    uint8_t palette[GI_LARGEST_PALETTE][GI_PALETTE_ENTRY];
    size_t palette_size;
};

/* Of the Windows header. The shorter ones lack the later fields. */
static uint32_t field(const struct header *header, size_t at)
{
    return at + 4 <= header->size ? number_at(header->file, FILE_HEADER + at, 4) : 0;
}

static bool has_runs(const struct header *header)
{
    return header->compression == RUNS_OF_8 || header->compression == RUNS_OF_4;
}

static bool has_masks(const struct header *header)
{
    return header->size != OS2_HEADER && (header->compression == MASKS || header->compression == MASKS_WITH_ALPHA);
}

/* The masks stand at one place, within a long header or after a short one. */
static bool read_masks(struct header *header)
{
    static const uint32_t of_16_bits[] = {0x7C00, 0x3E0, 0x1F}, of_more[] = {0xFF0000, 0xFF00, 0xFF};
    memcpy(header->masks, header->bits == 16 ? of_16_bits : of_more, sizeof of_more);
    const int count = header->size >= 56 || header->compression == MASKS_WITH_ALPHA ? 4 : 3;
    for (int i = 0; has_masks(header) && i < count; i++) {
        const uint32_t mask = header->masks[i] = number_at(header->file, FILE_HEADER + INFO_HEADER + 4 * i, 4);
        const uint64_t lowered = mask ? mask >> __builtin_ctz(mask) : 0;
        if (lowered & (lowered + 1))
            return false;
    }
    if (header->bits < 32)
        header->masks[3] &= (1U << header->bits) - 1;
    return true;
}

/* An index past the palette is black. */
static void read_palette(struct header *header)
{
    enum { COLOURS_USED = 32 };
    const size_t step = header->size == CORE_HEADER ? 3 : 4, start = FILE_HEADER + header->size;
    const size_t stated = field(header, COLOURS_USED);
    const size_t count = GI_MIN(GI_MIN(stated ? stated : 256, 256), (header->pixels - start) / step);
    for (size_t i = 0; i < count; i++)
        for (int c = 0; c < GI_PALETTE_ENTRY; c++)
            header->palette[i][c] = c < 3 ? (uint8_t)number_at(header->file, start + i * step + 2 - c, 1) : UINT8_MAX;
    header->palette_size = count * GI_PALETTE_ENTRY;
}

static bool is_known_kind(const struct header *header)
{
    const uint32_t bits = header->bits;
    if (has_runs(header))
        return bits == (header->compression == RUNS_OF_8 ? 8 : 4);
    if (has_masks(header))
        return bits == 16 || bits == 24 || bits == 32;
    return header->compression == PLAIN && (bits == 24 || (bits && bits <= 32 && !(bits & (bits - 1))));
}

static int read_header(gpuimg_ctx *cx, struct gi_decoding *job, struct header *header)
{
    enum { PIXELS = 10, WIDTH = 18, COMPRESSION = 16 };
    const gpuimg_bytes file = job->file;
    *header =
        (struct header){.file = file, .size = number_at(file, FILE_HEADER, 4), .pixels = number_at(file, PIXELS, 4)};
    if (!header->size || file.size < FILE_HEADER + header->size)
        return gi_refuse_cut(cx, "BMP");
    const size_t side_size = header->size == CORE_HEADER ? 2 : 4;
    const int64_t width = (int32_t)number_at(file, WIDTH, side_size);
    const int64_t height = (int32_t)number_at(file, WIDTH + side_size, side_size);
    const uint32_t planes = number_at(file, WIDTH + 2 * side_size, 2);
    header->bits = number_at(file, WIDTH + 2 * side_size + 2, 2);
    header->compression = field(header, COMPRESSION);
    header->is_top_down = height < 0;
    const size_t least_palette = header->bits <= 8 ? 3 : 0;
    if (planes != 1 || width < 0 || header->pixels < FILE_HEADER + header->size + least_palette || !read_masks(header))
        return gi_refuse_damaged(cx, "BMP", "its header makes no sense");
    if (!is_known_kind(header))
        return gi_fail(cx, GPUIMG_INPUT,
                       "this kind of BMP is not read (%u bits, compression %u); convert it to PNG first", header->bits,
                       header->compression);

    const bool has_alpha = header->masks[3];
    header->keeps_indices = job->keeps_indices && header->bits <= 8;
    GI_TRY(gi_set_shape(cx, width, height < 0 ? -height : height, header->keeps_indices ? 1 : 3 + has_alpha, GPUIMG_U8,
                        &job->image));
    job->image.alpha = has_alpha;
    header->stride = GI_DIV_UP((size_t)width * header->bits, 32) * 4;
    const size_t unpadded_row = GI_DIV_UP((size_t)width * header->bits, 8);
    const size_t least = has_runs(header) ? 2 : header->stride * (job->image.height - 1) + unpadded_row;
    if (header->pixels + least > gi_file_size(job))
        return gi_refuse_cut(cx, "BMP");
    return has_runs(header) ? gi_check_canvas(cx, "BMP", &job->image, gi_file_size(job)) : GPUIMG_OK;
}

/* The file's row `y`. */
static uint8_t *image_row(const struct header *header, const gpuimg_image *image, int y)
{
    return gi_row(image, header->is_top_down ? y : image->height - 1 - y);
}

/* The indices stand at the start of the row, so it is filled from its end. */
static void apply_palette(const struct header *header, uint8_t *row, int width)
{
    for (ptrdiff_t x = width - 1; x >= 0 && !header->keeps_indices; x--)
        memcpy(row + 3 * x, header->palette[row[x]], 3);
}

static void read_masked_channel(const struct header *header, const uint8_t *from, const gpuimg_image *image,
                                int channel, uint8_t *to)
{
    const size_t step = header->bits / 8, channels = image->channels;
    const uint32_t mask = header->masks[channel];
    /* Of a wide field, the highest 16 bits are enough. */
    const int shift = mask ? __builtin_ctz(mask) + GI_MAX(__builtin_popcount(mask) - 16, 0) : 0;
    const uint32_t highest = mask >> shift;
    if (highest == UINT8_MAX && shift % 8 == 0 && (size_t)shift / 8 < step) {
        gi_copy_spaced(to + channel, (ptrdiff_t)channels, from + shift / 8, (ptrdiff_t)step, image->width, 1);
        return;
    }
    for (size_t x = 0; x < (size_t)image->width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, from + x * step, step);
        to[x * channels + channel] = mask ? (uint8_t)gi_rescale(pixel >> shift & highest, highest, UINT8_MAX) : 0;
    }
}

static void read_rows(const struct header *header, const gpuimg_image *image)
{
    for (int y = 0; y < image->height; y++) {
        const uint8_t *from = header->file.data + header->pixels + y * header->stride;
        uint8_t *to = image_row(header, image, y);
        if (header->bits <= 8) {
            gi_unpack_bits(to, from, image->width, (int)header->bits, false);
            apply_palette(header, to, image->width);
        }
        for (int channel = 0; header->bits > 8 && channel < image->channels; channel++)
            read_masked_channel(header, from, image, channel, to);
    }
}

/* Many programs declare alpha and then leave it zero. Browsers show such a picture as opaque. */
static void fill_unused_alpha(const gpuimg_image *image)
{
    for (int y = 0; y < image->height; y++)
        for (int i = 3; i < gi_row_samples(image); i += 4)
            if (*(const uint8_t *)gi_sample(image, i, y))
                return;
    for (int y = 0; y < image->height; y++)
        gi_copy_spaced(gi_sample(image, 3, y), 4, &(uint8_t){UINT8_MAX}, 0, image->width, 1);
}

/* Puts `count` indices at `x`, as far as the row goes. A run repeats its one byte, which may hold two. */
static void put_indices(const struct header *header, const uint8_t *from, bool is_run, int count, uint8_t *row,
                        int64_t x, int width)
{
    for (int i = 0; i < count && x + i < width; i++) {
        const uint8_t byte = from[is_run ? 0 : i * header->bits / 8];
        row[x + i] = header->bits == 8 ? byte : byte >> (i % 2 ? 0 : 4) & 15;
    }
}

/* Pixels that the runs pass over have the palette's first colour. */
static int read_runs(gpuimg_ctx *cx, const struct header *header, const gpuimg_image *image)
{
    enum { END_OF_ROW, END_OF_PICTURE, MOVE };
    const uint8_t *data = header->file.data;
    memset(image->data, 0, image->stride * image->height);
    size_t at = header->pixels;
    for (int64_t x = 0, y = 0; y < image->height && (y < image->height - 1 || x < image->width);) {
        if (at + 2 > header->file.size)
            return gi_refuse_cut(cx, "BMP");
        const int count = data[at], code = data[at + 1];
        const size_t operands = count || code < MOVE ? 0 : code == MOVE ? 2 : GI_DIV_UP(code * header->bits, 8);
        if (at + 2 + operands > header->file.size)
            return gi_refuse_cut(cx, "BMP");
        if (count || code > MOVE) {
            const int length = count ? count : code;
            put_indices(header, data + at + (count ? 1 : 2), count, length, image_row(header, image, (int)y), x,
                        image->width);
            x += length;
        } else if (code == END_OF_PICTURE) {
            break;
        } else {
            x = code == MOVE ? x + data[at + 2] : 0;
            y += code == MOVE ? data[at + 3] : 1;
        }
        at += 2 + GI_ROUND_UP(operands, 2);
    }
    for (int y = 0; y < image->height; y++)
        apply_palette(header, gi_row(image, y), image->width);
    return GPUIMG_OK;
}

static int read_metadata(gpuimg_ctx *cx, const struct header *header, struct gi_decoding *job)
{
    enum { RESOLUTION = 24, COLOUR_SPACE = 56, PROFILE = 112, EMBEDDED = 0x4D424544 };
    struct gi_metadata_parts parts = {0};
    gi_set_resolution(&parts, field(header, RESOLUTION), field(header, RESOLUTION + 4), GI_METRES_PER_INCH);
    const size_t start = (size_t)FILE_HEADER + field(header, PROFILE), size = field(header, PROFILE + 4);
    if (field(header, COLOUR_SPACE) == EMBEDDED && start + size <= header->file.size)
        parts.profile = (gpuimg_bytes){header->file.data + start, size};
    if (header->keeps_indices)
        parts.palette = (gpuimg_bytes){header->palette[0], header->palette_size};
    return gi_keep_read_metadata(cx, job, parts, GI_UPRIGHT);
}

static int probe(gpuimg_ctx *cx, struct gi_decoding *job)
{
    struct header header;
    return read_header(cx, job, &header);
}

static int decode(gpuimg_ctx *cx, struct gi_decoding *job)
{
    struct header header;
    GI_TRY(read_header(cx, job, &header));
    GI_TRY(gpuimg_alloc(cx, &job->image));
    if (header.bits <= 8)
        read_palette(&header);
    if (has_runs(&header))
        GI_TRY(read_runs(cx, &header, &job->image));
    else
        read_rows(&header, &job->image);
    if (job->image.alpha)
        fill_unused_alpha(&job->image);
    return read_metadata(cx, &header, job);
}

/* The size that a file states is often wrong, so it counts only if another BMP starts there. */
static size_t measure(gpuimg_ctx *cx, struct gi_source *source)
{
    (void)cx;
    const size_t size = gi_have(source, FILE_HEADER) ? number_at((gpuimg_bytes){source->data, source->size}, 2, 4) : 0;
    if (size > FILE_HEADER && gi_have(source, size + FILE_HEADER + 4) &&
        recognizes(&(struct gi_source){.data = source->data + size, .size = source->size - size}))
        return size;
    return gi_read_to_end(source);
}

const struct gi_codec gi_bmp = {
    .format = {.id = GPUIMG_BMP,
               .name = "bmp",
               .title = "BMP",
               .extensions = {"bmp", "dib"},
               .becomes = {GPUIMG_PNG},
               .yields = true},
    .recognizes = recognizes,
    .probe = probe,
    .decode = decode,
    .measure = measure,
};
