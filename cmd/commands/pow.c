#include "../chain/command.h"

#define PARAM(name) MEMBER(gpuimg_pow_params, name)

static const struct option_spec options[] = {
    {'p', REAL, "POWER", PARAM(power), "the exponent; with -n, below 1 brightens and above 1 darkens",
     .required = true},
    {'n', FLAG, NULL, PARAM(normalize),
     "apply a gamma: white * (x / white)^POWER, where white is the type's largest value, or 1 for floats"},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_pow_params *)params = gpuimg_pow_defaults();
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gpuimg_pow_check(cx, params);
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 2.8;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gpuimg_pow(cx, params, &flow->in.image, &flow->out.image);
}

const struct command pow_command = {
    .name = "pow",
    .summary = "brighten or darken by a gamma, or raise to a power",
    .description = "Raises each sample x to POWER; if that is not whole, it raises |x|. To brighten\n"
                   "or darken a photograph, add -n. Integers are rounded and clipped to their type.\n"
                   "Alpha passes unchanged.\n",
    .examples = "  gpuimg pow -n -p 0.8 -R photos -o brighter/\n"
                "  gpuimg pow -p 2 gradient.npy -o energy.npy\n",
    .options = options,
    .params_size = sizeof(gpuimg_pow_params),
    .defaults = defaults,
    .flags = EXACT,
    .check = check,
    .forecast = forecast,
    .process = process,
};
