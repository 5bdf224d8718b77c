/* Scale, threshold and change of type. Bound by memory. */
#include "map.cuh"
#include "ops/scale.h"

namespace
{
struct Scale {
    gi_scaling plan;
    __device__ float operator()(float x) const { return gi_scale_sample_f32(plan, x); }
    __device__ double operator()(double x) const { return gi_scale_sample_f64(plan, x); }
};
} // namespace

int gi_scale_gpu(gpuimg_ctx *cx, const gi_scaling *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    return map(cx, Scale{*plan}, *in, *out);
}
