/* Fitting a homography to matches. */
#ifndef GI_HOMOGRAPHY_H
#define GI_HOMOGRAPHY_H

#include "image.h"
#include "private/homography.h"

/* Where a match lies in the query and in the train. */
struct gi_link {
    struct gi_position from, to;
};

GI_INLINE double gi_squared_distance(struct gi_position a, struct gi_position b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* The corners of the set's image, clockwise, or of the box around its points where the size is not known. */
void gi_outline(const gpuimg_keypoints *set, struct gi_position corners[4]);

/* One Gauss-Newton step towards the least sum of squared distances in the train, with h[8] held. False, with `h` as it
 * was, if the links do not settle a homography. */
bool gi_refine_homography(double h[9], const struct gi_link *links, size_t count);
/* How far the scatter of more than four links leaves their fit in doubt: the greatest variance, in the train, of where
 * it takes a probe. Infinite if they do not settle a homography. */
double gi_greatest_variance(const double h[9], const struct gi_link *links, size_t count,
                            const struct gi_position *probes, size_t probe_count);

#endif
