#include "../command.h"
#include "../read.h"
#include "../report.h"

#include <math.h>
#include <stdio.h>

enum { SAME, DIFFERENT, TROUBLE };

struct compare_params {
    double tolerance;
};

static const struct option_spec options[] = {
    {'t', REAL, "TOLERANCE", MEMBER(struct compare_params, tolerance),
     "the largest difference that still counts as the same (default 0)", .min = 0, .max = INFINITY},
    {0},
};

static int compare(gpuimg_ctx *cx, const void *params, char *const *paths)
{
    gpuimg_image a, b;
    if (!load_image(cx, paths[0], &a) || !load_image(cx, paths[1], &b))
        return TROUBLE;
    gpuimg_difference difference;
    if (gpuimg_compare(cx, &a, &b, &difference)) {
        report("%s and %s: %s", paths[0], paths[1], gpuimg_error(cx));
        bool same_shape = a.width == b.width && a.height == b.height && a.channels == b.channels && a.count == b.count;
        return same_shape ? TROUBLE : DIFFERENT;
    }
    printf("%.10g %.2f\n", difference.largest, difference.psnr);
    return difference.largest <= ((const struct compare_params *)params)->tolerance ? SAME : DIFFERENT;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "say how far two images differ",
    .description = "Prints the largest difference between two images, and their PSNR in dB. As with cmp, the\n"
                   "exit status is 0 if they are the same, 1 if they differ, and 2 for trouble.\n",
    .examples = "  gpuimg compare cpu.png gpu.png\n"
                "  gpuimg compare -t 1 ours.npy opencv.npy && echo close enough\n",
    .options = options,
    .params_size = sizeof(struct compare_params),
    .operands = (const char *const[]){"A", "B", NULL},
    .main = compare,
    .trouble_status = TROUBLE,
};
