#include "worker.h"

#include "read.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    COPIES = 3,            /* of its pixels that an item is charged for: a stage's input, its result and the file */
    RUN_BYTES = 192 << 20, /* of the budget, at which a run stops growing */
    LARGE_FILE = 64 << 20, /* not worth keeping in memory once decoded */
};

/* An item in a worker's hands. */
struct task {
    struct item *item;
    gpuimg_bytes file, profile;
    struct source source;
    struct value value;
    gpuimg_image plot;
    bool can_retry;
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    gpuimg_ctx *cx;
    struct task run[MAX_RUN];
    size_t run_length, run_bytes;
    double seconds[PHASE_COUNT], phase_start;
};

static void end_phase(struct worker *worker, enum phase phase)
{
    double now = seconds_now();
    worker->seconds[phase] += now - worker->phase_start;
    worker->phase_start = now;
}

static void fail(struct item *item, int status, const char *why)
{
    item->status = status;
    free(item->message);
    item->message = must(strdup(why));
}

static bool is_live(const struct task *task)
{
    return !task->item->status && !task->item->is_skipped;
}

static bool awaits_decoding(const struct task *task)
{
    return is_live(task) && task->value.kind == VALUE_IMAGE;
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
        if (job->status) {
            fail(task->item, job->status, job->message);
        } else {
            task->value.image = job->image;
            task->profile = job->profile;
            task->source.format = job->format;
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
    /* An image from stdin has no extension to keep. */
    if (output->destination == TO_DIRECTORY)
        product->path = output_path(output, item->name, item->frame_name ? 0 : task->source.format, format);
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
        job->profile = task->profile;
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
            fail(item, job->status, job->message);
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
        fail(task->item, status, gpuimg_error(worker->cx));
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
        fail(item, GPUIMG_INPUT, "the keypoints have no descriptors; 'gpuimg orb -k' or 'gpuimg surf -k' adds them");
    else if (!keep_set(&item->set, value, task->source.format, file))
        fail(item, GPUIMG_NOMEM, strerror(ENOMEM));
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
            item->status = run_chain(crew->chain, worker->cx, &task->source, &task->value, &task->plot, &item->message);
    }
    if (crew->chain->settings.verbose)
        gpuimg_wait(worker->cx); /* or the kernels' time would count as encoding; a failure shows there too */
}

static void match(struct worker *worker, struct task *task)
{
    struct item *item = task->item;
    struct outcome outcome = {0};
    item->status = match_share(worker->crew->matcher, worker->cx, &item->share, &outcome);
    item->message = outcome.why;
    task->value = (struct value){VALUE_TEXT, .text = outcome.text};
    task->plot = outcome.plot;
    task->source.format = outcome.format;
}

/* A share is alone in its run. */
static void compute(struct worker *worker, struct task *tasks, size_t count)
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

/* Writes the product if it need not wait for its turn, and else makes sure that it lasts until then. */
static void deliver(struct crew *crew, struct output *output, struct item *item)
{
    struct product *product = &item->products[output->role];
    const uint8_t *encoded = product->content.data;
    if (encoded && product->path && !item->is_contested) {
        product->write_error = write_file(output, product->path, product->content);
        product->content = (gpuimg_bytes){0};
    } else if (encoded && !product->copy && !queue_is_oldest(crew->queue, item)) {
        product->content.data = product->copy = malloc(product->content.size);
        if (product->copy)
            memcpy(product->copy, encoded, product->content.size);
        else
            product->write_error = ENOMEM;
    }
    if (item->status == GPUIMG_DEVICE || stops_the_run(product->write_error))
        queue_stop(crew->queue);
}

/* Reading */

static void finish_run(struct worker *worker);

/* A worker that waits for the budget must hold no other item, since that may be the oldest. */
static void draw(struct worker *worker, struct item *item, size_t bytes)
{
    struct crew *crew = worker->crew;
    if (!queue_draw(crew->queue, item, bytes, false)) {
        finish_run(worker);
        gpuimg_trim(worker->cx);
        pthread_rwlock_unlock(&crew->floor);
        queue_draw(crew->queue, item, bytes, true);
        pthread_rwlock_rdlock(&crew->floor);
        worker->phase_start = seconds_now();
    }
    worker->run_bytes += bytes;
}

