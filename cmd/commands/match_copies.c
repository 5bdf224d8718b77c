/* ORB and SURF look at few sizes, so a query that is several times smaller in a train has no features in common with
 * it. They get a shrunk copy. SIFT looks at all sizes, but loses a plane that is seen from more than about 60 degrees
 * aside. It gets copies that are squeezed as such views would be (Morel and Yu 2009). */
#include "match_copies.h"

#include "private/homography.h"

#include <math.h>
#include <string.h>

enum { SHRINKING = 3, SHRUNK_ORB_LEVELS = 10, LEAST_SHRUNK_SIDE = 80 };
enum {
    TILTS = 6,
    SQUEEZE = 3,                /* as from 70 degrees aside */
    LEAST_TILTED_SHRINKING = 2, /* with which the copies together have fewer pixels than the query */
    MOST_TILTED_SIDE = 768,     /* the mean of width and height, before the turn */
};

/* Turns the query, and then squeezes its width. */
#define TILT(cosine, sine)                                                                                             \
    {                                                                                                                  \
        (float)(cosine) / SQUEEZE, (float)-(sine) / SQUEEZE, sine, cosine                                              \
    }

static const struct gi_linear_map tilts[TILTS] = {
    TILT(1, 0), TILT(0.8660254F, 0.5F),  TILT(0.5F, 0.8660254F),
    TILT(0, 1), TILT(-0.5F, 0.8660254F), TILT(-0.8660254F, 0.5F),
};

const struct gi_linear_map *tilts_of_copies(enum detector detector)
{
    return detector == SIFT ? tilts : NULL;
}

/* To grey, by whole factors. What is left over at the right and the bottom is cut off. */
static int shrink(gpuimg_ctx *cx, const gpuimg_image *image, int across, int down, gpuimg_image *copy)
{
    gpuimg_convert_params params = gpuimg_convert_defaults();
    params.grey = true;
    params.size = (gpuimg_size){image->width / across, image->height / down};
    params.crop = (gpuimg_rect){0, 0, params.size.width * across, params.size.height * down};
    return gpuimg_convert(cx, &params, image, copy);
}

/* Where a position of a shrunk copy was before. */
static float unshrunk(float position, int factor)
{
    return (position + 0.5F) * (float)factor - 0.5F;
}

/* Frees `more`. */
static int append(gpuimg_ctx *cx, struct value *value, gpuimg_keypoints more)
{
    gpuimg_keypoints *both = &value->keypoints;
    const gpuimg_keypoints own = *both;
    const size_t row = gpuimg_type_size(own.descriptor_type) * (size_t)own.descriptor_length;
    gpuimg_keypoint *points = gpuimg_malloc(cx, (own.count + more.count) * (sizeof *points + row));
    if (!points)
        return GPUIMG_NOMEM;
    value->copy_count += more.count;
    both->points = points;
    both->count += more.count;
    both->descriptors = points + both->count;
    memcpy(mempcpy(points, own.points, own.count * sizeof *points), more.points, more.count * sizeof *points);
    memcpy(mempcpy(both->descriptors, own.descriptors, own.count * row), more.descriptors, more.count * row);
    gpuimg_free(cx, own.points);
    gpuimg_free(cx, more.points);
    return GPUIMG_OK;
}

static int add_shrunk(gpuimg_ctx *cx, enum detector detector, const gpuimg_image *image, struct value *value)
{
    gpuimg_orb_params orb = usual_orb();
    orb.levels = SHRUNK_ORB_LEVELS;
    const gpuimg_surf_params surf = gpuimg_surf_defaults();
    gpuimg_image copy;
    gpuimg_keypoints found;
    int status = shrink(cx, image, SHRINKING, SHRINKING, &copy);
    if (status ||
        (status = detector == SURF ? gpuimg_surf(cx, &surf, &copy, &found) : gpuimg_orb(cx, &orb, &copy, &found)))
        return status;
    gpuimg_free(cx, copy.data);
    for (gpuimg_keypoint *point = found.points; point < found.points + found.count; point++) {
        point->x = unshrunk(point->x, SHRINKING);
        point->y = unshrunk(point->y, SHRINKING);
        point->size *= SHRINKING;
    }
    return append(cx, value, found);
}

