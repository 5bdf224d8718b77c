/* An item's last step, taken in the order of the inputs and by one thread at a time: messages, stdout, progress. */
#ifndef COMMIT_H
#define COMMIT_H

#include "output.h"
#include "queue.h"

struct tally {
    struct outputs *outputs;
    struct queue *queue;
    struct sets *sets; /* gets the operands of match */
    const char *unit;  /* of the counts */
    size_t expected;   /* 0 where it is not known */
    size_t written, skipped, failed;
    bool shows_progress;
    double start;
    bool is_noted[NOTE_TOPICS];
    bool is_halted; /* by a failure after which nothing more is written or reported */
    bool pipe_is_closed;
};

/* The queue's callback; `owner` is a struct tally. */
void commit_item(void *owner, struct item *item);

#endif
