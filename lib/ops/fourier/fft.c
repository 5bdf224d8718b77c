/* numpy.fft's fft2, rfft2 and their inverses, all through the transform of real planes. */
#include "ops/checks.h"
#include "ops/point/grey.h"
#include "ops/point/scale.h"
#include "planes.h"
#include "spectrum.h"

typedef gpuimg_fft_params params;

params gpuimg_fft_defaults(void)
{
    return (params){0};
}

int gpuimg_fft_check(gpuimg_ctx *cx, const params *p)
{
    if (p->inverse && (p->hann || p->gain || p->picture))
        return gi_fail_on(cx,
                          p->hann   ? "hann"
                          : p->gain ? "gain"
                                    : "picture",
                          GPUIMG_USAGE, "this is for the forward transform; leave it out of the inverse");
    if (!p->inverse && p->type)
        return gi_fail_on(cx, "type", GPUIMG_USAGE, "a spectrum is always complex64; give the type to the inverse");
    if (p->width && !(p->inverse && p->half))
        return gi_fail_on(cx, "width", GPUIMG_USAGE, "only the inverse of a half spectrum needs a width; leave it out");
    GI_TRY(gi_check_range(cx, "width", p->width, 0, GI_MAX_SIDE));
    return gi_check_type(cx, p->type);
}

static int load_gain(gpuimg_ctx *cx, const gpuimg_image *source, const gpuimg_image *in, gpuimg_image *gain)
{
    gpuimg_image placed, grey;
    if (source->width != in->width || source->height != in->height)
        return gi_fail(cx, GPUIMG_INPUT,
                       "the gain is %dx%d and the image %dx%d; paint it on a picture of this image's spectrum",
                       source->width, source->height, in->width, in->height);
    GI_TRY(gi_input(cx, source, &placed));
    GI_TRY(gi_grey(cx, &placed, &grey));
    return gi_scale(cx, (struct gi_scaling){.scale = 1 / gi_type_white(grey.type)}, &grey, GPUIMG_F32, gain);
}

static int stretch(gpuimg_ctx *cx, const gpuimg_image *levels, gpuimg_image *out)
{
    float low, high;
    GI_TRY(GI_PICK(cx, gi_extent_cpu, gi_extent_gpu)(cx, levels, &low, &high));
    const double scale = high > low ? 255 / ((double)high - low) : 0;
    return gi_scale(cx, (struct gi_scaling){.scale = scale, .offset = high > low ? -low * scale : 0}, levels, GPUIMG_U8,
                    out);
}

static int forwards(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, gpuimg_image *out)
{
    if (in->type == GPUIMG_C64)
        return gi_fail(cx, GPUIMG_INPUT, "this is a spectrum already; take the inverse, or give a picture");
    if (p->picture && in->count > 1)
        return gi_fail_on(cx, "picture", GPUIMG_INPUT,
                          "a stack of %d has no one picture; take each of its members with -G", in->count);
    struct gi_spectral plan = {.step = p->picture ? GI_UNFOLD_LOG : GI_UNFOLD, .width = in->width};
    if (p->gain && load_gain(cx, p->gain, in, &plan.gain)) {
        cx->parameter = "gain";
        return cx->status;
    }

    gpuimg_image planes;
    GI_TRY(gi_to_planes(cx, in, p->hann ? GI_HANN : GI_NO_TAPER, (gpuimg_size){in->width, in->height}, &planes));
    GI_TRY(gi_alloc_spectra(cx, &planes, &plan.halves));
    GI_TRY(gi_transform(cx, &planes, &plan.halves));
    if (planes.data != in->data)
        gpuimg_free(cx, planes.data);

    const bool half = p->half && !p->picture;
    *out = plan.halves;
    out->channels = in->channels - in->alpha;
    if (half && out->channels == 1 && !p->gain)
        return GPUIMG_OK;
    out->width = half ? plan.halves.width : in->width;
    out->count = in->count;
    out->type = p->picture ? GPUIMG_F32 : GPUIMG_C64;
    GI_TRY(gpuimg_alloc(cx, out));
    plan.spectrum = *out;
    GI_TRY(GI_PICK(cx, gi_spectral_cpu, gi_spectral_gpu)(cx, &plan));
    return p->picture ? stretch(cx, &plan.spectrum, out) : GPUIMG_OK;
}

static int backwards(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, gpuimg_image *out)
{
    if (in->type != GPUIMG_C64)
        return gi_fail(cx, GPUIMG_INPUT, "this is a picture of %s, not a spectrum; the inverse takes complex64",
                       gpuimg_type_name(in->type));
    const int width = !p->half ? in->width : p->width ? p->width : GI_MAX(2 * (in->width - 1), 1);
    if (p->half && width / 2 + 1 != in->width)
        return gi_fail_on(cx, "width", GPUIMG_INPUT,
                          "a half spectrum of %d columns is not of a width of %d; give %d or %d", in->width, width,
                          GI_MAX(2 * in->width - 2, 1), 2 * in->width - 1);
    *out = *in;
    out->width = width;
    out->type = p->type ? p->type : GPUIMG_F32;
    GI_TRY(gpuimg_alloc(cx, out));

    gpuimg_image planes;
    struct gi_spectral plan = {.step = GI_FOLD, .width = width, .spectrum = *in};
    GI_TRY(gi_alloc_planes(cx, width, in->height, (int)GI_MIN((int64_t)in->count * in->channels, INT32_MAX), &planes));
    GI_TRY(gi_alloc_spectra(cx, &planes, &plan.halves));
    GI_TRY(GI_PICK(cx, gi_spectral_cpu, gi_spectral_gpu)(cx, &plan));
    GI_TRY(gi_transform(cx, &plan.halves, &planes));
    return GI_PICK(cx, gi_from_planes_cpu, gi_from_planes_gpu)(cx, (float)(1 / ((double)width * in->height)), &planes,
                                                               out);
}

static int fft(gpuimg_ctx *cx, const params *p, const gpuimg_image *source, gpuimg_image *out)
{
    gpuimg_image in;
    GI_TRY(gpuimg_fft_check(cx, p));
    GI_TRY(gi_place(cx, source, cx->device, &in));
    return (p->inverse ? backwards : forwards)(cx, p, &in, out);
}

int gpuimg_fft(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, gpuimg_image *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, fft(cx, p, in, out), out);
}
