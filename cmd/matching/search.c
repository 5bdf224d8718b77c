/* match is two passes of the engine. In the first the operands are the items, and their features are kept (sets.c); in
 * the second, portions of the matching are (divide.c). This file has the checks before and between them. */
#include "search.h"

#include "../engine/verbose.h"
#include "../names.h"
#include "../report.h"
#include "../sinks/claims.h"
#include "../sinks/plan.h"
#include "divide.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
    struct engine *engine;
    struct sets sets;
    struct match_options options;
    int *masks; /* by train: which of the stage's arguments it is */
    size_t mask_count;
    struct matcher *matchers; /* by device */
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
    options->is_for_colmap = chain->settings.is_for_colmap;
    if (options->is_for_colmap && (!options->all_pairs || options->summarizes))
        usage_error("-F: colmap lists the matches of every pair, so it goes with -a and without -s");
    options->summarizes |= options->all_pairs && !options->is_for_colmap;
    options->apart |= options->all_pairs || options->summarizes || options->fits;

    search->masks = must(calloc((size_t)stage->argument_count, sizeof *search->masks));
    for (const struct argument *argument = stage->arguments; argument < stage->arguments + stage->argument_count;
         argument++) {
        char letter = argument->text ? argument->option->letter : '\0';
        if (letter == 'm')
            search->masks[search->mask_count++] = (int)(argument - stage->arguments);
        if ((letter == 'i' || letter == 'e') && !options->fits)
            usage_error("-%c: goes with -H; see 'gpuimg match -h'", letter);
        if (letter == 'w' && !options->all_pairs)
            usage_error("-w: goes with -a; see 'gpuimg match -h'");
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

static void check_operand_count(const struct search *search, size_t count, const struct sink *single)
{
    const struct match_options *options = &search->options;
    if (count < 2 && !options->all_pairs)
        refuse_too_few();
    if (search->mask_count && search->mask_count != count - 1)
        usage_error("-m: %zu given for %zu TRAIN%s; give one mask for each, in their order", search->mask_count,
                    count - 1, count == 2 ? "" : "s");
    if (count > 2 && search->engine->chain->settings.plot && !options->apart)
        usage_error("-P: draws one TRAIN at a time; add -p to match each on its own");
    if (count > 2 && single)
        refuse_several_images(single);
}

/* Whether the operands that could be listed are enough: a missing query must not give its place to a train. */
static bool can_go_on(const struct search *search)
{
    const struct inputs *inputs = &search->engine->inputs;
    const struct chain *chain = search->engine->chain;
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
    else if (search->engine->chain->settings.plot && !set->format)
        report("%s: -P needs a picture to draw on; give the picture instead of its features", label_of_set(set));
    else if (search->options.is_for_colmap && strpbrk(set->name, " \t\n\v\f\r"))
        report("%s: COLMAP's list of matches cannot hold a name with a blank in it; rename it", label_of_set(set));
    else
        return true;
    return false;
}

static bool go_together(const struct search *search, const struct set *query, const struct set *train)
{
    gpuimg_ctx *cx = search->engine->cx;
    const gpuimg_match_params *tests = &search->options.tests;
    const struct argument *mask = mask_of(search, search->engine->chain, (size_t)(train - query));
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
    size_t *failed = &search->engine->failed, trains = 0;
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

/* Only now is it known how many a stream or an archive holds. */
static bool has_operands(const struct search *search, const struct sink *single)
{
    const size_t count = search->sets.count;
    size_t *failed = &search->engine->failed;
    if (!count && !*failed) {
        report("match: nothing is written, since the inputs hold no picture and no keypoints");
        ++*failed;
    }
    if (count > 1 || !*failed)
        check_operand_count(search, count, single);
    return count;
}

static void prepare_matcher(const struct search *search, const struct device *device, struct matcher *matcher)
{
    size_t count = search->sets.count;
    *matcher = (struct matcher){.options = search->options, .sets = search->sets.list, .count = count};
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
            matcher->masks[i] = mask_of(search, device->chain, i)->image;
    }
}

static const struct pass *match_all(struct search *search)
{
    const struct devices *devices = &search->engine->devices;
    search->matchers = must(calloc((size_t)devices->count, sizeof *search->matchers));
    for (int i = 0; i < devices->count; i++)
        prepare_matcher(search, &devices->list[i], &search->matchers[i]);
    return match_sets(search->engine, search->matchers);
}

static void report_passes(const struct search *search, const struct pass *matching)
{
    const struct pass *finding = &search->sets.pass;
    if (matching)
        report_run(search->engine, "%zu operands in %.3f s, then %zu %s in %.3f s, %.1f a second", search->sets.count,
                   finding->seconds, matching->done, matching->unit, matching->seconds,
                   (double)matching->done / matching->seconds);
    else
        report_run(search->engine, "%zu operands in %.3f s, and no matching", search->sets.count, finding->seconds);
}

int run_search(struct chain *chain, gpuimg_ctx *cx)
{
    static struct search search; /* never torn down, like the engine */
    read_options(&search, chain);
    struct engine *engine = search.engine = open_engine(chain, cx);
    struct inputs *inputs = &engine->inputs;
    const struct sink *single = sink_for_one_image(&engine->sinks); /* it limits the trains, not the operands */
    if (single && single != engine->sinks.plot)
        refuse_several_images(single);
    if (!can_go_on(&search))
        return EXIT_FAILURE;
    if (!is_open_ended(inputs))
        check_operand_count(&search, inputs->count, single);
    else if (chain->settings.shard.count > 1)
        usage_error("-S: match cannot divide what comes on stdin or in an archive; name the files");

    if (engine->sinks.result->destination == TO_DIRECTORY)
        narrow_to_file(engine->sinks.result, search.options.all_pairs  ? "pairs"
                                             : inputs->list->is_stream ? "stdin"
                                                                       : input_name(inputs->list));
    /* Drawings are named after the trains, and what a stage writes on the way after any operand. */
    const size_t unnamed = first_stage_that_is(chain, WRITES) ? 0 : 1;
    mark_contested(&engine->sinks,
                   &(struct inputs){inputs->list + unnamed, inputs->count - unnamed, .has_stream = inputs->has_stream});
    if (!start_engine(engine, is_open_ended(inputs) ? 0 : inputs->count))
        return EXIT_FAILURE;

    const struct pass *matching = NULL;
    search.sets.has_query = !search.options.all_pairs;
    gpuimg_match_params *tests = &search.options.tests;
    search.sets.may_be_bytes = search.options.apart && (!tests->norm || tests->norm == GPUIMG_L2);
    if (find_sets(engine, &search.sets)) {
        if (search.sets.are_bytes)
            tests->norm = GPUIMG_L2;
        if (has_operands(&search, single) && check_sets(&search))
            matching = match_all(&search);
    }
    const bool went_well = stop_engine(engine, true);
    report_passes(&search, matching);
    return exit_status(engine, went_well);
}
