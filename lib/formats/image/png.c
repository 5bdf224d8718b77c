/* PNG, through libpng's full interface: its simplified one would correct gamma. */
#include "png_fast.h"
#include "png_frame.h"
#include "png_plain.h"

#include <png.h>
#include <stdlib.h>

enum { SIGNATURE_SIZE = 8 };

static bool recognizes(struct gi_source *source)
{
    return gi_matches(source, 0, "\x89PNG\r\n\x1A\n");
}

/* What a walk over the chunks finds. libpng would believe their lengths, and reach a late eXIf only after the pixels.
 */
struct layout {
    enum { WHOLE, CUT, DAMAGED } state;
    size_t end;
    size_t compressed;                 /* bytes of pixel data */
    size_t pixels, exif, transparency; /* where those chunks start, or 0 */
    bool is_animated;
};

static bool is_chunk_head(const uint8_t *head)
{
    for (int i = 4; i < CHUNK_HEAD; i++)
        if ((head[i] | 0x20) < 'a' || (head[i] | 0x20) > 'z')
            return false;
    return gi_big32(head) <= PNG_UINT_31_MAX;
}

static struct layout walk_chunks(struct gi_source *source)
{
    struct layout layout = {.end = SIGNATURE_SIZE};
    while (gi_have(source, layout.end + CHUNK_HEAD)) {
        size_t at = layout.end, length = gi_big32(source->data + at);
        if (!is_chunk_head(source->data + at)) {
            layout.state = DAMAGED;
            return layout;
        }
        layout.end += length + CHUNK_OVERHEAD;
        if (!gi_have(source, layout.end))
            break;
        const uint8_t *chunk = source->data + at;
        if (gi_png_chunk_is(chunk, "IDAT") && !layout.pixels)
            layout.pixels = at;
        if (gi_png_chunk_is(chunk, "IDAT"))
            layout.compressed += length;
        else if (gi_png_chunk_is(chunk, "eXIf") && !layout.exif)
            layout.exif = at;
        else if (gi_png_chunk_is(chunk, "tRNS"))
            layout.transparency = at;
        else if (gi_png_chunk_is(chunk, "fdAT"))
            layout.is_animated = true;
        else if (gi_png_chunk_is(chunk, "IEND"))
            return layout;
    }
    layout.state = CUT;
    layout.end = source->size;
    return layout;
}

static size_t measure(gpuimg_ctx *cx, struct gi_source *source)
{
    (void)cx;
    const struct layout layout = walk_chunks(source);
    const bool ends_well = layout.state == WHOLE && gi_matches(source, layout.end - 8, "IEND");
    return ends_well ? layout.end : gi_find_file(source, SIGNATURE_SIZE, layout.end);
}

/* One use of libpng, for reading or writing. */
struct session {
    gpuimg_ctx *cx;
    png_structp png;
    png_infop info;
    bool out_of_memory, keeps_indices;
    gpuimg_bytes unread;
    struct gi_png_frame *frame; /* if the GPU is to decode the pixels */
    struct gi_output *out;
};

static int refuse_damaged(gpuimg_ctx *cx, const char *cause)
{
    return gi_refuse_damaged(cx, "PNG", cause);
}

/* Short of memory, libpng may blame the file, or leave out the profile and carry on. */
static int conclude(const struct session *session, int status)
{
    if (session->out_of_memory)
        return gi_fail(session->cx, GPUIMG_NOMEM, "out of memory in libpng; free some, or use fewer threads");
    return status;
}

/* libpng prints the bytes of a chunk's name that are not letters in hexadecimal, so its messages are safe to show. */
static void on_error(png_structp png, png_const_charp message)
{
    struct session *session = png_get_error_ptr(png);
    if (session->out)
        gi_fail(session->cx, GPUIMG_INPUT, "libpng cannot write this image (%s); write it as npy", message);
    else
        refuse_damaged(session->cx, message);
    png_longjmp(png, 1);
}

