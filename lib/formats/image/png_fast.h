/* The pixels of a PNG at the default effort: each byte less that of the pixel to its left, deflated by runs. */
#ifndef GI_PNG_FAST_H
#define GI_PNG_FAST_H

#include "formats/formats.h"

/* Appends the IDAT chunks. It leaves temporaries allocated. */
int gi_png_write_fast(gpuimg_ctx *cx, const gpuimg_image *image, struct gi_output *out);

#endif
