#include "jpeg.h"
#include "jpeg_frame.h"
#include "jpeg_grey.h"
#include "jpeg_progressive.h"
#include "jpeg_scan.h"

enum { APP1 = JPEG_APP0 + 1, APP2 = JPEG_APP0 + 2, MAX_SCANS = 500 };

struct reader {
    struct jpeg_decompress_struct jpeg; /* first, so that libjpeg's pointer to it leads here */
    struct gi_jpeg_trap trap;
    struct jpeg_progress_mgr progress;
    bool ignores_tail, has_run_out;
    gpuimg_bytes exif, xmp;
    int profile_pieces;
    gpuimg_bytes profile[256]; /* by their numbers, from 1 */
};

/* Notes where EXIF, XMP and ICC data lie in the file. jpeg_save_markers would copy them, in quadratic time. */
static boolean note_segment(j_decompress_ptr jpeg)
{
    static const char exif[] = "Exif", icc[] = "ICC_PROFILE";
    struct reader *reader = (struct reader *)jpeg;
    struct jpeg_source_mgr *source = jpeg->src;
    if (source->bytes_in_buffer < 2 || gi_big16(source->next_input_byte) > source->bytes_in_buffer)
        ERREXIT(jpeg, JWRN_JPEG_EOF);
    size_t size = GI_MAX(gi_big16(source->next_input_byte), 2) - 2;
    const uint8_t *data = source->next_input_byte + 2;
    source->next_input_byte += size + 2;
    source->bytes_in_buffer -= size + 2;

    if (jpeg->unread_marker == APP1 && !reader->exif.data && size >= sizeof exif && !memcmp(data, exif, sizeof exif))
        reader->exif = (gpuimg_bytes){data, size};
    if (jpeg->unread_marker == APP1 && !reader->xmp.data && size >= sizeof XMP_PREFIX &&
        !memcmp(data, XMP_PREFIX, sizeof XMP_PREFIX))
        reader->xmp = (gpuimg_bytes){data + sizeof XMP_PREFIX, size - sizeof XMP_PREFIX};
    if (jpeg->unread_marker == APP2 && size >= sizeof icc + 2 && !memcmp(data, icc, sizeof icc)) {
        reader->profile[data[sizeof icc]] = (gpuimg_bytes){data + sizeof icc + 2, size - sizeof icc - 2};
        reader->profile_pieces = data[sizeof icc + 1];
    }
    return TRUE;
}

/* A profile with a piece missing is left out. */
static int join_profile(gpuimg_ctx *cx, const struct reader *reader, gpuimg_bytes *profile)
{
    struct gi_output joined = {0};
    size_t size = 0;
    for (int i = 1; i <= reader->profile_pieces; i++) {
        if (!reader->profile[i].data)
            return GPUIMG_OK;
        size += reader->profile[i].size;
    }
    GI_TRY(gi_reserve(cx, &joined, size));
    for (int i = 1; joined.size < size; joined.size += reader->profile[i++].size)
        memcpy(joined.data + joined.size, reader->profile[i].data, reader->profile[i].size);
    /* A profile opens with its size, and libpng would drop one that has padding after that. */
    *profile = (gpuimg_bytes){joined.data, size < sizeof(uint32_t) ? size : GI_MIN(size, gi_big32(joined.data))};
    return GPUIMG_OK;
}

static int read_metadata(gpuimg_ctx *cx, const struct reader *reader, struct gi_decoding *job)
{
    static const double units_per_inch[] = {0, 1, 100 * GI_METRES_PER_INCH};
    const struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    struct gi_metadata_parts parts = {.exif = reader->exif, .xmp = reader->xmp};
    if (jpeg->density_unit < GI_COUNT(units_per_inch))
        gi_set_resolution(&parts, jpeg->X_density, jpeg->Y_density, units_per_inch[jpeg->density_unit]);
    if (!parts.dpi[0])
        gi_read_exif_resolution(reader->exif, &parts);
    GI_TRY(join_profile(cx, reader, &parts.profile));
    const int status = gi_keep_read_metadata(cx, job, parts, gi_orientation_to_apply(job, reader->exif));
    gpuimg_free(cx, parts.profile.data);
    return status;
}

/* libjpeg silently makes up a component that is in no scan. The others have had their tables saved. */
static bool has_every_component(j_decompress_ptr jpeg)
{
    for (int c = 0; c < jpeg->num_components; c++)
        if (!jpeg->comp_info[c].quant_table)
            return false;
    return true;
}

