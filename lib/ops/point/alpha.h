/* Weighting by alpha, so that what lies under a transparent pixel never shows. With weights w that add up to 1, a
 * colour becomes sum(w c a) / sum(w a), or 0 where nothing is visible, and alpha stays sum(w a).
 *
 * Resizing, warping, smoothing, the box and the separable filter do this to an image that has `alpha` set. Each formula
 * here gives the unweighted result exactly where all is opaque, so a back end may take its plain path there. */
#ifndef GI_ALPHA_H
#define GI_ALPHA_H

#include "image.h"

GI_BEGIN_C

/* X(type, channels) */
#define GI_ALPHA_LAYOUTS(X) X(GPUIMG_U8, 4) X(GPUIMG_U8, 2) X(GPUIMG_U16, 4) X(GPUIMG_U16, 2)

/* For sums in floats. */
struct gi_weighting {
    int channels; /* 2 or 4, or 0 for no weighting */
    float white;
    float slack; /* how far rounding may take a sum of opaque pixels from white */
};

/* `taps` counts those along both axes. */
GI_INLINE struct gi_weighting gi_weighting_of(const gpuimg_image *in, double taps, gpuimg_type work)
{
    const double white = gi_type_white(in->type), epsilon = work == GPUIMG_F32 ? 0x1p-23 : 0x1p-52;
    struct gi_weighting weighting = {in->alpha ? in->channels : 0, (float)white, (float)((taps + 8) * epsilon * white)};
    return weighting;
}

#define GI_TEMPLATE "ops/point/alpha_tmpl.h"
#include "real.h"

/* The colour from whole sums of w c a and of w a, for u8. Floats only estimate the quotient, and its remainder rounds
 * it exactly, halves up. `alpha_sum` is below 2^24. */
GI_INLINE uint32_t gi_weighted_colour(uint32_t sum, uint32_t alpha_sum)
{
    const int32_t divisor = (int32_t)GI_MAX(alpha_sum, 1);
    const uint32_t estimate = (uint32_t)(int32_t)((float)(int32_t)(sum / 2) * (2 / (float)divisor));
    const int32_t remainder = (int32_t)(sum - estimate * (uint32_t)divisor);
    return estimate + (2 * remainder >= divisor);
}

/* The two ends as passes of their own, for work that takes several passes anyway. The first makes an image of the type
 * `work`, with each colour times its opacity. The second divides such colours by their opacity, into any type. */
int gi_premultiply(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_type work, gpuimg_image *out);
int gi_unpremultiply(gpuimg_ctx *cx, struct gi_weighting weighting, const gpuimg_image *in, const gpuimg_image *out);

struct gi_alpha_pass {
    struct gi_weighting weighting;
    bool divides;
};

int gi_alpha_pass_cpu(gpuimg_ctx *cx, struct gi_alpha_pass plan, const gpuimg_image *in, const gpuimg_image *out);
int gi_alpha_pass_gpu(gpuimg_ctx *cx, struct gi_alpha_pass plan, const gpuimg_image *in, const gpuimg_image *out);

GI_END_C
#endif
