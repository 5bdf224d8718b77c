#include "shares.h"

#include "auto.h"
#include "report.h"

#include <math.h>
#include <sys/param.h>

/* In matches */
enum {
    SHARE_LIMIT = 16 << 20, /* that a share could have; a pair with more goes by blocks of queries */
    BLOCK_AIM = 1 << 20,    /* that a block is expected to have */
    BLOCK_LIMIT = 256 << 20 /* that it could have, should a sample mislead */
};

enum {
    ROW_BYTES = 100,        /* of text, as it is encoded and as it waits for its turn */
    GPU_MEMORY_DIVISOR = 4, /* for the descriptors that stay there */
};

static const double cpu_share_values = 1e8; /* to compare: a few milliseconds, which keeps the cores level */

struct dealer {
    struct batch *batch;
    const struct matcher *matcher; /* the first site's */
    size_t jobs;                   /* pairs of sets; a collection is one */
};

static bool is_query(const struct dealer *dealer, size_t index)
{
    const struct set *set = &dealer->matcher->sets[index];
    if (!dealer->matcher->options.all_pairs)
        return index == 0;
    return set->is_usable && is_in_shard(set->name, dealer->batch->chain->settings.shard);
}

/* Counts the jobs, and returns the seconds that a GPU would save on them. */
static double survey(struct dealer *dealer)
{
    const struct matcher *matcher = dealer->matcher;
    size_t later_sets = 0;
    double later_rows = 0, saving = 0;
    for (size_t i = matcher->count; i--;) {
        const gpuimg_image *set = &matcher->descriptors[i];
        if (is_query(dealer, i)) {
            dealer->jobs += matcher->options.apart ? later_sets : 1;
            saving += saving_on_matching(set, set->height * later_rows);
        }
        later_sets += matcher->sets[i].is_usable;
        later_rows += matcher->sets[i].is_usable ? set->height : 0;
    }
    return saving;
}

/* What does not fit stays on the host, from where each share fetches it. A failed GPU shows there too. */
static void upload_to(struct site *site, size_t first, size_t count)
{
    size_t room = memory_of(site) / GPU_MEMORY_DIVISOR;
    for (size_t i = first; i < first + count; i++) {
        gpuimg_image *set = &site->matcher.descriptors[i], copy;
        size_t size = set->stride * (size_t)set->height;
        if (size && size <= room && gpuimg_copy(site->cx, set, site->gpu, &copy) == GPUIMG_OK) {
            *set = copy;
            room -= size;
        }
    }
    gpuimg_wait(site->cx);
}

/* At most once in a run. */
static void upload(const struct batch *batch, size_t first, size_t count)
{
    for (int i = 0; batch->device != GPUIMG_CPU && i < batch->sites.count; i++)
        upload_to(&batch->sites.list[i], first, count);
}

static size_t most_matches_a_query(const gpuimg_match_params *tests, size_t train_rows)
{
    bool keeps_all = !tests->k && isfinite(tests->radius) && !tests->ratio && !tests->mutual;
    return keeps_all ? train_rows : MIN(train_rows, (size_t)MAX(tests->k, 1));
}

/* `siblings` is the number of shares, or at least of those that could run beside this one. */
static bool deal(struct dealer *dealer, struct share share, size_t matches, size_t siblings)
{
    const struct matcher *matcher = dealer->matcher;
    const struct settings *settings = &dealer->batch->chain->settings;
    bool is_drawn = settings->plot && share.train_count;
    const struct set *set = &matcher->sets[is_drawn ? share.first_train : share.query];
    share.threads = settings->threads / (int)MIN(MAX(siblings, 1), (size_t)settings->threads);
    share.bytes = matches * (sizeof(gpuimg_pair) + (matcher->options.summarizes ? 0 : ROW_BYTES));
    return add_item(dealer->batch, (struct item){.path = set->path,
                                                 .name = set->name,
                                                 .is_contested = is_drawn && set->is_contested,
                                                 .is_share = true,
                                                 .share = share});
}

