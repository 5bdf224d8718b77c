/* match is a batch in two passes. First the operands are the items, and their features are kept; then, with the same
 * queue and workers, shares of the matching are. This file has the first pass and the checks around it. */
#include "search.h"

#include "claims.h"
#include "names.h"
#include "read.h"
#include "report.h"
#include "shares.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
    struct batch *batch;
    struct sets sets;
    struct match_options options;
    int *masks; /* by train: which of the stage's arguments it is */
    size_t mask_count;
};

/* Usage */

static _Noreturn void refuse_too_few(void)
{
    usage_error("match: needs a QUERY and a TRAIN; see 'gpuimg match -h'");
}

static void read_options(struct search *search, const struct chain *chain)
{
    const struct stage *stage = &chain->stages[chain->length - 1];
    struct match_options *options = &search->options;
    *options = *(const struct match_options *)stage->params;
    options->summarizes |= options->all_pairs;
    options->apart |= options->summarizes || options->fits;

    search->masks = must(calloc((size_t)stage->argument_count, sizeof *search->masks));
    for (const struct argument *argument = stage->arguments; argument < stage->arguments + stage->argument_count;
         argument++) {
        char letter = argument->text ? argument->option->letter : '\0';
        if (letter == 'm')
            search->masks[search->mask_count++] = (int)(argument - stage->arguments);
        if (letter == 'i' && !options->fits)
            usage_error("-i: goes with -H; see 'gpuimg match -h'");
        if (letter == 'd' && chain->length > 1 && stage[-1].gives == VALUE_KEYPOINTS)
            usage_error("-d: %s has found the features already; leave -d out", stage[-1].command->name);
    }
    if (chain->settings.plot && options->all_pairs)
        usage_error("-P: does not go with -a; draw the pairs that matter by naming them");
    if (chain->settings.shard.count > 1 && !options->apart)
        usage_error("-S: a collection cannot be divided; -p or -s matches each TRAIN on its own");
    if (!chain->operand_count && !chain->settings.list && isatty(STDIN_FILENO))
        refuse_too_few();
}

static void check_operand_count(const struct search *search, size_t count, const struct output *single)
{
    const struct match_options *options = &search->options;
    if (count < 2 && !options->all_pairs)
        refuse_too_few();
    if (search->mask_count && search->mask_count != count - 1)
        usage_error("-m: %zu given for %zu TRAIN%s; give one mask for each, in their order", search->mask_count,
                    count - 1, count == 2 ? "" : "s");
    if (count > 2 && search->batch->chain->settings.plot && !options->apart)
        usage_error("-P: draws one TRAIN at a time; add -p to match each on its own");
    if (count > 2 && single)
        refuse_several_images(single);
}

/* Whether the operands that could be listed are enough: a missing query must not give its place to a train. */
static bool can_go_on(const struct search *search)
{
    const struct inputs *inputs = &search->batch->inputs;
    const struct chain *chain = search->batch->chain;
    const struct match_options *options = &search->options;
    if (!inputs->incomplete)
        return true;
    if (inputs->count < 2 || !options->apart || search->mask_count)
        return false;
    if (options->all_pairs)
        return true;
    const char *first = inputs->list->path, *operand = chain->operand_count ? chain->operands[0] : NULL;
    size_t length = operand ? strlen(operand) : 0;
    return length && strncmp(first, operand, length) == 0 &&
           (!first[length] || first[length] == '/' || operand[length - 1] == '/');
}

/* The first pass */

/* Pictures are cut from stdin as they come. Anything else is read to its end, since it may be one keypoint file. */
static bool add_stdin(struct batch *batch, const struct input *input)
{
    static uint8_t first;
    batch->unread = (gpuimg_bytes){&first, read(STDIN_FILENO, &first, 1) == 1};
    bool starts_picture = first == 0x89 || first == 0xff || first == 'P';
    if (starts_picture || !batch->unread.size || !takes_sets(batch->chain))
        return add_stream(batch, input);

    struct item item = {.path = input->path, .is_contested = input->is_contested};
    gpuimg_bytes rest;
    item.status = read_path(batch->cx, "-", ANY_CONTENT, &rest);
    if (item.status) {
        item.message = must(strdup(describe_read_error(batch->cx, item.status)));
        return add_item(batch, item);
    }
    item.bytes = must(malloc(item.size = 1 + rest.size));
    memcpy(mempcpy(item.bytes, &first, 1), rest.data, rest.size);
    gpuimg_free(batch->cx, rest.data);
    gpuimg_bytes whole = {item.bytes, item.size};
    if (gpuimg_holds_keypoints(whole))
        return add_item(batch, item);
    batch->unread = whole;
    bool is_open = add_stream(batch, input);
    free(item.bytes);
    return is_open;
}

static bool find_features(struct search *search)
{
    struct batch *batch = search->batch;
    const struct match_options *options = &search->options;
    batch->tally.sets = &search->sets;
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const struct input *input = &batch->inputs.list[i];
        struct item item = {.path = input->path, .name = input_name(input), .is_contested = input->is_contested};
        item.is_another_shard = i && !options->all_pairs && !is_in_shard(item.name, batch->chain->settings.shard);
        if (!(input->is_stream ? add_stdin(batch, input) : add_item(batch, item)))
            return false;
        /* No use in reading thousands of trains for a query that is bad. */
        if (i == 0 && !options->all_pairs && batch->inputs.count > batch->queue.capacity &&
            (!queue_drain(&batch->queue) || !search->sets.list->is_usable))
            return false;
    }
    return queue_drain(&batch->queue);
}

