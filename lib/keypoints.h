/* Making and ordering sets of keypoints. */
#ifndef GI_KEYPOINTS_H
#define GI_KEYPOINTS_H

#include "image.h"

GI_BEGIN_C

/* Sets `points` and `descriptors` for the count and the descriptors' type and length. */
int gi_alloc_keypoints(gpuimg_ctx *cx, gpuimg_keypoints *set);
/* gi_release for a function whose result is a set, which is emptied on failure. */
int gi_release_all_but_keypoints(gpuimg_ctx *cx, gi_mark mark, int status, gpuimg_keypoints *out);

GI_INLINE size_t gi_descriptor_size(const gpuimg_keypoints *set)
{
    return (size_t)set->descriptor_length * gi_type_size(set->descriptor_type);
}

GI_END_C
#endif
