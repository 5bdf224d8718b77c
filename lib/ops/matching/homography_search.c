/* RANSAC (Fischler and Bolles 1981), with findHomography's limits. Many samples are drawn from the best matches alone
 * (Chum and Matas 2005), and each candidate that leads is refined at once (Chum, Matas and Kittler 2003). If the
 * limits end the search, more samples are drawn from matches whose keypoints agree in size and direction.
 *
 * A candidate scores the different train points among its inliers, so one that collapses the query onto a popular point
 * cannot beat the true one. Among refined ones a point counts for more the nearer it lies, so one plane that fits
 * closely beats a loose compromise between two. */
#include "cpu/cpu.h"
#include "homography_problem.h"

#include <stdlib.h>

enum {
    SAMPLE = GI_SAMPLE,
    MAX_ROUNDS = 2000,
    MAX_DRAWS = 4 * MAX_ROUNDS, /* a sample that is refused unsolved is not a round */
    LEAST_DRAWS = 96,
    MAX_REFINEMENTS = 12,
    BATCH = 32, /* samples drawn at a time */
    SMALLEST_POOL = 12,
    SEEDS = 128,
};

#define LOG_OF_ODDS 5.29832 /* -ln(1 - 0.995) */

size_t gi_select_inliers(const struct gi_fit_problem *p, const double h[9], double reach)
{
    size_t count = 0;
    for (size_t i = 0; i < p->count; i++) {
        p->inliers[count] = p->links[i];
        count += gi_is_inlier(h, p->links[i], reach);
    }
    return count;
}

size_t gi_count_train_points(const struct gi_link *links, size_t count)
{
    size_t points = 0;
    for (size_t i = 0; i < count; i++)
        points += !i || links[i].to.x != links[i - 1].to.x || links[i].to.y != links[i - 1].to.y;
    return points;
}

/* What gi_select_inliers would return, but for rounding, in a tenth of the time. */
GI_INLINE size_t estimate_inliers(const struct gi_fit_problem *p, const double homography[9])
{
    float h[9], reach_squared = (float)(p->reach * p->reach);
    for (int i = 0; i < 9; i++)
        h[i] = (float)homography[i];
    uint32_t count = 0;
    for (size_t i = 0; i < p->padded_count; i++) {
        float x = p->x[i], y = p->y[i], w = h[6] * x + h[7] * y + h[8];
        float du = h[0] * x + h[1] * y + h[2] - p->u[i] * w, dv = h[3] * x + h[4] * y + h[5] - p->v[i] * w;
        count += du * du + dv * dv <= reach_squared * w * w;
    }
    return count;
}

struct samples {
    uint32_t links[SAMPLE][BATCH];
    int32_t usable[BATCH];
};

/* A counter's hash, by MurmurHash3's finaliser, as a number below `count`. */
GI_INLINE uint32_t random_below(uint32_t counter, uint32_t count)
{
    uint32_t z = counter * 0x9E3779B9U;
    z = (z ^ z >> 16) * 0x85EBCA6BU;
    z = (z ^ z >> 13) * 0xC2B2AE35U;
    return (uint32_t)((uint64_t)(z ^ z >> 16) * count >> 32);
}

/* Twice the signed area of the triangle that leaves out point `skipped`. */
GI_INLINE float area(float x[SAMPLE][BATCH], float y[SAMPLE][BATCH], int skipped, int i)
{
    int a = (skipped + 1) % SAMPLE, b = (skipped + 2) % SAMPLE, c = (skipped + 3) % SAMPLE;
    return (x[b][i] - x[a][i]) * (y[c][i] - y[a][i]) - (y[b][i] - y[a][i]) * (x[c][i] - x[a][i]);
}

/* A sample is usable if its four triangles all keep their sense or all reverse it (Marquez-Neila et al. 2016), and none
 * is flat, as when a point is repeated. Mirrored ones must compete, or part of a mirror image could pass for a fit. */
GI_INLINE void draw_samples(const struct gi_fit_problem *p, uint32_t first, const uint32_t *pool, uint32_t count,
                            struct samples *samples)
{
    float x[SAMPLE][BATCH], y[SAMPLE][BATCH], u[SAMPLE][BATCH], v[SAMPLE][BATCH];
    float flat = (float)(p->query.scale * p->query.scale * p->train.scale * p->train.scale);
    for (int k = 0; k < SAMPLE; k++) {
        for (int i = 0; i < BATCH; i++)
            samples->links[k][i] = pool[random_below((first + i) * SAMPLE + k, count)];
        for (int i = 0; i < BATCH; i++) {
            uint32_t link = samples->links[k][i];
            x[k][i] = p->x[link];
            y[k][i] = p->y[link];
            u[k][i] = p->u[link];
            v[k][i] = p->v[link];
        }
    }
    for (int i = 0; i < BATCH; i++) {
        int sense = 0;
#pragma GCC unroll 4
        for (int k = 0; k < SAMPLE; k++) {
            float product = area(x, y, k, i) * area(u, v, k, i);
            sense += (product > flat) - (product < -flat);
        }
        samples->usable[i] = abs(sense) == SAMPLE;
    }
}

