#include "commit.h"

#include "report.h"

#include <errno.h>

static void report_on(const struct item *item, const char *text)
{
    if (!item->frame_name)
        report("%s: %s", item->path, text);
    else if (item->frame == 0)
        report("stdin: %s", text);
    else
        report("stdin: image %zu: %s", item->frame, text);
}

static void halt(struct tally *tally, const char *subject, const char *cause)
{
    bool can_resume = tally->output->destination == TO_DIRECTORY && tally->expected;
    /* A reader that has had enough is not news. */
    if (!tally->pipe_is_closed)
        report("%s: %s%s", subject, cause, can_resume ? "; stopped (run again with -U to resume)" : "");
    tally->is_halted = true;
    queue_stop(tally->queue);
}

/* Returns whether the item came out well. */
static bool settle(struct tally *tally, struct item *item)
{
    struct output *output = tally->output;
    if (item->status == GPUIMG_DEVICE) {
        halt(tally, "GPU", item->message);
        return false;
    }
    if (item->status) {
        report_on(item, item->message);
        return false;
    }
    const char *rival = item->is_contested ? claim_output(output, item) : NULL;
    if (rival && !item->is_another_shard) {
        report("%s: not written, since %s is the output of %s; rename one of them, or run them apart", item->path,
               item->output, rival);
        return false;
    }

    int error = item->write_error;
    if (item->result.data)
        error = item->output ? write_file(output, item->output, item->result) : append_output(output, item->result);
    if (error && (!item->output || stops_the_run(error))) {
        tally->pipe_is_closed = error == EPIPE && output->destination == TO_STDOUT;
        halt(tally, item->output ? item->output : output->path, describe_write_error(error));
    } else if (error) {
        report("%s: %s: %s", item->path, item->output, describe_write_error(error));
    } else if (item->message && !tally->is_noted[item->note_topic]) {
        tally->is_noted[item->note_topic] = true;
        report_on(item, item->message);
    }
    return !error;
}

void commit_item(void *owner, struct item *item)
{
    struct tally *tally = owner;
    if (tally->is_halted)
        return;
    bool went_well = settle(tally, item);
    if (item->is_another_shard)
        return;
    if (!went_well)
        tally->failed++;
    else if (item->is_skipped)
        tally->skipped++;
    else
        tally->written++;

    /* Skipped items take no time, so they stay out of the rate. */
    size_t done = tally->written + tally->failed;
    if (tally->shows_progress && done)
        show_progress(done, tally->expected ? tally->expected - tally->skipped : 0, seconds_now() - tally->start);
}
