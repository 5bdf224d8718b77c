#include "images.h"

#include "../names.h"
#include "../read.h"
#include "../report.h"
#include "../sinks/archive.h"
#include "../sinks/naming.h"
#include "../sinks/resume.h"
#include "auto.h"
#include "commit.h"
#include "lookahead.h"
#include "private/batching.h"
#include "sequence.h"

#include <stdlib.h>
#include <sys/param.h>

enum { LARGE_FILE = 64 << 20 }; /* not worth keeping in memory once decoded */

/* Feeding */

static bool tell_sinks_of_archive(struct feed *feed)
{
    struct engine *engine = ((struct pass *)feed->owner)->engine;
    return expect_archive(&engine->sinks, engine->queue.added == 0);
}

bool feed_input(struct pass *pass, const struct input *input,
                bool (*take)(struct feed *, struct source_entry, int status, const char *why))
{
    struct engine *engine = pass->engine;
    struct note *notes = NULL;
    struct feed feed = {take,   engine->chain, engine->cx,           &engine->queue.is_stopped,
                        &notes, pass,          tell_sinks_of_archive};
    const bool wants_more = list_entries(input, &feed);
    collect_notes(&engine->source_notes, &notes, label_of(input->path));
    return wants_more;
}

bool add_entry(struct pass *pass, struct source_entry entry, int status, const char *why, bool is_another_shard)
{
    struct engine *engine = pass->engine;
    const bool may_move = engine->choice.may_move && (engine->added == 0 || every_stage_is(engine->chain, EXACT));
    if (may_move && entry.bytes)
        expect_saving(engine, saving_on_file(engine->cx, &engine->sinks, (gpuimg_bytes){entry.bytes, entry.size}),
                      "from image %zu, once the stream was long enough", engine->added);
    if (entry.page_count && entry.page == 0 && pass->expected) {
        pass->expected += entry.page_count - 1;
        pass->expected_steps += entry.page_count - 1;
    }
    struct item item = {.entry = entry,
                        .steps = 1,
                        .is_contested = entry.input->is_contested && !entry.member,
                        .is_another_shard = is_another_shard};
    if (status)
        fail_item(&item, status, why);
    return add_item(pass, item);
}

/* Reading */

/* A file that inputs share is written afresh, so none of them can be left out of it. */
static bool may_resume(const struct engine *engine, const struct source_entry *entry)
{
    return engine->chain->settings.resume && entry->is_whole_file && !count_sinks(&engine->sinks, TO_FILE);
}

/* For -U and -S. */
static bool skip(const struct engine *engine, struct item *item)
{
    const struct sinks *sinks = &engine->sinks;
    const struct source_entry *entry = &item->entry;
    const bool may_be_done = may_resume(engine, entry) && !dividing_stage(engine->chain);
    item->is_skipped =
        item->is_another_shard || (may_be_done && is_up_to_date(sinks, entry->input, entry->page_suffix));
    for (struct sink *sink = sinks->list; item->is_skipped && sink < sinks->list + sinks->count; sink++)
        if (sink->destination == TO_DIRECTORY) /* it keeps its claim to the name */
            add_product(item,
                        (struct product){.sink = sink,
                                         .path = expected_page_path(sink, entry->name, entry->page_suffix, false)});
    return item->is_skipped;
}

static bool needs_pixels(const struct worker *worker)
{
    return !every_stage_is(worker->engine->chain, HEADER_ONLY);
}

static void record_reading(struct worker *worker, struct task *task, int status)
{
    if (status) {
        fail_item(task->item, status, describe_read_error(worker->cx, status));
        close_fetch(&task->fetch);
    }
}

static struct charge open_task(struct worker *worker, struct task *task)
{
    task->item->is_skipped = task->item->entry.has_no_picture;
    if (task->item->is_skipped || skip(worker->engine, task->item))
        return (struct charge){0};
    record_reading(worker, task, open_entry(&task->item->entry, &task->fetch));
    task->item->version = task->fetch.version;
    task->job = decoding_for(worker->engine->chain);
    return (struct charge){.bytes = needs_pixels(worker) ? task->fetch.size : 0};
}

void load_task(struct worker *worker, struct task *task)
{
    const struct source_entry *entry = &task->item->entry;
    record_reading(worker, task, entry->source->load(worker->cx, entry, &task->fetch, &task->job));
    if (!task->job.whole_size) /* or the decoder reads the rest */
        close_fetch(&task->fetch);
}

static size_t size_of(gpuimg_image shape, bool becomes_spectrum)
{
    const size_t sample_size = gpuimg_type_size(becomes_spectrum ? GPUIMG_C64 : shape.type);
    const double size = (double)sample_size * shape.width * shape.height * shape.channels * shape.count;
    return size < 0x1p48 ? (size_t)size : (size_t)1 << 48; /* a result that large is refused */
}

