#include "checks.h"

int gi_check_type(gpuimg_ctx *cx, gpuimg_type type)
{
    if ((unsigned)type > GPUIMG_F64)
        return gi_fail_on(cx, "type", GPUIMG_USAGE, "the type must be u8, s8, u16, s16, s32, f32 or f64");
    return GPUIMG_OK;
}

int gi_check_border(gpuimg_ctx *cx, gpuimg_border border)
{
    if ((unsigned)border > GPUIMG_CONSTANT)
        return gi_fail_on(cx, "border", GPUIMG_USAGE, "there is no border rule %d", (int)border);
    return GPUIMG_OK;
}

int gi_check_finite(gpuimg_ctx *cx, const char *parameter, double value)
{
    if (!isfinite(value))
        return gi_fail_on(cx, parameter, GPUIMG_USAGE, "%g is not a finite number", value);
    return GPUIMG_OK;
}

int gi_check_range(gpuimg_ctx *cx, const char *parameter, double value, double low, double high)
{
    if (!(value >= low && value <= high))
        return gi_fail_on(cx, parameter, GPUIMG_USAGE, "%.10g is out of range; give %.10g to %.10g", value, low, high);
    return GPUIMG_OK;
}
