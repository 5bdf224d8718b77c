/* The stage only passes its image on. What it writes is an output of the chain like any other (sinks/plan.c). */
#include "../chain/command.h"

static const struct option_spec options[] = {
    ENCODING_OPTIONS(format_names),
    {0, TEXT, "PATH", SETTING(output), "the file to write, or a directory such as out/", .required = true},
    {0},
};

static int process(UNUSED gpuimg_ctx *cx, UNUSED const void *params, struct flow *flow)
{
    flow->out = flow->in;
    return GPUIMG_OK;
}

const struct command tee_command = {
    .name = "tee",
    .summary = "write the image in the middle of a chain, and pass it on",
    .description = "Writes each image as -o PATH would, and passes it on to the next command, so\n"
                   "one chain can have several outputs. Its options are for this output alone. A\n"
                   "chain that ends in tee and has no -o writes nothing more.\n",
    .examples = "  gpuimg tee -F png copies/ photos : stats\n"
                "  gpuimg convert -r 1600x photos : tee large/ : convert -r 400x -o small/\n",
    .options = options,
    .params_size = sizeof(struct settings),
    .flags = EXACT | WRITES,
    .process = process,
};
