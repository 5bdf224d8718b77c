#include "matcher.h"

#include "read.h"
#include "report.h"
#include "run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SAMPLED_ROWS = 64 };

struct work {
    const struct matcher *matcher;
    gpuimg_ctx *cx;
    const struct share *share;
    struct outcome *outcome;
    FILE *text;
    gpuimg_matching jobs[MAX_PAIRS];
    size_t trains[MAX_PAIRS]; /* the first set of each job */
    size_t job_count;
};

bool is_pair(const struct matcher *matcher, gpuimg_ctx *cx, size_t query, size_t train)
{
    const struct set *a = &matcher->sets[query], *b = &matcher->sets[train];
    return a->is_usable && b->is_usable &&
           gpuimg_match_check_sets(cx, &matcher->options.tests, &a->descriptors, &b->descriptors, NULL) == GPUIMG_OK;
}

/* Matching */

/* Every `step`th row from `first` on. */
struct rows {
    int first, count, step;
};

static gpuimg_image view_of(gpuimg_image matrix, struct rows rows)
{
    if (rows.first)
        matrix.data = (uint8_t *)matrix.data + (size_t)rows.first * matrix.stride;
    matrix.stride *= (size_t)rows.step;
    matrix.height = rows.count;
    return matrix;
}

/* Makes a job of each train, or one of a collection, and runs them on these rows of the query. */
static int find(struct work *work, struct rows rows)
{
    const struct matcher *matcher = work->matcher;
    const struct share *share = work->share;
    gpuimg_image query = view_of(matcher->descriptors[share->query], rows);
    gpuimg_image *masks = matcher->masks ? must(calloc(share->train_count, sizeof *masks)) : NULL;
    for (size_t i = 0; masks && i < share->train_count; i++)
        masks[i] = view_of(matcher->masks[share->first_train + i], rows);

    size_t trains_a_job = matcher->options.apart ? 1 : share->train_count;
    work->job_count = 0;
    for (size_t i = 0; i < share->train_count; i += trains_a_job) {
        size_t train = share->first_train + i;
        if (!is_pair(matcher, work->cx, share->query, train))
            continue;
        work->trains[work->job_count] = train;
        work->jobs[work->job_count++] = (gpuimg_matching){
            .query = &query,
            .trains = &matcher->descriptors[train],
            .masks = masks ? &masks[i] : NULL,
            .train_count = (int)trains_a_job,
        };
    }
    int status = gpuimg_match(work->cx, &matcher->options.tests, work->jobs, work->job_count);
    free(masks);
    return status;
}

int64_t sample_share(const struct matcher *matcher, gpuimg_ctx *cx, const struct share *share)
{
    struct work work = {.matcher = matcher, .cx = cx, .share = share};
    int count = MIN(share->row_count, SAMPLED_ROWS);
    if (find(&work, (struct rows){share->first_row, count, share->row_count / count}))
        return -1;
    gpuimg_pairs found = work.jobs->found;
    int64_t per_row[SAMPLED_ROWS] = {0}, most = 0;
    for (size_t i = 0; i < found.count; i++)
        per_row[found.pairs[i].query]++;
    for (int row = 0; row < count; row++)
        most = MAX(most, per_row[row]);
    gpuimg_free(cx, found.pairs);
    return most;
}

/* Drawing */

/* The picture as the detector saw it. */
static int load_picture(struct work *work, const struct set *set, gpuimg_image *picture)
{
    char **why = &work->outcome->why;
    gpuimg_decoding job = {.file = set->file};
    int status = job.file.size ? GPUIMG_OK : read_path(work->cx, set->path, PICTURE_OR_KEYPOINTS, &job.file);
    if (status || (status = gpuimg_decode(work->cx, &job, 1))) {
        if (status != GPUIMG_DEVICE)
            *why = formatted("cannot draw on %s: %s", set->path, describe_read_error(work->cx, status));
        return status;
    }
    struct chain earlier = *work->matcher->chain;
    while (earlier.length && chain_gives(&earlier) != VALUE_IMAGE)
        earlier.length--;
    struct value value = {VALUE_IMAGE, .image = job.image};
    status =
        run_chain(&earlier, work->cx, &(struct source){.path = set->path, .format = job.format}, &value, NULL, why);
    *picture = value.image;
    return status;
}

static int draw(struct work *work, const struct set *train, gpuimg_pairs matches, const gpuimg_homography *fit)
{
    const struct set *query = &work->matcher->sets[work->share->query];
    gpuimg_image left, right;
    int status = load_picture(work, query, &left);
    if (status || (status = load_picture(work, train, &right)))
        return status;
    work->outcome->format = train->format;
    return gpuimg_draw_matches(work->cx, (gpuimg_view){&left, &query->keypoints},
                               (gpuimg_view){&right, &train->keypoints}, matches, fit->found ? fit : NULL,
                               &work->outcome->plot);
}