/* Between the passes */

static const struct argument *mask_of(const struct search *search, const struct chain *chain, size_t train)
{
    return search->mask_count ? &chain->stages[chain->length - 1].arguments[search->masks[train - 1]] : NULL;
}

static const char *label_of_set(const struct set *set)
{
    return label_of(set->path);
}

static bool is_fit_for_use(const struct search *search, const struct set *set)
{
    if (search->options.fits && !set->keypoints.points)
        report("%s: -H needs positions, and this is a bare matrix; give a keypoint file or a picture",
               label_of_set(set));
    else if (search->batch->chain->settings.plot && !set->format)
        report("%s: -P needs a picture to draw on; give the picture instead of its features", label_of_set(set));
    else
        return true;
    return false;
}

static bool go_together(const struct search *search, const struct set *query, const struct set *train)
{
    gpuimg_ctx *cx = search->batch->cx;
    const gpuimg_match_params *tests = &search->options.tests;
    const struct argument *mask = mask_of(search, search->batch->chain, (size_t)(train - query));
    if (gpuimg_match_check_sets(cx, tests, &query->descriptors, &train->descriptors, NULL))
        report("%s and %s: %s", label_of_set(query), label_of_set(train), gpuimg_error(cx));
    else if (mask && gpuimg_match_check_sets(cx, tests, &query->descriptors, &train->descriptors, &mask->image))
        report("%s: for %s and %s: %s", label_of(mask->text), label_of_set(query), label_of_set(train),
               gpuimg_error(cx));
    else
        return true;
    return false;
}

/* Reports each set that cannot be matched with the first. Returns whether there is a result to write. */
static bool check_sets(struct search *search)
{
    const struct match_options *options = &search->options;
    size_t *failed = &search->batch->tally.failed, trains = 0;
    const struct set *first = NULL;
    for (struct set *set = search->sets.list; set < search->sets.list + search->sets.count; set++) {
        if (set->is_usable && !is_fit_for_use(search, set)) {
            set->is_usable = false;
            ++*failed;
        }
        if (!first && set->is_usable) {
            first = set;
        } else if (!first && !options->all_pairs) {
            return false;
        } else if (set->is_usable) {
            if (!go_together(search, first, set)) {
                set->is_usable = options->all_pairs; /* it may go with others */
                ++*failed;
            }
            trains += set->is_usable;
        }
    }
    return !*failed || (options->apart && trains);
}

static void prepare_matcher(const struct search *search, struct site *site)
{
    struct matcher *matcher = &site->matcher;
    size_t count = search->sets.count;
    *matcher =
        (struct matcher){.chain = site->chain, .options = search->options, .sets = search->sets.list, .count = count};
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): there is at least the query */
    matcher->descriptors = must(calloc(count, sizeof *matcher->descriptors));
    matcher->keypoints = must(calloc(count, sizeof *matcher->keypoints));
    matcher->masks = search->mask_count ? must(calloc(count, sizeof *matcher->masks)) : NULL;
    matcher->has_positions = true;
    for (size_t i = 0; i < count; i++) {
        const struct set *set = &matcher->sets[i];
        matcher->descriptors[i] = set->descriptors;
        matcher->keypoints[i] = set->keypoints;
        matcher->has_positions &= !set->is_usable || set->keypoints.points;
        if (matcher->masks && i)
            matcher->masks[i] = mask_of(search, site->chain, i)->image;
    }
}

int run_search(struct chain *chain, gpuimg_ctx *cx)
{
    static struct search search; /* never torn down, like the batch */
    read_options(&search, chain);
    struct batch *batch = search.batch = open_batch(chain, cx);
    struct inputs *inputs = &batch->inputs;
    const struct output *single = batch->single;
    batch->single = NULL; /* it limits the trains, not the operands */
    if (!can_go_on(&search))
        return EXIT_FAILURE;
    if (!inputs->has_stream)
        check_operand_count(&search, inputs->count, single);
    else if (chain->settings.shard.count > 1)
        usage_error("-S: match cannot divide what comes on stdin; name the files");

    struct output *result = &batch->outputs.list[RESULT];
    if (result->destination == TO_DIRECTORY)
        narrow_to_file(result, search.options.all_pairs  ? "pairs"
                               : inputs->list->is_stream ? "stdin"
                                                         : input_name(inputs->list));
    /* Drawings are named after the trains. */
    mark_contested(&batch->outputs,
                   &(struct inputs){inputs->list + 1, inputs->count - 1, .has_stream = inputs->has_stream});
    if (!start_batch(batch, inputs->has_stream ? 0 : inputs->count))
        return EXIT_FAILURE;

    if (find_features(&search)) {
        if (search.sets.count > 1 || !batch->tally.failed)
            check_operand_count(&search, search.sets.count, single);
        if (check_sets(&search)) {
            for (int i = 0; i < batch->sites.count; i++)
                prepare_matcher(&search, &batch->sites.list[i]);
            deal_shares(batch);
        }
    }
    return end_batch(batch);
}
