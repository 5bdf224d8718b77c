/* Homographies as values, for both devices. It is not installed. */
#ifndef GI_PRIVATE_HOMOGRAPHY_H
#define GI_PRIVATE_HOMOGRAPHY_H

#include "pixel.h"
#include "position.h"

#include <float.h>

enum { GI_HOMOGRAPHY_ENTRIES = 9 };

/* Row after row. It takes (x, y, 1) to a multiple of the new position. */
struct gi_homography {
    double h[GI_HOMOGRAPHY_ENTRIES];
};

/* Scales about the origin, and then shifts. */
GI_INLINE struct gi_homography gi_stretching(double x_scale, double y_scale, double dx, double dy)
{
    const struct gi_homography transform = {{x_scale, 0, dx, 0, y_scale, dy, 0, 0, 1}};
    return transform;
}

GI_INLINE struct gi_homography gi_shifting(double dx, double dy)
{
    return gi_stretching(1, 1, dx, dy);
}

/* Clockwise about the origin. A cosine and a sine with a common factor also zoom by it. */
GI_INLINE struct gi_homography gi_rotating(double cosine, double sine)
{
    const struct gi_homography transform = {{cosine, -sine, 0, sine, cosine, 0, 0, 0, 1}};
    return transform;
}

GI_INLINE struct gi_homography gi_then(struct gi_homography first, struct gi_homography second)
{
    struct gi_homography both;
    GI_UNROLL
    for (int i = 0; i < GI_HOMOGRAPHY_ENTRIES; i++) {
        const int row = i - i % 3, column = i % 3;
        both.h[i] = second.h[row] * first.h[column] + second.h[row + 1] * first.h[column + 3] +
                    second.h[row + 2] * first.h[column + 6];
    }
    return both;
}

/* The third coordinate of where `h` takes a position, by which the other two are divided. */
GI_INLINE double gi_depth(const double h[9], struct gi_position p)
{
    return h[6] * p.x + h[7] * p.y + h[8];
}

GI_INLINE struct gi_position gi_project(const double h[9], struct gi_position p)
{
    double scale = 1 / gi_depth(h, p);
    const struct gi_position to = {(h[0] * p.x + h[1] * p.y + h[2]) * scale, (h[3] * p.x + h[4] * p.y + h[5]) * scale};
    return to;
}

/* Unless that entry is 0. */
GI_INLINE void gi_scale_last_to_one(double h[9])
{
    const double last = h[GI_HOMOGRAPHY_ENTRIES - 1];
    GI_UNROLL
    for (int i = 0; i < GI_HOMOGRAPHY_ENTRIES; i++)
        h[i] /= last != 0 ? last : 1;
}

GI_INLINE struct gi_homography gi_normalised(struct gi_homography transform)
{
    gi_scale_last_to_one(transform.h);
    return transform;
}

/* The same motion, where the old origin lies at (x, y). */
GI_INLINE struct gi_homography gi_about(struct gi_homography transform, double x, double y)
{
    return gi_normalised(gi_then(gi_then(gi_shifting(-x, -y), transform), gi_shifting(x, y)));
}

/* By how much a normalised transform multiplies areas at the origin; negative if it mirrors them. */
GI_INLINE double gi_area_factor(struct gi_homography transform)
{
    const double *h = transform.h;
    return (h[0] - h[2] * h[6]) * (h[4] - h[5] * h[7]) - (h[1] - h[2] * h[7]) * (h[3] - h[5] * h[6]);
}

/* False for a transform that is singular but for rounding. The inverse of an affine one ends in exactly 1. */
GI_INLINE bool gi_invert_homography(struct gi_homography transform, struct gi_homography *inverse)
{
    enum { SIDE = 3 };
    const double *h = transform.h;
    double adjugate[GI_HOMOGRAPHY_ENTRIES], determinant = 0, magnitude = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            const int r1 = (row + 1) % SIDE * SIDE, r2 = (row + 2) % SIDE * SIDE;
            const int c1 = (column + 1) % SIDE, c2 = (column + 2) % SIDE;
            const double plus = h[r1 + c1] * h[r2 + c2], minus = h[r1 + c2] * h[r2 + c1];
            adjugate[column * SIDE + row] = plus - minus;
            if (row == SIDE - 1) {
                determinant += h[row * SIDE + column] * (plus - minus);
                magnitude += fabs(h[row * SIDE + column]) * (fabs(plus) + fabs(minus));
            }
        }
    }
    bool is_regular = fabs(determinant) > 4 * DBL_EPSILON * magnitude;
    for (int i = 0; is_regular && i < GI_HOMOGRAPHY_ENTRIES; i++) {
        inverse->h[i] = adjugate[i] / determinant;
        is_regular = fabs(inverse->h[i]) <= DBL_MAX;
    }
    return is_regular;
}

/* The shift or else the matrix of a warp's parameters, which have the right count of numbers. */
GI_INLINE struct gi_homography gi_given_to_warp(const gpuimg_warp_params *params)
{
    if (params->shift.count)
        return gi_shifting(params->shift.values[0], params->shift.values[1]);
    struct gi_homography given;
    memcpy(given.h, params->matrix.values, sizeof given.h);
    return given;
}

#endif
