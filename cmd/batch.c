/* The main thread's part of a batch: it lists the inputs, picks the device, and feeds the workers. */
#include "batch.h"

#include "auto.h"
#include "claims.h"
#include "machine.h"
#include "report.h"
#include "verbose.h"
#include "write.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SLOTS_PER_THREAD = 2 * MAX_RUN,
    SLOTS_PER_CPU_THREAD = 16,
    BUDGET_DIVISOR = 4, /* of the machine's memory */
    GPU_BUDGET_DIVISOR = 2,
    STOP_CHECK_MS = 100,
};

enum { SHORT_JOB = 1000 }; /* inputs */

/* A card may be far smaller than its host, and what fails there for want of room is done again one item at a time. */
static void fit_budget_to_gpu(struct batch *batch)
{
    if (batch->device == GPUIMG_CPU || !batch->queue.ring || batch->crew.expected == 1)
        return;
    size_t smallest = SIZE_MAX;
    for (int i = 0; i < batch->sites.count; i++)
        smallest = MIN(smallest, memory_of(&batch->sites.list[i]));
    queue_lower_ceiling(&batch->queue, smallest / GPU_BUDGET_DIVISOR * (size_t)batch->sites.count);
}

void expect_saving(struct batch *batch, double seconds)
{
    batch->saving += seconds;
    if (!batch->may_move || batch->saving < saving_needed())
        return;
    batch->may_move = false;
    batch->moved_at = batch->added;
    if (gpuimg_use_gpu(batch->cx, 0) == GPUIMG_OK)
        batch->device = 0;
    else
        batch->gpu_trouble = must(strdup(gpuimg_error(batch->cx)));
    fit_budget_to_gpu(batch);
}

/* A GPU that would get no worker is not started, and an ORDERED stage keeps its state on one. */
static int most_gpus(const struct chain *chain, size_t expected)
{
    size_t threads = (size_t)chain->settings.threads;
    return ordered_stage(chain) ? 1 : (int)(expected ? MIN(expected, threads) : threads);
}

static bool choose_device(struct batch *batch, size_t expected)
{
    struct chain *chain = batch->chain;
    int wanted = every_stage_is(chain, HEADER_ONLY) ? GPUIMG_CPU : chain->settings.device;
    /* CUDA's default of eight queues to the GPU takes 0.1 s longer to set up than one, too long for a short job. */
    if (wanted != GPUIMG_CPU && batch->inputs.count < SHORT_JOB)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    if (wanted != ALL_GPUS)
        batch->sites = one_site(chain, batch->cx, MAX(wanted, 0));
    else if (!open_all_gpus(&batch->sites, chain, batch->cx, most_gpus(chain, expected)))
        return false;
    if (wanted >= 0 && gpuimg_use_gpu(batch->cx, wanted)) {
        report("gpu:%d: %s", wanted, gpuimg_error(batch->cx));
        return false;
    }
    batch->device = gpuimg_device(batch->cx);
    batch->may_move = wanted == DEVICE_AUTO;
    if (batch->may_move)
        expect_saving(batch, saving_on_inputs(batch->cx, &batch->outputs.list[RESULT], &batch->inputs));
    return true;
}

/* Feeding */

bool add_item(struct batch *batch, struct item item)
{
    item.device = batch->device;
    batch->added += !item.is_another_shard;
    grow_crew(&batch->crew);
    return queue_add(&batch->queue, &item);
}

/* A stream may be silent for ever, and a run that has stopped must not wait for it. */
static ptrdiff_t read_stdin(void *owner, void *buffer, size_t size)
{
    struct batch *batch = owner;
    if (batch->unread.size) {
        size = MIN(size, batch->unread.size);
        memcpy(buffer, batch->unread.data, size);
        batch->unread = (gpuimg_bytes){batch->unread.data + size, batch->unread.size - size};
        return (ptrdiff_t)size;
    }
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, STOP_CHECK_MS) == 0)
        if (queue_is_stopped(&batch->queue))
            return 0;
    return read(STDIN_FILENO, buffer, size);
}

static bool add_frame(struct batch *batch, struct item item)
{
    if (batch->may_move && item.bytes && (batch->added == 0 || every_stage_is(batch->chain, EXACT)))
        expect_saving(batch,
                      saving_on_file(batch->cx, &batch->outputs.list[RESULT], (gpuimg_bytes){item.bytes, item.size}));
    item.name = item.frame_name = formatted("%08zu", item.frame);
    bool is_wanted = item.status || is_in_shard(item.name, batch->chain->settings.shard);
    batch->has_too_many_images = is_wanted && item.bytes && batch->added && batch->single;
    if (is_wanted && !batch->has_too_many_images)
        return add_item(batch, item);
    free(item.frame_name);
    free(item.bytes);
    return !batch->has_too_many_images;
}

bool add_stream(struct batch *batch, const struct input *input)
{
    gpuimg_splitter *splitter = must(gpuimg_splitter_open(read_stdin, batch));
    bool is_open = true, has_ended = false;
    for (size_t frame = 0; is_open && !has_ended; frame++) {
        struct item item = {.path = input->path, .frame = frame, .is_contested = input->is_contested};
        item.status = gpuimg_splitter_next(batch->cx, splitter, &item.bytes, &item.size);
        has_ended = item.status || !item.bytes;
        if (item.status) {
            item.message = must(strdup(gpuimg_error(batch->cx)));
        } else if (has_ended && frame == 0) {
            item.status = GPUIMG_INPUT;
            item.message = must(strdup("holds no image; name a file, or pipe PNG, JPEG, PNM or NPY"));
        }
        if (item.status || item.bytes)
            is_open = add_frame(batch, item);
    }
    gpuimg_splitter_close(splitter);
    return is_open;
}

