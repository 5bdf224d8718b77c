/* Powers of 32- and 64-bit samples. At some 60 instructions for 8 bytes of traffic, f32 is just bound by memory. */
#include "map.cuh"
#include "ops/pow.h"

namespace
{
template <gi_power_method METHOD>
struct Raise {
    gi_power plan;
    __device__ float operator()(float x) const { return gi_raise_f32(plan, METHOD, x); }
    __device__ double operator()(double x) const { return gi_raise_f64(plan, METHOD, x); }
};
} // namespace

int gi_pow_gpu(gpuimg_ctx *cx, const gi_power *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    if (plan->method == GI_SQUARING)
        return map(cx, Raise<GI_SQUARING>{*plan}, *in, *out);
    if (plan->method == GI_SQUARE_ROOT)
        return map(cx, Raise<GI_SQUARE_ROOT>{*plan}, *in, *out);
    return map(cx, Raise<GI_LOGARITHM>{*plan}, *in, *out);
}