/* Finds the features of the image once it has been turned, on a canvas that holds all of it, and squeezed. */
static int find_tilted(gpuimg_ctx *cx, const gpuimg_image *image, struct gi_linear_map tilt, struct gi_homography *turn,
                       gpuimg_keypoints *found)
{
    const double cosine = tilt.yy, sine = tilt.yx, width = image->width - 1, height = image->height - 1;
    *turn = gi_then(gi_rotating(cosine, sine),
                    gi_shifting(sine * height - fmin(cosine, 0) * width, -fmin(cosine, 0) * height));
    gpuimg_warp_params warp = gpuimg_warp_defaults();
    warp.matrix = (gpuimg_numbers){turn->h, GI_HOMOGRAPHY_ENTRIES};
    warp.size = (gpuimg_size){(int)(fabs(cosine) * width + sine * height) + SQUEEZE,
                              (int)(sine * width + fabs(cosine) * height) + 1};
    warp.border = GPUIMG_REPLICATE; /* an edge would have features of its own */
    const gpuimg_sift_params sift = gpuimg_sift_defaults();
    gpuimg_image turned, copy;
    int status = gpuimg_warp(cx, &warp, image, &turned);
    if (status || (status = shrink(cx, &turned, SQUEEZE, 1, &copy)) || (status = gpuimg_sift(cx, &sift, &copy, found)))
        return status;
    gpuimg_free(cx, turned.data);
    gpuimg_free(cx, copy.data);
    return GPUIMG_OK;
}

/* `image` is the query, shrunk by `factor`. */
static int add_tilted(gpuimg_ctx *cx, const gpuimg_image *image, int factor, int number, struct value *value)
{
    static const float offset = 0.25F; /* of SIFT's positions, from the pixels' */
    struct gi_homography turn;
    gpuimg_keypoints found;
    const int status = find_tilted(cx, image, tilts[number], &turn, &found);
    if (status)
        return status;
    const size_t row = gpuimg_type_size(found.descriptor_type) * (size_t)found.descriptor_length;
    uint8_t *const descriptors = found.descriptors;
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++) {
        gpuimg_keypoint point = found.points[i];
        const double u = unshrunk(point.x - offset, SQUEEZE) - turn.h[2], v = point.y - offset - turn.h[5];
        const double x = turn.h[0] * u + turn.h[3] * v, y = turn.h[1] * u + turn.h[4] * v;
        if (x < 0 || y < 0 || x > image->width - 1 || y > image->height - 1)
            continue;
        point.x = unshrunk((float)x, factor) + offset;
        point.y = unshrunk((float)y, factor) + offset;
        point.size *= (float)factor;
        point.octave = number;
        memmove(descriptors + kept * row, descriptors + i * row, row);
        found.points[kept++] = point;
    }
    found.count = kept;
    return append(cx, value, found);
}

static int add_all_tilted(gpuimg_ctx *cx, const gpuimg_image *image, int factor, struct value *value)
{
    gpuimg_image small;
    int status = shrink(cx, image, factor, factor, &small);
    for (int number = 0; !status && number < TILTS; number++)
        status = add_tilted(cx, &small, factor, number, value);
    if (!status)
        gpuimg_free(cx, small.data);
    return status;
}

int add_features_of_copies(gpuimg_ctx *cx, enum detector detector, struct flow *flow)
{
    const gpuimg_image *image = &flow->in.image;
    /* A long picture needs a large canvas when it is turned, so the sides count and not the area. */
    const double side = (image->width + (double)image->height) / 2;
    const int factor = detector == SIFT ? (int)fmax(ceil(side / MOST_TILTED_SIDE), LEAST_TILTED_SHRINKING) : SHRINKING;
    if (image->width / factor < LEAST_SHRUNK_SIDE || image->height / factor < LEAST_SHRUNK_SIDE)
        return GPUIMG_OK;
    return detector == SIFT ? add_all_tilted(cx, image, factor, &flow->out)
                            : add_shrunk(cx, detector, image, &flow->out);
}
