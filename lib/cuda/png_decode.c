/* Takes PNG files to the GPU's decoder. A file's chunks cross the bus from where they lie, and only its progress comes
 * back. Inflating and unfiltering are long launches, and the host waits after each: a launch that waited for them on
 * the GPU would hold up every other stream on its hardware queue. */
#include "png_decode.h"
#include "codecs.h"
#include "decoding.h"
#include "formats/image/png_plain.h"

/* A stream that a whole launch takes less far than this is better left to a core. */
enum { LEAST_BYTES_A_LAUNCH = 3 << 20 };

struct candidate {
    struct gi_decoding *job;
    struct gi_png_expansion expansion;
    struct gi_inflation inflation;
    uint32_t written_before; /* the latest launch */
};

struct batch {
    struct candidate *candidates;
    size_t count;
    struct gi_png_progress *progress; /* in the mailbox, for each candidate */
};

static size_t filtered_size(struct gi_png_pass pass)
{
    return (pass.row_size + (size_t)1) * pass.height;
}

/* Of all the passes, or 0 if they are too large. */
static uint32_t inflated_size(const struct gi_png_frame *frame)
{
    size_t size = 0;
    for (int number = 0; number < gi_png_pass_count(frame); number++) {
        const struct gi_png_pass pass = gi_png_pass_of(frame, number);
        if (!gi_can_unfilter(pass))
            return 0;
        size += filtered_size(pass);
    }
    return size <= INT32_MAX ? (uint32_t)size : 0;
}

/* Adds the job to the batch if the GPU can take it. */
static void admit(gpuimg_ctx *cx, struct batch *batch, struct gi_decoding *job)
{
    struct candidate *next = &batch->candidates[batch->count];
    *next = (struct candidate){.job = job};
    struct gi_png_frame *frame = &next->expansion.frame;
    job->format = GPUIMG_PNG;
    if (gi_read_png_frame(cx, job, frame) && frame->stream_size <= GI_LONGEST_PNG_STREAM)
        next->inflation.out_size = inflated_size(frame);
    job->image.device = cx->device;
    if (!next->inflation.out_size || gpuimg_alloc(cx, &job->image)) {
        gi_leave_to_cores(cx, job);
        return;
    }
    next->inflation.stream_size = (uint32_t)frame->stream_size;
    batch->count++;
}

/* Joining */

/* Counts the file's spans, and lists them unless `spans` is NULL. */
static size_t list_spans(const struct candidate *candidate, struct gi_chunk_span *spans)
{
    const gpuimg_bytes chunks = candidate->expansion.frame.chunks;
    const struct gi_inflation *inflation = &candidate->inflation;
    size_t count = 0, joined = 0;
    for (size_t at = 0; at < chunks.size; at += CHUNK_OVERHEAD) {
        for (const size_t end = at + gi_big32(chunks.data + at); at < end; count++) {
            const size_t size = GI_MIN(end - at, GI_LONGEST_SPAN);
            if (spans)
                spans[count] = (struct gi_chunk_span){inflation->out + at + CHUNK_HEAD,
                                                      (uint8_t *)inflation->stream + joined, size};
            at += size;
            joined += size;
        }
    }
    return count;
}

/* The chunks go to where the filtered rows will be. */
static int upload(gpuimg_ctx *cx, struct candidate *candidate)
{
    const gpuimg_bytes chunks = candidate->expansion.frame.chunks;
    struct gi_inflation *inflation = &candidate->inflation;
    inflation->out = gi_alloc(cx, cx->device, GI_MAX(chunks.size, (size_t)inflation->out_size + GI_FILTERED_PADDING));
    if (inflation->out)
        inflation->stream = gi_alloc(cx, cx->device, GI_ROUND_UP(inflation->stream_size, sizeof *inflation->stream));
    return inflation->stream ? gi_cuda_copy_bytes(cx, inflation->out, chunks.data, chunks.size, false) : cx->status;
}

static int join_chunks(gpuimg_ctx *cx, struct batch *batch)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        count += list_spans(&batch->candidates[i], NULL);
    const size_t spans_size = count * sizeof(struct gi_chunk_span),
                 progress_size = batch->count * sizeof *batch->progress;
    struct gi_chunk_span *spans = gi_cuda_mailbox(cx, spans_size + progress_size);
    struct gi_chunk_span *spans_on_gpu = spans ? gi_alloc(cx, cx->device, spans_size) : NULL;
    if (!spans_on_gpu)
        return cx->status;
    batch->progress = memset(spans + count, 0, progress_size);
    for (size_t i = 0, listed = 0; i < batch->count; i++) {
        GI_TRY(upload(cx, &batch->candidates[i]));
        listed += list_spans(&batch->candidates[i], spans + listed);
        batch->candidates[i].inflation.progress = &batch->progress[i];
    }
    GI_TRY(gi_cuda_copy_bytes(cx, spans_on_gpu, spans, spans_size, false));
    return gi_join_spans(cx, spans_on_gpu, count);
}

/* Inflating */

