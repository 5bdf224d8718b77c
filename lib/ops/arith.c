#include "blend.h"
#include "checks.h"
#include "compose.h"
#include "reframe.h"

#include <float.h>

gpuimg_arith_params gpuimg_arith_defaults(void)
{
    return (gpuimg_arith_params){.op = GPUIMG_ADD, .scale = 1};
}

int gpuimg_arith_check(gpuimg_ctx *cx, const gpuimg_arith_params *params)
{
    GI_TRY(gi_check_range(cx, "op", params->op, GPUIMG_ADD, GPUIMG_MAX));
    GI_TRY(gi_check_one_operand(cx, params->operand, params->constant));
    GI_TRY(gi_check_range(cx, "scale", params->scale, -FLT_MAX, FLT_MAX));
    return gi_check_type(cx, params->type);
}

/* With the channels of `in`. What stands opposite its alpha does not matter. */
static int spread_operand(gpuimg_ctx *cx, const gpuimg_image *source, const gpuimg_image *in, gpuimg_image *out)
{
    const int colours = source->channels - source->alpha;
    const bool goes_with = colours == in->channels - in->alpha || (source->channels == in->channels && !source->alpha);
    if (source->width != in->width || source->height != in->height || !(colours == 1 || goes_with))
        return gi_fail_on(
            cx, "operand", GPUIMG_INPUT,
            "the operand is %dx%dx%d and the image %dx%dx%d; give one of its size, with its channels or one",
            source->width, source->height, colours, in->width, in->height, in->channels - in->alpha);
    gpuimg_image placed, bare;
    if (gi_input(cx, source, &placed)) {
        cx->parameter = "operand";
        return cx->status;
    }
    *out = placed;
    if (goes_with && placed.channels == in->channels)
        return GPUIMG_OK;
    GI_TRY(gi_drop_alpha(cx, &placed, &bare));
    *out = bare;
    return bare.channels == in->channels ? GPUIMG_OK : gi_spread_channels(cx, &bare, in->channels, out);
}

static int spread_constant(gpuimg_ctx *cx, gpuimg_numbers constant, const gpuimg_image *in, gpuimg_type result,
                           gpuimg_image *out)
{
    GI_TRY(gi_check_constant_count(cx, constant.count, in));
    gpuimg_type type = gi_work_type(in->type, result);
    for (int c = 0; c < constant.count; c++)
        if (fabs(constant.values[c]) > FLT_MAX || (constant.values[c] != 0 && fabs(constant.values[c]) < FLT_MIN))
            type = GPUIMG_F64;
    return gi_constant_image(cx, constant, in, type, out);
}

static int arith(gpuimg_ctx *cx, const gpuimg_arith_params *params, const gpuimg_image *source, gpuimg_image *out)
{
    gpuimg_image in, operand;
    GI_TRY(gpuimg_arith_check(cx, params));
    GI_TRY(gi_input(cx, source, &in));
    const gpuimg_type type = params->type ? params->type : in.type;
    GI_TRY(params->operand ? spread_operand(cx, params->operand, &in, &operand)
                           : spread_constant(cx, params->constant, &in, type, &operand));
    GI_TRY(gi_alloc_like(cx, &in, type, out));
    const unsigned alpha_samples = !in.alpha ? 0 : in.channels == 2 ? 0xA : 0x8;
    return gi_blend(cx, (struct gi_blending){(enum gi_blend_op)params->op, params->scale, alpha_samples}, &in, &operand,
                    out);
}

int gpuimg_arith(gpuimg_ctx *cx, const gpuimg_arith_params *params, const gpuimg_image *in, gpuimg_image *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, arith(cx, params, in, out), out);
}
