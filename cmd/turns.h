/* How the items pass an ORDERED stage: one at a time, by number. Every item must take its turn, even one that has
 * failed, and a thread that waits for one must hold no other item. */
#ifndef TURNS_H
#define TURNS_H

#include "command.h"

#include <pthread.h>

struct turns {
    pthread_mutex_t lock;
    pthread_cond_t has_passed;
    size_t next;
    pthread_rwlock_t *floor; /* the crew's: given up while waiting, since an earlier item may need it alone */
    /* For the item whose turn it is */
    gpuimg_ctx *cx;
    void *state;
    struct source first; /* the item that began the state, with a copy of its profile */
};

/* The stage's state will live in `cx`. */
struct turns *open_turns(gpuimg_ctx *cx);
void await_turn(struct turns *turns, size_t number);
void pass_turn(struct turns *turns);
bool has_had_turn(struct turns *turns, size_t number);

#endif
