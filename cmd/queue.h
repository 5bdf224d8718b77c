/* The ring through which items pass: one thread adds them, any takes them, and they are committed in their order.
 * A slot is free only once its item is committed, so a slow consumer stops the producer. */
#ifndef QUEUE_H
#define QUEUE_H

#include "item.h"

#include <pthread.h>

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_work, has_bytes;
    struct item *ring;
    size_t capacity;
    size_t added, taken, committed; /* the items so far */
    _Atomic size_t budget, drawn;   /* bytes; these two may be read without the lock */
    size_t ceiling;
    size_t read_ahead; /* bytes of stdin in items not yet taken */
    bool is_closed, is_stopped, is_committing;
    void (*commit)(void *owner, struct item *item);
    void *owner;
};

void queue_init(struct queue *queue, size_t capacity, size_t budget, void (*commit)(void *, struct item *),
                void *owner);
/* Waits for room. Returns false, and frees what the item holds, if the queue has been stopped. */
bool queue_add(struct queue *queue, struct item *item);
/* Waits until all that was added is committed. Returns false at once if the queue has been stopped. */
bool queue_drain(struct queue *queue);
/* No more will be added. */
void queue_close(struct queue *queue);
/* No more will be added or taken. What has been taken must still be finished. */
void queue_stop(struct queue *queue);
bool queue_is_stopped(struct queue *queue);

/* The next item; NULL at the end, or if there is none now and `wait` is false. */
struct item *queue_take(struct queue *queue, bool wait);
/* The items added and not yet committed. */
size_t queue_length(struct queue *queue);

/* Draws on the budget until the item is finished. The oldest item is never refused, so a thread that holds no other
 * item can wait without deadlock, and memory stays within the budget plus one item. */
bool queue_draw(struct queue *queue, struct item *item, size_t bytes, bool wait);
/* Lower the budget for good, or for a while: it then doubles about every 700 items, in case memory has come free. */
void queue_lower_ceiling(struct queue *queue, size_t bytes);
void queue_lower_budget(struct queue *queue, size_t bytes);

/* If so, queue_finish will commit the item before it returns. */
bool queue_is_oldest(struct queue *queue, const struct item *item);
/* Gives up the item, and commits all that are ready unless another thread is at it. */
void queue_finish(struct queue *queue, struct item *item);

#endif
