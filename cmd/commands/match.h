/* The options of match, which matching/ reads too. */
#ifndef MATCH_H
#define MATCH_H

#include "../chain/command.h"

enum detector { ORB, SURF, SIFT };

struct match_options {
    gpuimg_match_params tests;
    enum detector detector;
    bool apart, fits, summarizes, all_pairs; /* -p, -H, -s and -a */
    bool is_for_colmap;
    int min_points;
    double reach; /* of an inlier */
    int window;   /* how far apart in order a pair may be */
};

/* What match looks for in an image by default. */
gpuimg_orb_params usual_orb(void);

#endif
