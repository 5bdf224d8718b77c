#include "../chain/command.h"
#include "../report.h"

static const struct option_spec options[] = {
    {'b', BOX, "X,Y,W,H", MEMBER(gpuimg_track_params, box),
     "the target in the first frame: its top left corner and its size", .required = true},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_track_params *)params = gpuimg_track_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_track_check(cx, params);
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->serial_ms += 6;
    ahead->fft_plans += 4;
    ahead->follows_motion = true;
    ahead->has_one_shape = true;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const gpuimg_track_params *track = params;
    gpuimg_tracker *tracker = flow->state;
    gpuimg_sighting seen = {track->box, 1};
    int status = tracker ? gpuimg_track_next(cx, tracker, &flow->in.image, &seen)
                         : gpuimg_track_open(cx, track, &flow->in.image, &tracker);
    if (status)
        return status;
    flow->state = tracker;
    *(gpuimg_box *)flow->finding = seen.box;
    flow->out.text = formatted("%zu %.13g %.13g %.13g %.13g %.13g\n", flow->origin.number, to_thousandths(seen.box.x),
                               to_thousandths(seen.box.y), to_thousandths(seen.box.width),
                               to_thousandths(seen.box.height), to_thousandths(seen.peak));
    return GPUIMG_OK;
}

static int draw(gpuimg_ctx *cx, const struct flow *flow, gpuimg_image *plot)
{
    return gpuimg_draw_box(cx, *(const gpuimg_box *)flow->finding, &flow->in.image, plot);
}

const struct command track_command = {
    .name = "track",
    .summary = "follow a box through the frames of a video",
    .description = "Follows a target through a directory or a stream of frames, and prints its box\n"
                   "in each frame as that arrives:\n"
                   "  frame x y w h peak\n"
                   "The peak is 1 at best, and below 0.25 while the target is hidden or lost.\n",
    .examples = "  gpuimg track -b 120,80,64,78 frames/ -o boxes.txt -P drawn/\n"
                "  ffmpeg -i clip.mp4 -f image2pipe -c:v ppm - |\n"
                "      gpuimg track -b 120,80,64,78 -o boxes.txt -P - | ffplay -\n",
    .options = options,
    .params_size = sizeof(gpuimg_track_params),
    .defaults = defaults,
    .gives = VALUE_TEXT,
    .flags = ORDERED | NEEDS_FIRST_IMAGE,
    .finding_size = sizeof(gpuimg_box),
    .check = check,
    .forecast = forecast,
    .process = process,
    .draw = draw,
};
