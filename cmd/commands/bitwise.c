#include "../chain/command.h"

#define PARAM(name) MEMBER(gpuimg_bitwise_params, name)

static const struct option_spec operand_options[] = {
    {0, IMAGE, "OPERAND", PARAM(operand), "an image of FILE's size, channels and type", .required = true,
     .unless = 'c'},
    {'c', NUMBERS, "VALUE,...", PARAM(constant), "in place of OPERAND: a value, or one for each channel"},
    {0},
};

static const struct kind kinds[] = {
    {"not", GPUIMG_NOT, "invert every bit", NULL, "  gpuimg bitwise not negative.png -o positive.png\n"},
    {"and", GPUIMG_AND, "the bits set in both", operand_options,
     "  gpuimg bitwise and -c 240 -m mask.png photos -o out/\n"},
    {"or", GPUIMG_OR, "the bits set in either", operand_options, "  gpuimg bitwise or logo.png frames -o stamped/\n"},
    {"xor", GPUIMG_XOR, "the bits that differ", operand_options,
     "  gpuimg bitwise xor before.png after.png -o changes.png\n"},
    {0},
};

static const struct option_spec options[] = {
    {'m', MASK, "MASK", PARAM(mask), "work only where the image MASK is not zero, and set the rest to 0"},
    {'k', FLAG, NULL, PARAM(keep), "with -m, keep the input's pixels outside the mask"},
    {0},
};

static void defaults(void *params, int kind)
{
    gpuimg_bitwise_params *bitwise = params;
    *bitwise = gpuimg_bitwise_defaults();
    bitwise->op = kind;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_bitwise_check(cx, params);
}

static void forecast(const void *params, struct forecast *ahead)
{
    ahead->core_ms += 0.7;
    ahead->two_level &= !((const gpuimg_bitwise_params *)params)->operand;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_bitwise(cx, params, &flow->in.image, &flow->out.image);
}

const struct command bitwise_command = {
    .name = "bitwise",
    .summary = "invert, mask or combine bits",
    .description = "Inverts or combines the raw bits of samples of any type. 'not' makes a\n"
                   "negative, and 'and -c 255 -m MASK' blacks out what MASK does not select. Alpha\n"
                   "passes unchanged.\n",
    .kinds = kinds,
    .options = options,
    .params_size = sizeof(gpuimg_bitwise_params),
    .defaults = defaults,
    .flags = EXACT,
    .check = check,
    .forecast = forecast,
    .process = process,
};
