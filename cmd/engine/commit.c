#include "commit.h"

#include "../names.h"
#include "../report.h"
#include "../sinks/archive.h"
#include "../sinks/claims.h"
#include "../sinks/guard.h"
#include "../sinks/joined.h"
#include "../sinks/manifest.h"
#include "../sources/archive.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void halt(const struct pass *pass, const char *subject, const char *cause)
{
    struct engine *engine = pass->engine;
    if (engine->is_halted)
        return;
    const bool can_resume = count_sinks(&engine->sinks, TO_DIRECTORY) == engine->sinks.count &&
                            !engine->inputs.has_stream && !ordered_stage(engine->chain);
    /* A reader that has had enough is not news. */
    if (!engine->pipe_is_closed)
        report("%s: %s%s", subject, cause, can_resume ? "; stopped (run again with -U to resume)" : "");
    engine->is_halted = true;
    queue_stop(&engine->queue);
}

void halt_on_write_error(const struct pass *pass, const struct sink *sink, const char *path, int error)
{
    pass->engine->pipe_is_closed = error == EPIPE && sink->destination == TO_STDOUT;
    halt(pass, path, describe_write_error(error));
}

void halt_on_gpu_failure(const struct pass *pass, int gpu, const char *cause)
{
    char subject[32];
    snprintf(subject, sizeof subject, "gpu:%d", gpu);
    halt(pass, subject, cause);
}

static void account_for(const struct item *item, enum row_status status, const struct product *product,
                        const char *message)
{
    struct sinks *sinks = &item->pass->engine->sinks;
    const bool is_only_an_end = item->entry.has_no_picture && !item->status;
    if (sinks->manifest && !item->is_another_shard && !is_only_an_end)
        add_row(sinks, &(struct manifest_row){status, &item->entry, item->number, item->size, product, message});
}

/* Takes over `why`. */
static bool refuse_product(const struct item *item, const char *label, char *why)
{
    report("%s: %s", label, why);
    account_for(item, ROW_FAILED, NULL, why);
    free(why);
    return false;
}

/* From here on, these return whether all went well. */

static bool settle_rivals(struct item *item, const struct product *product, const char *path, const char *rival)
{
    if (!yields_its_output(item->entry.input->path) || yields_its_output(rival))
        return refuse_product(item, label_of(item->entry.path),
                              formatted("not %s, since %s is the output of %s; rename one of them, or run them apart",
                                        product->sink->is_drawing ? "drawn" : "written", path, label_of(rival)));
    free_notes(&item->notes);
    add_note(&item->notes, "passed over, since %s is the output of %s; rename it to have both", path, label_of(rival));
    item->is_skipped = true;
    account_for(item, ROW_SKIPPED, NULL, "another input has its output's name");
    return true;
}

static bool settle_product(struct item *item, const struct product *product)
{
    struct sink *sink = product->sink;
    const char *path = product->member ? product->member : product->path;
    const char *rival = item->is_contested && path ? claim_output(sink, path, item->entry.input->path) : NULL;
    if (rival && !item->is_another_shard)
        return settle_rivals(item, product, path, rival);

    int error = product->write_error;
    if (product->content.data && sink->sum)
        last_command(sink->all->chain)->summing_up->add(sink->sum, product->content);
    else if (product->content.data)
        error = write_product(product, &item->version);
    if (error == DOES_NOT_JOIN)
        return refuse_product(item, label_of_entry(&item->entry), must(strdup(why_not_joined(sink))));
    if (error && (!path || stops_the_run(error))) {
        halt_on_write_error(item->pass, sink, path ? path : sink->path, error);
        return false;
    }
    if (error)
        return refuse_product(item, label_of(item->entry.path), formatted("%s: %s", path, describe_write_error(error)));
    account_for(item, item->is_skipped && !product->content.data ? ROW_SKIPPED : ROW_OK, product, NULL);
    return true;
}

static bool enters_archive(const struct item *item, const struct sink *sink)
{
    const bool is_passed_over = item->is_another_shard || (item->is_skipped && !item->entry.member);
    return !is_passed_over && !item->pass->engine->is_halted && goes_into_archive(sink, &item->entry);
}

