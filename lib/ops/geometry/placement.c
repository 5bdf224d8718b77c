/* Turns and sizes that follow from the input, as the matrices and sizes of a plain warp. */
#include "context.h"
#include "private/operations.h"
#include "private/warping.h"

#include <limits.h>

/* Exact at right angles. */
static struct gi_homography turn_by(double degrees)
{
    int quarters;
    const double rest = remquo(degrees, 90, &quarters) * (M_PI / 180);
    struct gi_homography turn = gi_rotating(cos(rest), sin(rest));
    for (int i = 0; i < (quarters % 4 + 4) % 4; i++)
        turn = gi_then(turn, gi_rotating(0, 1));
    return turn;
}

/* Gives it the least size that holds the input's outer edges, and centres them. False if no size does. */
static bool fit_result(struct gi_warp_placement *placement, const gpuimg_image *in)
{
    static const double rounding = 1e-6; /* of a pixel */
    double low[] = {INFINITY, INFINITY}, high[] = {-INFINITY, -INFINITY};
    int in_front = 0, sides[2];
    for (int corner = 0; corner < 4; corner++) {
        const struct gi_position from = {(corner & 1 ? in->width : 0) - 0.5, (corner & 2 ? in->height : 0) - 0.5};
        const struct gi_position to = gi_project(placement->forwards.h, from);
        const double depth = gi_depth(placement->forwards.h, from), position[] = {to.x, to.y};
        in_front += (depth > 0) - (depth < 0);
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = fmin(low[axis], position[axis]);
            high[axis] = fmax(high[axis], position[axis]);
        }
    }
    for (int axis = 0; axis < 2; axis++)
        sides[axis] = (int)fmin(fmax(ceil(high[axis] - low[axis] - rounding), 1), INT_MAX);
    placement->size = (gpuimg_size){sides[0], sides[1]};
    placement->forwards = gi_then(
        placement->forwards, gi_shifting((sides[0] - 1 - low[0] - high[0]) / 2, (sides[1] - 1 - low[1] - high[1]) / 2));
    return in_front == 4 || in_front == -4;
}

bool gi_place_warp(const struct gi_warp_params *params, const gpuimg_image *in, struct gi_warp_placement *placement)
{
    const gpuimg_warp_params *warp = &params->base;
    const gpuimg_size size = {warp->size.width ? warp->size.width : in->width,
                              warp->size.height ? warp->size.height : in->height};
    struct gi_homography forwards;
    if (isnan(params->degrees)) {
        forwards = gi_given_to_warp(warp);
        if (warp->inverse)
            gi_invert_homography(forwards, &forwards);
    } else {
        forwards = gi_shifting((1 - in->width) / 2.0, (1 - in->height) / 2.0);
        forwards = gi_then(forwards, turn_by(warp->inverse ? -params->degrees : params->degrees));
        forwards = gi_then(forwards, gi_shifting((size.width - 1) / 2.0, (size.height - 1) / 2.0));
    }
    *placement = (struct gi_warp_placement){forwards, size};
    return !params->fits_result || fit_result(placement, in);
}

/* The plain warp that does the same, for as long as `placement` lasts. */
static gpuimg_warp_params as_placed(gpuimg_warp_params warp, const struct gi_warp_placement *placement)
{
    warp.shift = (gpuimg_numbers){0};
    warp.matrix = (gpuimg_numbers){placement->forwards.h, GI_HOMOGRAPHY_ENTRIES};
    warp.inverse = false;
    warp.size = placement->size;
    return warp;
}

int gi_warp_check(gpuimg_ctx *cx, const struct gi_warp_params *params)
{
    const bool turns = !isnan(params->degrees);
    if (turns == (params->base.shift.count || params->base.matrix.count))
        return gi_fail(cx, GPUIMG_USAGE, "give either a shift or a homography, or else an angle");
    const struct gi_warp_placement any = {gi_shifting(0, 0), params->base.size};
    const gpuimg_warp_params plain = turns ? as_placed(params->base, &any) : params->base;
    return gpuimg_warp_check(cx, &plain);
}

int gi_warp_and_place(gpuimg_ctx *cx, const struct gi_warp_params *params, const gpuimg_image *in, gpuimg_image *out,
                      struct gi_warp_placement *placement)
{
    GI_TRY(gi_warp_check(cx, params));
    if (!gi_place_warp(params, in, placement))
        return gi_fail_on(cx, "size", GPUIMG_INPUT, "part of the picture goes to infinity; give a size as WxH");
    /* A matrix that was given is passed on, since inverting it twice would round it. */
    const bool is_as_given = isnan(params->degrees) && !params->fits_result;
    const gpuimg_warp_params plain = is_as_given ? params->base : as_placed(params->base, placement);
    return gi_warp(cx, &plain, params->alpha_is_data, in, out);
}