/* Text. The sets count from the query, and so a train's IMAGE is one less than its place. */

static void print_header(const struct matcher *matcher, FILE *text)
{
    fputs("# gpuimg matches 1\n", text);
    for (size_t train = 1; train < matcher->count; train++)
        if (matcher->sets[train].is_usable)
            fprintf(text, "# image %zu %s\n", train - 1, matcher->sets[train].printed);
    fprintf(text, "# query train image distance%s\n", matcher->has_positions ? " qx qy tx ty" : "");
}

static void print_summary(const struct work *work, size_t train, size_t inliers, size_t matches)
{
    const struct set *sets = work->matcher->sets;
    fprintf(work->text, "%zu\t%zu\t%s\t%s\n", inliers, matches, sets[work->share->query].printed, sets[train].printed);
}

static void print_fit(FILE *text, size_t train, const gpuimg_homography *fit)
{
    fprintf(text, "# homography %zu", train - 1);
    for (size_t i = 0; fit->found && i < LENGTH(fit->h); i++)
        fprintf(text, " %.10g", fit->h[i] + 0.0); /* never -0 */
    fputs(fit->found ? "\n" : " none\n", text);
}

static int print_rows(const struct work *work, size_t train, gpuimg_pairs matches)
{
    const struct matcher *matcher = work->matcher;
    for (gpuimg_pair *pair = matches.pairs; pair < matches.pairs + matches.count; pair++) {
        pair->query += work->share->first_row;
        pair->image += (int32_t)train - 1;
    }
    gpuimg_bytes rows;
    int status = gpuimg_encode_pairs(work->cx, matches, matcher->has_positions ? matcher->keypoints : NULL,
                                     matcher->keypoints + 1, &rows);
    if (!status && rows.size) {
        fwrite(rows.data, 1, rows.size, work->text);
        gpuimg_free(work->cx, rows.data);
    }
    return status;
}

static int conclude(struct work *work, size_t train, gpuimg_pairs matches)
{
    const struct matcher *matcher = work->matcher;
    const struct match_options *options = &matcher->options;
    size_t before_fit = matches.count;
    gpuimg_homography fit = {0};
    int status = GPUIMG_OK;
    if (options->fits)
        status = gpuimg_fit_homography(work->cx, &matcher->keypoints[work->share->query], &matcher->keypoints[train],
                                       options->min_points, &matches, &fit);
    if (!status && matcher->chain->settings.plot)
        status = draw(work, &matcher->sets[train], matches, &fit);
    if (status)
        return status;
    if (options->summarizes) {
        print_summary(work, train, matches.count, before_fit);
        return GPUIMG_OK;
    }
    if (options->fits)
        print_fit(work->text, train, &fit);
    return print_rows(work, train, matches);
}

/* For -s on one pair whose matches are too many to hold. */
static int count_in_blocks(struct work *work, int height)
{
    int block = work->share->row_count;
    size_t count = 0;
    for (int first = 0, rows; first < height; first += rows) {
        rows = MIN(block, height - first);
        int status = find(work, (struct rows){first, rows, 1});
        if (status)
            return status;
        count += work->jobs->found.count;
        gpuimg_free(work->cx, work->jobs->found.pairs);
    }
    print_summary(work, work->share->first_train, count, count);
    return GPUIMG_OK;
}

static int perform(struct work *work)
{
    const struct matcher *matcher = work->matcher;
    const struct share *share = work->share;
    if (!share->train_count) {
        if (!matcher->options.summarizes)
            print_header(matcher, work->text);
        return GPUIMG_OK;
    }
    int height = matcher->descriptors[share->query].height;
    if (matcher->options.summarizes && share->row_count < height)
        return count_in_blocks(work, height);
    int status = find(work, (struct rows){share->first_row, share->row_count, 1});
    for (size_t i = 0; !status && i < work->job_count; i++)
        status = conclude(work, work->trains[i], work->jobs[i].found);
    return status;
}

/* What it leaves in the context goes when the worker's run ends. */
int match_share(const struct matcher *matcher, gpuimg_ctx *cx, const struct share *share, struct outcome *outcome)
{
    size_t size;
    struct work work = {matcher, cx, share, outcome, .text = must(open_memstream(&outcome->text, &size))};
    int status = perform(&work);
    bool is_cut = ferror(work.text);
    /* glibc's fclose succeeds even where its last realloc has lost the text. */
    if ((fclose(work.text) || is_cut || !outcome->text) && !status) {
        status = GPUIMG_NOMEM;
        outcome->why = must(strdup(strerror(ENOMEM)));
    }
    if (status) {
        free(outcome->text);
        outcome->text = NULL;
        if (!outcome->why)
            outcome->why = must(strdup(gpuimg_error(cx)));
    }
    return status;
}
