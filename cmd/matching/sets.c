#include "sets.h"

#include "../engine/images.h"
#include "../names.h"
#include "../report.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    ALIGNMENT = 64,         /* of rows that the library takes without a copy */
    MANY_TRAINS = 16,       /* for each thread */
    LONGEST_NARROWED = 128, /* that a GPU matches as bytes */
};

static gpuimg_image descriptors_of(const gpuimg_keypoints *keypoints)
{
    return (gpuimg_image){
        .data = keypoints->descriptors,
        .stride = gpuimg_type_size(keypoints->descriptor_type) * (size_t)keypoints->descriptor_length,
        .width = keypoints->descriptor_length,
        .height = (int)keypoints->count,
        .channels = 1,
        .count = 1,
        .type = keypoints->descriptor_type,
        .device = GPUIMG_CPU,
    };
}

static bool holds_whole_bytes(const gpuimg_image *matrix)
{
    bool are_whole = matrix->type == GPUIMG_F32;
    for (size_t row = 0; are_whole && row < (size_t)matrix->height; row++) {
        const float *values = (const float *)((const uint8_t *)matrix->data + row * matrix->stride);
        for (int k = 0; k < matrix->width; k++)
            are_whole &= (values[k] >= 0) & (values[k] <= UINT8_MAX) & (values[k] == rintf(values[k]));
    }
    return are_whole;
}

/* The types are the same, or u8 and f32. */
static void copy_row(void *restrict to, gpuimg_type type, const void *from, gpuimg_type from_type, int length)
{
    if (type == from_type) {
        memcpy(to, from, gpuimg_type_size(type) * (size_t)length);
    } else if (type == GPUIMG_U8) {
        for (int k = 0; k < length; k++)
            ((uint8_t *)to)[k] = (uint8_t)((const float *)from)[k];
    } else {
        for (int k = 0; k < length; k++)
            ((float *)to)[k] = ((const uint8_t *)from)[k];
    }
}

/* Copies what the set points to into memory of its own, with descriptors of `type`. False if there is no room. */
static bool move_set(struct set *set, gpuimg_type type)
{
    const gpuimg_image given = set->descriptors;
    const size_t row_size = gpuimg_type_size(type) * (size_t)given.width, stride = roundup(row_size, ALIGNMENT);
    const size_t rows = (size_t)given.height + set->copy_count;
    const size_t points_size = set->keypoints.count * sizeof(gpuimg_keypoint);
    void *memory;
    if (posix_memalign(&memory, ALIGNMENT, rows * stride + points_size + set->file.size + 1))
        return false;

    uint8_t *end = set->descriptors.data = memory;
    set->descriptors.stride = stride;
    set->descriptors.type = type;
    for (size_t row = 0; row < rows; row++, end += stride) {
        copy_row(end, type, (const uint8_t *)given.data + row * given.stride, given.type, given.width);
        memset(end + row_size, 0, stride - row_size);
    }
    if (set->keypoints.points)
        set->keypoints.points = memcpy(end, set->keypoints.points, points_size);
    if (set->file.size)
        set->file.data = memcpy(end + points_size, set->file.data, set->file.size);
    free(set->memory);
    set->memory = memory;
    return true;
}

/* Copies keypoints or a matrix out of a context's memory. Returns false if there is no room. */
static bool keep_set(struct set *set, const struct flow *flow, gpuimg_bytes file, bool may_be_bytes)
{
    const struct value *value = &flow->in;
    *set = (struct set){.is_usable = true, .copy_count = value->copy_count, .file = file};
    set->descriptors = value->kind == VALUE_KEYPOINTS ? descriptors_of(&value->keypoints) : value->image;
    if (value->kind == VALUE_KEYPOINTS) {
        set->format = flow->origin.format;
        set->keypoints = value->keypoints;
        set->keypoints.descriptors = NULL;
        set->keypoints.descriptor_length = 0;
    }
    set->is_narrowed =
        may_be_bytes && set->descriptors.width <= LONGEST_NARROWED && holds_whole_bytes(&set->descriptors);
    set->descriptors.height -= (int)set->copy_count;
    return move_set(set, set->is_narrowed ? GPUIMG_U8 : set->descriptors.type);
}

/* On a worker */

/* Where match is the first stage, an operand may hold features already. */
static struct charge read_operand(struct worker *worker, struct task *task)
{
    struct value *value = &task->value;
    load_task(worker, task);
    const gpuimg_bytes file = task->job.file;
    const bool may_be_set = is_live(task->item) && takes_sets(worker->engine->chain) && !task->item->entry.page_count;
    int status;
    if (may_be_set && gpuimg_holds_keypoints(file)) {
        value->kind = VALUE_KEYPOINTS;
        status = gpuimg_decode_keypoints(worker->cx, file, &value->keypoints);
    } else if (may_be_set && gpuimg_holds_descriptors(file)) {
        value->kind = VALUE_DESCRIPTORS;
        status = gpuimg_decode_descriptors(worker->cx, file, &value->image);
    } else {
        return probe_task(worker, task);
    }
    if (status)
        fail_item(task->item, status, gpuimg_error(worker->cx));
    return (struct charge){0};
}

