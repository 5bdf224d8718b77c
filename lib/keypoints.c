#include "keypoints.h"

int gi_alloc_keypoints(gpuimg_ctx *cx, gpuimg_keypoints *set)
{
    size_t points_size = GI_ROUND_UP(set->count * sizeof *set->points, GI_ALIGN);
    char *block = gpuimg_malloc(cx, points_size + set->count * gi_descriptor_size(set));
    if (!block)
        return cx->status;
    set->points = (gpuimg_keypoint *)block;
    set->descriptors = set->descriptor_length ? block + points_size : NULL;
    return GPUIMG_OK;
}

int gi_release_all_but_keypoints(gpuimg_ctx *cx, gi_mark mark, int status, gpuimg_keypoints *out)
{
    if (status)
        *out = (gpuimg_keypoints){0};
    return gi_release(cx, mark, status, out->points);
}
