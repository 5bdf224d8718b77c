#include "jpeg.h"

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

static void write_picture(struct writer *writer, const gpuimg_encoding *job)
{
    enum { LARGEST_PROFILE = 255 * 65519 };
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
    jpeg_start_compress(jpeg, TRUE);
    if (job->profile.size && job->profile.size <= LARGEST_PROFILE)
        jpeg_write_icc_profile(jpeg, job->profile.data, (unsigned)job->profile.size);
    for (int y = 0; y < image->height;) {
        JSAMPROW rows[STRIP_ROWS];
        int count = GI_MIN(STRIP_ROWS, image->height - y);
        for (int i = 0; i < count; i++)
            rows[i] = gi_row(image, y + i);
        y += (int)jpeg_write_scanlines(jpeg, rows, count);
    }
    jpeg_finish_compress(jpeg);
}

static int try_writing(struct writer *writer, const gpuimg_encoding *job)
{
    if (setjmp(writer->trap.escape))
        return writer->trap.cx->status;
    write_picture(writer, job);
    return GPUIMG_OK;
}

int gi_jpeg_encode(gpuimg_ctx *cx, const gpuimg_encoding *job, struct gi_output *out)
{
    GI_TRY(gi_reserve(cx, out, (size_t)gi_row_size(&job->image) * job->image.height / 2 + job->profile.size + 4096));
    struct writer writer = {
        .destination = {.init_destination = offer_room,
                        .empty_output_buffer = make_room,
                        .term_destination = count_written},
        .out = out,
    };
    writer.jpeg.err = gi_jpeg_set_trap(&writer.trap, cx);
    int status = try_writing(&writer, job);
    jpeg_destroy_compress(&writer.jpeg);
    return status;
}
