#include "worker.h"

#include "phases.h"
#include "read.h"
#include "report.h"
#include "write.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    COPIES = 3,            /* of its pixels that an item is charged for: a stage's input, its result and the file */
    RUN_BYTES = 192 << 20, /* of the budget, at which a run stops growing */
};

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
static void draw_on_budget(struct worker *worker, struct item *item, size_t bytes)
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

static void read_file(struct worker *worker, struct task *task, bool budgeted)
{
    struct stat about = {0};
    int fd = open(task->item->path, O_RDONLY);
    int status = fd < 0 || fstat(fd, &about) ? GPUIMG_IO : GPUIMG_OK;
    if (!status && budgeted)
        draw_on_budget(worker, task->item, (size_t)about.st_size);
    if (!status)
        status = read_all(worker->cx, fd, (size_t)about.st_size, PICTURE_OR_KEYPOINTS, &task->file);
    if (status)
        fail_item(task->item, status, describe_read_error(worker->cx, status));
    if (fd >= 0)
        close(fd);
    task->can_retry = S_ISREG(about.st_mode);
}

/* `budgeted` is false for a second attempt, which has the memory to itself. */
static void read_task(struct worker *worker, struct task *task, bool budgeted)
{
    struct item *item = task->item;
    *task = (struct task){.item = item,
                          .source = {.path = item->path, .number = item->number, .is_gathered = item->is_gathered},
                          .can_retry = true};
    int status = item->device == gpuimg_device(worker->cx) ? GPUIMG_OK : gpuimg_use_gpu(worker->cx, item->device);
    if (status) {
        fail_item(item, status, gpuimg_error(worker->cx));
        return;
    }
    if (item->is_share || item->is_gathered) {
        if (budgeted)
            draw_on_budget(worker, item, item->share.bytes);
        return;
    }
    if (item->bytes)
        task->file = (gpuimg_bytes){item->bytes, item->size};
    else
        read_file(worker, task, budgeted);
    if (item->status)
        return;

    status = identify(worker, task);
    if (status)
        fail_item(item, status, gpuimg_error(worker->cx));
    else if (budgeted && awaits_decoding(task) && !every_stage_is(worker->crew->chain, HEADER_ONLY))
        draw_on_budget(worker, item, bytes_to_process(worker->crew, &task->value.image));
    end_phase(worker, READING);
}

/* Runs */

/* Waits for the others to finish their runs, and takes back what memory they keep for reuse. */
static void clear_floor(struct crew *crew)
{
    pthread_rwlock_unlock(&crew->floor);
    pthread_rwlock_wrlock(&crew->floor);
    for (int i = 0; i < crew->chain->settings.threads; i++)
        if (crew->workers[i].cx)
            gpuimg_trim(crew->workers[i].cx);
}

static void share_floor(struct crew *crew)
{
    pthread_rwlock_unlock(&crew->floor);
    pthread_rwlock_rdlock(&crew->floor);
}

static void retry_alone(struct worker *worker, struct task *task)
{
    struct item *item = task->item;
    free(item->message);
    item->message = NULL;
    item->status = GPUIMG_OK;

    clear_floor(worker->crew);
    read_task(worker, task, false);
    compute(worker, task, 1);
    share_floor(worker->crew);
}