/* Once it has the last row, libpng only warns of what zlib finds wrong with the stream, even of its checksum. */
static void on_warning(png_structp png, png_const_charp message)
{
    if (strstr(message, "IDAT: incorrect ") || strstr(message, "IDAT: invalid "))
        on_error(png, message);
}

static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    struct session *session = png_get_mem_ptr(png);
    void *memory = malloc(size);
    session->out_of_memory |= !memory;
    return memory;
}

static void configure(png_structp png)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, true);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON); /* a profile travels as it is */
}

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    struct session *session = png_get_io_ptr(png);
    if (size > session->unread.size)
        png_error(png, "it ends early");
    memcpy(to, session->unread.data, size);
    session->unread.data += size;
    session->unread.size -= size;
}

static int read_header(struct session *session, const struct layout *layout, bool with_profile, gpuimg_image *stored)
{
    enum { DEFLATE_BEST_RATIO = 1032, LARGEST_PROFILE = 64 << 20 };
    png_structp png = session->png;
    png_infop info = session->info;
    configure(png);
    png_set_read_fn(png, session, read_bytes);
    png_set_chunk_malloc_max(png, GI_MAX(session->unread.size, LARGEST_PROFILE));
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* every ancillary chunk but tRNS */
    if (with_profile)
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "iCCP", 1);
    png_read_info(png, info);

    int colour_type = png_get_color_type(png, info);
    session->keeps_indices &= colour_type == PNG_COLOR_TYPE_PALETTE;
    if (session->keeps_indices)
        colour_type = PNG_COLOR_TYPE_GRAY;
    bool alpha =
        (colour_type & PNG_COLOR_MASK_ALPHA) || (png_get_valid(png, info, PNG_INFO_tRNS) && !session->keeps_indices);
    GI_TRY(gi_set_shape(session->cx, png_get_image_width(png, info), png_get_image_height(png, info),
                        (colour_type & PNG_COLOR_MASK_COLOR ? 3 : 1) + alpha,
                        png_get_bit_depth(png, info) == 16 ? GPUIMG_U16 : GPUIMG_U8, stored));
    stored->alpha = alpha;
    if (png_get_rowbytes(png, info) * stored->height / DEFLATE_BEST_RATIO > layout->compressed)
        return refuse_damaged(session->cx, "it holds far fewer pixels than its header says");
    return GPUIMG_OK;
}

/* Whether the file's rows are the image's, but for their filters and byte order. */
static bool is_plain(const struct session *session, const struct layout *layout)
{
    return !layout->transparency && png_get_bit_depth(session->png, session->info) >= 8 &&
           png_get_color_type(session->png, session->info) != PNG_COLOR_TYPE_PALETTE &&
           png_get_interlace_type(session->png, session->info) == PNG_INTERLACE_NONE;
}

static int read_pixels(struct session *session, const uint8_t *file, const struct layout *layout, gpuimg_image *image)
{
    png_structp png = session->png;
    if (is_plain(session, layout) && gi_png_read_plain(session->cx, file + layout->pixels, image))
        return GPUIMG_OK;
    GI_TRY(gpuimg_alloc(session->cx, image));
    (session->keeps_indices ? png_set_packing : png_set_expand)(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, session->info);
    if (png_get_rowbytes(png, session->info) != (size_t)gi_row_size(image))
        return refuse_damaged(session->cx, "its transparency does not suit its colours");
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < image->height; y++)
            png_read_row(png, gi_row(image, y), NULL);
    png_read_end(png, NULL);
    return GPUIMG_OK;
}

static gpuimg_bytes read_palette(const struct session *session, uint8_t entries[][GI_PALETTE_ENTRY])
{
    png_colorp colours;
    png_bytep alphas;
    int count = 0, alpha_count = 0;
    png_get_PLTE(session->png, session->info, &colours, &count);
    png_get_tRNS(session->png, session->info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < count; i++) {
        const uint8_t alpha = i < alpha_count ? alphas[i] : UINT8_MAX;
        memcpy(entries[i], (uint8_t[]){colours[i].red, colours[i].green, colours[i].blue, alpha}, GI_PALETTE_ENTRY);
    }
    return (gpuimg_bytes){entries[0], (size_t)count * GI_PALETTE_ENTRY};
}

