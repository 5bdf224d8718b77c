/* A worker's part in the second pass of match: from a share to its text and its drawing. */
#ifndef MATCHER_H
#define MATCHER_H

#include "chain.h"
#include "item.h"

enum { MAX_PAIRS = 64 }; /* of sets in one share, a collection aside */

enum detector { ORB, SURF };

struct match_options {
    gpuimg_match_params tests;
    enum detector detector;
    bool apart, fits, summarizes, all_pairs; /* -p, -H, -s and -a */
    int min_points;
};

/* Shared by the workers, and not written once they have it. */
struct matcher {
    const struct chain *chain;
    struct match_options options; /* with all that they imply */
    const struct set *sets;
    size_t count;
    /* The next three are by set, in the form that the library takes. */
    gpuimg_image *descriptors; /* on the GPU, if they are used again and again */
    gpuimg_image *masks;       /* NULL if there are none */
    gpuimg_keypoints *keypoints;
    bool has_positions;
};

struct outcome {
    char *text, *why; /* one of them, from malloc */
    gpuimg_image plot;
    gpuimg_format format; /* of the train's picture */
};

/* Whether the two sets are to be matched. */
bool is_pair(const struct matcher *matcher, gpuimg_ctx *cx, size_t query, size_t train);
/* The most matches that one of a sample of the share's rows has; -1 if that cannot be found. */
int64_t sample_share(const struct matcher *matcher, gpuimg_ctx *cx, const struct share *share);
int match_share(const struct matcher *matcher, gpuimg_ctx *cx, const struct share *share, struct outcome *outcome);

#endif
