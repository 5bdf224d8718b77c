/* PNG: with our reader of plain rows or with libpng alone, a file has the same fate. */
#include "fuzz.h"

static bool libpng_alone;

/* The linker sends png.c's calls here. */
bool __wrap_gi_png_read_plain(gpuimg_ctx *cx, const uint8_t *chunk, gpuimg_image *image);
bool __real_gi_png_read_plain(gpuimg_ctx *cx, const uint8_t *chunk, gpuimg_image *image);

bool __wrap_gi_png_read_plain(gpuimg_ctx *cx, const uint8_t *chunk, gpuimg_image *image)
{
    return !libpng_alone && __real_gi_png_read_plain(cx, chunk, image);
}

void fuzz(gpuimg_ctx *cx, gpuimg_bytes input)
{
    if (format_of(input) != GPUIMG_PNG)
        return;
    const gpuimg_decoding ours = decode_checked(cx, input);
    gpuimg_decoding by_libpng = {.file = input};
    libpng_alone = true;
    gpuimg_decode(cx, &by_libpng, 1);
    libpng_alone = false;
    REQUIRE(ours.status == by_libpng.status);
    if (ours.status)
        return;
    REQUIRE(same_picture(&ours, &by_libpng));
    require_round_trip(cx, &ours.image, GPUIMG_PNG);
    require_starved_decoding(cx, &ours);
    require_starved_encoding(cx, &ours);
}