/* For the GPU */

static void list_palette(const struct session *session, struct gi_png_frame *frame)
{
    frame->table_size = (int)(read_palette(session, frame->table).size / GI_PALETTE_ENTRY);
    for (int i = 0; session->keeps_indices && i < frame->table_size; i++)
        frame->table[i][0] = (uint8_t)i;
}

static void list_greys(struct gi_png_frame *frame)
{
    frame->table_size = 1 << frame->bits;
    for (int i = 0; i < frame->table_size; i++) {
        frame->table[i][0] = (uint8_t)(i * UINT8_MAX / (frame->table_size - 1));
        frame->table[i][1] = i == frame->key[0] ? 0 : UINT8_MAX;
    }
}

/* False for colours of which libpng may make anything. */
static bool describe_colours(const struct session *session, struct gi_png_frame *frame)
{
    if (png_get_color_type(session->png, session->info) == PNG_COLOR_TYPE_PALETTE) {
        list_palette(session, frame);
        return frame->table_size;
    }
    png_color_16p key = NULL;
    frame->has_key = png_get_tRNS(session->png, session->info, NULL, NULL, &key) && key;
    if (frame->has_key)
        memcpy(frame->key, (uint16_t[]){frame->channels == 1 ? key->gray : key->red, key->green, key->blue},
               frame->channels * sizeof *frame->key);
    if (frame->bits < 8)
        list_greys(frame);
    return !((frame->key[0] | frame->key[1] | frame->key[2]) >> frame->bits);
}

/* Leaves the stream's size 0 if the file is for the cores. */
static void describe_frame(const struct session *session, const uint8_t *file, const struct layout *layout,
                           const gpuimg_image *stored, int orientation)
{
    struct gi_png_frame *frame = session->frame;
    *frame = (struct gi_png_frame){
        .width = stored->width,
        .height = stored->height,
        .channels = png_get_channels(session->png, session->info),
        .bits = png_get_bit_depth(session->png, session->info),
        .is_interlaced = png_get_interlace_type(session->png, session->info) != PNG_INTERLACE_NONE,
        .orientation = orientation,
        .chunks.data = file + layout->pixels,
    };
    const bool is_transparency_read = stored->alpha ? frame->channels % 2 : session->keeps_indices;
    const bool is_transparency_clear =
        !layout->transparency || (layout->transparency < layout->pixels && is_transparency_read);
    if (is_transparency_clear && describe_colours(session, frame))
        frame->stream_size = gi_measure_png_stream(frame->chunks.data, &frame->chunks.size);
}

static void estimate_work(struct gi_decoding *job)
{
    static const double a_stored_byte = 1.5e-9, a_file_byte = 7.5e-9;
    job->suits_gpu = true;
    job->core_seconds =
        (double)gi_row_size(&job->image) * job->image.height * a_stored_byte + (double)gi_file_size(job) * a_file_byte;
}

/* Reading */

static int read_metadata(struct session *session, const struct layout *layout, gpuimg_bytes exif,
                         struct gi_decoding *job)
{
    struct gi_metadata_parts parts = {.exif = exif};
    png_charp name;
    int compression;
    png_bytep data;
    png_uint_32 size;
    if (png_get_iCCP(session->png, session->info, &name, &compression, &data, &size))
        parts.profile = (gpuimg_bytes){data, size};
    uint8_t palette[GI_LARGEST_PALETTE][GI_PALETTE_ENTRY];
    if (session->keeps_indices)
        parts.palette = read_palette(session, palette);
    const gpuimg_bytes chunks = {job->file.data + SIGNATURE_SIZE, layout->end - SIGNATURE_SIZE};
    GI_TRY(gi_read_png_metadata(session->cx, chunks, job->wanted_metadata, &parts));
    return gi_keep_read_metadata(session->cx, job, parts, gi_orientation_to_apply(job, exif));
}

