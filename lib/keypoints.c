#include "keypoints.h"

#include <stdlib.h>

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

static int compare_points(const gpuimg_keypoint *a, const gpuimg_keypoint *b)
{
    const float differences[] = {b->response - a->response, a->y - b->y, a->x - b->x, a->size - b->size,
                                 a->angle - b->angle};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] < 0 || differences[i] > 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static int compare_indices(const void *first, const void *second, void *points)
{
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    const int order = compare_points((gpuimg_keypoint *)points + a, (gpuimg_keypoint *)points + b);
    return order ? order : (a > b) - (a < b);
}

static void reorder(void *items, size_t size, const size_t *order, size_t count, char *spare)
{
    for (size_t i = 0; i < count; i++)
        memcpy(spare + i * size, (char *)items + order[i] * size, size);
    memcpy(items, spare, count * size);
}

static int sort_range(gpuimg_ctx *cx, const gpuimg_keypoints *set, size_t first, size_t count)
{
    gpuimg_keypoint *points = set->points + first;
    const size_t descriptor_size = gi_descriptor_size(set);
    size_t *order = gpuimg_malloc(cx, count * (sizeof *order + GI_MAX(sizeof *points, descriptor_size)));
    if (!order)
        return cx->status;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_indices, points);
    reorder(points, sizeof *points, order, count, (char *)(order + count));
    if (descriptor_size)
        reorder((char *)set->descriptors + first * descriptor_size, descriptor_size, order, count,
                (char *)(order + count));
    gpuimg_free(cx, order);
    return GPUIMG_OK;
}

int gi_sort_keypoints(gpuimg_ctx *cx, gpuimg_keypoints *set)
{
    const gpuimg_keypoint *points = set->points;
    for (size_t i = 1; i < set->count; i++)
        if (points[i].response > points[i - 1].response)
            return sort_range(cx, set, 0, set->count);
    for (size_t first = 0, end = 1; first < set->count; first = end++) {
        bool in_order = true;
        for (; end < set->count && points[end].response == points[first].response; end++)
            in_order = in_order && compare_points(&points[end - 1], &points[end]) <= 0;
        if (!in_order)
            GI_TRY(sort_range(cx, set, first, end - first));
    }
    return GPUIMG_OK;
}
