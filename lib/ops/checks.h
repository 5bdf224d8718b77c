/* Checks of parameters that several operations share. */
#ifndef GI_CHECKS_H
#define GI_CHECKS_H

#include "image.h"

int gi_check_type(gpuimg_ctx *cx, gpuimg_type type);
int gi_check_border(gpuimg_ctx *cx, gpuimg_border border);
int gi_check_finite(gpuimg_ctx *cx, const char *parameter, double value);
int gi_check_range(gpuimg_ctx *cx, const char *parameter, double value, double low, double high);
int gi_check_odd(gpuimg_ctx *cx, const char *parameter, int value, int high);
/* One value, or one for each channel with or without alpha. */
int gi_check_constant_count(gpuimg_ctx *cx, int count, const gpuimg_image *image);
int gi_check_one_operand(gpuimg_ctx *cx, const gpuimg_image *operand, gpuimg_numbers constant);
int gi_check_mask_is_used(gpuimg_ctx *cx, const gpuimg_image *mask, const gpuimg_keypoints *given);
/* For operations that number the pixels in 32 bits. */
int gi_check_indexable(gpuimg_ctx *cx, const gpuimg_image *image);

/* Whether the channels can be taken for grey or RGB, with or without alpha. */
static inline bool gi_is_grey_or_rgb(const gpuimg_image *image)
{
    return image->channels <= 4 && (image->channels != 2 || image->alpha);
}

#endif
