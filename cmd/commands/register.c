#include "../chain/command.h"
#include "../report.h"
#include "private/motion.h"
#include "private/operations.h"

#include <math.h>
#include <string.h>

struct register_options {
    gpuimg_register_params measure;
    enum gi_motion_model model; /* 0 for phase correlation */
    double least_response;
    bool aligns;
    int steadied_frames;
};

#define PARAM(name) MEMBER(struct register_options, name)

static const char *const models[] = {"shift", "rigid", "similarity", "homography", NULL};

static const struct option_spec options[] = {
    {'m', CHOICE, "MODEL", PARAM(model),
     "find the best motion of this kind; rigid adds a turn, similarity a zoom, and homography a tilt",
     .min = GI_SHIFT_MODEL, .choices = models},
    {'w', WORD, "hann", PARAM(measure.hann), "without -m, fade out the images' edges; usually better for photographs",
     .not_with = 'm'},
    {'p', FLAG, NULL, PARAM(measure.chained), "measure each image from the one before, and add up the motions"},
    {'t', REAL, "MIN", PARAM(least_response), "leave out a frame whose response is below MIN", .min = -1, .max = 1},
    {'a', FLAG, NULL, PARAM(aligns), "align: give the images, moved onto the first, instead of rows"},
    {'s', INTEGER, "FRAMES", PARAM(steadied_frames),
     "with -p -a, steady a video: remove shakes but keep pans, by smoothing the motion over FRAMES frames", .min = 2,
     .max = 1000},
    {0},
};

struct state {
    gpuimg_registrar *registrar;         /* without -m */
    struct gi_motion_pyramid *reference; /* with it */
    /* With -p */
    struct gi_homography path; /* from the first frame to the last that was kept */
    size_t kept;
    struct gi_homography steps[]; /* with -s: a ring, as gi_mean_motion takes it */
};

struct finding {
    struct gi_motion motion;
    size_t frame; /* among those that are kept */
};

static void defaults(void *params, UNUSED int kind)
{
    *(struct register_options *)params =
        (struct register_options){.measure = gpuimg_register_defaults(), .least_response = -INFINITY};
}

static void take_settings(void *params, UNUSED const struct settings *settings)
{
    const struct register_options *all = params;
    if (all->steadied_frames && !(all->measure.chained && all->aligns))
        usage_error("-s: goes with -p and -a; see 'gpuimg register -h'");
}

static enum value_kind gives_with(const void *params)
{
    return ((const struct register_options *)params)->aligns ? VALUE_IMAGE : VALUE_TEXT;
}

static void forecast(const void *params, struct forecast *ahead)
{
    const struct register_options *all = params;
    ahead->core_ms += all->aligns ? 53 : 33;
    ahead->fft_plans += all->model ? 0 : 2;
    ahead->follows_motion |= all->measure.chained;
    ahead->has_one_shape = true;
    ahead->two_level = false;
}

/* Measuring */

static size_t ring_size(const struct register_options *all)
{
    return (size_t)all->steadied_frames + 1;
}

static bool is_left_out(const struct register_options *all, const struct finding *found)
{
    return found->motion.response < all->least_response;
}

static int open_state(gpuimg_ctx *cx, const struct register_options *all, struct flow *flow)
{
    struct state *state = gpuimg_malloc(cx, sizeof *state + ring_size(all) * sizeof *state->steps);
    if (!state)
        return GPUIMG_NOMEM;
    *state = (struct state){.path = gi_shifting(0, 0), .kept = 1};
    *(struct finding *)flow->finding = (struct finding){.motion = {state->path, 1, true}};
    const int status = all->model ? gi_open_motion_pyramid(cx, &flow->in.image, NULL, &state->reference)
                                  : gpuimg_register_open(cx, &all->measure, &flow->in.image, &state->registrar);
    if (status)
        gpuimg_free(cx, state);
    else
        flow->state = state;
    return status;
}

/* The response to an unrelated picture falls with the root of its pixels, and stays below this. */
static double chance_response(const gpuimg_image *frame)
{
    return fmin(0.3, 24 / sqrt((double)frame->width * frame->height));
}

/* With -p, these two give the step from the last frame that was kept. */

static int measure_shift(gpuimg_ctx *cx, const struct register_options *all, const struct flow *flow)
{
    const struct state *state = flow->state;
    gpuimg_shift shift;
    const int status = gi_register_next(cx, state->registrar, all->least_response, &flow->in.image, &shift);
    if (!status)
        ((struct finding *)flow->finding)->motion =
            (struct gi_motion){gi_shifting(shift.dx - state->path.h[2], shift.dy - state->path.h[5]), shift.response,
                               shift.response >= chance_response(&flow->in.image)};
    return status;
}

static int measure_motion(gpuimg_ctx *cx, const struct register_options *all, const struct flow *flow)
{
    struct state *state = flow->state;
    struct finding *found = flow->finding;
    struct gi_motion_pyramid *pyramid;
    int status = gi_open_motion_pyramid(cx, &flow->in.image, state->reference, &pyramid);
    if (!status)
        status = gi_find_motion(cx, all->model, state->reference, pyramid, &found->motion);
    const bool becomes_reference = !status && all->measure.chained && !is_left_out(all, found);
    gi_close_motion_pyramid(cx, becomes_reference ? state->reference : pyramid);
    if (becomes_reference)
        state->reference = pyramid;
    return status;
}

