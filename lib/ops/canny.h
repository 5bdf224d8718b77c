/* Canny's edges (1986), as OpenCV finds them: ridges of |gx| + |gy| above a low threshold, where they are joined to one
 * above a high threshold. For u8 every step is exact in f32. */
#ifndef GI_CANNY_H
#define GI_CANNY_H

#include "image.h"

GI_BEGIN_C

struct gi_canny_plan {
    float low, high;
    gpuimg_image gx, gy; /* f32 */
};

enum gi_edge { GI_NO_EDGE, GI_WEAK_EDGE, GI_STRONG_EDGE };

GI_INLINE float gi_edge_strength(const struct gi_canny_plan *plan, int x, int y)
{
    if ((unsigned)x >= (unsigned)plan->gx.width || (unsigned)y >= (unsigned)plan->gx.height)
        return 0;
    return fabsf(((const float *)gi_row(&plan->gx, y))[x]) + fabsf(((const float *)gi_row(&plan->gy, y))[x]);
}

GI_INLINE enum gi_edge gi_classify_edge(const struct gi_canny_plan *plan, int x, int y)
{
    const float gx = ((const float *)gi_row(&plan->gx, y))[x], gy = ((const float *)gi_row(&plan->gy, y))[x];
    const float strength = fabsf(gx) + fabsf(gy);
    if (!(strength > plan->low))
        return GI_NO_EDGE;
    const float slope = fabsf(gx) * (13573.0F / 32768); /* tan 22.5 degrees; that of 67.5 is 2 more */
    const bool along_x = fabsf(gy)<slope, along_y = fabsf(gy) - 2 * fabsf(gx)> slope;
    const int dx = along_y ? 0 : along_x || (gx < 0) == (gy < 0) ? 1 : -1, dy = !along_x;
    const float before = gi_edge_strength(plan, x - dx, y - dy), after = gi_edge_strength(plan, x + dx, y + dy);
    if (!(strength > before && (along_x || along_y ? strength >= after : strength > after)))
        return GI_NO_EDGE;
    return strength > plan->high ? GI_STRONG_EDGE : GI_WEAK_EDGE;
}

/* `grey` has one channel. `out` is allocated, of any type. */
int gi_canny(gpuimg_ctx *cx, double low, double high, gpuimg_border border, const gpuimg_image *grey,
             const gpuimg_image *out);

/* `out` is u8. */
int gi_canny_cpu(gpuimg_ctx *cx, const struct gi_canny_plan *plan, const gpuimg_image *out);
int gi_canny_gpu(gpuimg_ctx *cx, const struct gi_canny_plan *plan, const gpuimg_image *out);

GI_END_C
#endif
