/* `arith over`, which shares no option with the other kinds. */
#include "../chain/command.h"
#include "private/montage.h"

#define PARAM(name) MEMBER(struct gi_over_params, name)

static const char *const gravities[] = {"nw", "n", "ne", "w", "c", "e", "sw", "s", "se", NULL};

static const struct option_spec options[] = {
    {0, IMAGE, "OVERLAY", PARAM(overlay), "a grey or RGB image of any size, with or without alpha", .required = true},
    {'g', CHOICE, "SIDE", PARAM(gravity), "where OVERLAY lies, as a compass point (default c, the centre)",
     .choices = gravities},
    {'p', POINT, "DX,DY", PARAM(inset),
     "move OVERLAY this many pixels in from that side, or right and down from a centre"},
    {'a', REAL, "OPACITY", PARAM(opacity), "fade OVERLAY: 0 is invisible, 1 leaves it as it is (default 1)"},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(struct gi_over_params *)params = (struct gi_over_params){.gravity = GI_CENTRE, .opacity = 1};
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gi_over_check(cx, params);
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 1.5;
    ahead->two_level = false;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gi_over(cx, params, &flow->in.image, &flow->out.image);
}

const struct command over_command = {
    .name = "arith",
    .description = "Lays OVERLAY, such as a logo, over each FILE, which shows through where OVERLAY\n"
                   "is transparent. What overhangs is cut. FILE keeps its type and its channels.\n",
    .examples = "  gpuimg arith over -g se -p 16,16 -a 0.6 logo.png photos -o marked/\n",
    .options = options,
    .params_size = sizeof(struct gi_over_params),
    .defaults = defaults,
    .flags = EXACT,
    .check = check,
    .forecast = forecast,
    .process = process,
};
