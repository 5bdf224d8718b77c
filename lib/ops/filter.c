/* The kinds of filter: what each needs, and which primitives make it. */
#include "box.h"
#include "checks.h"
#include "gaussian.h"
#include "separable.h"

typedef gpuimg_filter_params params;

static int check_gaussian(gpuimg_ctx *cx, const params *p)
{
    return gi_check_gaussian(cx, p->window, p->sigma);
}

static int run_gaussian(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, const gpuimg_image *out)
{
    return gi_gaussian(cx, p->window, p->sigma, p->border, in, out);
}

static int check_window(gpuimg_ctx *cx, const params *p)
{
    GI_TRY(gi_check_range(cx, "window", p->window.width, 1, GPUIMG_MAX_WINDOW));
    return gi_check_range(cx, "window", p->window.height, 1, GPUIMG_MAX_WINDOW);
}

static int run_box(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, const gpuimg_image *out)
{
    return GI_PICK(cx, gi_box_cpu, gi_box_gpu)(cx, gi_centred_window(p->window.width, p->window.height, p->border), in,
                                               out);
}

static gpuimg_numbers taps_or_one(gpuimg_numbers taps)
{
    static const double one = 1;
    return taps.count ? taps : (gpuimg_numbers){&one, 1};
}

static int check_taps(gpuimg_ctx *cx, const char *parameter, gpuimg_numbers taps, int anchor)
{
    if (taps.count < 1 || taps.count > GPUIMG_MAX_WINDOW)
        return gi_fail_on(cx, parameter, GPUIMG_USAGE, "%d taps are over the limit; give at most %d", taps.count,
                          GPUIMG_MAX_WINDOW);
    for (int i = 0; i < taps.count; i++)
        GI_TRY(gi_check_finite(cx, parameter, taps.values[i]));
    if (anchor < -1 || anchor >= taps.count)
        return gi_fail_on(cx, "anchor", GPUIMG_USAGE, "there is no tap %d; give 0 to %d", anchor, taps.count - 1);
    return GPUIMG_OK;
}

static int check_separable(gpuimg_ctx *cx, const params *p)
{
    if (!p->x_taps.count && !p->y_taps.count)
        return gi_fail_on(cx, "x_taps", GPUIMG_USAGE, "give taps along x, y or both");
    GI_TRY(check_taps(cx, "x_taps", taps_or_one(p->x_taps), p->anchor.x));
    return check_taps(cx, "y_taps", taps_or_one(p->y_taps), p->anchor.y);
}

static struct gi_window anchored_window(const params *p, int width, int height)
{
    gpuimg_point anchor = {p->anchor.x < 0 ? width / 2 : p->anchor.x, p->anchor.y < 0 ? height / 2 : p->anchor.y};
    return (struct gi_window){width, height, anchor, p->border};
}

static int run_separable(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, const gpuimg_image *out)
{
    gpuimg_numbers x = taps_or_one(p->x_taps), y = taps_or_one(p->y_taps);
    return gi_separable(cx, anchored_window(p, x.count, y.count), x.values, y.values, gi_work_type(in->type, out->type),
                        in, out);
}

static const struct kind {
    int (*check)(gpuimg_ctx *cx, const params *p);
    int (*run)(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, const gpuimg_image *out);
    gpuimg_border border;
} kinds[] = {
    [GPUIMG_GAUSSIAN] = {check_gaussian, run_gaussian, GPUIMG_REFLECT101},
    [GPUIMG_BOX] = {check_window, run_box, GPUIMG_REFLECT101},
    [GPUIMG_SEPARABLE] = {check_separable, run_separable, GPUIMG_REFLECT101},
};

params gpuimg_filter_defaults(gpuimg_filter_kind kind)
{
    return (params){.kind = kind, .anchor = {-1, -1}};
}

int gpuimg_filter_check(gpuimg_ctx *cx, const params *p)
{
    if ((size_t)p->kind >= sizeof kinds / sizeof *kinds)
        return gi_fail_on(cx, "kind", GPUIMG_USAGE, "there is no kind of filter %d", (int)p->kind);
    GI_TRY(gi_check_border(cx, p->border));
    GI_TRY(gi_check_type(cx, p->type));
    return kinds[p->kind].check(cx, p);
}

static int filter(gpuimg_ctx *cx, params p, const gpuimg_image *source, gpuimg_image *out)
{
    gpuimg_image in;
    GI_TRY(gpuimg_filter_check(cx, &p));
    GI_TRY(gi_input(cx, source, &in));
    const struct kind *kind = &kinds[p.kind];
    p.border = p.border ? p.border : kind->border;
    GI_TRY(gi_alloc_like(cx, &in, p.type ? p.type : in.type, out));
    return kind->run(cx, &p, &in, out);
}

int gpuimg_filter(gpuimg_ctx *cx, const params *p, const gpuimg_image *in, gpuimg_image *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, filter(cx, *p, in, out), out);
}