/* Whether the scans so far, the current one included, hold every bit of every coefficient. */
static bool has_every_scan(j_decompress_ptr jpeg)
{
    for (int c = 0; jpeg->progressive_mode && c < jpeg->num_components; c++)
        for (int k = 0; k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0)
                return false;
    return has_every_component(jpeg);
}

/* libjpeg calls this between the rows of a scan, and between scans. */
static void watch_scans(j_common_ptr common)
{
    struct reader *reader = (struct reader *)common;
    j_decompress_ptr jpeg = &reader->jpeg;
    if (reader->ignores_tail && jpeg->input_iMCU_row == jpeg->total_iMCU_rows && has_every_scan(jpeg))
        jpeg->unread_marker = JPEG_EOI;
    /* A scan of a few bytes can cost a pass over the whole picture. Encoders write about ten. */
    if (jpeg->input_scan_number <= MAX_SCANS)
        return;
    gi_fail(reader->trap.cx, GPUIMG_INPUT, "the JPEG file has more than %d scans; rewrite it with jpegtran", MAX_SCANS);
    gi_jpeg_escape(common);
}

/* The Huffman decoder reads ahead, and complains only if it needs a bit from beyond a marker. */
static boolean supply_end_marker(j_decompress_ptr jpeg)
{
    static const JOCTET marker[] = {0xFF, JPEG_EOI};
    ((struct reader *)jpeg)->has_run_out = true;
    jpeg->src->next_input_byte = marker;
    jpeg->src->bytes_in_buffer = sizeof marker;
    return TRUE;
}

static bool is_text(uint8_t byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n' || byte == '\r';
}

/* A broken download may go on in zeros, or in a server's error page, and either would decode as pixels. A scan's own
 * last few bytes may look the same. */
static size_t size_without_filler(const uint8_t *data, size_t size)
{
    enum { OWN_ZEROS = 1, OWN_TEXT = 16 };
    size_t zeros = size, text = size;
    while (zeros && !data[zeros - 1])
        zeros--;
    while (text && is_text(data[text - 1]))
        text--;
    return GI_MIN(size, GI_MIN(zeros + OWN_ZEROS, text + OWN_TEXT));
}

/* Lets the picture end with its last pixel, whatever follows. Not so with arithmetic coding, whose decoder makes up
 * missing data without a warning. */
static void allow_missing_end_marker(struct reader *reader, gpuimg_bytes file)
{
    struct jpeg_source_mgr *source = reader->jpeg.src;
    reader->ignores_tail = !reader->jpeg.arith_code && !gi_jpeg_ends_at_marker(file);
    if (!reader->ignores_tail)
        return;
    source->bytes_in_buffer = size_without_filler(source->next_input_byte, source->bytes_in_buffer);
    source->fill_input_buffer = supply_end_marker;
}

static void read_rows(j_decompress_ptr jpeg, const gpuimg_image *to)
{
    for (int y = 0; y < to->height;) {
        JSAMPROW rows[MAX_SAMP_FACTOR];
        int count = GI_MIN(MAX_SAMP_FACTOR, to->height - y);
        for (int i = 0; i < count; i++)
            rows[i] = gi_row(to, y + i);
        y += (int)jpeg_read_scanlines(jpeg, rows, count);
    }
}

static int alloc_strip(gpuimg_ctx *cx, j_decompress_ptr jpeg, int channels, gpuimg_image *strip)
{
    *strip = (gpuimg_image){.width = (int)jpeg->output_width, .channels = channels, .count = 1, .type = GPUIMG_U8};
    strip->stride = GI_ROUND_UP((size_t)strip->width * channels, GI_ALIGN);
    strip->data = gi_alloc(cx, GPUIMG_CPU, STRIP_ROWS * strip->stride);
    return strip->data ? GPUIMG_OK : cx->status;
}

/* Converts and turns a strip at a time, while it is in the cache, so the picture is never in memory twice. Inks are
 * stored as Adobe stores them, with 0 for full. */
