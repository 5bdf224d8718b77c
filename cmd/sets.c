#include "sets.h"

#include "item.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { ALIGNMENT = 64 }; /* of rows that the library takes without a copy */

static gpuimg_image descriptors_of(const gpuimg_keypoints *keypoints)
{
    return (gpuimg_image){
        .data = keypoints->descriptors,
        .stride = gpuimg_type_size(keypoints->descriptor_type) * (size_t)keypoints->descriptor_length,
        .width = keypoints->descriptor_length,
        .height = (int)keypoints->count,
        .channels = 1,
        .count = 1,
        .type = keypoints->descriptor_type,
        .device = GPUIMG_CPU,
    };
}

bool keep_set(struct set *set, const struct value *value, gpuimg_format format, gpuimg_bytes file)
{
    bool has_points = value->kind == VALUE_KEYPOINTS;
    gpuimg_image given = has_points ? descriptors_of(&value->keypoints) : value->image;
    size_t row_size = gpuimg_type_size(given.type) * (size_t)given.width, stride = roundup(row_size, ALIGNMENT);
    size_t rows = (size_t)given.height, points_size = has_points ? rows * sizeof(gpuimg_keypoint) : 0;
    if (posix_memalign(&set->memory, ALIGNMENT, rows * stride + points_size + file.size + 1))
        return false;

    set->is_usable = true;
    set->descriptors = given;
    set->descriptors.data = set->memory;
    set->descriptors.stride = stride;
    uint8_t *end = set->memory;
    for (size_t row = 0; row < rows; row++, end += stride)
        memset(mempcpy(end, (const uint8_t *)given.data + row * given.stride, row_size), 0, stride - row_size);
    if (has_points) {
        set->format = format;
        set->keypoints = value->keypoints;
        set->keypoints.points = memcpy(end, value->keypoints.points, points_size);
        set->keypoints.descriptors = NULL;
        set->keypoints.descriptor_length = 0;
    }
    if (file.size)
        set->file = (gpuimg_bytes){memcpy(end + points_size, file.data, file.size), file.size};
    return true;
}

void add_set(struct sets *sets, struct item *item)
{
    if (sets->count == sets->capacity) {
        sets->capacity = 2 * sets->capacity + 16;
        sets->list = must(reallocarray(sets->list, sets->capacity, sizeof *sets->list));
    }
    struct set *set = &sets->list[sets->count++];
    *set = item->set;
    item->set.memory = NULL;
    set->path = item->frame ? formatted("-:%zu", item->frame) : item->path;
    set->name = item->frame_name ? must(strdup(item->frame_name)) : item->name ? item->name : "stdin";
    set->printed = escaped(set->path);
    set->is_contested = item->is_contested;
}
