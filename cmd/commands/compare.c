#include "../chain/command.h"
#include "../names.h"
#include "../read.h"
#include "../report.h"
#include "partners.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

enum { SAME, DIFFERENT, TROUBLE };

struct compare_params {
    double tolerance;
};

static const struct option_spec options[] = {
    {'t', REAL, "TOLERANCE", MEMBER(struct compare_params, tolerance),
     "the largest difference that still counts as the same; for keypoints, in pixels (default 0)", .min = 0,
     .max = INFINITY},
    {0},
};

static int compare_images(gpuimg_ctx *cx, char *const *paths, const gpuimg_bytes *files, double tolerance)
{
    gpuimg_image a, b;
    if (!decode_file(cx, paths[0], (struct gi_decoding){.file = files[0]}, &a) ||
        !decode_file(cx, paths[1], (struct gi_decoding){.file = files[1]}, &b))
        return TROUBLE;
    gpuimg_difference difference;
    if (gpuimg_compare(cx, &a, &b, &difference)) {
        report("%s and %s: %s", label_of(paths[0]), label_of(paths[1]), gpuimg_error(cx));
        return same_shape(&a, &b) ? TROUBLE : DIFFERENT;
    }
    printf("%.10g %.2f\n", difference.largest, difference.psnr);
    return difference.largest <= tolerance ? SAME : DIFFERENT;
}

static int compare_keypoints(gpuimg_ctx *cx, char *const *paths, const gpuimg_bytes *files, double tolerance)
{
    gpuimg_keypoints sets[2];
    for (int i = 0; i < 2; i++) {
        if (gpuimg_decode_keypoints(cx, files[i], &sets[i])) {
            report("%s: %s", label_of(paths[i]), gpuimg_error(cx));
            return TROUBLE;
        }
    }
    size_t pairs = count_partners(&sets[0], &sets[1], tolerance), most = MAX(sets[0].count, sets[1].count);
    printf("%.10g\n", most ? (double)pairs / (double)most : 1);
    return pairs == most ? SAME : DIFFERENT;
}

static int compare(gpuimg_ctx *cx, const void *params, char *const *paths)
{
    double tolerance = ((const struct compare_params *)params)->tolerance;
    gpuimg_bytes files[2];
    if (!load_file(cx, paths[0], PICTURE_OR_KEYPOINTS, &files[0]) ||
        !load_file(cx, paths[1], PICTURE_OR_KEYPOINTS, &files[1]))
        return TROUBLE;
    bool are_keypoints = gpuimg_holds_keypoints(files[0]);
    if (are_keypoints != gpuimg_holds_keypoints(files[1])) {
        report("%s: holds keypoints, and %s does not; compare two images or two keypoint files",
               label_of(paths[!are_keypoints]), label_of(paths[are_keypoints]));
        return TROUBLE;
    }
    return (are_keypoints ? compare_keypoints : compare_images)(cx, paths, files, tolerance);
}

const struct command compare_command = {
    .name = "compare",
    .summary = "say how far two images, or two keypoint files, differ",
    .description = "For two images, prints the largest difference between their samples, and their\n"
                   "PSNR in dB. For two keypoint files, prints the share, from 0 to 1, of the\n"
                   "larger file's points that have a partner of their own in the other. As with\n"
                   "cmp, the exit status is 0 if they are the same, 1 if they differ, and 2 for\n"
                   "trouble.\n",
    .examples = "  gpuimg compare cpu.png gpu.png\n"
                "  gpuimg compare -t 1 ours.npy opencv.npy && echo close enough\n"
                "  gpuimg compare -t 0.5 before.txt after.txt\n",
    .options = options,
    .params_size = sizeof(struct compare_params),
    .operands = (const char *const[]){"A", "B", NULL},
    .main = compare,
    .trouble_status = TROUBLE,
};
