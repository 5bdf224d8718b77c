#include "../command.h"
#include "../report.h"

#include <stdlib.h>
#include <string.h>

#define PARAM(name) MEMBER(gpuimg_register_params, name)

static const struct option_spec options[] = {
    {'w', WORD, "hann", PARAM(hann), "first apply a Hann window, which hides the images' edges"},
    {'p', FLAG, NULL, PARAM(chained), "measure each image from the one before, and add up the shifts"},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_register_params *)params = gpuimg_register_defaults();
}

static void foresee(UNUSED const void *params, struct outlook *outlook)
{
    outlook->core_ms += 33;
    outlook->plans += 2;
    outlook->has_one_shape = true;
}

static int take_reference(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    gpuimg_registrar *registrar;
    int status = gpuimg_register_open(cx, params, &flow->in.image, &registrar);
    flow->state = registrar;
    flow->out.text = status ? NULL : must(strdup(""));
    return status;
}

static int run(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    if (!flow->state)
        return take_reference(cx, params, flow);
    gpuimg_shift shift;
    int status = gpuimg_register_next(cx, flow->state, &flow->in.image, &shift);
    if (status)
        return status;
    char *path = escaped(flow->source.path);
    flow->out.text = formatted("%.13g %.13g %.13g %s\n", to_thousandths(shift.dx), to_thousandths(shift.dy),
                               to_thousandths(shift.response), path);
    free(path);
    return GPUIMG_OK;
}

const struct command register_command = {
    .name = "register",
    .summary = "measure how far each image has shifted from the first",
    .description = "Prints a row 'dx dy response file' for each image after the first: how far its content has\n"
                   "moved right and down, by phase correlation. The response is near 1 for a sure shift.\n",
    .examples = "  gpuimg register -w hann before.png after.png\n"
                "  gpuimg register -w hann -p pan/ -o shifts.txt\n",
    .options = options,
    .params_size = sizeof(gpuimg_register_params),
    .defaults = defaults,
    .gives = VALUE_TEXT,
    .flags = ORDERED,
    .foresee = foresee,
    .run = run,
};