static void hand_over(struct worker *worker, struct task *task)
{
    struct crew *crew = worker->crew;
    for (int i = 0; i < crew->chain->length; i++) {
        struct turns *turns = crew->chain->stages[i].turns;
        if (turns && !has_had_turn(turns, task->item->number)) {
            await_turn(turns, task->item->number);
            pass_turn(turns);
        }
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
    const struct item *item = task->item;
    const struct stage *first = item->is_gathered ? gathering_stage(crew->chain) : ordered_stage(crew->chain);
    return item->status == GPUIMG_NOMEM && task->can_retry && !(first && has_had_turn(first->turns, item->number));
}

/* For an item that cannot be tried again, since it has had its turn or its bytes are gone. */
static void excuse_crowding(struct crew *crew, struct item *item, size_t under_way)
{
    if (under_way <= item->drawn)
        return;
    queue_lower_budget(crew->queue, under_way / 2);
    char *message = formatted("%s; other images were under way, so a lower -j may do", item->message);
    free(item->message);
    item->message = message;
}

static void finish_run(struct worker *worker)
{
    struct task *end = worker->run + worker->run_length;
    compute(worker, worker->run, worker->run_length);
    size_t under_way = worker->crew->queue->drawn;
    for (struct task *task = worker->run; task < end; task++) {
        if (deserves_retry(worker->crew, task))
            continue;
        if (task->item->status == GPUIMG_NOMEM)
            excuse_crowding(worker->crew, task->item, under_way);
        hand_over(worker, task);
    }
    for (struct task *task = worker->run; task < end; task++) {
        if (!task->item)
            continue;
        retry_alone(worker, task);
        if (!task->item->status) /* so it was only crowded out */
            queue_lower_budget(worker->crew->queue, under_way / 2);
        hand_over(worker, task);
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
    if (item->device != GPUIMG_CPU)
        item->device = worker->site->gpu;
    if (!item->status && !skip(worker->crew, item))
        read_task(worker, &task, true);
    worker->run[worker->run_length++] = task;
    worker->items += !item->is_skipped;
}

static size_t budget_per_worker(const struct crew *crew)
{
    return crew->queue->budget / (size_t)crew->chain->settings.threads;
}

/* Only JPEGs are decoded by the GPU. Other pixels wait in the host's memory, and gain less from a long run. */
static bool is_run_full(const struct worker *worker)
{
    size_t enough = MIN(RUN_BYTES, budget_per_worker(worker->crew) / 2); /* so that its last item still fits */
    bool is_jpeg = worker->run[worker->run_length - 1].source.format == GPUIMG_JPEG;
    return worker->run_bytes >= (is_jpeg ? enough : enough / 2);
}

/* A run is one item on the CPU, or where items take turns. Else it is this worker's share of those that are there: it
 * never waits to fill. */
static void take_run(struct worker *worker, struct item *item)
{
    struct crew *crew = worker->crew;
    size_t threads = (size_t)crew->chain->settings.threads, present = queue_length(crew->queue);
    size_t longest = item->device == GPUIMG_CPU || item->is_share || ordered_stage(crew->chain)
                         ? 1
                         : MIN(present / threads, MAX_RUN);
    size_t side_by_side = item->is_gathered ? 1 : MIN(crew->expected ? crew->expected : present, threads);
    gpuimg_set_threads(worker->cx, item->is_share ? item->share.threads : (int)(threads / side_by_side));
    do
        add_to_run(worker, item);
    while (worker->run_length < longest && !is_run_full(worker) && (item = queue_take(crew->queue, false)));
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    for (struct item *item; (item = queue_take(crew->queue, true));) {
        pthread_rwlock_rdlock(&crew->floor);
        if (!worker->cx)
            worker->cx = open_context(&crew->chain->settings);
        if (item->is_gathered) { /* which gets no second try */
            clear_floor(crew);
            share_floor(crew);
        }
        worker->phase_start = seconds_now();
        take_run(worker, item);
        bool exceeds_share = worker->run_bytes > budget_per_worker(crew);
        finish_run(worker);
        gpuimg_reset(worker->cx);
        if (exceeds_share)
            gpuimg_trim(worker->cx);
        pthread_rwlock_unlock(&crew->floor);
    }
    return NULL;
}

void init_crew(struct crew *crew, struct sites sites, struct queue *queue, struct outputs *outputs, size_t expected)
{
    const struct chain *chain = sites.list->chain;
    *crew = (struct crew){
        .chain = chain,
        .sites = sites,
        .queue = queue,
        .outputs = outputs,
        .expected = expected,
        .workers = must(calloc((size_t)chain->settings.threads, sizeof *crew->workers)),
        .floor = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    };
    for (int i = 0; i < chain->length; i++)
        if (chain->stages[i].turns)
            chain->stages[i].turns->floor = &crew->floor;
}

void grow_crew(struct crew *crew)
{
    if (crew->size == crew->chain->settings.threads)
        return;
    struct worker *worker = &crew->workers[crew->size];
    worker->crew = crew;
    worker->site = &crew->sites.list[crew->size % crew->sites.count];
    int error = pthread_create(&worker->thread, NULL, work, worker);
    if (!error) {
        crew->size++;
    } else if (crew->size == 0) {
        report("cannot start a thread: %s; free some memory, or raise the limit on processes", strerror(error));
        exit(EXIT_FAILURE);
    }
}

void dismiss_crew(struct crew *crew)
{
    for (struct worker *worker = crew->workers; worker < crew->workers + crew->size; worker++) {
        pthread_join(worker->thread, NULL);
        worker->site->items += worker->items;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            crew->seconds[phase] += worker->seconds[phase];
        for (int decoder = 0; decoder < DECODER_COUNT; decoder++)
            crew->decoded[decoder] += worker->decoded[decoder];
    }
}
