/* What the command needs of a warp beyond gpuimg.h. It is not installed. */
#ifndef GI_PRIVATE_WARPING_H
#define GI_PRIVATE_WARPING_H

#include "homography.h"

struct gi_warp_params {
    gpuimg_warp_params base;
    double degrees;   /* instead of a shift or a matrix, a clockwise turn that takes centre to centre; else NAN */
    bool fits_result; /* instead of a size, the least that holds the result */
    bool alpha_is_data;
};

/* What becomes of one input. */
struct gi_warp_placement {
    struct gi_homography forwards;
    gpuimg_size size;
};

int gi_warp_check(gpuimg_ctx *cx, const struct gi_warp_params *params);
/* For parameters that have been checked. False if no size holds the result. */
bool gi_place_warp(const struct gi_warp_params *params, const gpuimg_image *in, struct gi_warp_placement *placement);
int gi_warp_and_place(gpuimg_ctx *cx, const struct gi_warp_params *params, const gpuimg_image *in, gpuimg_image *out,
                      struct gi_warp_placement *placement);

#endif
