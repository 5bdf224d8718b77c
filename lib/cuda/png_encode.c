/* PNG files around the streams that the GPU makes. The first wait is for the streams' sizes, so that the host holds
 * only what was produced; the second is for their bytes, which go straight to their places in the files. */
#include "png_encode.h"
#include "codecs.h"
#include "device.h"
#include "formats/image/png_plain.h"

#include <string.h>

enum {
    IHDR_SIZE = 13,
    IDAT_SIZE = 4 << 20, /* some readers refuse any chunk of over 8,000,000 bytes */
};

static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};

static void put_big32(uint8_t *to, size_t value)
{
    const uint32_t swapped = __builtin_bswap32((uint32_t)value);
    memcpy(to, &swapped, sizeof swapped);
}

/* Leaves room for the data and the CRC, moves `*end` past them, and returns where the data goes. */
static uint8_t *add_chunk(uint8_t **end, const char type[4], size_t size)
{
    uint8_t *chunk = *end;
    put_big32(chunk, size);
    memcpy(chunk + 4, type, 4);
    *end += CHUNK_OVERHEAD + size;
    return chunk + CHUNK_HEAD;
}

static void describe(const gpuimg_image *image, uint8_t ihdr[IHDR_SIZE])
{
    static const uint8_t colour_types[] = {0, 4, 2, 6};
    memset(ihdr, 0, IHDR_SIZE);
    put_big32(ihdr, image->width);
    put_big32(ihdr + 4, image->height);
    ihdr[8] = (uint8_t)(8 * gi_type_size(image->type));
    ihdr[9] = colour_types[image->channels - 1];
}

/* Writes all but the CRCs, and queues the copying of `stream` from the GPU. */
static int start_file(gpuimg_ctx *cx, struct gi_encoding *job, gpuimg_bytes stream)
{
    struct gi_output metadata = {0};
    GI_TRY(gi_write_png_metadata(cx, job->metadata, &metadata));
    const size_t chunks = 2 + GI_DIV_UP(stream.size, IDAT_SIZE);
    const size_t size = sizeof signature + chunks * CHUNK_OVERHEAD + IHDR_SIZE + metadata.size + stream.size;
    uint8_t *file = gi_alloc(cx, GPUIMG_CPU, size);
    if (!file)
        return cx->status;
    job->file = (gpuimg_bytes){file, size};
    gi_note_transfer(cx, file);

    uint8_t *end = mempcpy(file, signature, sizeof signature);
    describe(&job->image, add_chunk(&end, "IHDR", IHDR_SIZE));
    if (metadata.size)
        end = mempcpy(end, metadata.data, metadata.size);
    for (size_t done = 0; done < stream.size; done += IDAT_SIZE) {
        const size_t part = GI_MIN(stream.size - done, (size_t)IDAT_SIZE);
        GI_TRY(gi_cuda_copy_bytes(cx, add_chunk(&end, "IDAT", part), stream.data + done, part, false));
    }
    add_chunk(&end, "IEND", 0);
    return GPUIMG_OK;
}

static void finish_file(gpuimg_bytes file)
{
    for (uint8_t *chunk = (uint8_t *)file.data + sizeof signature; chunk < file.data + file.size;) {
        const size_t size = gi_big32(chunk);
        put_big32(chunk + CHUNK_HEAD + size, gi_crc32(0, chunk + 4, 4 + size));
        chunk += CHUNK_OVERHEAD + size;
    }
}

static int lay_out(gpuimg_ctx *cx, const struct gi_encoding *jobs, size_t count, struct gi_png_picture *pictures,
                   struct gi_png_place *end)
{
    for (size_t i = 0; i < count; i++) {
        const gpuimg_image *image = &jobs[i].image;
        uint8_t *filtered = gi_alloc(cx, cx->device, GI_ROUND_UP(gi_png_filtered_size(image), GI_PNG_PIECE));
        uint8_t *stream = filtered ? gi_alloc(cx, cx->device, gi_png_stream_bound(image)) : NULL;
        if (!stream)
            return cx->status;
        pictures[i] = (struct gi_png_picture){*image, *end, filtered, stream};
        end->row += image->height;
        end->strip += gi_png_strip_count(image);
    }
    return GPUIMG_OK;
}

int gi_encode_pngs_gpu(gpuimg_ctx *cx, struct gi_encoding *jobs, size_t count)
{
    if (!count)
        return GPUIMG_OK;
    const size_t table_size = count * sizeof(struct gi_png_picture);
    struct gi_png_picture *pictures = gi_cuda_mailbox(cx, table_size + count * sizeof(size_t));
    void *table = pictures ? gi_alloc(cx, cx->device, table_size) : NULL;
    if (!table)
        return cx->status;
    struct gi_png_batch batch = {.pictures = table, .count = count, .stream_sizes = (size_t *)(pictures + count)};
    GI_TRY(lay_out(cx, jobs, count, pictures, &batch.end));
    GI_TRY(gi_cuda_copy_bytes(cx, table, pictures, table_size, false));

    /* Both waits follow a failure too, since what is queued uses host memory that is about to be reused. */
    int status = gi_png_streams_gpu(cx, &batch);
    GI_TRY(gi_cuda_wait(cx));
    for (size_t i = 0; i < count && !status; i++)
        status = start_file(cx, &jobs[i], (gpuimg_bytes){pictures[i].stream, batch.stream_sizes[i]});
    GI_TRY(gi_cuda_wait(cx));
    for (size_t i = 0; i < count && !status; i++)
        finish_file(jobs[i].file);
    return status;
}
