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

/* libdeflate lets reserved symbols and surplus code lengths pass, and zlib does not. The checksum must still hold. */
static bool only_zlib_minds(const char *message)
{
    static const char *const faults[] = {"too many length or distance symbols", "invalid bit length repeat",
                                         "invalid code lengths set", "invalid literal/length code",
                                         "invalid distance code"};
    for (size_t i = 0; i < GI_COUNT(faults); i++)
        if (strstr(message, faults[i]))
            return true;
    return false;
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
    if (!ours.status && by_libpng.status && only_zlib_minds(by_libpng.message))
        return;
    REQUIRE(ours.status == by_libpng.status);
    if (ours.status)
        return;
    REQUIRE(same_picture(&ours, &by_libpng));
    require_round_trip(cx, &ours.image, GPUIMG_PNG);
    starve(cx, &ours);
}
