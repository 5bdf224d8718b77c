/* The options of match, and the stage that finds an image's features. matching/ runs the rest. */
#include "match.h"
#include "jobs.h"
#include "private/homography_fit.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define PARAM(name) MEMBER(struct match_options, name)
#define TEST(name) .offset = offsetof(struct match_options, tests.name), .member = #name

enum { ORB_FEATURES = 2000, MIN_POINTS = 8 };
enum { SHRINKING = 3, SHRUNK_ORB_LEVELS = 10, LEAST_SHRUNK_SIDE = 80 };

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

static gpuimg_orb_params usual_orb(void)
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

/* ORB and SURF look at few sizes, so a query that is several times smaller in a train has no features in common with
 * it. SIFT looks at all. */
static bool needs_shrunk_copy(const struct match_options *match, const struct flow *flow)
{
    const gpuimg_image *image = &flow->in.image;
    return flow->origin.number == 0 && match->fits && !match->all_pairs && match->detector != SIFT &&
           image->width >= SHRINKING * LEAST_SHRUNK_SIDE && image->height >= SHRINKING * LEAST_SHRUNK_SIDE;
}

/* Their positions and sizes are those in the image itself. */
static int find_shrunk_features(gpuimg_ctx *cx, enum detector detector, const gpuimg_image *image,
                                gpuimg_keypoints *found)
{
    gpuimg_convert_params shrink = gpuimg_convert_defaults();
    shrink.grey = true;
    shrink.size = (gpuimg_size){image->width / SHRINKING, image->height / SHRINKING};
    shrink.crop = (gpuimg_rect){0, 0, shrink.size.width * SHRINKING, shrink.size.height * SHRINKING};
    gpuimg_orb_params orb = usual_orb();
    orb.levels = SHRUNK_ORB_LEVELS;
    const gpuimg_surf_params surf = gpuimg_surf_defaults();
    gpuimg_image copy;
    int status = gpuimg_convert(cx, &shrink, image, &copy);
    if (status ||
        (status = detector == SURF ? gpuimg_surf(cx, &surf, &copy, found) : gpuimg_orb(cx, &orb, &copy, found)))
        return status;
    gpuimg_free(cx, copy.data);
    for (gpuimg_keypoint *point = found->points; point < found->points + found->count; point++) {
        point->x = (point->x + 0.5F) * SHRINKING - 0.5F;
        point->y = (point->y + 0.5F) * SHRINKING - 0.5F;
        point->size *= SHRINKING;
    }
    return GPUIMG_OK;
}

static int add_shrunk_features(gpuimg_ctx *cx, enum detector detector, struct flow *flow)
{
    const gpuimg_keypoints own = flow->out.keypoints;
    gpuimg_keypoints more, *both = &flow->out.keypoints;
    const int status = find_shrunk_features(cx, detector, &flow->in.image, &more);
    if (status)
        return status;
    const size_t row = gpuimg_type_size(own.descriptor_type) * (size_t)own.descriptor_length;
    gpuimg_keypoint *points = gpuimg_malloc(cx, (own.count + more.count) * (sizeof *points + row));
    if (!points)
        return GPUIMG_NOMEM;
    both->points = points;
    both->count += flow->out.shrunk_count = more.count;
    both->descriptors = points + both->count;
    memcpy(mempcpy(points, own.points, own.count * sizeof *points), more.points, more.count * sizeof *points);
    memcpy(mempcpy(both->descriptors, own.descriptors, own.count * row), more.descriptors, more.count * row);
    gpuimg_free(cx, own.points);
    gpuimg_free(cx, more.points);
    return GPUIMG_OK;
}

static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    const struct match_options *match = params;
    for (size_t i = 0; i < count; i++)
        flows[i].out.kind = VALUE_KEYPOINTS;
    int status = process_as_jobs(cx, find_features, params, flows, count);
    if (!status && needs_shrunk_copy(match, flows)) /* the query comes first in its group */
        status = add_shrunk_features(cx, match->detector, flows);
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
