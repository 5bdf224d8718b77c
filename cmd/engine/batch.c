/* The usual run: a pass over the inputs, and if a stage gathers them a second one, of a single item, for its result. */
#include "batch.h"

#include "../report.h"
#include "../sinks/archive.h"
#include "../sinks/claims.h"
#include "../sinks/manifest.h"
#include "../sinks/plan.h"
#include "../sinks/resume.h"
#include "../sinks/writer.h"
#include "commit.h"
#include "images.h"
#include "sequence.h"
#include "summary.h"
#include "verbose.h"

#include <stdlib.h>

struct batch {
    struct pass inputs, gathered;
    const struct sink *single; /* one that holds only one image, if any does */
    bool has_too_many_images;
};

/* The inputs */

/* All of an archive is in one shard. */
static const char *shard_name(const struct source_entry *entry)
{
    return entry->member ? archive_name(entry->input) : entry->name;
}

static bool take_entry(struct feed *feed, struct source_entry entry, int status, const char *why)
{
    struct pass *pass = feed->owner;
    struct batch *batch = pass->owner;
    const bool is_ours = (status && !entry.member) || is_in_shard(shard_name(&entry), feed->chain->settings.shard);
    const bool claims_a_name = entry.is_whole_file && entry.input->is_contested;
    batch->has_too_many_images = is_ours && !status && !entry.has_no_picture && pass->engine->added && batch->single;
    if ((is_ours || claims_a_name) && !batch->has_too_many_images)
        return add_entry(pass, entry, status, why, !is_ours);
    free_entry(&entry);
    return !batch->has_too_many_images;
}

/* -S and -U go by whole archives, which so need not be opened. */
static bool feed_unless_passed_over(struct pass *pass, const struct input *input)
{
    const struct engine *engine = pass->engine;
    const struct settings *settings = &engine->chain->settings;
    if (input->is_archive && !is_in_shard(input_name(input), settings->shard))
        return true;
    const bool may_resume =
        input->is_archive && !input->refusal && settings->resume && !count_sinks(&engine->sinks, TO_FILE);
    if (may_resume && is_up_to_date(&engine->sinks, input, NULL))
        return add_item(pass, (struct item){.entry = file_entry(input), .is_skipped = true});
    return feed_input(pass, input, take_entry);
}

static void feed_inputs(struct pass *pass)
{
    const struct inputs *inputs = &pass->engine->inputs;
    for (size_t i = 0; i < inputs->count && feed_unless_passed_over(pass, &inputs->list[i]); i++)
        continue;
    if (pass->lookahead)
        add_item(pass, (struct item){.entry = {.path = "", .has_no_picture = true}, .ends_lookahead = true});
}

/* What a stage has gathered */

static void feed_gathered(struct pass *pass)
{
    const char *name = gathering_stage(pass->engine->chain)->command->name;
    add_item(pass, (struct item){.entry = {.path = name, .name = name}});
}

/* It has the first input's format and metadata. */
static void finish_gathered(struct worker *worker, struct task *task, UNUSED size_t count)
{
    const struct chain *chain = worker->engine->chain;
    const struct stage *stage = gathering_stage(chain);
    struct origin origin = stage->sequence->first;
    origin.path = task->item->entry.path;
    struct flow flow = start_flow(task->item, origin, (struct value){.kind = VALUE_NONE});
    struct flows flows = {duplicate(&flow, sizeof flow), 1};
    const struct stage_range rest = {(int)(stage - chain->stages), chain->length, .finishes = true,
                                     .makes_products = true};
    run_stages(worker, rest, &flows);
    free_flows(worker->cx, &flows);
}

static bool can_finish_again(const struct task *task)
{
    return !has_passed(gathering_stage(task->item->pass->engine->chain)->sequence, task->item);
}

static void refuse_no_pictures(struct engine *engine, const struct stage *stage)
{
    report("%s: nothing is written, since the inputs hold no picture", stage->command->name);
    engine->failed++;
}

