/* A homography from matches: a search, and then a test of its result. The fit takes only correctly rounded arithmetic,
 * so every machine gives the same bytes. */
#include "homography_problem.h"
#include "ops/features/angle.h"
#include "private/homography_fit.h"

#include <stdlib.h>

void gi_outline(const gpuimg_keypoints *set, struct gi_position corners[4])
{
    struct gi_position low = {0, 0}, high = {set->image_size.width, set->image_size.height};
    if (!high.x || !high.y) {
        low = (struct gi_position){INFINITY, INFINITY};
        high = (struct gi_position){-INFINITY, -INFINITY};
        for (const gpuimg_keypoint *p = set->points; p < set->points + set->count; p++) {
            low = (struct gi_position){GI_MIN(p->x, low.x), GI_MIN(p->y, low.y)};
            high = (struct gi_position){GI_MAX(p->x, high.x), GI_MAX(p->y, high.y)};
        }
    }
    corners[0] = low;
    corners[1] = (struct gi_position){high.x, low.y};
    corners[2] = high;
    corners[3] = (struct gi_position){low.x, high.y};
}

static struct gi_link link_of(const gpuimg_keypoints *query, const gpuimg_keypoints *train, gpuimg_pair pair)
{
    const gpuimg_keypoint *from = &query->points[pair.query], *to = &train->points[pair.train];
    return (struct gi_link){{from->x, from->y}, {to->x, to->y}};
}

static struct gi_linear_map tilt_of(const struct gi_fit_problem *p, const gpuimg_keypoint *from)
{
    return p->tilts ? p->tilts[from->octave] : (struct gi_linear_map){1, 0, 0, 1};
}

/* Keypoints with no angle are taken to be upright. */
static struct gi_linear_map map_between(const gpuimg_keypoint *from, const gpuimg_keypoint *to,
                                        struct gi_linear_map tilt)
{
    const float degrees = to->angle - from->angle, zoom = from->size > 0 && to->size > 0 ? to->size / from->size : NAN;
    const bool has_turn = from->angle >= 0 && to->angle >= 0 && fabsf(degrees) <= 360;
    const struct gi_rotation turn = gi_rotation_by(has_turn ? degrees : 0);
    const float c = zoom * turn.cos, s = zoom * turn.sin;
    return (struct gi_linear_map){c * tilt.xx - s * tilt.yx, c * tilt.xy - s * tilt.yy, s * tilt.xx + c * tilt.yx,
                                  s * tilt.xy + c * tilt.yy};
}

struct ranked_link {
    struct gi_link link;
    float distance;
    uint32_t number;
};

static int compare_positions(struct gi_position a, struct gi_position b)
{
    return a.x != b.x ? (a.x > b.x) - (a.x < b.x) : (a.y > b.y) - (a.y < b.y);
}

