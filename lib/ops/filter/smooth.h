/* Separable smoothing from u8 to u8 in whole numbers. The sums are exact, so a back end may take any order. With
 * alpha, a colour is its sum over that of alpha, rounded exactly in the same way. */
#ifndef GI_SMOOTH_H
#define GI_SMOOTH_H

#include "window.h"

GI_BEGIN_C

enum { GI_SMOOTH_MAX_WINDOW = 49, GI_SMOOTH_MAX_CHANNELS = 4 };

/* The window is centred. Each set of taps is symmetric and adds up to at most 256. */
struct gi_smooth {
    struct gi_window window;
    uint8_t x_taps[GI_SMOOTH_MAX_WINDOW], y_taps[GI_SMOOTH_MAX_WINDOW];
    uint16_t halves_to_even; /* else they round up */
    uint32_t divisor;        /* a power of two, or with halves_to_even any of 2 to 4096 */
};

/* For `count` images of any sizes, with the same channels. The CPU has running sums for a box, so its twin takes only
 * odd windows and rounds halves up. */
int gi_smooth_cpu(gpuimg_ctx *cx, const struct gi_smooth *plan, const gpuimg_image *in, const gpuimg_image *out,
                  size_t count);
int gi_smooth_gpu(gpuimg_ctx *cx, const struct gi_smooth *plan, const gpuimg_image *in, const gpuimg_image *out,
                  size_t count);

GI_END_C
#endif