/* A stage's input and its result, and as much again as the larger for what a codec or the stage needs besides. A
 * sequential draft has at most a quarter of the pixels, and its decoder needs no more than as much again. */
static size_t bytes_to_process(const struct chain *chain, const struct gi_decoding *job)
{
    const gpuimg_image shape = job->image;
    const struct forecast forecast = forecast_chain(chain);
    const bool has_spectra = forecast.fft_plans;
    size_t before = size_of(shape, has_spectra) / (job->draft.factor && !job->is_progressive ? 4 : 1), most = 0;
    for (int length = 1; length <= chain->length; length++) {
        const double each = (double)size_of(shape_after(chain, length, shape), has_spectra);
        const size_t after = (size_t)MIN(each * count_after(chain, length, shape), 0x1p48);
        most = MAX(most, before + after + MAX(before, after));
        before = after;
    }
    const gpuimg_image last = shape_after(chain, chain->length, shape);
    return most + (size_t)MIN((double)forecast.scratch_a_pixel * last.width * last.height, 0x1p48);
}

/* Fails the item now if a sink's format cannot hold what it will become. Returns the most that encoding needs. */
static struct charge check_results(struct worker *worker, struct task *task)
{
    const struct sinks *sinks = &worker->engine->sinks;
    struct charge encoding = {0};
    for (const struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        if (sink->kind != VALUE_IMAGE || sink->is_drawing)
            continue;
        struct gi_encoding job = encoding_for(sink->settings);
        job.image = shape_after(sinks->chain, sink->stage + 1, task->job.image);
        job.format = choose_format(sink, task->job.format, &job.image);
        const bool is_large = size_of(job.image, false) > size_of(task->job.image, false) / 4;
        encoding.crosses_bus |= is_large && !gi_gpu_encodes(&job);
        if (job.format == GPUIMG_PNG && gi_gpu_encodes(&job) && task->item->device != GPUIMG_CPU)
            encoding.bytes = MAX(encoding.bytes, 3 * size_of(job.image, false)); /* pixels, filtered rows, stream */
        const bool is_plain_picture = job.image.count == 1 && job.image.type != GPUIMG_C64 && !sink->forecast.fft_plans;
        const int status = is_plain_picture ? gi_check_fits(worker->cx, job.format, &job.image) : GPUIMG_OK;
        if (status)
            fail_item(task->item, status, gpuimg_error(worker->cx));
    }
    return encoding;
}

/* For -U. The names of a picture's parts can be told only from its shape. */
static void skip_if_parts_are_done(const struct engine *engine, struct task *task)
{
    struct item *item = task->item;
    item->is_skipped = may_resume(engine, &item->entry) && dividing_stage(engine->chain) &&
                       are_parts_up_to_date(&engine->sinks, &item->entry, &task->job);
}

struct charge probe_task(struct worker *worker, struct task *task)
{
    if (!task->item->status)
        record_reading(worker, task, gi_probe(worker->cx, &task->job));
    if (!task->item->status) {
        task->item->size = (gpuimg_size){task->job.image.width, task->job.image.height};
        skip_if_parts_are_done(worker->engine, task);
    }
    if (!is_live(task->item) || !needs_pixels(worker))
        return (struct charge){0};
    const struct charge encoding = check_results(worker, task);
    const bool is_on_gpu = task->item->device != GPUIMG_CPU && task->job.suits_gpu;
    return (struct charge){
        .bytes = task->item->status ? 0 : MAX(bytes_to_process(worker->engine->chain, &task->job), encoding.bytes),
        .is_decoded_on_gpu = is_on_gpu,
        .crosses_bus = !is_on_gpu || encoding.crosses_bus};
}

static struct charge read_task(struct worker *worker, struct task *task)
{
    const struct source_entry *entry = &task->item->entry;
    if (needs_pixels(worker) || !entry->source->probe) {
        load_task(worker, task);
        return probe_task(worker, task);
    }
    record_reading(worker, task, entry->source->probe(worker->cx, entry, &task->fetch, &task->job));
    task->item->size = (gpuimg_size){task->job.image.width, task->job.image.height};
    return (struct charge){0};
}

/* Working */

static bool awaits_decoding(const struct task *task)
{
    return is_live(task->item) && task->value.kind == VALUE_IMAGE;
}

static void decode(struct worker *worker, struct task *tasks, size_t count)
{
    const struct stage *first = worker->engine->chain->stages;
    struct gi_decoding jobs[MAX_GROUP];
    struct task *owners[MAX_GROUP];
    size_t job_count = 0;
    for (struct task *task = tasks; task < tasks + count; task++) {
        if (awaits_decoding(task)) {
            task->job.find_wanted = worker->engine->sinks.plot ? NULL : first->command->reads;
            owners[job_count] = task;
            jobs[job_count++] = task->job;
        }
    }
    if (job_count)
        gi_decode(worker->cx, jobs, job_count);
    for (size_t i = 0; i < job_count; i++) {
        owners[i]->job = jobs[i];
        if (jobs[i].status)
            fail_item(owners[i]->item, jobs[i].status, jobs[i].message);
        else if (jobs[i].is_by_gpu)
            worker->effort.decoded_on_gpu++;
        else
            worker->effort.decoded_on_cores++;
    }
}

