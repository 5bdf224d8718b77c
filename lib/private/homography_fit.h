/* gpuimg_fit_homography with more to choose. This header is not installed. */
#ifndef GI_PRIVATE_HOMOGRAPHY_FIT_H
#define GI_PRIVATE_HOMOGRAPHY_FIT_H

#include "gpuimg.h"

#define GI_USUAL_REACH 3.0

/* Takes an offset (x, y) to (xx x + xy y, yx x + yy y). */
struct gi_linear_map {
    float xx, xy, yx, yy;
};

struct gi_fit_params {
    int min_points;
    double reach; /* of an inlier, in pixels of the train; above 0 */
    /* NULL, or the query's keypoints were found in tilted copies of it, and a keypoint's `octave` says in which. Its
     * position is that in the query, but its size and angle hold only once the query is mapped by tilts[octave]. */
    const struct gi_linear_map *tilts;
};

int gi_fit_homography(gpuimg_ctx *cx, const struct gi_fit_params *params, const gpuimg_keypoints *query,
                      const gpuimg_keypoints *train, gpuimg_pairs *matches, gpuimg_homography *fit);

#endif
