/* PNM, of all seven kinds. */
#include "fuzz.h"

void fuzz(gpuimg_ctx *cx, gpuimg_bytes input)
{
    if (format_of(input) != GPUIMG_PNM)
        return;
    const gpuimg_decoding whole = decode_checked(cx, input);
    if (whole.status)
        return;
    require_round_trip(cx, &whole.image, gpuimg_format_holds(GPUIMG_PNM, &whole.image) ? GPUIMG_PNM : GPUIMG_NPY);
    require_measured(cx, &whole);
}
