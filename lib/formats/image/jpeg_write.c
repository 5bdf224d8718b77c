#include "jpeg_write.h"
#include "jpeg.h"
#include "jpeg_frame.h"

struct writer {
    struct jpeg_compress_struct jpeg; /* first, so that libjpeg's pointer to it leads here */
    struct gi_jpeg_trap trap;
    struct jpeg_destination_mgr destination;
    struct gi_output *out;
};

static void offer_room(j_compress_ptr jpeg)
{
    struct gi_output *out = ((struct writer *)jpeg)->out;
    jpeg->dest->next_output_byte = out->data + out->size;
    jpeg->dest->free_in_buffer = out->capacity - out->size;
}

static boolean make_room(j_compress_ptr jpeg)
{
    struct writer *writer = (struct writer *)jpeg;
    writer->out->size = writer->out->capacity;
    if (gi_reserve(writer->trap.cx, writer->out, 1))
        gi_jpeg_escape((j_common_ptr)jpeg);
    offer_room(jpeg);
    return TRUE;
}

static void count_written(j_compress_ptr jpeg)
{
    struct gi_output *out = ((struct writer *)jpeg)->out;
    out->size = out->capacity - jpeg->dest->free_in_buffer;
}

static void choose_coding(j_compress_ptr jpeg, unsigned options)
{
    jpeg_component_info *luma = &jpeg->comp_info[0];
    if (options & (GI_JPEG_422 | GI_JPEG_444))
        luma->v_samp_factor = 1;
    if (options & GI_JPEG_444)
        luma->h_samp_factor = 1;
    jpeg->optimize_coding = (options & GI_JPEG_OPTIMIZE) != 0;
    if (options & GI_JPEG_PROGRESSIVE)
        jpeg_simple_progression(jpeg);
}

static void set_density(j_compress_ptr jpeg, const double dpi[2])
{
    enum { PER_INCH = 1 };
    if (fmin(dpi[0], dpi[1]) < 1 || fmax(dpi[0], dpi[1]) > UINT16_MAX)
        return;
    jpeg->density_unit = PER_INCH;
    jpeg->X_density = (UINT16)lround(dpi[0]);
    jpeg->Y_density = (UINT16)lround(dpi[1]);
}

static void write_app1(j_compress_ptr jpeg, const char *prefix, size_t prefix_size, gpuimg_bytes data)
{
    if (!data.size)
        return;
    jpeg_write_m_header(jpeg, JPEG_APP0 + 1, (unsigned)(prefix_size + data.size));
    for (size_t i = 0; i < prefix_size + data.size; i++)
        jpeg_write_m_byte(jpeg, i < prefix_size ? prefix[i] : data.data[i - prefix_size]);
}

static void start_file(struct writer *writer, const struct gi_encoding *job)
{
    const struct gi_metadata_parts parts = gi_unpack_metadata(job->metadata);
    j_compress_ptr jpeg = &writer->jpeg;
    const gpuimg_image *image = &job->image;
    jpeg_create_compress(jpeg);
    jpeg->dest = &writer->destination;
    jpeg->image_width = image->width;
    jpeg->image_height = image->height;
    jpeg->input_components = image->channels;
    jpeg->in_color_space = image->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, job->quality, TRUE);
    choose_coding(jpeg, job->options);
    set_density(jpeg, parts.dpi);
    jpeg_start_compress(jpeg, TRUE);
    write_app1(jpeg, EXIF_PREFIX, sizeof EXIF_PREFIX, parts.exif);
    write_app1(jpeg, XMP_PREFIX, sizeof XMP_PREFIX, parts.xmp);
    if (parts.profile.size)
        jpeg_write_icc_profile(jpeg, parts.profile.data, (unsigned)parts.profile.size);
}

static void write_picture(struct writer *writer, const gpuimg_image *image)
{
    j_compress_ptr jpeg = &writer->jpeg;
    for (int y = 0; y < image->height;) {
        JSAMPROW rows[STRIP_ROWS];
        int count = GI_MIN(STRIP_ROWS, image->height - y);
        for (int i = 0; i < count; i++)
            rows[i] = gi_row(image, y + i);
        y += (int)jpeg_write_scanlines(jpeg, rows, count);
    }
    jpeg_finish_compress(jpeg);
}

