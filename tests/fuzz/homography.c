/* The homography of a match file, against the C library's printing of it. */
#include "context.h"
#include "fuzz.h"

#include <math.h>
#include <stdio.h>

enum { ENTRIES = 9 };

void fuzz(gpuimg_ctx *cx, gpuimg_bytes input)
{
    gpuimg_numbers matrix, again;
    const int status = gpuimg_parse_homography(cx, input, &matrix);
    if (status) {
        REQUIRE(is_refusal(status, gpuimg_error(cx)) && !matrix.values && !cx->host.live_size);
        return;
    }
    REQUIRE(matrix.count == ENTRIES);
    char text[32 * ENTRIES];
    int size = sprintf(text, "# homography 0");
    for (int i = 0; i < ENTRIES; i++)
        size += sprintf(text + size, " %.17g", matrix.values[i]);
    REQUIRE(!gpuimg_parse_homography(cx, (gpuimg_bytes){(const uint8_t *)text, size}, &again));
    for (int i = 0; i < ENTRIES; i++)
        REQUIRE(isfinite(matrix.values[i]) && again.values[i] == matrix.values[i]);
}
