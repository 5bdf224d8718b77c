/* JPEG, as libjpeg-turbo reads it for us. */
#include "fuzz.h"
#include "ops/point/grey.h"

/* A reader that is asked only for grey gives the grey of its colours, and refuses the same files. */
static void require_same_grey(gpuimg_ctx *cx, const gpuimg_decoding *usual)
{
    struct gi_decoding job = {.file = usual->file, .may_be_grey = true};
    REQUIRE(gi_decode(cx, &job, 1) == usual->status);
    if (usual->status || same_image(&job.image, &usual->image))
        return;
    REQUIRE(job.image.width == usual->image.width && job.image.height == usual->image.height);
    for (int y = 0; y < job.image.height; y++) {
        const uint8_t *grey = gi_row(&job.image, y), *rgb = gi_row(&usual->image, y);
        for (int x = 0; x < job.image.width; x++, rgb += 3)
            REQUIRE(grey[x] == gi_grey_int(rgb[0], rgb[1], rgb[2]));
    }
}

void fuzz(gpuimg_ctx *cx, gpuimg_bytes input)
{
    if (format_of(input) != GPUIMG_JPEG)
        return;
    const gpuimg_decoding job = decode_checked(cx, input);
    require_same_grey(cx, &job);
    if (!job.status)
        starve(cx, &job);
}
