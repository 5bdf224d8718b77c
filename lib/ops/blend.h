/* Pointwise arithmetic on two images of one shape. The three types may differ. */
#ifndef GI_BLEND_H
#define GI_BLEND_H

#include "image.h"

GI_BEGIN_C

enum gi_blend_op { GI_SUM, GI_PRODUCT, GI_MAGNITUDE, GI_SHARPEN };

struct gi_blending {
    enum gi_blend_op op;
    double amount; /* of sharpening, which adds that much of a - b to a */
};

#define GI_TEMPLATE "ops/blend_tmpl.h"
#include "real.h"

GI_INLINE gpuimg_type gi_blend_work_type(const gpuimg_image *a, const gpuimg_image *b, const gpuimg_image *out)
{
    return gi_work_type(gi_work_type(a->type, b->type), out->type);
}

int gi_blend_cpu(gpuimg_ctx *cx, struct gi_blending plan, const gpuimg_image *a, const gpuimg_image *b,
                 const gpuimg_image *out);
int gi_blend_gpu(gpuimg_ctx *cx, struct gi_blending plan, const gpuimg_image *a, const gpuimg_image *b,
                 const gpuimg_image *out);
#define gi_blend(cx, ...) GI_PICK(cx, gi_blend_cpu, gi_blend_gpu)(cx, __VA_ARGS__)

GI_END_C
#endif
