/* libFuzzer's entry point, and the properties that several targets check. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_SAMPLES = 1 << 17 };
    gpuimg_ctx *cx = gpuimg_open();
    REQUIRE(cx);
    gpuimg_set_max_samples(cx, MOST_SAMPLES);
    fuzz(cx, (gpuimg_bytes){data, size});
    gpuimg_close(cx);
    return 0;
}

void violated(const char *file, int line, const char *property)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, property);
    abort();
}

gpuimg_format format_of(gpuimg_bytes file)
{
    return gi_recognize(&(struct gi_source){.data = file.data, .size = file.size});
}

uint32_t hash_of(gpuimg_bytes input)
{
    return gi_crc32(0, input.data, input.size);
}

uint32_t draw(uint32_t *state, uint32_t count)
{
    *state = *state * 1664525 + 1013904223;
    return (uint32_t)((uint64_t)*state * count >> 32);
}

bool same_bytes(gpuimg_bytes a, gpuimg_bytes b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

bool same_shape(const gpuimg_image *a, const gpuimg_image *b)
{
    return a->width == b->width && a->height == b->height && a->channels == b->channels && a->count == b->count &&
           a->type == b->type && a->alpha == b->alpha;
}

bool same_image(const gpuimg_image *a, const gpuimg_image *b)
{
    bool same = same_shape(a, b);
    for (int y = 0; same && y < a->height * a->count; y++)
        same = !memcmp(gi_row(a, y), gi_row(b, y), gi_row_size(a));
    return same;
}

bool same_picture(const gpuimg_decoding *a, const gpuimg_decoding *b)
{
    return !a->status && !b->status && same_image(&a->image, &b->image) && same_bytes(a->profile, b->profile);
}

bool is_refusal(int status, const char *message)
{
    for (const char *at = message; *at; at++)
        if (*at < ' ' || *at > '~')
            return false;
    return status == GPUIMG_INPUT && *message;
}

gpuimg_decoding decode_checked(gpuimg_ctx *cx, gpuimg_bytes file)
{
    const size_t held = cx->host.live_size;
    gpuimg_format format;
    gpuimg_image shape;
    const int probed = gpuimg_probe(cx, file, &format, &shape);
    REQUIRE(!probed || is_refusal(probed, gpuimg_error(cx)));
    REQUIRE(cx->host.live_size == held);

    gpuimg_decoding job = {.file = file};
    if (gpuimg_decode(cx, &job, 1)) {
        REQUIRE(is_refusal(job.status, job.message));
        REQUIRE(!job.image.data && !job.profile.data && cx->host.live_size == held);
    } else {
        REQUIRE(!probed && format == job.format && !shape.data && same_shape(&shape, &job.image));
    }
    return job;
}

void require_round_trip(gpuimg_ctx *cx, const gpuimg_image *image, gpuimg_format format)
{
    gpuimg_encoding written = gpuimg_encoding_defaults();
    written.image = *image;
    written.format = format;
    REQUIRE(!gpuimg_encode(cx, &written, 1));
    gpuimg_decoding read = {.file = written.file};
    REQUIRE(!gpuimg_decode(cx, &read, 1) && same_image(image, &read.image));
}

void require_measured(gpuimg_ctx *cx, const gpuimg_decoding *whole)
{
    struct gi_source source = {.data = whole->file.data, .size = whole->file.size};
    gpuimg_decoding cut = {.file = {source.data, gi_codec(whole->format)->measure(cx, &source)}};
    REQUIRE(cut.file.size <= source.size);
    REQUIRE(!gpuimg_decode(cx, &cut, 1) && same_image(&cut.image, &whole->image));
}
