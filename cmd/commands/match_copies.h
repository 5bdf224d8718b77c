/* Features from altered copies of match's query, for a second try at the trains in which its own find no fit. */
#ifndef MATCH_COPIES_H
#define MATCH_COPIES_H

#include "match.h"
#include "private/homography_fit.h"

/* Appends them to the keypoints that the flow gives, with their positions in the query itself, and sets `copy_count`.
 */
int add_features_of_copies(gpuimg_ctx *cx, enum detector detector, struct flow *flow);
/* For gi_fit_params. */
const struct gi_linear_map *tilts_of_copies(enum detector detector);

#endif
