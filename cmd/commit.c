#include "commit.h"

#include "claims.h"
#include "names.h"
#include "report.h"
#include "write.h"

#include <errno.h>
#include <stdio.h>

static void report_on(const struct item *item, const char *text)
{
    if (!item->frame_name)
        report("%s: %s", label_of(item->path), text);
    else if (item->frame == 0)
        report("stdin: %s", text);
    else
        report("stdin: image %zu: %s", item->frame, text);
}

static void halt(struct tally *tally, const char *subject, const char *cause)
{
    bool can_resume = count_outputs(tally->outputs, TO_DIRECTORY) == tally->outputs->count && tally->expected &&
                      !ordered_stage(tally->outputs->list->chain);
    /* A reader that has had enough is not news. */
    if (!tally->pipe_is_closed)
        report("%s: %s%s", subject, cause, can_resume ? "; stopped (run again with -U to resume)" : "");
    tally->is_halted = true;
    queue_stop(tally->queue);
}

/* These two return whether all went well. */

static bool settle_product(struct tally *tally, struct output *output, const struct item *item)
{
    const struct product *product = &item->products[output->role];
    const char *path = product->path;
    const char *rival = item->is_contested && path ? claim_output(output, path, item->path) : NULL;
    if (rival && !item->is_another_shard) {
        report("%s: not %s, since %s is the output of %s; rename one of them, or run them apart", label_of(item->path),
               output->role == PLOT ? "drawn" : "written", path, label_of(rival));
        return false;
    }

    int error = product->write_error;
    if (product->content.data)
        error = path ? write_file(output, path, product->content) : append_output(output, product->content);
    if (error && (!path || stops_the_run(error))) {
        tally->pipe_is_closed = error == EPIPE && output->destination == TO_STDOUT;
        halt(tally, path ? path : output->path, describe_write_error(error));
    } else if (error) {
        report("%s: %s: %s", label_of(item->path), path, describe_write_error(error));
    }
    return !error;
}

static bool settle(struct tally *tally, const struct item *item)
{
    if (item->status == GPUIMG_DEVICE) {
        char gpu[32];
        snprintf(gpu, sizeof gpu, "gpu:%d", item->device);
        halt(tally, gpu, item->message);
        return false;
    }
    /* Matches with a part missing would pass for whole. */
    if (item->status && item->is_share) {
        halt(tally, label_of(item->path), item->message);
        return false;
    }
    if (item->status) {
        report_on(item, item->message);
        const struct chain *chain = tally->outputs->list[RESULT].chain;
        const struct stage *ordered = ordered_stage(chain), *gathering = gathering_stage(chain);
        if (item->number == 0 && ordered != gathering)
            halt(tally, ordered->command->name, "stopped, since every frame is measured from the first");
        else if (item->status == GPUIMG_NOMEM && gathering && !item->is_gathered)
            halt(tally, gathering->command->name, "stopped, since the result would lack that image");
        return false;
    }
    bool went_well = true;
    for (int role = 0; role < tally->outputs->count && !tally->is_halted; role++)
        went_well &= settle_product(tally, &tally->outputs->list[role], item);
    if (went_well && item->message && !tally->is_noted[item->note_topic]) {
        tally->is_noted[item->note_topic] = true;
        report_on(item, item->message);
    }
    return went_well;
}

void commit_item(void *owner, struct item *item)
{
    struct tally *tally = owner;
    if (tally->is_halted)
        return;
    bool went_well = settle(tally, item);
    if (tally->sets && !item->is_share)
        add_set(tally->sets, item);
    if (item->is_another_shard || (item->is_gathered && went_well))
        return;
    if (!went_well)
        tally->failed++;
    else if (item->is_skipped)
        tally->skipped++;
    else
        tally->written += item->is_share ? item->share.steps : 1;

    /* Skipped items take no time, so they stay out of the rate. */
    size_t done = tally->written + tally->failed;
    if (tally->shows_progress && done && !item->is_gathered)
        show_progress(done, tally->expected ? tally->expected - tally->skipped : 0, tally->unit,
                      seconds_now() - tally->start);
}
