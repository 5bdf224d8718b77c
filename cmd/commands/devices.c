#include "../chain/command.h"
#include "../report.h"

#include <stdio.h>
#include <stdlib.h>

/* A GPU can be present and yet unusable, so each is tried. */
static bool list_gpu(int device)
{
    gpuimg_ctx *cx = must(gpuimg_open());
    gpuimg_gpu gpu;
    bool usable = !gpuimg_use_gpu(cx, device) && !gpuimg_describe_gpu(cx, device, &gpu);
    if (usable)
        printf("gpu:%d %d.%d %d %zu %s\n", device, gpu.major, gpu.minor, gpu.multiprocessors, gpu.memory >> 20,
               gpu.name);
    else
        report("gpu:%d: %s", device, gpuimg_error(cx));
    gpuimg_close(cx);
    return usable;
}

static int list_gpus(gpuimg_ctx *cx, UNUSED const void *params, UNUSED char *const *operands)
{
    int count = 0, usable = 0;
    if (gpuimg_count_gpus(cx, &count))
        report("%s", gpuimg_error(cx));
    else if (count == 0)
        report("CUDA finds no GPU");
    for (int device = 0; device < count; device++)
        usable += list_gpu(device);
    return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the GPUs that can be used",
    .description = "Prints a row for each GPU that can be used:\n"
                   "  device capability multiprocessors MiB name\n"
                   "If there is none, it says why and exits with 1.\n",
    .examples = "  gpuimg devices\n",
    .main = list_gpus,
};