/* A result that lacks an input would pass for whole. */
static void run_gathered(struct engine *engine, struct batch *batch)
{
    batch->gathered = (struct pass){.feed = feed_gathered,
                                    .work = finish_gathered,
                                    .can_repeat = can_finish_again,
                                    .expected = 1,
                                    .needs_all_memory = true};
    const struct stage *stage = gathering_stage(engine->chain);
    if (engine->failed || engine->inputs.incomplete)
        report("%s: nothing is written, since it would not be of all the inputs; mend them, or leave them out",
               stage->command->name);
    else if (stage->sequence->state)
        run_pass(engine, &batch->gathered);
    else
        refuse_no_pictures(engine, stage);
}

/* The run */

/* Counts the files of this shard, and points to the last. */
static size_t count_files(const struct engine *engine, const struct input **last)
{
    size_t count = 0;
    for (size_t i = 0; i < engine->inputs.count; i++) {
        const struct input *input = &engine->inputs.list[i];
        if (!input->is_stream && is_in_shard(input_name(input), engine->chain->settings.shard)) {
            count++;
            *last = input;
        }
    }
    return count;
}

/* For -U with an output file. One that several inputs share is never kept: its age cannot say which it holds. */
static bool is_done(const struct engine *engine, const struct input *only)
{
    return engine->chain->settings.resume && count_sinks(&engine->sinks, TO_FILE) &&
           is_up_to_date(&engine->sinks, only, NULL);
}

/* `done` is the one input, if -U skips it. Only a manifest is then written. */
static int end_without_work(struct engine *engine, const struct input *done)
{
    struct sinks *sinks = &engine->sinks;
    if (sinks->manifest) {
        prepare_atomic_files();
        if (!start_sinks(sinks))
            return EXIT_FAILURE;
        if (done) {
            const struct source_entry entry = file_entry(done);
            add_row(sinks, &(struct manifest_row){.status = ROW_SKIPPED, .entry = &entry});
        }
        if (!end_manifest(sinks, true))
            return EXIT_FAILURE;
    }
    return engine->inputs.incomplete ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_batch(struct chain *chain, gpuimg_ctx *cx)
{
    static struct batch batch;
    struct engine *engine = open_engine(chain, cx);
    struct inputs *inputs = &engine->inputs;
    const struct input *last = NULL;
    const size_t files = count_files(engine, &last), expected = is_open_ended(inputs) ? 0 : files;
    if (inputs->has_archive)
        expect_archive(&engine->sinks, true);
    batch.single = sink_for_one_image(&engine->sinks);
    if (files > 1 && batch.single)
        refuse_several_images(batch.single);
    if (!inputs->has_stream && !stored_records(chain) && (!last || (files == 1 && is_done(engine, last))))
        return end_without_work(engine, last);
    mark_contested(&engine->sinks, inputs);
    if (!start_engine(engine, takes_every_picture(chain) ? 0 : expected))
        return EXIT_FAILURE;

    struct pass *pass = &batch.inputs;
    *pass = image_pass(chain, expected);
    pass->feed = feed_inputs;
    pass->owner = &batch;
    const bool has_run = run_pass(engine, pass);
    if (has_run) {
        await_writers();
        halt_if_archive_failed_late(pass);
    }
    if (has_run && !engine->is_halted && gathering_stage(chain) && !batch.has_too_many_images)
        run_gathered(engine, &batch);
    if (sums_up(chain) && !engine->is_halted && !batch.has_too_many_images)
        write_summary(pass);

    const bool went_well = stop_engine(engine, !batch.has_too_many_images);
    if (batch.has_too_many_images)
        refuse_several_images(batch.single);
    const double seconds = pass->seconds + batch.gathered.seconds;
    report_run(engine, "%zu %s, %zu skipped, %zu failed in %.3f s, %.1f a second", pass->done,
               gathering_stage(chain) ? "gathered" : "written", pass->skipped, engine->failed, seconds,
               (double)pass->done / seconds);
    return exit_status(engine, went_well);
}
