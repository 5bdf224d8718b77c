/* libjpeg's share of a file whose scan is coded elsewhere. */
#ifndef GI_JPEG_WRITE_H
#define GI_JPEG_WRITE_H

#include "formats/formats.h"
#include "jpeg_tables.h"

/* All that gi_jpeg_encode writes before the scan. It reads no pixels. */
int gi_jpeg_write_header(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out,
                         struct gi_jpeg_coding_tables *tables);
/* Makes such a header serve a picture that differs only in size. */
void gi_jpeg_set_header_size(uint8_t *header, int width, int height);

/* jpeg_write_grey.c: appends all that follows the header of a baseline grey file. It leaves temporaries allocated. */
int gi_jpeg_write_grey_scan(gpuimg_ctx *cx, const gpuimg_image *grey, const struct gi_jpeg_component_tables *tables,
                            struct gi_output *out);

#endif