static bool begin_in_archives(const struct item *item)
{
    const struct sinks *sinks = &item->pass->engine->sinks;
    bool went_well = true;
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (enters_archive(item, sink))
            went_well &= begin_archive_entry(sink, &item->entry, item->number);
    return went_well;
}

static bool end_in_archives(const struct item *item)
{
    const struct sinks *sinks = &item->pass->engine->sinks;
    bool went_well = true;
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        sink->lacks_a_page |= item->status && item->entry.has_no_picture && item->entry.member->follows_others;
        const int error = enters_archive(item, sink) ? end_archive_entry(sink, &item->entry, item->status) : 0;
        if (!error)
            continue;
        char *path = archive_path(sink, item->entry.input);
        if (sink->is_archive || stops_the_run(error))
            halt_on_write_error(item->pass, sink, path, error);
        else
            report("%s: %s: %s", label_of(item->entry.input->path), path, describe_write_error(error));
        free(path);
        went_well = false;
    }
    return went_well;
}

/* Its rows are in the manifest already, so the run cannot go on as if nothing were lost. */
void halt_if_archive_failed_late(const struct pass *pass)
{
    const struct sinks *sinks = &pass->engine->sinks;
    for (const struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        const char *path;
        const int error = late_write_error(sink, &path);
        if (error)
            halt(pass, path, describe_write_error(error));
        pass->engine->failed += error != 0;
    }
}

static bool end_page(const struct item *item, bool is_written)
{
    struct sinks *sinks = &item->pass->engine->sinks;
    const bool went_well = end_joined_page(sinks, &item->entry, is_written);
    const size_t first = item->number - item->entry.page;
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (!(went_well && is_written) && sink->destination == TO_DIRECTORY && !item->entry.member)
            record_loss(sink, first, first + item->entry.page_count - 1, "another page of its file has failed");
    return went_well;
}

static enum row_status status_without_product(const struct item *item)
{
    if (item->status)
        return ROW_FAILED;
    return item->is_skipped || item->is_left_out ? ROW_SKIPPED : ROW_OK;
}

static bool settle(struct item *item)
{
    struct engine *engine = item->pass->engine;
    if (item->status == GPUIMG_DEVICE)
        halt_on_gpu_failure(item->pass, item->device, item->message);
    else if (item->status && item->pass->needs_every_item)
        halt(item->pass, label_of_entry(&item->entry), item->message);
    const bool has_copied_all = begin_in_archives(item);
    if (item->status && !engine->is_halted)
        report("%s: %s", label_of_entry(&item->entry), item->message);
    if (!item->product_count)
        account_for(item, status_without_product(item), NULL, item->message);
    bool went_well = !item->status;
    if (item->entry.page_count && item->entry.page == 0)
        begin_joined_pages(&engine->sinks);
    for (size_t i = 0; i < item->product_count && !engine->is_halted; i++)
        went_well &= settle_product(item, &item->products[i]);
    if (item->entry.page_count)
        went_well &= end_page(item, went_well && !item->is_skipped);
    went_well &= end_in_archives(item) && has_copied_all;
    if (went_well)
        collect_notes(&engine->notes, &item->notes, label_of_entry(&item->entry));
    return went_well;
}

static void count(const struct item *item, bool went_well)
{
    struct pass *pass = item->pass;
    pass->engine->failed += !went_well;
    if (!went_well)
        pass->failed++;
    else if (item->is_skipped)
        pass->skipped++;
    else
        pass->done += item->steps;

    /* Skipped items take no time, so they stay out of the rate. */
    const size_t done = pass->done + pass->failed;
    if (pass->engine->shows_progress && done)
        show_progress(done, pass->expected_steps ? pass->expected_steps - pass->skipped : 0, pass->unit,
                      seconds_now() - pass->start);
}

void commit_item(struct item *item)
{
    struct engine *engine = item->pass->engine;
    if (!engine->is_halted) {
        const bool went_well = settle(item);
        if (item->pass->commit)
            item->pass->commit(item);
        if (!item->is_another_shard && !(item->entry.has_no_picture && went_well))
            count(item, went_well);
        halt_if_archive_failed_late(item->pass);
    }
    refund_products(&engine->budget, item);
}