/* One job, whole or by blocks of queries. `most` is the number of matches that a query could have. */
static bool deal_job(struct dealer *dealer, struct share share, size_t most)
{
    const struct matcher *matcher = dealer->matcher;
    const struct match_options *options = &matcher->options;
    size_t height = (size_t)share.row_count;
    bool is_indivisible = options->tests.mutual || options->fits || dealer->batch->chain->settings.plot;
    share.steps = options->apart ? 1 : height;
    if (is_indivisible || height * most <= SHARE_LIMIT)
        return deal(dealer, share, height * most, dealer->jobs);

    if (dealer->jobs == 1 && !options->all_pairs)
        upload(dealer->batch, share.first_train, share.train_count);
    int64_t sampled = isfinite(options->tests.radius) ? sample_share(matcher, dealer->batch->cx, &share) : -1;
    size_t expected = sampled < 0 ? most : (size_t)sampled + 1;
    size_t block = MIN(height, MAX(MIN(BLOCK_AIM / expected, BLOCK_LIMIT / most), 1));
    share.row_count = (int)block;
    if (options->summarizes)
        return deal(dealer, share, block * expected, dealer->jobs);

    bool is_open = true;
    for (size_t first = 0; is_open && first < height; first += block) {
        size_t rows = MIN(block, height - first);
        share.first_row = (int)first;
        share.row_count = (int)rows;
        share.steps = options->apart ? first + rows == height : rows;
        is_open = deal(dealer, share, rows * expected, dealer->jobs * howmany(height, block));
    }
    return is_open;
}

static void deal_collection(struct dealer *dealer)
{
    const struct matcher *matcher = dealer->matcher;
    struct share share = {
        .first_train = 1, .train_count = matcher->count - 1, .row_count = matcher->descriptors->height};
    size_t train_rows = 0;
    for (size_t train = 1; train < matcher->count; train++)
        train_rows += (size_t)matcher->descriptors[train].height;
    deal_job(dealer, share, most_matches_a_query(&matcher->options.tests, train_rows));
}

/* The query with each later set. Small pairs go in runs, which share the GPU's launches. */
static bool deal_pairs(struct dealer *dealer, size_t query)
{
    const struct matcher *matcher = dealer->matcher;
    struct batch *batch = dealer->batch;
    const struct settings *settings = &batch->chain->settings;
    const gpuimg_image *shape = &matcher->sets[query].descriptors;
    size_t longest = settings->plot ? 1 : MIN(MAX(dealer->jobs / (size_t)settings->threads, 1), MAX_PAIRS);
    bool is_open = true;
    for (size_t train = query + 1; is_open && train < matcher->count;) {
        struct share share = {.query = query, .row_count = shape->height};
        size_t most = 0;
        double values = 0;
        for (; train < matcher->count && share.steps < longest; train++) {
            if (!is_pair(matcher, batch->cx, query, train))
                continue;
            size_t rows = (size_t)matcher->sets[train].descriptors.height;
            size_t more = most + most_matches_a_query(&matcher->options.tests, rows);
            values += (double)rows * shape->height * shape->width;
            bool is_full = more * (size_t)shape->height > SHARE_LIMIT ||
                           (batch->device == GPUIMG_CPU && values > cpu_share_values);
            if (share.steps && is_full)
                break;
            if (!share.steps++)
                share.first_train = train;
            share.train_count = train + 1 - share.first_train;
            most = more;
        }
        if (share.steps == 1)
            is_open = deal_job(dealer, share, most);
        else if (share.steps)
            is_open = deal(dealer, share, most * (size_t)shape->height, dealer->jobs);
    }
    return is_open;
}

void deal_shares(struct batch *batch)
{
    const struct matcher *matcher = &batch->sites.list->matcher;
    const struct match_options *options = &matcher->options;
    struct dealer dealer = {.batch = batch, .matcher = matcher};
    if (batch->may_move)
        batch->saving = 0; /* that on the features is past */
    expect_saving(batch, survey(&dealer));
    if (dealer.jobs > 1)
        upload(batch, 0, options->all_pairs ? matcher->count : 1);

    batch->tally.start = seconds_now();
    if (options->apart)
        count_progress(batch, dealer.jobs, "pairs");
    else
        count_progress(batch, (size_t)matcher->descriptors->height, "queries");

    bool is_open = deal(&dealer, (struct share){0}, 0, 1);
    if (is_open && !options->apart)
        deal_collection(&dealer);
    for (size_t query = 0; is_open && options->apart && query < matcher->count; query++)
        if (is_query(&dealer, query))
            is_open = deal_pairs(&dealer, query);
}
