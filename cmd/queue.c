#include "queue.h"

#include "report.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MAX_READ_AHEAD = 64 << 20, RECOVERY_DIVISOR = 1024 };

void queue_init(struct queue *queue, size_t capacity, size_t budget, void (*commit)(void *, struct item *), void *owner)
{
    *queue = (struct queue){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_bytes = PTHREAD_COND_INITIALIZER,
        .ring = must(calloc(capacity, sizeof *queue->ring)),
        .capacity = capacity,
        .budget = budget,
        .ceiling = budget,
        .commit = commit,
        .owner = owner,
    };
}

static struct item *slot(struct queue *queue, size_t number)
{
    return &queue->ring[number % queue->capacity];
}

static void free_item(struct item *item)
{
    free(item->frame_name);
    free(item->bytes);
    free(item->set.memory);
    for (int role = 0; role < ROLE_COUNT; role++) {
        free(item->products[role].path);
        free(item->products[role].copy);
    }
    free(item->message);
}

static size_t length(const struct queue *queue)
{
    return queue->added - queue->committed;
}

/* The producer is woken for several slots at a time, not for each. */
static void offer_room(struct queue *queue)
{
    if (length(queue) <= queue->capacity * 3 / 4 && queue->read_ahead < MAX_READ_AHEAD)
        pthread_cond_signal(&queue->has_room);
}

bool queue_add(struct queue *queue, struct item *item)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_stopped && (length(queue) == queue->capacity || queue->read_ahead >= MAX_READ_AHEAD))
        pthread_cond_wait(&queue->has_room, &queue->lock);
    bool is_open = !queue->is_stopped;
    if (is_open) {
        item->number = queue->added++;
        *slot(queue, item->number) = *item;
        queue->read_ahead += item->size;
    }
    pthread_mutex_unlock(&queue->lock);
    if (is_open)
        pthread_cond_signal(&queue->has_work);
    else
        free_item(item);
    return is_open;
}

bool queue_drain(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_stopped && length(queue))
        pthread_cond_wait(&queue->has_room, &queue->lock);
    bool is_open = !queue->is_stopped;
    pthread_mutex_unlock(&queue->lock);
    return is_open;
}

static void announce(struct queue *queue, bool *flag)
{
    pthread_mutex_lock(&queue->lock);
    *flag = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
}

void queue_close(struct queue *queue)
{
    announce(queue, &queue->is_closed);
}

void queue_stop(struct queue *queue)
{
    announce(queue, &queue->is_stopped);
}

bool queue_is_stopped(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool is_stopped = queue->is_stopped;
    pthread_mutex_unlock(&queue->lock);
    return is_stopped;
}

struct item *queue_take(struct queue *queue, bool wait)
{
    pthread_mutex_lock(&queue->lock);
    while (wait && queue->taken == queue->added && !queue->is_closed && !queue->is_stopped)
        pthread_cond_wait(&queue->has_work, &queue->lock);
    struct item *item = NULL;
    if (queue->taken < queue->added && !queue->is_stopped) {
        item = slot(queue, queue->taken++);
        queue->read_ahead -= item->size;
        offer_room(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    return item;
}

size_t queue_length(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    size_t count = length(queue);
    pthread_mutex_unlock(&queue->lock);
    return count;
}

static bool can_draw(const struct queue *queue, const struct item *item, size_t bytes)
{
    return queue->drawn + bytes <= queue->budget || item->number == queue->committed;
}

bool queue_draw(struct queue *queue, struct item *item, size_t bytes, bool wait)
{
    pthread_mutex_lock(&queue->lock);
    while (wait && !can_draw(queue, item, bytes))
        pthread_cond_wait(&queue->has_bytes, &queue->lock);
    bool granted = can_draw(queue, item, bytes);
    if (granted) {
        queue->drawn += bytes;
        item->drawn += bytes;
    }
    pthread_mutex_unlock(&queue->lock);
    return granted;
}

void queue_lower_budget(struct queue *queue, size_t bytes)
{
    pthread_mutex_lock(&queue->lock);
    queue->budget = MIN(queue->budget, bytes);
    pthread_mutex_unlock(&queue->lock);
}

void queue_lower_ceiling(struct queue *queue, size_t bytes)
{
    pthread_mutex_lock(&queue->lock);
    queue->ceiling = MIN(queue->ceiling, bytes);
    queue->budget = MIN(queue->budget, bytes);
    pthread_mutex_unlock(&queue->lock);
}

bool queue_is_oldest(struct queue *queue, const struct item *item)
{
    pthread_mutex_lock(&queue->lock);
    bool is_oldest = item->number == queue->committed;
    pthread_mutex_unlock(&queue->lock);
    return is_oldest;
}

static void commit_ready(struct queue *queue)
{
    queue->is_committing = true;
    while (queue->committed < queue->taken && slot(queue, queue->committed)->is_finished) {
        struct item *item = slot(queue, queue->committed);
        pthread_mutex_unlock(&queue->lock);
        queue->commit(queue->owner, item);
        free_item(item);
        pthread_mutex_lock(&queue->lock);
        queue->drawn -= item->drawn;
        queue->committed++;
        queue->budget = MIN(queue->ceiling, queue->budget + queue->budget / RECOVERY_DIVISOR + 1);
        pthread_cond_broadcast(&queue->has_bytes);
        offer_room(queue);
    }
    queue->is_committing = false;
}

void queue_finish(struct queue *queue, struct item *item)
{
    size_t held = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        held += item->products[role].content.size;
    pthread_mutex_lock(&queue->lock);
    queue->drawn = queue->drawn - item->drawn + held;
    item->drawn = held;
    item->is_finished = true;
    pthread_cond_broadcast(&queue->has_bytes);
    if (!queue->is_committing)
        commit_ready(queue);
    pthread_mutex_unlock(&queue->lock);
}
