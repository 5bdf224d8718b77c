/* NPY, as an image and as a matrix of descriptors, which must agree. */
#include "fuzz.h"

static void read_descriptors(gpuimg_ctx *cx, const gpuimg_decoding *as_image)
{
    gpuimg_image set;
    const int status = gpuimg_decode_descriptors(cx, as_image->file, &set);
    const bool is_matrix = gpuimg_holds_descriptors(as_image->file);
    if (status) {
        REQUIRE(is_refusal(status, gpuimg_error(cx)) && !set.data);
        REQUIRE(!is_matrix || as_image->status);
        return;
    }
    REQUIRE(is_matrix && set.width > 0 && set.channels == 1 && set.count == 1);
    REQUIRE(set.height ? !as_image->status && same_image(&set, &as_image->image) : as_image->status);
}

void fuzz(gpuimg_ctx *cx, gpuimg_bytes input)
{
    if (format_of(input) != GPUIMG_NPY)
        return;
    const gpuimg_decoding whole = decode_checked(cx, input);
    read_descriptors(cx, &whole);
    if (whole.status)
        return;
    require_round_trip(cx, &whole.image, GPUIMG_NPY);
    require_measured(cx, &whole);
}