static void take_first_picture(const struct chain *chain, struct task *task)
{
    task->value.image = task->job.image;
    if (!(chain->stages->command->flags & TAKES_STACKS))
        task->value.image.count = 1;
    if (task->job.has_more_pictures || task->value.image.count < task->job.image.count)
        add_note(&task->item->notes, "only the first of its pictures was taken; -G takes them all");
    if (task->job.is_animated_png)
        add_note(&task->item->notes, "only the first picture of an animated PNG is read; ffmpeg can extract the rest");
}

struct flows decode_tasks(struct worker *worker, struct task *tasks, size_t count)
{
    if (needs_pixels(worker))
        decode(worker, tasks, count);
    struct flows flows = {must(calloc(count, sizeof *flows.list)), 0};
    for (struct task *task = tasks; task < tasks + count; task++) {
        struct item *item = task->item;
        close_fetch(&task->fetch);
        if (awaits_decoding(task))
            take_first_picture(worker->engine->chain, task);
        const struct origin origin = {.path = item->entry.path,
                                      .number = item->ordinal,
                                      .format = task->job.format,
                                      .metadata = task->job.metadata,
                                      .place = item->entry.place,
                                      .size = item->size,
                                      .matrix = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
        if (!is_live(item))
            continue;
        flows.list[flows.count] = start_flow(item, origin, task->value);
        flows.list[flows.count++].draft = task->job.draft;
    }
    end_phase(worker, DECODING);
    return flows;
}

void drop_file(struct worker *worker, struct task *task)
{
    struct source_entry *entry = &task->item->entry;
    /* Idle blocks are unpinned oldest first. A JPEG's pages, which no encoder needs, had better not be the oldest. */
    if (task->job.format == GPUIMG_JPEG)
        gpuimg_free(worker->cx, task->job.file.data);
    else
        gi_free_file_buffer(worker->cx, task->job.file.data);
    task->job.file.data = NULL;
    if (entry->size >= LARGE_FILE && !task->item->status) {
        task->fetch.can_repeat = false;
        drop_bytes(entry);
    }
}

void end_tasks(struct worker *worker, struct task *tasks, size_t count, struct flows *flows)
{
    free_flows(worker->cx, flows);
    for (struct task *task = tasks; task < tasks + count; task++) {
        gpuimg_free(worker->cx, task->job.file.data);
        gpuimg_free(worker->cx, task->job.metadata);
    }
}

static void work(struct worker *worker, struct task *tasks, size_t count)
{
    struct flows flows = decode_tasks(worker, tasks, count);
    for (size_t i = 0; i < count; i++)
        drop_file(worker, &tasks[i]);
    run_stages(worker, (struct stage_range){.end = worker->engine->chain->length, .makes_products = true}, &flows);
    end_tasks(worker, tasks, count, &flows);
}

static bool can_repeat(const struct task *task)
{
    const struct stage *ordered = ordered_stage(task->item->pass->engine->chain);
    return task->fetch.can_repeat && !(ordered && has_passed(ordered->sequence, task->item));
}

/* An item that has failed on the way must still let the next one by. */
static void pass_ordered_stages(struct worker *worker, struct item *item)
{
    const struct chain *chain = worker->engine->chain;
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++) {
        if (stage->sequence && !has_passed(stage->sequence, item)) {
            wait_for_earlier_items(stage->sequence, &worker->engine->pool, item);
            look_back_from(stage, item);
            let_next_item_pass(stage->sequence);
        }
        if (lookahead_of(stage) && waits_for_later_items(item))
            break;
    }
}

static void stop_if_rest_is_useless(struct item *item)
{
    const struct chain *chain = item->pass->engine->chain;
    const struct stage *measuring = first_stage_that_is(chain, NEEDS_FIRST_IMAGE), *gathering = gathering_stage(chain);
    if (item->status && item->ordinal == 0 && measuring)
        halt(item->pass, measuring->command->name, "stopped, since every frame is measured from the first");
    else if (item->status == GPUIMG_NOMEM && gathering)
        halt(item->pass, gathering->command->name, "stopped, since the result would lack that image");
}

struct pass image_pass(const struct chain *chain, size_t expected)
{
    return (struct pass){.open = open_task,
                         .read = read_task,
                         .work = work,
                         .can_repeat = can_repeat,
                         .leave = pass_ordered_stages,
                         .commit = stop_if_rest_is_useless,
                         .expected = expected,
                         .lookahead = lookahead_of(stage_that_looks_ahead(chain)),
                         .forms_groups = !ordered_stage(chain),
                         .unit = "images",
                         .expected_steps = expected};
}