static int by_place(const void *first, const void *second)
{
    const struct ranked_link *a = first, *b = second;
    int order = compare_positions(a->link.to, b->link.to);
    if (!order)
        order = compare_positions(a->link.from, b->link.from);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int by_distance(const void *first, const void *second)
{
    const struct ranked_link *a = first, *b = second;
    const int order = (a->distance > b->distance) - (a->distance < b->distance);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int sort_links(gpuimg_ctx *cx, const gpuimg_keypoints *query, const gpuimg_keypoints *train,
                      gpuimg_pairs matches, const struct gi_fit_problem *p)
{
    struct ranked_link *ranked = gpuimg_malloc(cx, p->count * sizeof *ranked);
    if (!ranked)
        return cx->status;
    for (size_t i = 0; i < p->count; i++)
        ranked[i] =
            (struct ranked_link){link_of(query, train, matches.pairs[i]), matches.pairs[i].distance, (uint32_t)i};
    qsort(ranked, p->count, sizeof *ranked, by_place);
    for (size_t i = 0; i < p->count; i++) {
        const gpuimg_pair pair = matches.pairs[ranked[i].number];
        const gpuimg_keypoint *from = &query->points[pair.query];
        p->links[i] = ranked[i].link;
        p->maps[i] = map_between(from, &train->points[pair.train], tilt_of(p, from));
        ranked[i].number = (uint32_t)i;
    }
    qsort(ranked, p->count, sizeof *ranked, by_distance);
    for (size_t i = 0; i < p->count; i++)
        p->best_first[i] = ranked[i].number;
    return GPUIMG_OK;
}

static struct gi_frame frame_of(const struct gi_link *links, size_t count, bool train)
{
    struct gi_position sum = {0, 0};
    for (size_t i = 0; i < count; i++) {
        struct gi_position p = train ? links[i].to : links[i].from;
        sum = (struct gi_position){sum.x + p.x, sum.y + p.y};
    }
    struct gi_position centre = {sum.x / (double)count, sum.y / (double)count};
    double spread = 0;
    for (size_t i = 0; i < count; i++)
        spread += gi_squared_distance(train ? links[i].to : links[i].from, centre);
    return (struct gi_frame){centre, sqrt((double)count / spread)};
}

static struct gi_link normalised(const struct gi_fit_problem *p, struct gi_link link)
{
    return (struct gi_link){gi_in_frame(p->query, link.from), gi_in_frame(p->train, link.to)};
}

static int state_problem(gpuimg_ctx *cx, const gpuimg_keypoints *query, const gpuimg_keypoints *train,
                         gpuimg_pairs matches, struct gi_fit_problem *p)
{
    p->count = matches.count;
    p->padded_count = GI_ROUND_UP(p->count, GI_LINK_LANES);
    p->links = gpuimg_malloc(cx, 2 * p->count * sizeof *p->links);
    p->x = gpuimg_malloc(cx, 4 * p->padded_count * sizeof *p->x);
    p->best_first = gpuimg_malloc(cx, 2 * p->count * sizeof *p->best_first);
    p->maps = gpuimg_malloc(cx, p->count * sizeof *p->maps);
    if (!p->links || !p->x || !p->best_first || !p->maps)
        return GPUIMG_NOMEM;
    p->companions = p->best_first + p->count;
    p->inliers = p->links + p->count;
    p->y = p->x + p->padded_count;
    p->u = p->y + p->padded_count;
    p->v = p->u + p->padded_count;

    GI_TRY(sort_links(cx, query, train, matches, p));
    p->query = frame_of(p->links, p->count, false);
    p->train = frame_of(p->links, p->count, true);
    for (size_t i = 0; i < p->count; i++) {
        struct gi_link link = p->links[i] = normalised(p, p->links[i]);
        p->x[i] = (float)link.from.x;
        p->y[i] = (float)link.from.y;
        p->u[i] = (float)link.to.x;
        p->v[i] = (float)link.to.y;
    }
    for (size_t i = p->count; i < p->padded_count; i++)
        p->x[i] = p->y[i] = p->u[i] = p->v[i] = NAN;
    return GPUIMG_OK;
}

static void to_pixels(const struct gi_fit_problem *p, const double fitted[9], double h[9])
{
    for (int row = 0; row < 9; row += 3) {
        h[row] = fitted[row] * p->query.scale;
        h[row + 1] = fitted[row + 1] * p->query.scale;
        h[row + 2] = fitted[row + 2] - h[row] * p->query.centre.x - h[row + 1] * p->query.centre.y;
    }
    for (int i = 0; i < 3; i++) {
        h[i] = h[i] / p->train.scale + p->train.centre.x * h[6 + i];
        h[3 + i] = h[3 + i] / p->train.scale + p->train.centre.y * h[6 + i];
    }
    gi_scale_last_to_one(h);
}

/* Drops rounding noise, so that a copy gives the identity itself: an entry becomes whole if that moves the points by
 * about a ten-millionth of a pixel or less. */
static void snap_to_whole(const struct gi_fit_problem *p, double h[9])
{
    double x = fabs(p->query.centre.x) + fabs(p->query.centre.y) + 1 / p->query.scale;
    double u = fabs(p->train.centre.x) + fabs(p->train.centre.y) + 1 / p->train.scale;
    const double levers[8] = {x, x, 1, x, x, 1, x * u, x * u};
    for (int i = 0; i < 8; i++)
        if (fabs(h[i] - rint(h[i])) * levers[i] < 1e-7)
            h[i] = rint(h[i]) + 0.0; /* not -0 */
}

static bool keeps_outline(const double h[9], const gpuimg_keypoints *query)
{
    double determinant =
        h[0] * (h[4] * h[8] - h[5] * h[7]) - h[1] * (h[3] * h[8] - h[5] * h[6]) + h[2] * (h[3] * h[7] - h[4] * h[6]);
    struct gi_position corners[4];
    gi_outline(query, corners);
    for (int i = 0; i < 4; i++)
        if (!(determinant * gi_depth(h, corners[i]) > 0))
            return false;
    return true;
}

static bool is_believable(const struct gi_fit_problem *p, size_t min_points, const double fitted[9],
                          const gpuimg_keypoints *query, const gpuimg_keypoints *train)
{
    struct gi_position query_corners[4], train_corners[4];
    gi_outline(query, query_corners);
    gi_outline(train, train_corners);
    for (int i = 0; i < 4; i++) {
        query_corners[i] = gi_in_frame(p->query, query_corners[i]);
        train_corners[i] = gi_in_frame(p->train, train_corners[i]);
    }
    return gi_verify_homography(p, min_points, fitted, query_corners, train_corners);
}

static double square(double x)
{
    return x * x;
}

/* Whether `h` turns and scales the surroundings of `from` about as the two keypoints say. */
static bool carries_frame(const double h[9], const gpuimg_keypoint *from, const gpuimg_keypoint *to,
                          struct gi_linear_map tilt)
{
    static const double most_misfit = 0.6; /* a descriptor bears a stretch of up to about 3 to 1 */
    if (!(from->size > 0 && to->size > 0))
        return true;
    const struct gi_position at = {from->x, from->y}, there = gi_project(h, at);
    const double factor = from->size / (to->size * gi_depth(h, at) * (tilt.xx * tilt.yy - tilt.xy * tilt.yx));
    const double ux = (h[0] - there.x * h[6]) * factor, uy = (h[1] - there.x * h[7]) * factor;
    const double vx = (h[3] - there.y * h[6]) * factor, vy = (h[4] - there.y * h[7]) * factor;
    /* The derivatives of `h`, by offsets in the tilted query. */
    const double xx = ux * tilt.yy - uy * tilt.yx, xy = uy * tilt.xx - ux * tilt.xy;
    const double yx = vx * tilt.yy - vy * tilt.yx, yy = vy * tilt.xx - vx * tilt.xy;
    const double turn =
        from->angle < 0 || to->angle < 0 ? atan2(yx - xy, xx + yy) : (to->angle - from->angle) * M_PI / 180;
    const double c = cos(turn), s = sin(turn), area = xx * yy - xy * yx;
    const double forwards = square(xx - c) + square(xy + s) + square(yx - s) + square(yy - c);
    const double backwards =
        square(xx / area - c) + square(xy / area + s) + square(yx / area - s) + square(yy / area - c);
    return fmax(forwards, backwards) <= 2 * square(most_misfit);
}

/* In a texture that repeats, a sheared lattice of wrong matches agrees on positions, but not on sizes and directions.
 * A fit that most matches share needs no such test. */
static bool suits_keypoints(const struct gi_fit_problem *p, const double fitted[9], const double h[9],
                            const gpuimg_keypoints *query, const gpuimg_keypoints *train, gpuimg_pairs matches)
{
    size_t inliers = 0, carried = 0;
    for (const gpuimg_pair *pair = matches.pairs; pair < matches.pairs + matches.count; pair++) {
        if (gi_is_inlier(fitted, normalised(p, link_of(query, train, *pair)), p->reach)) {
            const gpuimg_keypoint *from = &query->points[pair->query];
            inliers++;
            carried += carries_frame(h, from, &train->points[pair->train], tilt_of(p, from));
        }
    }
    return 2 * inliers > matches.count || 2 * carried > inliers;
}

static int find(gpuimg_ctx *cx, const struct gi_fit_params *params, const gpuimg_keypoints *query,
                const gpuimg_keypoints *train, gpuimg_pairs matches, size_t *kept, gpuimg_homography *fit)
{
    const size_t min_points = GI_MAX(params->min_points, GI_SAMPLE);
    struct gi_fit_problem p = {.tilts = params->tilts};
    double fitted[9], h[9];
    if (matches.count < min_points)
        return GPUIMG_OK;
    GI_TRY(state_problem(cx, query, train, matches, &p));
    p.reach = params->reach * p.train.scale;
    if (gi_count_train_points(p.links, p.count) < min_points || !gi_search_homography(&p, min_points, fitted))
        return GPUIMG_OK;
    to_pixels(&p, fitted, h);
    snap_to_whole(&p, h);
    if (!keeps_outline(h, query) || !is_believable(&p, min_points, fitted, query, train) ||
        !suits_keypoints(&p, fitted, h, query, train, matches))
        return GPUIMG_OK;
    fit->found = true;
    memcpy(fit->h, h, sizeof h);
    for (size_t i = 0; i < matches.count; i++)
        if (gi_is_inlier(fitted, normalised(&p, link_of(query, train, matches.pairs[i])), p.reach))
            matches.pairs[(*kept)++] = matches.pairs[i];
    return GPUIMG_OK;
}

int gi_fit_homography(gpuimg_ctx *cx, const struct gi_fit_params *params, const gpuimg_keypoints *query,
                      const gpuimg_keypoints *train, gpuimg_pairs *matches, gpuimg_homography *fit)
{
    size_t kept = 0;
    *fit = (gpuimg_homography){0};
    const gi_mark mark = gi_begin(cx);
    const int status = find(cx, params, query, train, *matches, &kept, fit);
    if (!status)
        matches->count = kept;
    return gi_release(cx, mark, status, NULL);
}

int gpuimg_fit_homography(gpuimg_ctx *cx, const gpuimg_keypoints *query, const gpuimg_keypoints *train, int min_points,
                          gpuimg_pairs *matches, gpuimg_homography *fit)
{
    return gi_fit_homography(cx, &(struct gi_fit_params){min_points, GI_USUAL_REACH, NULL}, query, train, matches, fit);
}