/* Tells what the file holds. Only pictures are left to be decoded together. */
static int identify(struct worker *worker, struct task *task)
{
    struct value *value = &task->value;
    bool may_be_set = takes_sets(worker->crew->chain);
    if (may_be_set && gpuimg_holds_keypoints(task->file)) {
        value->kind = VALUE_KEYPOINTS;
        return gpuimg_decode_keypoints(worker->cx, task->file, &value->keypoints);
    }
    if (may_be_set && gpuimg_holds_descriptors(task->file)) {
        value->kind = VALUE_DESCRIPTORS;
        return gpuimg_decode_descriptors(worker->cx, task->file, &value->image);
    }
    return gpuimg_probe(worker->cx, task->file, &task->source.format, &value->image);
}

static size_t bytes_to_process(const struct crew *crew, const gpuimg_image *shape)
{
    gpuimg_type type = crew->outputs->list[RESULT].outlook.plans ? GPUIMG_C64 : shape->type;
    return COPIES * gpuimg_type_size(type) * shape->width * shape->height * shape->channels * shape->count;
}

/* `budgeted` is false for a second attempt, which has the memory to itself. */
static void read_task(struct worker *worker, struct task *task, bool budgeted)
{
    struct item *item = task->item;
    *task = (struct task){.item = item, .source = {.path = item->path, .number = item->number}, .can_retry = true};
    if (item->is_share) {
        if (budgeted)
            draw(worker, item, item->share.bytes);
        return;
    }
    if (item->bytes) {
        task->file = (gpuimg_bytes){item->bytes, item->size};
    } else {
        struct stat status = {0};
        int fd = open(item->path, O_RDONLY);
        int error = fd < 0 || fstat(fd, &status) ? errno : 0;
        if (!error && budgeted)
            draw(worker, item, (size_t)status.st_size);
        if (!error)
            error = read_all(worker->cx, fd, (size_t)status.st_size, &task->file);
        if (fd >= 0)
            close(fd);
        task->can_retry = S_ISREG(status.st_mode);
        if (error)
            fail(item, error == ENOMEM ? GPUIMG_NOMEM : GPUIMG_IO, strerror(error));
    }
    if (item->status)
        return;

    int status = identify(worker, task);
    if (status)
        fail(item, status, gpuimg_error(worker->cx));
    else if (budgeted && awaits_decoding(task) && !every_stage_is(worker->crew->chain, HEADER_ONLY))
        draw(worker, item, bytes_to_process(worker->crew, &task->value.image));
    end_phase(worker, READING);
}

/* Runs */

/* Waits for the others to finish their runs, and takes back what memory they keep for reuse. */
static void retry_alone(struct worker *worker, struct task *task)
{
    struct crew *crew = worker->crew;
    struct item *item = task->item;
    free(item->message);
    item->message = NULL;
    item->status = GPUIMG_OK;

    pthread_rwlock_unlock(&crew->floor);
    pthread_rwlock_wrlock(&crew->floor);
    for (int i = 0; i < crew->chain->settings.threads; i++)
        if (crew->workers[i].cx)
            gpuimg_trim(crew->workers[i].cx);
    read_task(worker, task, false);
    compute(worker, task, 1);
    pthread_rwlock_unlock(&crew->floor);
    pthread_rwlock_rdlock(&crew->floor);
}

static void hand_over(struct worker *worker, struct task *task)
{
    struct crew *crew = worker->crew;
    struct turns *turns = crew->chain->turns;
    if (turns && !has_had_turn(turns, task->item->number)) {
        await_turn(turns, task->item->number);
        pass_turn(turns);
    }
    const uint8_t *encoded[ROLE_COUNT] = {0};
    for (int role = 0; role < crew->outputs->count; role++) {
        const struct product *product = &task->item->products[role];
        encoded[role] = product->copy ? NULL : product->content.data;
        deliver(crew, &crew->outputs->list[role], task->item);
    }
    queue_finish(crew->queue, task->item);
    for (int role = 0; role < ROLE_COUNT; role++)
        gpuimg_free(worker->cx, encoded[role]);
    end_phase(worker, WRITING);
    task->item = NULL;
}

static bool deserves_retry(const struct crew *crew, const struct task *task)
{
    struct turns *turns = crew->chain->turns;
    return task->item->status == GPUIMG_NOMEM && task->can_retry && !(turns && has_had_turn(turns, task->item->number));
}

