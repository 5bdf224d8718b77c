#include "phases.h"

#include "report.h"
#include "run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_FILE = 64 << 20 }; /* not worth keeping in memory once decoded */

void end_phase(struct worker *worker, enum phase phase)
{
    double now = seconds_now();
    worker->seconds[phase] += now - worker->phase_start;
    worker->phase_start = now;
}

void fail_item(struct item *item, int status, const char *why)
{
    item->status = status;
    free(item->message);
    item->message = must(strdup(why));
}

static bool is_live(const struct task *task)
{
    return !task->item->status && !task->item->is_skipped && task->value.kind != VALUE_NONE;
}

bool awaits_decoding(const struct task *task)
{
    return is_live(task) && task->value.kind == VALUE_IMAGE && !task->source.is_gathered;
}

/* The phases. Each passes over the tasks that have failed. */

static void decode(struct worker *worker, struct task *tasks, size_t count)
{
    gpuimg_decoding jobs[MAX_RUN], *job = jobs;
    for (struct task *task = tasks; task < tasks + count; task++)
        if (awaits_decoding(task))
            *job++ = (gpuimg_decoding){.file = task->file};
    if (job > jobs)
        gpuimg_decode(worker->cx, jobs, (size_t)(job - jobs));

    job = jobs;
    for (struct task *task = tasks; task < tasks + count; task++) {
        if (!awaits_decoding(task))
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): the same tasks as above */
        if (job->status) {
            fail_item(task->item, job->status, job->message);
        } else {
            task->value.image = job->image;
            task->source.profile = job->profile;
            task->source.format = job->format;
            worker->decoded[job->image.device == GPUIMG_CPU ? ON_CORES : ON_GPU]++;
        }
        job++;
    }
}

static void drop_file(struct worker *worker, struct task *task)
{
    struct item *item = task->item;
    gpuimg_free(worker->cx, task->file.data);
    if (task->file.size >= LARGE_FILE && !item->status) {
        task->can_retry &= !item->bytes;
        free(item->bytes);
        item->bytes = NULL;
    }
}

static void produce(const struct output *output, struct task *task, gpuimg_format format, gpuimg_bytes content)
{
    struct item *item = task->item;
    struct product *product = &item->products[output->role];
    product->content = content;
    bool has_own_name = !item->frame_name && !item->is_gathered; /* with an extension to keep */
    if (output->destination == TO_DIRECTORY)
        product->path = output_path(output, item->name, has_own_name ? task->source.format : 0, format);
}

static void encode_images(struct worker *worker, const struct output *output, struct task *tasks, size_t count)
{
    const struct settings *settings = &worker->crew->chain->settings;
    gpuimg_encoding jobs[MAX_RUN];
    struct task *owners[MAX_RUN];
    size_t live = 0;
    for (struct task *task = tasks; task < tasks + count; task++) {
        if (!is_live(task) || (output->role == PLOT && !task->plot.data))
            continue;
        gpuimg_encoding *job = &jobs[live];
        owners[live++] = task;
        *job = gpuimg_encoding_defaults();
        job->image = output->role == PLOT ? task->plot : task->value.image;
        job->profile = task->source.profile;
        job->format = choose_format(output, task->source.format, &job->image);
        job->quality = settings->quality;
        job->effort = settings->effort;
        job->black = settings->levels[0];
        job->white = settings->levels[1];
    }
    if (live)
        gpuimg_encode(worker->cx, jobs, live);

    for (size_t i = 0; i < live; i++) {
        const gpuimg_encoding *job = &jobs[i];
        struct item *item = owners[i]->item;
        if (job->status) {
            fail_item(item, job->status, job->message);
        } else {
            produce(output, owners[i], job->format, job->file);
            if (*job->message && !item->message) {
                item->message = must(strdup(job->message));
                item->note_topic = 2 * (int)job->image.type + job->image.alpha;
            }
        }
        gpuimg_free(worker->cx, job->image.data);
    }
}

static void encode_keypoints(struct worker *worker, const struct output *output, struct task *task)
{
    gpuimg_bytes file;
    int status = gpuimg_encode_keypoints(worker->cx, &task->value.keypoints, output->format, task->source.path, &file);
    if (status)
        fail_item(task->item, status, gpuimg_error(worker->cx));
    else
        produce(output, task, output->format, file);
    gpuimg_free(worker->cx, task->value.keypoints.points);
}