/* The line through two points, whose product with a third is twice the signed area of the three. */
GI_INLINE void line_through(struct gi_position a, struct gi_position b, double line[3])
{
    line[0] = a.y - b.y;
    line[1] = b.x - a.x;
    line[2] = a.x * b.y - a.y * b.x;
}

GI_INLINE double side(const double line[3], struct gi_position p)
{
    return line[0] * p.x + line[1] * p.y + line[2];
}

/* Each of three points is alone off the line through the other two, so a term `target * line` maps it without moving
 * them. The terms are weighed so that their sum maps the fourth. */
GI_INLINE void solve_sample(const struct gi_fit_problem *p, const struct samples *samples, int index, double h[9])
{
    struct gi_link s[SAMPLE];
    for (int k = 0; k < SAMPLE; k++)
        s[k] = p->links[samples->links[k][index]];
    memset(h, 0, 9 * sizeof *h);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        double from[3], to[3];
        line_through(s[(k + 1) % 3].from, s[(k + 2) % 3].from, from);
        line_through(s[(k + 1) % 3].to, s[(k + 2) % 3].to, to);
        double weight = side(to, s[3].to) / side(from, s[3].from);
        for (int i = 0; i < 3; i++) {
            h[i] += weight * from[i] * s[k].to.x;
            h[3 + i] += weight * from[i] * s[k].to.y;
            h[6 + i] += weight * from[i];
        }
    }
}

/* Enough for a sample of only `inliers` to have come up, at the stated confidence. */
static double draws_needed(size_t inliers, size_t count)
{
    double chance = 1;
    for (int k = 0; k < SAMPLE; k++)
        chance *= (double)(inliers - k) / (double)count;
    return floor(LOG_OF_ODDS / chance + LEAST_DRAWS);
}

/* Every other batch is drawn from all the links. The rest take turns with the best 12, 24, 48 and so on. */
static uint32_t pool_for(uint32_t batch, size_t count)
{
    uint32_t pools = 0;
    while ((size_t)SMALLEST_POOL << pools < count)
        pools++;
    return batch % 2 && pools ? (uint32_t)SMALLEST_POOL << batch / 2 % pools : (uint32_t)count;
}

struct candidate {
    double h[9];
    size_t score;
    double closeness;
};

/* Of the first `count` inliers, each train point adds from 1 for a perfect fit to 0 at the reach. */
static double closeness_of(const struct gi_fit_problem *p, const double h[9], size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const struct gi_link link = p->inliers[i];
        const double slack = 1 - sqrt(gi_squared_distance(gi_project(h, link.from), link.to)) / p->reach;
        if (!i || gi_squared_distance(link.to, p->inliers[i - 1].to) > 0)
            sum += slack * slack;
    }
    return sum;
}

/* Closeness is the noisier measure, so it decides only by a clear margin. */
static bool is_better(struct candidate a, struct candidate b)
{
    const bool is_clear = fmax(a.closeness, b.closeness) > 1.1 * fmin(a.closeness, b.closeness);
    return is_clear ? a.closeness > b.closeness : a.score > b.score;
}

/* Least squares over the links within `reach`, which are chosen again after each step. */
static void refine(const struct gi_fit_problem *p, double reach, int most_steps, struct candidate *fit)
{
    size_t count = gi_select_inliers(p, fit->h, reach);
    for (int i = 0, unchanged = 0; i < most_steps && unchanged < 2 && gi_refine_homography(fit->h, p->inliers, count);
         i++) {
        const size_t before = count;
        count = gi_select_inliers(p, fit->h, reach);
        unchanged = count == before ? unchanged + 1 : 0;
    }
    fit->score = gi_count_train_points(p->inliers, count);
    fit->closeness = closeness_of(p, fit->h, count);
}

/* Four noisy points fit well only between themselves, and a wider reach lets the fit grow from there. But that also
 * lets in near misses, so the plain reach and a narrower one compete. */
