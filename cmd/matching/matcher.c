#include "matcher.h"

#include "../commands/match_copies.h"
#include "../engine/products.h"
#include "../engine/stages.h"
#include "../read.h"
#include "../report.h"
#include "layouts.h"
#include "private/homography_fit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SAMPLED_ROWS = 64 };

struct work {
    const struct matcher *matcher;
    gpuimg_ctx *cx;
    const struct portion *portion;
    struct worker *worker; /* with the next three, NULL for a sample */
    struct item *item;
    struct flow *drawing;
    FILE *text;
    gpuimg_matching jobs[MAX_PAIRS];
    size_t trains[MAX_PAIRS]; /* the first set of each job */
    size_t job_count;
    /* With -H, a job's matches become its inliers. */
    gpuimg_homography fits[MAX_PAIRS];
    size_t counts_before_fit[MAX_PAIRS];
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
    const struct portion *portion = work->portion;
    gpuimg_image query = view_of(matcher->descriptors[portion->query], rows);
    gpuimg_image *masks = matcher->masks ? must(calloc(portion->train_count, sizeof *masks)) : NULL;
    for (size_t i = 0; masks && i < portion->train_count; i++)
        masks[i] = view_of(matcher->masks[portion->first_train + i], rows);

    size_t trains_a_job = matcher->options.apart ? 1 : portion->train_count;
    work->job_count = 0;
    for (size_t i = 0; i < portion->train_count; i += trains_a_job) {
        size_t train = portion->first_train + i;
        if (!is_pair(matcher, work->cx, portion->query, train))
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

int64_t sample_portion(const struct matcher *matcher, gpuimg_ctx *cx, const struct portion *portion)
{
    struct work work = {.matcher = matcher, .cx = cx, .portion = portion};
    int count = MIN(portion->row_count, SAMPLED_ROWS);
    if (find(&work, (struct rows){portion->first_row, count, portion->row_count / count}))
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

/* Fitting */

static int fit_job(struct work *work, size_t job, const struct gi_linear_map *tilts, gpuimg_pairs *matches)
{
    const struct matcher *matcher = work->matcher;
    const struct gi_fit_params params = {matcher->options.min_points, matcher->options.reach, tilts};
    return gi_fit_homography(work->cx, &params, &matcher->keypoints[work->portion->query],
                             &matcher->keypoints[work->trains[job]], matches, &work->fits[job]);
}

/* The trains without a fit get a second try, with the features of the query's altered copies. */
static int fit_query_copies(struct work *work)
{
    const struct matcher *matcher = work->matcher;
    const struct set *set = &matcher->sets[work->portion->query];
    const int own_count = set->descriptors.height;
    const gpuimg_image query = view_of(set->descriptors, (struct rows){own_count, (int)set->copy_count, 1});
    gpuimg_matching tries[MAX_PAIRS];
    size_t jobs[MAX_PAIRS], count = 0;
    for (size_t job = 0; job < work->job_count; job++) {
        if (!work->fits[job].found) {
            tries[count] = (gpuimg_matching){.query = &query, .trains = work->jobs[job].trains, .train_count = 1};
            jobs[count++] = job;
        }
    }
    int status = gpuimg_match(work->cx, &matcher->options.tests, tries, count);
    for (size_t i = 0; !status && i < count; i++) {
        gpuimg_pairs matches = tries[i].found;
        for (size_t k = 0; k < matches.count; k++)
            matches.pairs[k].query += own_count;
        status = fit_job(work, jobs[i], tilts_of_copies(matcher->options.detector), &matches);
        if (work->fits[jobs[i]].found) {
            work->counts_before_fit[jobs[i]] = tries[i].found.count;
            work->jobs[jobs[i]].found = matches;
        }
    }
    return status;
}

static int fit_all(struct work *work)
{
    const struct matcher *matcher = work->matcher;
    int status = GPUIMG_OK;
    for (size_t job = 0; !status && job < work->job_count; job++) {
        work->counts_before_fit[job] = work->jobs[job].found.count;
        status = fit_job(work, job, NULL, &work->jobs[job].found);
    }
    const bool has_second_try = matcher->sets[work->portion->query].copy_count && !matcher->masks;
    return !status && has_second_try ? fit_query_copies(work) : status;
}

/* Drawing */

/* The picture as the detector saw it. */
static int load_picture(struct work *work, const struct set *set, gpuimg_image *picture)
{
    const struct settings *settings = &work->worker->engine->chain->settings;
    struct gi_decoding job = {
        .file = set->file, .ignores_orientation = settings->ignores_orientation, .keeps_indices = settings->are_labels};
    int status = job.file.size ? GPUIMG_OK : read_path(work->cx, set->path, PICTURE_OR_KEYPOINTS, &job.file);
    if (status || (status = gi_decode(work->cx, &job, 1))) {
        if (status != GPUIMG_DEVICE)
            fail_item_with(work->item, status,
                           formatted("cannot draw on %s: %s", set->path, describe_read_error(work->cx, status)));
        return status;
    }
    const struct stage *stages = work->worker->engine->chain->stages;
    struct stage_range before_detector = {0};
    while (stages[before_detector.end].gives == VALUE_IMAGE)
        before_detector.end++;
    const struct origin origin = {.path = set->path, .format = job.format, .metadata = job.metadata};
    struct flow flow = start_flow(work->item, origin, (struct value){VALUE_IMAGE, .image = job.image});
    struct note *repeated = NULL; /* the first pass has given them */
    flow.notes = &repeated;
    struct flows flows = {duplicate(&flow, sizeof flow), 1};
    run_stages(work->worker, before_detector, &flows);
    if (flows.count)
        *picture = flows.list->in.image;
    free(flows.list);
    free_notes(&repeated);
    return work->item->status;
}

static int draw(struct work *work, const struct set *train, gpuimg_pairs matches, const gpuimg_homography *fit)
{
    const struct set *query = &work->matcher->sets[work->portion->query];
    gpuimg_image left, right;
    int status = load_picture(work, query, &left);
    if (status || (status = load_picture(work, train, &right)))
        return status;
    work->drawing->origin.format = train->format;
    return gpuimg_draw_matches(work->cx, (gpuimg_view){&left, &query->keypoints},
                               (gpuimg_view){&right, &train->keypoints}, matches, fit->found ? fit : NULL,
                               &work->drawing->plot);
}

/* Concluding */

static int write_findings(const struct work *work, struct findings findings)
{
    findings.query = work->portion->query;
    return layout_for(&work->matcher->options)->write(work->matcher, work->cx, &findings, work->text);
}

static int conclude(struct work *work, size_t job)
{
    const struct matcher *matcher = work->matcher;
    const bool fits = matcher->options.fits;
    const size_t train = work->trains[job];
    const gpuimg_pairs matches = work->jobs[job].found;
    const int status =
        work->worker->engine->sinks.plot ? draw(work, &matcher->sets[train], matches, &work->fits[job]) : GPUIMG_OK;
    if (status)
        return status;
    for (gpuimg_pair *pair = matches.pairs; pair < matches.pairs + matches.count; pair++) {
        pair->query += work->portion->first_row;
        pair->image += (int32_t)train - 1;
    }
    return write_findings(work,
                          (struct findings){.train = train,
                                            .matches = matches,
                                            .count_before_fit = fits ? work->counts_before_fit[job] : matches.count,
                                            .fit = fits ? &work->fits[job] : NULL});
}

/* For -s on one pair whose matches are too many to hold. */
static int count_in_blocks(struct work *work, int height)
{
    int block = work->portion->row_count;
    size_t count = 0;
    for (int first = 0, rows; first < height; first += rows) {
        rows = MIN(block, height - first);
        int status = find(work, (struct rows){first, rows, 1});
        if (status)
            return status;
        count += work->jobs->found.count;
        gpuimg_free(work->cx, work->jobs->found.pairs);
    }
    return write_findings(
        work,
        (struct findings){.train = work->portion->first_train, .matches.count = count, .count_before_fit = count});
}

static int perform(struct work *work)
{
    const struct matcher *matcher = work->matcher;
    const struct portion *portion = work->portion;
    if (!portion->train_count) {
        const struct layout *layout = layout_for(&matcher->options);
        if (layout->write_header)
            layout->write_header(matcher, work->text);
        return GPUIMG_OK;
    }
    int height = matcher->descriptors[portion->query].height;
    if (matcher->options.summarizes && portion->row_count < height)
        return count_in_blocks(work, height);
    int status = find(work, (struct rows){portion->first_row, portion->row_count, 1});
    if (!status && matcher->options.fits)
        status = fit_all(work);
    for (size_t job = 0; !status && job < work->job_count; job++)
        status = conclude(work, job);
    return status;
}

/* What it leaves in the context goes when the worker's group ends. */
void match_portion(const struct matcher *matcher, struct worker *worker, struct item *item)
{
    const struct sinks *sinks = &worker->engine->sinks;
    struct flow flow = start_flow(item, (struct origin){.path = item->entry.path}, (struct value){.kind = VALUE_TEXT});
    size_t size;
    struct work work = {
        matcher, worker->cx, item->payload, worker, item, &flow, .text = must(open_memstream(&flow.in.text, &size))};
    const int status = perform(&work);
    if (status)
        fail_item(item, status, gpuimg_error(worker->cx));
    const bool is_cut = ferror(work.text);
    /* glibc's fclose succeeds even where its last realloc has lost the text. */
    if (fclose(work.text) || is_cut || !flow.in.text)
        fail_item(item, GPUIMG_NOMEM, strerror(ENOMEM));
    end_phase(worker, PROCESSING);
    if (!item->status)
        make_products(worker->cx, sinks->result, &flow, 1);
    if (!item->status && flow.plot.data)
        make_products(worker->cx, sinks->plot, &flow, 1);
    free(flow.in.text);
    end_phase(worker, ENCODING);
}