static bool add_input(struct batch *batch, const struct input *input)
{
    if (input->is_stream)
        return add_stream(batch, input);
    struct item item = {.path = input->path, .name = input_name(input), .is_contested = input->is_contested};
    item.is_another_shard = !is_in_shard(item.name, batch->chain->settings.shard);
    if (item.is_another_shard && !item.is_contested)
        return true;
    batch->has_too_many_images = !item.is_another_shard && batch->added && batch->single;
    return !batch->has_too_many_images && add_item(batch, item);
}

/* A result that lacks an input would pass for whole. */
static void add_gathered(struct batch *batch, const char *name)
{
    if (!queue_drain(&batch->queue))
        return;
    if (batch->tally.failed || batch->inputs.incomplete)
        report("%s: nothing is written, since it would not be of all the inputs; mend them, or leave them out", name);
    else
        add_item(batch, (struct item){.path = name, .name = name, .is_gathered = true});
}

/* Before and after */

/* Counts the files of this shard, and points to the last. */
static size_t count_files(const struct batch *batch, const struct input **last)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const struct input *input = &batch->inputs.list[i];
        if (!input->is_stream && is_in_shard(input_name(input), batch->chain->settings.shard)) {
            count++;
            *last = input;
        }
    }
    return count;
}

/* For -U with an output file. One that several inputs share is never kept: its age cannot say which it holds. */
static bool is_done(const struct batch *batch, const struct input *only)
{
    return batch->chain->settings.resume && count_outputs(&batch->outputs, TO_FILE) &&
           is_up_to_date(&batch->outputs, only->path, input_name(only));
}

struct batch *open_batch(struct chain *chain, gpuimg_ctx *cx)
{
    /* Never torn down: closing CUDA streams and freeing names one by one would only delay the exit. */
    static struct batch batch;
    batch = (struct batch){.chain = chain, .cx = cx, .start = seconds_now()};
    batch.tally = (struct tally){.outputs = &batch.outputs, .queue = &batch.queue, .start = batch.start};
    plan_outputs(&batch.outputs, chain, &batch.inputs);
    for (int role = 0; role < batch.outputs.count; role++)
        if (batch.outputs.list[role].holds_one_image && !gathering_stage(chain))
            batch.single = &batch.outputs.list[role];
    list_inputs(chain, &batch.inputs);
    return &batch;
}

void count_progress(struct batch *batch, size_t expected, const char *unit)
{
    struct tally *tally = &batch->tally;
    tally->expected = expected;
    tally->unit = unit;
    tally->written = tally->skipped = 0;
    tally->shows_progress =
        expected != 1 && isatty(STDERR_FILENO) && !(count_outputs(&batch->outputs, TO_STDOUT) && isatty(STDOUT_FILENO));
}

bool start_batch(struct batch *batch, size_t expected)
{
    struct outputs *outputs = &batch->outputs;
    /* Failed writes come back as errors, so that the run can stop in good order. */
    batch->on_closed_pipe = signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (count_outputs(outputs, TO_STDOUT) < outputs->count)
        guard_drafts();
    if (!choose_device(batch, expected) || !prepare_sites(&batch->sites) || !start_outputs(outputs))
        return false;

    count_progress(batch, expected, "images");
    size_t slots = batch->device == GPUIMG_CPU ? SLOTS_PER_CPU_THREAD : SLOTS_PER_THREAD;
    queue_init(&batch->queue, slots * (size_t)batch->chain->settings.threads, usable_memory() / BUDGET_DIVISOR,
               commit_item, &batch->tally);
    init_crew(&batch->crew, batch->sites, &batch->queue, outputs, expected);
    fit_budget_to_gpu(batch);
    return true;
}

int end_batch(struct batch *batch)
{
    queue_close(&batch->queue);
    dismiss_crew(&batch->crew);
    clear_progress();
    bool is_whole =
        end_outputs(&batch->outputs, !batch->tally.is_halted && !batch->has_too_many_images, batch->tally.failed);
    if (batch->has_too_many_images)
        refuse_several_images(batch->single);
    if (batch->chain->settings.verbose) {
        report_device(batch);
        report_times(batch);
    }
    if (batch->tally.pipe_is_closed) {
        signal(SIGPIPE, batch->on_closed_pipe);
        raise(SIGPIPE);
    }
    return is_whole && !batch->tally.failed && !batch->inputs.incomplete ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_batch(struct chain *chain, gpuimg_ctx *cx)
{
    struct batch *batch = open_batch(chain, cx);
    struct inputs *inputs = &batch->inputs;
    const struct input *last = NULL;
    size_t files = count_files(batch, &last);
    if (files > 1 && batch->single)
        refuse_several_images(batch->single);
    if (!inputs->has_stream && (!last || (files == 1 && is_done(batch, last))))
        return inputs->incomplete ? EXIT_FAILURE : EXIT_SUCCESS;
    mark_contested(&batch->outputs, inputs);

    if (!start_batch(batch, inputs->has_stream ? 0 : files))
        return EXIT_FAILURE;
    for (size_t i = 0; i < inputs->count; i++)
        if (!add_input(batch, &inputs->list[i]))
            break;
    if (gathering_stage(chain))
        add_gathered(batch, gathering_stage(chain)->command->name);
    return end_batch(batch);
}