static struct candidate improve(const struct gi_fit_problem *p, struct candidate sample)
{
    gi_scale_last_to_one(sample.h);
    struct candidate best = {0};
    for (int power = -1; power <= 1; power++) {
        struct candidate next = sample;
        refine(p, ldexp(p->reach, power), MAX_REFINEMENTS / 3, &next);
        refine(p, p->reach, MAX_REFINEMENTS, &next);
        best = is_better(next, best) ? next : best;
    }
    return best;
}

struct search {
    const struct gi_fit_problem *problem;
    size_t min_points;
    struct candidate best;
    size_t best_unrefined; /* score */
    uint32_t draws;
    int rounds;
};

/* The samples are drawn from the first `count` links of the pool. */
GI_VECTORIZED static void try_batch(struct search *search, const uint32_t *pool, uint32_t count)
{
    const struct gi_fit_problem *p = search->problem;
    struct samples samples;
    draw_samples(p, search->draws, pool, count, &samples);
    search->draws += BATCH;
    int usable[BATCH], usable_count = 0;
    for (int i = 0; i < BATCH; i++) {
        usable[usable_count] = i;
        usable_count += samples.usable[i];
    }
    search->rounds += usable_count;
    for (int i = 0; i < usable_count; i++) {
        struct candidate next;
        solve_sample(p, &samples, usable[i], next.h);
        if (estimate_inliers(p, next.h) <= search->best_unrefined)
            continue;
        next.score = gi_count_train_points(p->inliers, gi_select_inliers(p, next.h, p->reach));
        if (next.score <= search->best_unrefined)
            continue;
        search->best_unrefined = next.score;
        next = improve(p, next);
        const bool is_enough = next.score >= search->min_points;
        if (is_enough == (search->best.score >= search->min_points) ? is_better(next, search->best) : is_enough)
            search->best = next;
    }
}

/* Returns whether a better fit is unlikely to have been missed. */
static bool draw_at_large(struct search *search)
{
    const struct gi_fit_problem *p = search->problem;
    while (search->draws < draws_needed(GI_MAX(search->best.score, search->min_points), p->count)) {
        if (search->rounds >= MAX_ROUNDS || search->draws >= MAX_DRAWS)
            return false;
        try_batch(search, p->best_first, pool_for(search->draws / BATCH, p->count));
    }
    return true;
}

GI_INLINE float squares(float a, float b)
{
    return a * a + b * b;
}

/* Lists the links that turn and scale about as the seed does, and lie about where that puts them. */
static uint32_t list_companions(const struct gi_fit_problem *p, uint32_t seed)
{
    static const float map_slack = 0.4F, place_slack = 0.25F; /* of the map, and of the distance from the seed */
    const struct gi_linear_map m = p->maps[seed];
    const float most_misfit = map_slack * map_slack * (squares(m.xx, m.xy) + squares(m.yx, m.yy));
    const float zoom = (float)(p->train.scale / p->query.scale), reach = (float)p->reach;
    uint32_t count = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        const float x = (p->x[i] - p->x[seed]) * zoom, y = (p->y[i] - p->y[seed]) * zoom;
        const float u = p->u[i] - p->u[seed], v = p->v[i] - p->v[seed];
        if (!(squares(m.xx * x + m.xy * y - u, m.yx * x + m.yy * y - v) <=
              reach * reach + place_slack * place_slack * squares(u, v)))
            continue;
        const struct gi_linear_map n = p->maps[i];
        p->companions[count] = i;
        count += squares(n.xx - m.xx, n.xy - m.xy) + squares(n.yx - m.yx, n.yy - m.yy) <= most_misfit;
    }
    return count;
}

/* Where few matches are right, as in a texture that repeats, four right ones hardly ever come up together, and a bent
 * fit through bits of several repeats would win. One right match is soon found, and brings others with it. */
static void draw_around_seeds(struct search *search)
{
    const struct gi_fit_problem *p = search->problem;
    for (size_t i = 0; i < GI_MIN(p->count, (size_t)SEEDS); i++) {
        const uint32_t count = list_companions(p, p->best_first[i]);
        if (count >= GI_MAX(search->best.score, search->min_points))
            try_batch(search, p->companions, count);
    }
}

bool gi_search_homography(const struct gi_fit_problem *p, size_t min_points, double h[9])
{
    struct search search = {p, min_points, .best.score = SAMPLE - 1, .best_unrefined = SAMPLE - 1};
    if (!draw_at_large(&search))
        draw_around_seeds(&search);
    memcpy(h, search.best.h, sizeof search.best.h);
    return search.best.score >= min_points;
}
