/* What the steps of fitting a homography share: the matches, in frames that keep the arithmetic well conditioned. */
#ifndef GI_HOMOGRAPHY_PROBLEM_H
#define GI_HOMOGRAPHY_PROBLEM_H

#include "homography.h"
#include "private/homography_fit.h"

enum {
    GI_SAMPLE = 4, /* links that settle a homography */
    GI_LINK_LANES = 16,
};

/* Takes points to a mean of 0 and a spread of 1 (Hartley 1997). */
struct gi_frame {
    struct gi_position centre;
    double scale;
};

struct gi_fit_problem {
    struct gi_frame query, train;
    struct gi_link *links; /* in the two frames, by the train point's x and then its y */
    size_t count, padded_count;
    float *x, *y, *u, *v; /* the links again, for the vector unit, padded with NaN */
    uint32_t *best_first; /* the links' numbers, by the distance between their descriptors */
    /* By link: how its keypoints' sizes and angles say that offsets map, in pixels. NaN if one has no size. */
    struct gi_linear_map *maps;
    const struct gi_linear_map *tilts; /* as in the parameters */
    uint32_t *companions;              /* room for a list of links */
    struct gi_link *inliers;
    double reach; /* in the train's frame */
};

static inline struct gi_position gi_in_frame(struct gi_frame frame, struct gi_position p)
{
    return (struct gi_position){(p.x - frame.centre.x) * frame.scale, (p.y - frame.centre.y) * frame.scale};
}

static inline bool gi_is_inlier(const double h[9], struct gi_link link, double reach)
{
    return gi_squared_distance(gi_project(h, link.from), link.to) <= reach * reach;
}

/* Gathers those within `reach` in `inliers`, and returns how many they are. */
size_t gi_select_inliers(const struct gi_fit_problem *p, const double h[9], double reach);
/* Of links in the problem's order. */
size_t gi_count_train_points(const struct gi_link *links, size_t count);

/* False if nothing fits. Fits with fewer than `min_points` train points are not waited for. */
bool gi_search_homography(const struct gi_fit_problem *p, size_t min_points, double h[9]);
/* Whether the inliers are more than chance gives, and settle the fit wherever the pictures overlap. The corners are as
 * gi_outline gives them, in the frames. */
bool gi_verify_homography(const struct gi_fit_problem *p, size_t min_points, const double h[9],
                          const struct gi_position query_corners[4], const struct gi_position train_corners[4]);

#endif