static size_t list_unfinished(struct batch *batch, struct gi_inflation *list)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct candidate *candidate = &batch->candidates[i];
        struct gi_png_progress *progress = &batch->progress[i];
        if (progress->position && progress->written - candidate->written_before < LEAST_BYTES_A_LAUNCH &&
            progress->state == GI_PNG_INFLATING)
            progress->state = GI_PNG_IRREGULAR;
        candidate->written_before = progress->written;
        if (progress->state == GI_PNG_INFLATING)
            list[count++] = candidate->inflation;
    }
    return count;
}

static int inflate_streams(gpuimg_ctx *cx, struct batch *batch)
{
    struct gi_inflation list[GI_PNGS_AT_ONCE];
    for (size_t count; (count = list_unfinished(batch, list));) {
        GI_TRY(gi_inflate_gpu(cx, list, count));
        GI_TRY(gi_cuda_wait(cx));
    }
    for (size_t i = 0; i < batch->count; i++)
        gpuimg_free(cx, batch->candidates[i].inflation.stream);
    return GPUIMG_OK;
}

/* From rows to pixels */

static bool needs_expanding(const struct gi_png_frame *frame)
{
    return frame->table_size || frame->has_key || frame->is_interlaced || frame->orientation != GI_UPRIGHT;
}

/* Adds the file's passes to the list, and completes its expansion. */
static int plan_pixels(gpuimg_ctx *cx, struct candidate *candidate, struct gi_filtered_rows *list, size_t *count)
{
    const gpuimg_image *image = &candidate->job->image;
    struct gi_png_expansion *expansion = &candidate->expansion;
    const struct gi_png_frame *frame = &expansion->frame;
    const struct gi_placement to = gi_place_upright(image, frame->orientation);
    expansion->origin = to.origin;
    expansion->across = to.across;
    expansion->down = to.down;
    expansion->channels = image->channels;
    expansion->state = &candidate->inflation.progress->state;

    const uint8_t *filtered = candidate->inflation.out;
    for (int number = 0; number < gi_png_pass_count(frame); number++) {
        const struct gi_png_pass pass = gi_png_pass_of(frame, number);
        if (!pass.height)
            continue;
        struct gi_filtered_rows rows = {.filtered = filtered,
                                        .out = image->data,
                                        .stride = image->stride,
                                        .size = pass.row_size,
                                        .height = pass.height,
                                        .pixel_size = GI_DIV_UP(frame->channels * frame->bits, 8),
                                        .is_16_bit = frame->bits == 16,
                                        .state = expansion->state};
        if (needs_expanding(frame)) {
            expansion->strides[number] = rows.stride = GI_ROUND_UP(rows.size, GI_ALIGN);
            expansion->rows[number] = rows.out = gi_alloc(cx, cx->device, rows.stride * rows.height);
        }
        if (!rows.out)
            return cx->status;
        list[(*count)++] = rows;
        filtered += filtered_size(pass);
    }
    return GPUIMG_OK;
}

static int make_pixels(gpuimg_ctx *cx, struct batch *batch)
{
    struct gi_filtered_rows list[GI_PNGS_AT_ONCE * GI_PNG_INTERLACED_PASSES];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->progress[i].state == GI_PNG_SOUND)
            GI_TRY(plan_pixels(cx, &batch->candidates[i], list, &count));
    GI_TRY(gi_unfilter_gpu(cx, list, count));
    for (size_t i = 0; i < batch->count; i++)
        if (batch->candidates[i].expansion.rows[0])
            GI_TRY(gi_expand_png_gpu(cx, &batch->candidates[i].expansion));
    return gi_cuda_wait(cx);
}

static int decode(gpuimg_ctx *cx, struct batch *batch)
{
    GI_TRY(join_chunks(cx, batch));
    GI_TRY(inflate_streams(cx, batch));
    return make_pixels(cx, batch);
}

static int decode_admitted(gpuimg_ctx *cx, struct batch *batch)
{
    const gi_mark mark = gi_begin(cx);
    const int status = gi_end_decoding(cx, mark, decode(cx, batch));
    for (size_t i = 0; i < batch->count; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a failure sets the status */
        if (status || batch->progress[i].state != GI_PNG_SOUND)
            gi_leave_to_cores(cx, batch->candidates[i].job);
    return status;
}

static int decode_some(gpuimg_ctx *cx, struct gi_decoding *jobs, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += gi_awaits_decoding_as(&jobs[i], GPUIMG_PNG);
    if (!most)
        return GPUIMG_OK;
    struct batch batch = {.candidates = gpuimg_malloc(cx, most * sizeof *batch.candidates)};
    if (!batch.candidates)
        return cx->status;
    for (size_t i = 0; i < count; i++)
        if (gi_awaits_decoding_as(&jobs[i], GPUIMG_PNG))
            admit(cx, &batch, &jobs[i]);
    const int status = batch.count ? decode_admitted(cx, &batch) : GPUIMG_OK;
    gpuimg_free(cx, batch.candidates);
    return status;
}

int gi_decode_pngs_gpu(gpuimg_ctx *cx, struct gi_decoding *jobs, size_t count)
{
    for (size_t first = 0; first < count; first += GI_PNGS_AT_ONCE)
        if (decode_some(cx, jobs + first, GI_MIN(count - first, GI_PNGS_AT_ONCE)) == GPUIMG_DEVICE)
            return GPUIMG_DEVICE;
    return GPUIMG_OK;
}
