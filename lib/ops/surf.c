#include "surf.h"
#include "checks.h"

gpuimg_surf_params gpuimg_surf_defaults(void)
{
    return (gpuimg_surf_params){.threshold = 100, .octaves = 4, .layers = 3};
}

#ifdef GI_NO_SURF

int gpuimg_surf_check(gpuimg_ctx *cx, const gpuimg_surf_params *params)
{
    (void)params;
    return gi_fail(cx, GPUIMG_USAGE, "this build leaves out SURF, which is patented; use orb");
}

int gpuimg_surf(gpuimg_ctx *cx, const gpuimg_surf_params *params, const gpuimg_image *in, gpuimg_keypoints *out)
{
    (void)in;
    *out = (gpuimg_keypoints){0};
    return gpuimg_surf_check(cx, params);
}

#else

int gpuimg_surf_check(gpuimg_ctx *cx, const gpuimg_surf_params *params)
{
    GI_TRY(gi_check_finite(cx, "threshold", params->threshold));
    GI_TRY(gi_check_range(cx, "threshold", params->threshold, 0, INFINITY));
    GI_TRY(gi_check_range(cx, "octaves", params->octaves, 1, GI_SURF_MAX_OCTAVES));
    GI_TRY(gi_check_range(cx, "layers", params->layers, 1, GI_SURF_MAX_LAYERS));
    return gi_check_range(cx, "max_count", params->max_count, 0, INT32_MAX);
}

int gpuimg_surf(gpuimg_ctx *cx, const gpuimg_surf_params *params, const gpuimg_image *in, gpuimg_keypoints *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but_keypoints(cx, mark, gi_surf(cx, params, in, out), out);
}

#endif
