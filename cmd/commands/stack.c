#include "../chain/command.h"
#include "private/montage.h"
#include "private/operations.h"

enum { GRID = -1 };

struct stack_params {
    gpuimg_stack_params stack; /* first, so that a pointer to this leads there */
    bool is_grid;
    int columns;
};

static const struct option_spec grid_options[] = {
    {'n', INTEGER, "COLUMNS", MEMBER(struct stack_params, columns),
     "how many images in a row (default: the square root of their number, rounded up)", .min = 1, .max = 1e6},
    {0},
};

static const struct kind kinds[] = {
    {"mean", GPUIMG_STACK_MEAN, "the average, which lowers noise", NULL,
     "  gpuimg register -w hann -a frames : stack mean -o clean.png\n"},
    {"median", GPUIMG_STACK_MEDIAN, "the middle value, which removes what passes by; it holds every frame in memory",
     NULL, "  gpuimg stack median street -o empty.png\n"},
    {"min", GPUIMG_STACK_MIN, "the darkest value at each place", NULL, "  gpuimg stack min pages -o all-ink.png\n"},
    {"max", GPUIMG_STACK_MAX, "the brightest value at each place", NULL, "  gpuimg stack max night -o trails.png\n"},
    {"grid", GRID, "a contact sheet, row after row; it holds every frame in memory", grid_options,
     "  gpuimg convert -d -C 3 -r 160x160 -f pad photos : stack grid -o sheet.jpg\n"},
    {0},
};

static const struct option_spec options[] = {
    TYPE_OPTION(gpuimg_stack_params, "the result's sample type (default: the inputs')"),
    {0},
};

static void defaults(void *params, int kind)
{
    struct stack_params *all = params;
    *all = (struct stack_params){.stack = gpuimg_stack_defaults(), .is_grid = kind == GRID};
    if (!all->is_grid)
        all->stack.op = kind;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_stack_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    const gpuimg_stack_params *stack = params;
    const bool is_grid = ((const struct stack_params *)params)->is_grid;
    ahead->core_ms += is_grid ? 2 : 6;
    ahead->keeps_frames = stack->op == GPUIMG_STACK_MEDIAN;
    ahead->two_level &= is_grid || stack->op == GPUIMG_STACK_MIN || stack->op == GPUIMG_STACK_MAX;
    if (stack->type)
        ahead->type = stack->type;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const struct stack_params *all = params;
    gpuimg_stacker *stacker = flow->state;
    if (stacker)
        return gpuimg_stack_next(cx, stacker, &flow->in.image);
    const int status = all->is_grid ? gi_grid_open(cx, all->columns, all->stack.type, &flow->in.image, &stacker)
                                    : gpuimg_stack_open(cx, params, &flow->in.image, &stacker);
    flow->state = stacker;
    return status;
}

static int finish(gpuimg_ctx *cx, UNUSED const void *params, struct flow *flow)
{
    if (gi_stack_count(flow->state) == 1)
        add_note(flow->notes, "there was only one frame, so the result is that frame; give several");
    return gpuimg_stack_result(cx, flow->state, &flow->out.image);
}

const struct command stack_command = {
    .name = "stack",
    .summary = "make one image of many",
    .description = "Makes one image from all the inputs, sample by sample or side by side. They\n"
                   "must have the same size, channels and type. If any fails, nothing is written.\n",
    .kinds = kinds,
    .options = options,
    .params_size = sizeof(struct stack_params),
    .defaults = defaults,
    .flags = ORDERED,
    .check = check,
    .forecast = forecast,
    .process = process,
    .finish = finish,
};