/* A picture that cannot be read a second time is kept with its features, for -P to draw on. */
static bool needs_file_later(const struct task *task)
{
    return task->item->pass->engine->sinks.plot && !task->fetch.version.path;
}

static void keep_features(const struct flow *flow, const struct task *task)
{
    struct item *item = flow->item;
    const struct sets *sets = item->pass->owner;
    struct set set = {0};
    if (flow->in.kind == VALUE_KEYPOINTS && !flow->in.keypoints.descriptor_length)
        fail_item(item, GPUIMG_INPUT,
                  "the keypoints have no descriptors; 'gpuimg orb -k' or 'gpuimg surf -k' adds them");
    else if (!keep_set(&set, flow, needs_file_later(task) ? task->job.file : (gpuimg_bytes){0}, sets->may_be_bytes))
        fail_item(item, GPUIMG_NOMEM, strerror(ENOMEM));
    else
        item->payload = duplicate(&set, sizeof set);
    if (item->payload && !set.descriptors.height && !set.copy_count)
        add_note(flow->notes, "has no keypoints, so nothing can match it");
}

static void find_features(struct worker *worker, struct task *tasks, size_t count)
{
    struct flows flows = decode_tasks(worker, tasks, count);
    for (struct task *task = tasks; task < tasks + count; task++)
        if (!needs_file_later(task))
            drop_file(worker, task);
    run_stages(worker, (struct stage_range){.end = worker->engine->chain->length, .makes_products = true}, &flows);
    const struct task *task = tasks;
    for (const struct flow *flow = flows.list; flow < flows.list + flows.count; flow++) {
        while (task->item != flow->item)
            task++;
        keep_features(flow, task);
    }
    end_tasks(worker, tasks, count, &flows);
    end_phase(worker, ENCODING);
}

/* In order */

static void add_set(struct item *item)
{
    struct sets *sets = item->pass->owner;
    const struct source_entry *entry = &item->entry;
    if (entry->has_no_picture)
        return;
    if (sets->count == sets->capacity) {
        sets->capacity = 2 * sets->capacity + 16;
        sets->list = must(reallocarray(sets->list, sets->capacity, sizeof *sets->list));
    }
    struct set *set = &sets->list[sets->count++];
    *set = item->payload ? *(struct set *)item->payload : (struct set){0};
    set->input = entry->input;
    set->path = entry->input->is_stream && !entry->member && entry->place ? formatted("-:%zu", entry->place)
                                                                          : must(strdup(entry->path));
    set->name = must(strdup(entry->name));
    set->printed = escaped(set->path);
}

/* On the main thread */

static bool take_operand(struct feed *feed, struct source_entry entry, int status, const char *why)
{
    struct pass *pass = feed->owner;
    const struct sets *sets = pass->owner;
    const bool is_train = sets->has_query && pass->engine->added && !entry.has_no_picture;
    return add_entry(pass, entry, status, why, is_train && !is_in_shard(entry.name, feed->chain->settings.shard));
}

static void feed_operands(struct pass *pass)
{
    struct engine *engine = pass->engine;
    struct sets *sets = pass->owner;
    for (size_t i = 0; i < engine->inputs.count && feed_input(pass, &engine->inputs.list[i], take_operand); i++) {
        /* No use in reading many trains for a query that is bad. */
        const bool is_worth_waiting =
            i == 0 && sets->has_query && engine->inputs.count > MANY_TRAINS * (size_t)engine->chain->settings.threads;
        sets->lacks_query =
            is_worth_waiting && (!queue_drain(&engine->queue) || !sets->count || !sets->list->is_usable);
        if (sets->lacks_query)
            return;
    }
}

/* Sets that do not go together are to be named by the types that they came with. */
static bool settle_type(struct sets *sets)
{
    int width = 0;
    bool are_alike = true;
    for (size_t i = 0; i < sets->count; i++) {
        const struct set *set = &sets->list[i];
        if (set->is_usable) {
            are_alike &= set->is_narrowed && (!width || set->descriptors.width == width);
            width = set->descriptors.width;
        }
    }
    sets->are_bytes = width && are_alike;
    for (size_t i = 0; !are_alike && i < sets->count; i++) {
        struct set *set = &sets->list[i];
        if (set->is_narrowed && !move_set(set, GPUIMG_F32)) {
            report("%s: %s", label_of(set->path), strerror(ENOMEM));
            sets->pass.engine->failed++;
            return false;
        }
        set->is_narrowed = false;
    }
    return true;
}

bool find_sets(struct engine *engine, struct sets *sets)
{
    struct pass *pass = &sets->pass;
    *pass = image_pass(engine->chain, is_open_ended(&engine->inputs) ? 0 : engine->inputs.count);
    pass->feed = feed_operands;
    pass->read = read_operand;
    pass->work = find_features;
    pass->commit = add_set;
    pass->owner = sets;
    return run_pass(engine, pass) && !sets->lacks_query && settle_type(sets);
}
