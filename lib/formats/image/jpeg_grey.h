/* The grey picture of a colour JPEG, without making its colours. */
#ifndef GI_JPEG_GREY_H
#define GI_JPEG_GREY_H

#include "jpeg.h"

/* From the header: whether the file is of the usual kind, YCbCr with the chroma halved along both axes. */
bool gi_jpeg_gives_grey(const struct jpeg_decompress_struct *jpeg);

/* Fills `grey`, of the stored picture's size, with what gi_grey makes of libjpeg's RGB. Decompression has started, with
 * `raw_data_out`. */
int gi_jpeg_read_grey(gpuimg_ctx *cx, j_decompress_ptr jpeg, const gpuimg_image *grey);

#endif