static void take_text(const struct output *output, struct task *task)
{
    char *text = task->item->products[output->role].copy = task->value.text;
    produce(output, task, 0, (gpuimg_bytes){(const uint8_t *)text, strlen(text)});
}

static void encode(struct worker *worker, const struct output *output, struct task *tasks, size_t count)
{
    if (output->kind == VALUE_IMAGE)
        encode_images(worker, output, tasks, count);
    for (struct task *task = tasks; task < tasks + count; task++) {
        if (is_live(task) && output->kind == VALUE_KEYPOINTS)
            encode_keypoints(worker, output, task);
        else if (is_live(task) && output->kind == VALUE_TEXT)
            take_text(output, task);
    }
}

/* An item that has failed writes nothing, not even what was ready. */
static void drop_products(struct worker *worker, struct item *item)
{
    for (struct product *product = item->products; product < item->products + ROLE_COUNT; product++) {
        gpuimg_free(worker->cx, product->content.data);
        free(product->path);
        free(product->copy);
        *product = (struct product){0};
    }
}

/* A picture that cannot be read a second time is kept with its features, for -P to draw on. */
static bool needs_file_later(const struct crew *crew, const struct task *task)
{
    return chain_gives(crew->chain) == VALUE_MATCHES && crew->chain->settings.plot &&
           (task->item->bytes || !task->can_retry);
}

static void keep_features(struct worker *worker, struct task *task)
{
    struct item *item = task->item;
    const struct value *value = &task->value;
    gpuimg_bytes file = needs_file_later(worker->crew, task) ? task->file : (gpuimg_bytes){0};
    if (value->kind == VALUE_KEYPOINTS && !value->keypoints.descriptor_length)
        fail_item(item, GPUIMG_INPUT,
                  "the keypoints have no descriptors; 'gpuimg orb -k' or 'gpuimg surf -k' adds them");
    else if (!keep_set(&item->set, value, task->source.format, file))
        fail_item(item, GPUIMG_NOMEM, strerror(ENOMEM));
}

static void process(struct worker *worker, struct task *tasks, size_t count)
{
    const struct crew *crew = worker->crew;
    if (!every_stage_is(crew->chain, HEADER_ONLY))
        decode(worker, tasks, count);
    for (struct task *task = tasks; task < tasks + count; task++)
        if (!needs_file_later(crew, task))
            drop_file(worker, task);
    end_phase(worker, DECODING);

    for (struct task *task = tasks; task < tasks + count; task++) {
        struct item *item = task->item;
        if (is_live(task))
            item->status =
                run_chain(worker->site->chain, worker->cx, &task->source, &task->value, &task->plot, &item->message);
    }
    if (crew->chain->settings.verbose)
        gpuimg_wait(worker->cx); /* or the kernels' time would count as encoding; a failure shows there too */
}

static void match(struct worker *worker, struct task *task)
{
    struct item *item = task->item;
    struct outcome outcome = {0};
    item->status = match_share(&worker->site->matcher, worker->cx, &item->share, &outcome);
    item->message = outcome.why;
    task->value = (struct value){VALUE_TEXT, .text = outcome.text};
    task->plot = outcome.plot;
    task->source.format = outcome.format;
}

/* A share is alone in its run. */
void compute(struct worker *worker, struct task *tasks, size_t count)
{
    const struct crew *crew = worker->crew;
    bool is_share = count && tasks->item->is_share;
    bool are_operands = !is_share && chain_gives(crew->chain) == VALUE_MATCHES;
    if (!is_share)
        process(worker, tasks, count);
    else if (is_live(tasks))
        match(worker, tasks);
    end_phase(worker, PROCESSING);

    for (struct task *task = tasks; are_operands && task < tasks + count; task++)
        if (is_live(task))
            keep_features(worker, task);
    for (int role = 0; !are_operands && role < crew->outputs->count; role++)
        encode(worker, &crew->outputs->list[role], tasks, count);
    for (struct task *task = tasks; task < tasks + count; task++)
        if (task->item->status)
            drop_products(worker, task->item);
    end_phase(worker, ENCODING);
}