/* Codes of each length count up from twice the last of the length before (T.81, Annex C). */
static void list_codes(const JHUFF_TBL *table, uint32_t *entries)
{
    const UINT8 *symbol = table->huffval;
    for (uint32_t length = 1, code = 0; length <= 16; length++, code *= 2) {
        for (int i = 0; i < table->bits[length]; i++, code++, symbol++) {
            const uint32_t value_bits = *symbol % 16;
            entries[*symbol] = code << value_bits << GI_JPEG_LENGTH_BITS | (length + value_bits);
        }
    }
}

static void export_tables(j_compress_ptr jpeg, int slot, struct gi_jpeg_component_tables *tables)
{
    static const uint8_t zigzag[] = GI_ZIGZAG;
    memset(tables, 0, sizeof *tables);
    for (int i = 0; i < DCTSIZE2; i++) {
        const uint32_t divisor = 8 * jpeg->quant_tbl_ptrs[slot]->quantval[zigzag[i]];
        tables->divisors[i] = (struct gi_jpeg_divisor){divisor / 2, UINT32_MAX / divisor + 1};
    }
    list_codes(jpeg->dc_huff_tbl_ptrs[slot], tables->dc);
    list_codes(jpeg->ac_huff_tbl_ptrs[slot], tables->ac);
}

static void finish_header(struct writer *writer, struct gi_jpeg_coding_tables *tables)
{
    JSAMPROW no_row = NULL;
    jpeg_write_scanlines(&writer->jpeg, &no_row, 0); /* the first call writes the rest of the header */
    count_written(&writer->jpeg);
    export_tables(&writer->jpeg, 0, &tables->luma);
    export_tables(&writer->jpeg, 1, &tables->chroma);
}

static int try_writing(struct writer *writer, const struct gi_encoding *job, struct gi_jpeg_coding_tables *tables)
{
    if (setjmp(writer->trap.escape))
        return writer->trap.cx->status;
    start_file(writer, job);
    if (tables)
        finish_header(writer, tables);
    else
        write_picture(writer, &job->image);
    return GPUIMG_OK;
}

static size_t likely_scan_size(const gpuimg_image *image)
{
    return (size_t)gi_row_size(image) * image->height / 2;
}

/* Only the header, if `tables` is given. */
static int write_file(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out,
                      struct gi_jpeg_coding_tables *tables)
{
    const size_t scan_room = tables ? 0 : likely_scan_size(&job->image);
    GI_TRY(gi_reserve(cx, out, scan_room + gi_metadata_size(job->metadata) + 4096));
    struct writer writer = {
        .destination = {.init_destination = offer_room,
                        .empty_output_buffer = make_room,
                        .term_destination = count_written},
        .out = out,
    };
    writer.jpeg.err = gi_jpeg_set_trap(&writer.trap, cx);
    int status = try_writing(&writer, job, tables);
    jpeg_destroy_compress(&writer.jpeg);
    return status;
}

int gi_jpeg_encode(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out)
{
    if (job->image.channels > 1 || job->options & (GI_JPEG_OPTIMIZE | GI_JPEG_PROGRESSIVE))
        return write_file(cx, job, out, NULL);
    struct gi_jpeg_coding_tables tables;
    GI_TRY(gi_reserve(cx, out, likely_scan_size(&job->image)));
    GI_TRY(write_file(cx, job, out, &tables));
    return gi_jpeg_write_grey_scan(cx, &job->image, &tables.luma, out);
}

int gi_jpeg_write_header(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out,
                         struct gi_jpeg_coding_tables *tables)
{
    return write_file(cx, job, out, tables);
}

void gi_jpeg_set_header_size(uint8_t *header, int width, int height)
{
    enum { BASELINE_FRAME = 0xC0, SIZE_IN_FRAME = 5 };
    uint8_t *segment = header + 2;
    while (segment[1] != BASELINE_FRAME)
        segment += 2 + gi_big16(segment + 2);
    const uint8_t size[] = {(uint8_t)(height >> 8), (uint8_t)height, (uint8_t)(width >> 8), (uint8_t)width};
    memcpy(segment + SIZE_IN_FRAME, size, sizeof size);
}