static int read_in_strips(struct reader *reader, int orientation, const gpuimg_image *upright)
{
    gpuimg_ctx *cx = reader->trap.cx;
    j_decompress_ptr jpeg = &reader->jpeg;
    const bool has_inks = jpeg->out_color_space == JCS_CMYK;
    gpuimg_image strip, inks = {0};
    gpuimg_bytes profile = {0};
    GI_TRY(alloc_strip(cx, jpeg, upright->channels, &strip));
    if (has_inks) {
        GI_TRY(alloc_strip(cx, jpeg, 4, &inks));
        GI_TRY(join_profile(cx, reader, &profile));
    }
    for (int top = 0; top < (int)jpeg->output_height; top += STRIP_ROWS) {
        strip.height = inks.height = GI_MIN(STRIP_ROWS, (int)jpeg->output_height - top);
        read_rows(jpeg, has_inks ? &inks : &strip);
        if (has_inks)
            GI_TRY(gi_inks_to_rgb(cx, profile, true, &inks, &strip));
        gi_orient(upright, orientation, &strip, top);
    }
    return GPUIMG_OK;
}

static int read_grey(struct reader *reader, gpuimg_image stored, int orientation, const gpuimg_image *upright)
{
    gpuimg_ctx *cx = reader->trap.cx;
    if (orientation == GI_UPRIGHT)
        return gi_jpeg_read_grey(cx, &reader->jpeg, upright);
    stored.channels = 1;
    GI_TRY(gpuimg_alloc(cx, &stored));
    GI_TRY(gi_jpeg_read_grey(cx, &reader->jpeg, &stored));
    gi_orient(upright, orientation, &stored, 0);
    return GPUIMG_OK;
}

/* Fitted to photographs, scans and flat pictures of 2 to 48 megapixels, on 16 busy Xeon cores, within a fifth. */
static void price_decoding(const struct jpeg_decompress_struct *jpeg, struct gi_decoding *job)
{
    static const double a_sample = 0.38e-9, a_byte = 16e-9, progressive_factor = 3.1;
    const double samples =
        (double)jpeg->image_width * jpeg->image_height * jpeg->num_components / GI_MAX(job->draft.factor, 1);
    struct gi_jpeg_frame frame;
    job->suits_gpu = !jpeg->arith_code && gi_describe_frame(jpeg, &frame);
    job->core_seconds =
        (samples * a_sample + (double)gi_file_size(job) * a_byte) * (jpeg->progressive_mode ? progressive_factor : 1);
}

/* The pixels that a draft's last row and column lack are stored at the right and the bottom. */
static struct gi_draft plan_draft(const struct gi_decoding *job, int orientation)
{
    const gpuimg_image *whole = &job->image;
    const int factor = job->find_draft_factor ? job->find_draft_factor(job->wanted_by, whole) : 1;
    if (factor == 1)
        return (struct gi_draft){0};
    const struct gi_turn turn = gi_turn_of(orientation);
    const gpuimg_point overhang = {turn.mirrors ? GI_ROUND_UP(whole->width, factor) - whole->width : 0,
                                   turn.flips ? GI_ROUND_UP(whole->height, factor) - whole->height : 0};
    return (struct gi_draft){factor, {whole->width, whole->height}, overhang};
}

/* Reads the metadata, and gives the image the size that it is decoded to. */
static int prepare_job(gpuimg_ctx *cx, const struct reader *reader, struct gi_decoding *job)
{
    if (job->draft.factor) {
        job->image.width = GI_DIV_UP(job->image.width, job->draft.factor);
        job->image.height = GI_DIV_UP(job->image.height, job->draft.factor);
    }
    return read_metadata(cx, reader, job);
}

