/* Making and ordering sets of keypoints. */
#ifndef GI_KEYPOINTS_H
#define GI_KEYPOINTS_H

#include "image.h"

GI_BEGIN_C

/* Sets `points` and `descriptors` for the count and the descriptors' type and length. */
int gi_alloc_keypoints(gpuimg_ctx *cx, gpuimg_keypoints *set);
/* gi_release for a function whose result is a set, which is emptied on failure. */
int gi_release_all_but_keypoints(gpuimg_ctx *cx, gi_mark mark, int status, gpuimg_keypoints *out);

/* By falling response, then y, then x, and then the other members. Quick where only ties are out of order. */
int gi_sort_keypoints(gpuimg_ctx *cx, gpuimg_keypoints *set);

/* Room for a candidate in every `sparseness` pixels. A detector that finds more runs again with room for all. */
GI_INLINE uint32_t gi_first_capacity(const gpuimg_image *image, int sparseness)
{
    return (uint32_t)GI_MAX((size_t)image->width * image->height / sparseness, 2048);
}

GI_INLINE size_t gi_descriptor_size(const gpuimg_keypoints *set)
{
    return (size_t)set->descriptor_length * gi_type_size(set->descriptor_type);
}

GI_END_C
#endif