static void finish_run(struct worker *worker)
{
    struct task *end = worker->run + worker->run_length;
    compute(worker, worker->run, worker->run_length);
    for (struct task *task = worker->run; task < end; task++)
        if (!deserves_retry(worker->crew, task))
            hand_over(worker, task);
    for (struct task *task = worker->run; task < end; task++) {
        if (task->item) {
            retry_alone(worker, task);
            hand_over(worker, task);
        }
    }
    worker->run_length = worker->run_bytes = 0;
}

/* For -U and -S. A file that inputs share is written afresh, so none of them can be left out of it. */
static bool skip(const struct crew *crew, struct item *item)
{
    const struct outputs *outputs = crew->outputs;
    bool may_resume = crew->chain->settings.resume && !item->frame_name && !count_outputs(outputs, TO_FILE);
    item->is_skipped = item->is_another_shard || (may_resume && is_up_to_date(outputs, item->path, item->name));
    for (int role = 0; item->is_skipped && role < outputs->count; role++)
        if (outputs->list[role].destination == TO_DIRECTORY)
            item->products[role].path = expected_output_path(&outputs->list[role], item->name);
    return item->is_skipped;
}

static void add_to_run(struct worker *worker, struct item *item)
{
    struct task task = {.item = item};
    if (!item->status && !skip(worker->crew, item)) {
        int status = item->device == gpuimg_device(worker->cx) ? GPUIMG_OK : gpuimg_use_gpu(worker->cx, item->device);
        if (status)
            fail(item, GPUIMG_DEVICE, gpuimg_error(worker->cx));
        else
            read_task(worker, &task, true);
    }
    worker->run[worker->run_length++] = task;
}

/* A run is one item on the CPU, or where items take turns. Else it is this worker's share of those that are there: it
 * never waits to fill. */
static void take_run(struct worker *worker, struct item *item)
{
    struct crew *crew = worker->crew;
    size_t threads = (size_t)crew->chain->settings.threads, present = queue_length(crew->queue);
    size_t longest =
        item->device == GPUIMG_CPU || item->is_share || crew->chain->turns ? 1 : MIN(present / threads, MAX_RUN);
    size_t side_by_side = MIN(crew->expected ? crew->expected : present, threads);
    gpuimg_set_threads(worker->cx, item->is_share ? item->share.threads : (int)(threads / side_by_side));
    do
        add_to_run(worker, item);
    while (worker->run_length < longest && worker->run_bytes < RUN_BYTES && (item = queue_take(crew->queue, false)));
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    for (struct item *item; (item = queue_take(crew->queue, true));) {
        pthread_rwlock_rdlock(&crew->floor);
        if (!worker->cx)
            worker->cx = open_context(&crew->chain->settings);
        worker->phase_start = seconds_now();
        take_run(worker, item);
        bool exceeds_share = worker->run_bytes > crew->queue->budget / (size_t)crew->chain->settings.threads;
        finish_run(worker);
        gpuimg_reset(worker->cx);
        if (exceeds_share)
            gpuimg_trim(worker->cx);
        pthread_rwlock_unlock(&crew->floor);
    }
    return NULL;
}

void init_crew(struct crew *crew, const struct chain *chain, struct queue *queue, struct outputs *outputs,
               size_t expected)
{
    *crew = (struct crew){
        .chain = chain,
        .queue = queue,
        .outputs = outputs,
        .expected = expected,
        .workers = must(calloc((size_t)chain->settings.threads, sizeof *crew->workers)),
        .floor = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    };
    if (chain->turns)
        chain->turns->floor = &crew->floor;
}

void grow_crew(struct crew *crew)
{
    if (crew->size == crew->chain->settings.threads)
        return;
    struct worker *worker = &crew->workers[crew->size];
    worker->crew = crew;
    int error = pthread_create(&worker->thread, NULL, work, worker);
    if (!error) {
        crew->size++;
    } else if (crew->size == 0) {
        report("cannot start a thread: %s", strerror(error));
        exit(EXIT_FAILURE);
    }
}

void dismiss_crew(struct crew *crew)
{
    for (struct worker *worker = crew->workers; worker < crew->workers + crew->size; worker++) {
        pthread_join(worker->thread, NULL);
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            crew->seconds[phase] += worker->seconds[phase];
    }
}
