#include "../chain/command.h"

#define PARAM(name) MEMBER(gpuimg_arith_params, name)

enum { OVER = -1 };

static const struct kind kinds[] = {
    {"add", GPUIMG_ADD, "FILE + OPERAND", NULL, "  gpuimg arith add -a 0.5 day.png night.png -o dusk.png\n"},
    {"sub", GPUIMG_SUB, "FILE - OPERAND", NULL, "  gpuimg arith sub dark.png frames -o clean/\n"},
    {"absdiff", GPUIMG_ABSDIFF, "|FILE - OPERAND|", NULL, "  gpuimg arith absdiff before.png after.png : stats\n"},
    {"mul", GPUIMG_MUL, "FILE * OPERAND", NULL, "  gpuimg arith mul -c 1.1,1,0.9 photos -o warmer/\n"},
    {"div", GPUIMG_DIV, "FILE / OPERAND, or 0 where OPERAND is 0", NULL,
     "  gpuimg arith div -a 255 light.npy page.png -o flat.png\n"},
    {"min", GPUIMG_MIN, "the lesser of the two", NULL, "  gpuimg arith min -c 235 frames -o clipped/\n"},
    {"max", GPUIMG_MAX, "the greater of the two", NULL, "  gpuimg arith max stars.png sky.png -o both.png\n"},
    {"over", OVER, "lay a watermark over FILE; 'gpuimg arith over -h' has its own options", NULL,
     "  gpuimg arith over -g se logo.png photos -o marked/\n"},
    {0},
};

static const struct option_spec options[] = {
    {0, IMAGE, "OPERAND", PARAM(operand), "an image of FILE's size, with as many channels or just one",
     .required = true, .unless = 'c'},
    {'c', NUMBERS, "VALUE,...", PARAM(constant), "in place of OPERAND: a number, or one for each channel"},
    {'a', REAL, "SCALE", PARAM(scale), "multiply the result by SCALE"},
    TYPE_OPTION(gpuimg_arith_params, "the result's sample type (default: FILE's)"),
    {0},
};

static const struct command *stand_in(int kind)
{
    return kind == OVER ? &over_command : NULL;
}

static void defaults(void *params, int kind)
{
    gpuimg_arith_params *arith = params;
    *arith = gpuimg_arith_defaults();
    arith->op = kind;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_arith_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    const gpuimg_arith_params *arith = params;
    ahead->core_ms += 2;
    ahead->two_level = false;
    if (arith->type)
        ahead->type = arith->type;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_arith(cx, params, &flow->in.image, &flow->out.image);
}

const struct command arith_command = {
    .name = "arith",
    .summary = "combine with an image or a number",
    .description = "Combines each FILE with the image OPERAND, or with the numbers of -c, sample by\n"
                   "sample. OPERAND is written first: 'arith sub B A' gives A - B. The result is\n"
                   "rounded and clipped to its type. Alpha passes unchanged.\n",
    .kinds = kinds,
    .stand_in = stand_in,
    .options = options,
    .params_size = sizeof(gpuimg_arith_params),
    .defaults = defaults,
    .flags = EXACT,
    .check = check,
    .forecast = forecast,
    .process = process,
};