static int read_picture(struct reader *reader, struct gi_decoding *job, bool with_pixels)
{
    gpuimg_ctx *cx = reader->trap.cx;
    j_decompress_ptr jpeg = &reader->jpeg;
    gpuimg_image *image = &job->image;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &reader->progress;
    jpeg_mem_src(jpeg, job->file.data, job->file.size);
    jpeg_set_marker_processor(jpeg, APP1, note_segment);
    jpeg_set_marker_processor(jpeg, APP2, note_segment);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return gi_fail(cx, GPUIMG_INPUT, "a JPEG of %d components is not read; convert it to PNG first",
                       jpeg->num_components);

    job->is_progressive = jpeg->progressive_mode;
    int orientation = gi_orientation_to_apply(job, reader->exif);
    gpuimg_image stored;
    GI_TRY(
        gi_set_shape(cx, jpeg->image_width, jpeg->image_height, GI_MIN(jpeg->num_components, 3), GPUIMG_U8, &stored));
    GI_TRY(gi_upright_shape(cx, &stored, orientation, image));
    /* Huffman coding spends at least a bit on each block; arithmetic coding has no such floor. */
    const jpeg_component_info *first = &jpeg->comp_info[0];
    if (!jpeg->arith_code && (size_t)first->width_in_blocks * first->height_in_blocks / 8 > gi_file_size(job))
        return gi_refuse_cut(cx, "JPEG");
    job->draft = plan_draft(job, orientation);
    price_decoding(jpeg, job);
    if (!with_pixels)
        return GPUIMG_OK;

    GI_TRY(prepare_job(cx, reader, job));
    const bool gives_grey = job->may_be_grey && !job->draft.factor && gi_jpeg_gives_grey(jpeg);
    if (gives_grey)
        image->channels = 1;
    GI_TRY(gpuimg_alloc(cx, image));
    allow_missing_end_marker(reader, job->file);
    jpeg->raw_data_out = gives_grey;
    jpeg->scale_num = 1;
    jpeg->scale_denom = GI_MAX(job->draft.factor, 1);
    jpeg_start_decompress(jpeg);
    if (jpeg->output_width != GI_DIV_UP(jpeg->image_width, jpeg->scale_denom))
        return gi_fail(cx, GPUIMG_INPUT, "a lossless JPEG cannot be shrunk as it is read; ask for no draft");
    if (reader->has_run_out ? !has_every_scan(jpeg) : !has_every_component(jpeg))
        return gi_refuse_cut(cx, "JPEG");
    if (gives_grey)
        GI_TRY(read_grey(reader, stored, orientation, image));
    else if (orientation == GI_UPRIGHT && jpeg->out_color_space != JCS_CMYK)
        read_rows(jpeg, image);
    else
        GI_TRY(read_in_strips(reader, orientation, image));
    if (!reader->ignores_tail)
        jpeg_finish_decompress(jpeg);
    return GPUIMG_OK;
}

static int try_reading(struct reader *reader, struct gi_decoding *job, bool with_pixels)
{
    if (!setjmp(reader->trap.escape))
        return read_picture(reader, job, with_pixels);
    gpuimg_ctx *cx = reader->trap.cx;
    return reader->has_run_out && cx->status == GPUIMG_INPUT ? gi_refuse_cut(cx, "JPEG") : cx->status;
}

static int read_file(gpuimg_ctx *cx, struct gi_decoding *job, bool with_pixels)
{
    struct reader reader = {.progress.progress_monitor = watch_scans};
    reader.jpeg.err = gi_jpeg_set_trap(&reader.trap, cx);
    int status = try_reading(&reader, job, with_pixels);
    jpeg_destroy_decompress(&reader.jpeg);
    return status;
}

int gi_jpeg_probe(gpuimg_ctx *cx, struct gi_decoding *job)
{
    return read_file(cx, job, false);
}

int gi_jpeg_decode(gpuimg_ctx *cx, struct gi_decoding *job)
{
    return read_file(cx, job, true);
}

bool gi_read_scan_header(gpuimg_ctx *cx, struct gi_decoding *job, struct gi_scan_header *header,
                         struct gi_scan_codes *codes)
{
    struct reader reader = {.progress.progress_monitor = watch_scans};
    reader.jpeg.err = gi_jpeg_set_trap(&reader.trap, cx);
    const bool is_ordinary = !try_reading(&reader, job, false) && gi_describe_scan(cx, &reader.jpeg, header, codes) &&
                             !prepare_job(cx, &reader, job);
    header->orientation = gi_orientation_to_apply(job, reader.exif);
    jpeg_destroy_decompress(&reader.jpeg);
    return is_ordinary;
}

bool gi_read_progressive_header(gpuimg_ctx *cx, struct gi_decoding *job, struct gi_jpeg_frame *frame, int *orientation)
{
    struct reader reader = {.progress.progress_monitor = watch_scans};
    reader.jpeg.err = gi_jpeg_set_trap(&reader.trap, cx);
    const bool is_ordinary = !try_reading(&reader, job, false) && reader.jpeg.progressive_mode &&
                             !reader.jpeg.arith_code && gi_describe_frame(&reader.jpeg, frame) &&
                             !prepare_job(cx, &reader, job);
    *orientation = gi_orientation_to_apply(job, reader.exif);
    jpeg_destroy_decompress(&reader.jpeg);
    return is_ordinary;
}
