/* The options of match, and the stage that finds an image's features. matching/ runs the rest. */
#include "match.h"
#include "jobs.h"
#include "match_copies.h"
#include "private/homography_fit.h"

#include <limits.h>
#include <math.h>

#define PARAM(name) MEMBER(struct match_options, name)
#define TEST(name) .offset = offsetof(struct match_options, tests.name), .member = #name

enum { ORB_FEATURES = 2000, MIN_POINTS = 8 };

static const char *const norm_names[] = {"l2", "l1", "hamming", "hamming2", NULL};
static const char *const detector_names[] = {"orb", "surf", "sift", NULL};

static const struct option_spec options[] = {
    {'n', CHOICE, "NORM", TEST(norm),
     "how to measure the distance between descriptors (default: hamming for bytes, else l2)", .min = GPUIMG_L2,
     .choices = norm_names},
    {'k', INTEGER, "K", TEST(k), "list the K nearest for each feature (default 1; with -r alone, all)", .min = 1,
     .max = INFINITY},
    {'r', REAL, "RADIUS", TEST(radius), "keep only matches whose distance is below RADIUS", .min = 0, .max = INFINITY},
    {'t', REAL, "RATIO", TEST(ratio), "keep only clear matches, nearer than RATIO times the second best; try 0.8",
     .min = 0.001, .max = 1},
    {'x', FLAG, NULL, TEST(mutual), "keep only mutual matches: each is the other's nearest"},
    {'m', MASKS, "MASK", .member = "masks",
     "forbid the pairs that are 0 in this u8 matrix, which has a row for each of QUERY's features; give one for each "
     "TRAIN",
     .not_with = 'a'},
    {'p', FLAG, NULL, PARAM(apart), "match each TRAIN on its own, not all as one collection"},
    {'H', FLAG, NULL, PARAM(fits),
     "fit a homography from QUERY to each TRAIN, and keep the matches that agree with it, its inliers (implies -p)"},
    {'i', INTEGER, "MIN", PARAM(min_points),
     "with -H, refuse a fit on fewer than MIN different points of TRAIN (default 8)", .min = 4, .max = INFINITY},
    {'e', REAL, "PIXELS", PARAM(reach),
     "with -H, how far an inlier may lie from the fit, in TRAIN's pixels (default 3)", .min = 0.01, .max = 1000},
    {'s', FLAG, NULL, PARAM(summarizes), "print only a row 'inliers matches QUERY TRAIN' for each TRAIN (implies -p)"},
    {'a', FLAG, NULL, PARAM(all_pairs), "match every file with every other (implies -s)"},
    {'w', INTEGER, "N", PARAM(window), "with -a, match only files at most N apart, as for video", .min = 1,
     .max = INFINITY},
    {'d', CHOICE, "DETECTOR", PARAM(detector), "how to find an image's features (default orb, with 2000)", .min = ORB,
     .choices = detector_names},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(struct match_options *)params = (struct match_options){gpuimg_match_defaults(), .min_points = MIN_POINTS,
                                                             .reach = GI_USUAL_REACH, .window = INT_MAX};
}

static int check(gpuimg_ctx *cx, const void *params)
{
    const struct match_options *match = params;
    gpuimg_surf_params surf = gpuimg_surf_defaults();
    int status = match->detector == SURF ? gpuimg_surf_check(cx, &surf) : GPUIMG_OK;
    return status ? status : gpuimg_match_check(cx, &match->tests);
}

static void forecast(const void *params, struct forecast *ahead)
{
    const enum detector detector = ((const struct match_options *)params)->detector;
    const gpuimg_sift_params sift = gpuimg_sift_defaults();
    if (detector == SIFT)
        sift_command.forecast(&sift, ahead);
    else
        ahead->core_ms += detector == SURF ? 250 : 30;
}

gpuimg_orb_params usual_orb(void)
{
    gpuimg_orb_params orb = gpuimg_orb_defaults();
    orb.max_count = ORB_FEATURES;
    return orb;
}

static void find_features(gpuimg_ctx *cx, const void *params, UNUSED const struct settings *settings,
                          struct gi_image_job *jobs, size_t count)
{
    const enum detector detector = ((const struct match_options *)params)->detector;
    const gpuimg_orb_params orb = usual_orb();
    const gpuimg_surf_params surf = gpuimg_surf_defaults();
    const gpuimg_sift_params sift = gpuimg_sift_defaults();
    if (detector == ORB)
        gi_orb_many(cx, &orb, jobs, count);
    for (struct gi_image_job *job = jobs; detector != ORB && job < jobs + count; job++)
        job->status = detector == SURF ? gpuimg_surf(cx, &surf, &job->in, &job->keypoints)
                                       : gpuimg_sift(cx, &sift, &job->in, &job->keypoints);
}

static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    const struct match_options *match = params;
    for (size_t i = 0; i < count; i++)
        flows[i].out.kind = VALUE_KEYPOINTS;
    int status = process_as_jobs(cx, find_features, params, flows, count);
    if (!status && match->fits && !match->all_pairs && flows->origin.number == 0) /* the query leads its group */
        status = add_features_of_copies(cx, match->detector, flows);
    return status;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return process_many(cx, params, flow, 1);
}

const struct command match_command = {
    .name = "match",
    .summary = "match features between pictures, or find a picture among many",
    .description = "Pairs each feature of QUERY with the most alike in TRAIN, the pictures that are\n"
                   "searched. Each is an image, a keypoint file, an NPY matrix with a descriptor in\n"
                   "each row, or a directory of these. The search is exact. A match is a row:\n"
                   "  query train image distance qx qy tx ty\n"
                   "For photographs, start with -H -t 0.8.\n",
    .examples = "  gpuimg match -H -t 0.8 left.jpg right.jpg -o matches.txt -P matches.png\n"
                "  gpuimg match -H -t 0.8 -s -R box.png photos | sort -rn | head -3\n"
                "  gpuimg match -a -d sift -x -t 0.8 -F colmap photos -o matches.txt\n"
                "  gpuimg match -k 10 queries.npy database.npy\n",
    .operands = (const char *const[]){"QUERY", "TRAIN...", NULL},
    .options = options,
    .params_size = sizeof(struct match_options),
    .defaults = defaults,
    .gives = VALUE_MATCHES,
    .flags = EXACT | DETECTS,
    .check = check,
    .forecast = forecast,
    .process = process,
    .process_many = process_many,
};