/* Frames that all have one reference need not wait for each other. */
static bool measures_side_by_side(const struct register_options *all)
{
    return all->model && !all->measure.chained;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const struct register_options *all = params;
    struct state *state = flow->state;
    struct finding *found = flow->finding;
    if (!state)
        return open_state(cx, all, flow);
    if (measures_side_by_side(all))
        return GPUIMG_OK;
    const int status = (all->model ? measure_motion : measure_shift)(cx, all, flow);
    if (status || !all->measure.chained || is_left_out(all, found))
        return status;
    found->frame = state->kept++;
    state->steps[found->frame % ring_size(all)] = found->motion.forwards;
    found->motion.forwards = state->path = gi_normalised(gi_then(state->path, found->motion.forwards));
    return GPUIMG_OK;
}

/* Steadying */

static int lookahead(const void *params)
{
    return ((const struct register_options *)params)->steadied_frames / 2;
}

static void look_back(const void *params, const void *so_far, void *finding)
{
    const struct register_options *all = params;
    const struct state *state = so_far;
    struct finding *found = finding;
    if (!is_left_out(all, found))
        gi_invert_homography(
            gi_mean_motion(state->steps, ring_size(all), state->kept, found->frame, all->steadied_frames),
            &found->motion.forwards);
}

/* The result */

static bool only_shifts(const struct register_options *all)
{
    return all->model <= GI_SHIFT_MODEL;
}

static char *row_for(const struct register_options *all, const struct flow *flow)
{
    const struct gi_motion *motion = &((const struct finding *)flow->finding)->motion;
    const double *h = motion->forwards.h, response = to_thousandths(motion->response);
    if (flow->is_first)
        return must(strdup(""));
    if (only_shifts(all))
        return row_about(flow->origin.path, "%.13g %.13g %.13g", h[2], h[5], response);
    return row_about(flow->origin.path, "%.10g %.10g %.10g %.10g %.10g %.10g %.10g %.10g %.10g %.13g", h[0], h[1], h[2],
                     h[3], h[4], h[5], h[6], h[7], h[8], response);
}

/* An image is moved by the shift that would be printed, so `warp -I -t` repeats it. */
static void round_for_printing(const struct register_options *all, struct gi_homography *motion)
{
    for (int i = 0; i < GI_HOMOGRAPHY_ENTRIES; i++)
        motion->h[i] = only_shifts(all) ? to_thousandths(motion->h[i]) : motion->h[i] + 0.0; /* not -0 */
}

static int apply(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const struct register_options *all = params;
    struct finding *found = flow->finding;
    int status = note_infinite_samples(cx, flow);
    if (!status && measures_side_by_side(all) && !flow->is_first)
        status = measure_motion(cx, all, flow);
    if (status)
        return status;
    if (is_left_out(all, found)) {
        add_note(flow->notes, "left out, since its response is below that of -t");
        flow->out.kind = VALUE_NONE;
        return GPUIMG_OK;
    }
    if (!found->motion.is_found)
        add_note(flow->notes,
                 "no %s was found, as the response is no more than chance gives; -t leaves such frames out",
                 only_shifts(all) ? "shift" : "motion");
    round_for_printing(all, &found->motion.forwards);
    if (!all->aligns) {
        flow->out.text = row_for(all, flow);
        return GPUIMG_OK;
    }
    gpuimg_warp_params warp = gpuimg_warp_defaults();
    warp.matrix = (gpuimg_numbers){found->motion.forwards.h, GI_HOMOGRAPHY_ENTRIES};
    warp.inverse = true;
    warp.border = GPUIMG_REPLICATE;
    return gi_warp(cx, &warp, flow->settings->alpha_is_data, &flow->in.image, &flow->out.image);
}

static void locate(const void *params, const struct flow *flow, double matrix[9])
{
    struct gi_homography back;
    if (((const struct register_options *)params)->aligns &&
        gi_invert_homography(((const struct finding *)flow->finding)->motion.forwards, &back))
        memcpy(matrix, back.h, sizeof back.h);
}

const struct command register_command = {
    .name = "register",
    .summary = "align images with the first, or measure how they have moved",
    .description = "Measures how far each image's content has moved right and down from the first\n"
                   "image's, or with -a moves it back. Each later image gets a row:\n"
                   "  dx dy response file\n"
                   "The response is near 1 for a sure result. With any -m but shift, the nine\n"
                   "numbers of a homography stand in place of dx and dy.\n",
    .examples = "  gpuimg register -w hann before.png after.png\n"
                "  gpuimg register -w hann -p pan/ -o shifts.txt\n"
                "  gpuimg register -m rigid -a frames : stack mean -o clean.png\n",
    .options = options,
    .params_size = sizeof(struct register_options),
    .defaults = defaults,
    .gives_with = gives_with,
    .flags = ORDERED | NEEDS_FIRST_IMAGE,
    .finding_size = sizeof(struct finding),
    .take_settings = take_settings,
    .forecast = forecast,
    .process = process,
    .apply = apply,
    .lookahead = lookahead,
    .look_back = look_back,
    .locate = locate,
};
