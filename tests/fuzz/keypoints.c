/* Keypoint files: what is read from either kind is written as both and read back the same. */
#include "fuzz.h"

static bool same_point(const gpuimg_keypoint *a, const gpuimg_keypoint *b)
{
    return a->x == b->x && a->y == b->y && a->size == b->size && a->angle == b->angle && a->response == b->response &&
           a->octave == b->octave && a->laplacian == b->laplacian;
}

static float descriptor_value(const gpuimg_keypoints *set, size_t index)
{
    const void *values = set->descriptors;
    return set->descriptor_type == GPUIMG_U8 ? ((const uint8_t *)values)[index] : ((const float *)values)[index];
}

/* By value, since text has no negative zero. */
static bool same_rows(const gpuimg_keypoints *a, const gpuimg_keypoints *b)
{
    bool same = a->count == b->count && a->descriptor_length == b->descriptor_length &&
                a->descriptor_type == b->descriptor_type;
    for (size_t i = 0; same && i < a->count; i++)
        same = same_point(&a->points[i], &b->points[i]);
    for (size_t i = 0; same && i < a->count * a->descriptor_length; i++)
        same = descriptor_value(a, i) == descriptor_value(b, i);
    return same;
}

static gpuimg_keypoints write_and_read(gpuimg_ctx *cx, const gpuimg_keypoints *set, gpuimg_format format,
                                       const char *image_name)
{
    gpuimg_bytes file;
    gpuimg_keypoints again;
    REQUIRE(!gpuimg_encode_keypoints(cx, set, format, image_name, &file) && gpuimg_holds_keypoints(file));
    REQUIRE(!gpuimg_decode_keypoints(cx, file, &again) && same_rows(set, &again));
    return again;
}

void fuzz(gpuimg_ctx *cx, gpuimg_bytes input)
{
    gpuimg_keypoints set;
    const bool sets_out_to = gpuimg_holds_keypoints(input);
    const int status = gpuimg_decode_keypoints(cx, input, &set);
    if (status) {
        REQUIRE(is_refusal(status, gpuimg_error(cx)) && !set.points && !cx->host.live_size);
        return;
    }
    REQUIRE(sets_out_to && set.points && !set.detector[sizeof set.detector - 1]);

    char image_name[64] = ""; /* whatever bytes it has, a name must not upset the rest */
    const size_t name_size = GI_MIN(input.size, sizeof image_name - 1);
    memcpy(image_name, input.data + input.size - name_size, name_size);
    write_and_read(cx, &set, GPUIMG_NPY, image_name);
    const gpuimg_size size = write_and_read(cx, &set, 0, image_name).image_size;
    REQUIRE(size.width == set.image_size.width && size.height == set.image_size.height);
}
