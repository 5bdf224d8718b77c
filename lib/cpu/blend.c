#include "ops/blend.h"
#include "cpu.h"

enum { PIECE = 1024 };

struct job {
    struct gi_blending plan;
    const gpuimg_image *a, *b, *out;
};

#define GI_TEMPLATE "cpu/blend_tmpl.h"
#include "real.h"

int gi_blend_cpu(gpuimg_ctx *cx, struct gi_blending plan, const gpuimg_image *a, const gpuimg_image *b,
                 const gpuimg_image *out)
{
    return gi_parallel(cx, gi_blend_work_type(plan, a, b, out) == GPUIMG_F32 ? blend_rows_f32 : blend_rows_f64,
                       &(struct job){plan, a, b, out}, a->height, gi_row_samples(a), 0);
}
