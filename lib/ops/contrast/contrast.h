/* Filters of a grey image that go by its histogram or by the mean around a pixel. `out` is allocated, with the input's
 * type. */
#ifndef GI_CONTRAST_H
#define GI_CONTRAST_H

#include "ops/filter/window.h"

GI_BEGIN_C

int gi_equalize(gpuimg_ctx *cx, const gpuimg_image *grey, const gpuimg_image *out);
int gi_clahe(gpuimg_ctx *cx, gpuimg_size grid, double limit, const gpuimg_image *grey, const gpuimg_image *out);
/* 255 where a pixel is above the mean of its window less `offset`, else 0. */
int gi_threshold_adaptively(gpuimg_ctx *cx, int window, double offset, gpuimg_border border, const gpuimg_image *grey,
                            const gpuimg_image *out);
/* The same in one pass, for an odd square of up to GI_SMOOTH_MAX_WINDOW. */
int gi_threshold_by_mean_gpu(gpuimg_ctx *cx, struct gi_window window, int offset, const gpuimg_image *grey,
                             const gpuimg_image *out);

GI_END_C
#endif