static int read_picture(struct session *session, struct gi_decoding *job, bool with_pixels)
{
    gpuimg_ctx *cx = session->cx;
    gpuimg_image *image = &job->image;
    const uint8_t *file = job->file.data;
    struct layout layout = walk_chunks(&(struct gi_source){.data = file, .size = job->file.size});
    if (layout.state == CUT && gi_is_head(job)) { /* the orientation may follow the pixels */
        layout.compressed = gi_file_size(job);
        GI_TRY(read_header(session, &layout, false, image));
        estimate_work(job);
        return GI_NEEDS_MORE;
    }
    if (layout.state != WHOLE)
        return layout.state == CUT ? gi_refuse_cut(cx, "PNG") : refuse_damaged(cx, "a chunk has no valid name");
    /* libpng passes over an ancillary chunk that is damaged, but these two change the picture. */
    if ((layout.exif && !gi_png_crc_is_right(file + layout.exif)) ||
        (layout.transparency && !gi_png_crc_is_right(file + layout.transparency)))
        return refuse_damaged(cx, "CRC error in its orientation or transparency");
    gpuimg_bytes exif = {0};
    if (layout.exif)
        exif = (gpuimg_bytes){file + layout.exif + CHUNK_HEAD, gi_big32(file + layout.exif)};
    const int orientation = gi_orientation_to_apply(job, exif);

    gpuimg_image stored;
    GI_TRY(read_header(session, &layout, with_pixels, &stored));
    GI_TRY(gi_upright_shape(cx, &stored, orientation, image));
    estimate_work(job);
    job->is_animated_png = layout.is_animated;
    if (!with_pixels)
        return GPUIMG_OK;
    GI_TRY(read_metadata(session, &layout, exif, job));
    if (session->frame) {
        describe_frame(session, file, &layout, &stored, orientation);
        return GPUIMG_OK;
    }
    GI_TRY(read_pixels(session, file, &layout, &stored));
    return gi_turn_upright(cx, &stored, orientation, image);
}

static int try_reading(struct session *session, struct gi_decoding *job, bool with_pixels)
{
    if (setjmp(png_jmpbuf(session->png)))
        return session->cx->status;
    return read_picture(session, job, with_pixels);
}

static int read_file(gpuimg_ctx *cx, struct gi_decoding *job, bool with_pixels, struct gi_png_frame *frame)
{
    struct session session = {.cx = cx, .keeps_indices = job->keeps_indices, .unread = job->file, .frame = frame};
    session.png =
        png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &session, on_error, on_warning, &session, allocate, NULL);
    session.info = png_create_info_struct(session.png);
    int status = session.info ? try_reading(&session, job, with_pixels) : GPUIMG_NOMEM;
    png_destroy_read_struct(&session.png, &session.info, NULL);
    return conclude(&session, status);
}

static int probe(gpuimg_ctx *cx, struct gi_decoding *job)
{
    return read_file(cx, job, false, NULL);
}

static int decode(gpuimg_ctx *cx, struct gi_decoding *job)
{
    return read_file(cx, job, true, NULL);
}

bool gi_read_png_frame(gpuimg_ctx *cx, struct gi_decoding *job, struct gi_png_frame *frame)
{
    const gi_mark mark = gi_begin(cx);
    const int status = read_file(cx, job, true, frame);
    return !gi_release(cx, mark, status, job->metadata) && frame->stream_size;
}

static void write_bytes(png_structp png, png_bytep from, size_t size)
{
    struct session *session = png_get_io_ptr(png);
    if (gi_append(session->cx, session->out, from, size))
        png_longjmp(png, 1);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void write_with_zlib(png_structp png, const gpuimg_image *image, int effort)
{
    png_set_compression_buffer_size(png, 1 << 16);
    png_set_compression_level(png, effort);
    if (effort == 0)
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_swap(png);
    for (int y = 0; y < image->height; y++)
        png_write_row(png, gi_row(image, y));
}

/* An index past the palette would make the file illegal, so the palette grows, by the greys of those values. */
static void set_palette(const struct session *session, gpuimg_bytes palette, const gpuimg_image *indices)
{
    uint8_t largest = 0, alphas[GI_LARGEST_PALETTE];
    for (int y = 0; y < indices->height; y++)
        for (const uint8_t *index = gi_row(indices, y), *end = index + indices->width; index < end; index++)
            largest = GI_MAX(largest, *index);
    png_color colours[GI_LARGEST_PALETTE];
    const int given = (int)(palette.size / GI_PALETTE_ENTRY), count = GI_MAX(given, largest + 1);
    int alpha_count = 0;
    for (int i = 0; i < count; i++) {
        const uint8_t grey[] = {(uint8_t)i, (uint8_t)i, (uint8_t)i, UINT8_MAX};
        const uint8_t *entry = i < given ? palette.data + (size_t)i * GI_PALETTE_ENTRY : grey;
        colours[i] = (png_color){entry[0], entry[1], entry[2]};
        alphas[i] = entry[3];
        alpha_count = alphas[i] == UINT8_MAX ? alpha_count : i + 1;
    }
    png_set_PLTE(session->png, session->info, colours, count);
    if (alpha_count)
        png_set_tRNS(session->png, session->info, alphas, alpha_count, NULL);
}

static void write_picture(struct session *session, const struct gi_encoding *job)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGB_ALPHA};
    png_structp png = session->png;
    const gpuimg_image *image = &job->image;
    const gpuimg_bytes palette = gi_unpack_metadata(job->metadata).palette;
    configure(png);
    png_set_write_fn(png, session, write_bytes, flush_nothing);
    png_set_IHDR(png, session->info, image->width, image->height, 8 * gi_type_size(image->type),
                 palette.size ? PNG_COLOR_TYPE_PALETTE : colour_types[image->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (palette.size)
        set_palette(session, palette, image);
    png_write_info_before_PLTE(png, session->info);
    if (gi_write_png_metadata(session->cx, job->metadata, session->out))
        png_longjmp(png, 1);
    png_write_info(png, session->info);
    if (job->effort >= 0)
        write_with_zlib(png, image, job->effort);
    else if (gi_png_write_fast(session->cx, image, session->out))
        png_longjmp(png, 1);
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0); /* png_write_end knows only of libpng's own rows */
}

static int try_writing(struct session *session, const struct gi_encoding *job)
{
    if (setjmp(png_jmpbuf(session->png)))
        return session->cx->status;
    write_picture(session, job);
    return GPUIMG_OK;
}

static int encode(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out)
{
    size_t stored = (gi_row_size(&job->image) + (size_t)1) * job->image.height + gi_metadata_size(job->metadata);
    GI_TRY(gi_reserve(cx, out, stored + stored / 256 + 1024));
    struct session session = {.cx = cx, .out = out};
    session.png =
        png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &session, on_error, on_warning, &session, allocate, NULL);
    session.info = png_create_info_struct(session.png);
    int status = session.info ? try_writing(&session, job) : GPUIMG_NOMEM;
    png_destroy_write_struct(&session.png, &session.info);
    return conclude(&session, status);
}

const struct gi_codec gi_png = {
    .format = {.id = GPUIMG_PNG,
               .name = "png",
               .title = "PNG",
               .extensions = {"png"},
               .is_written = true,
               .holds = {.types = GI_UNSIGNED_TYPES,
                         .channels = 4,
                         .alpha = true,
                         .side = GI_MAX_SIDE,
                         .metadata = GI_ALL_METADATA},
               .becomes = {GPUIMG_PNG},
               .encode_cost = 3e-9},
    .recognizes = recognizes,
    .probe = probe,
    .decode = decode,
    .encode = encode,
    .measure = measure,
};
