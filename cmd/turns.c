#include "turns.h"

#include "report.h"

#include <stdlib.h>

struct turns *open_turns(gpuimg_ctx *cx)
{
    struct turns *turns = must(malloc(sizeof *turns));
    *turns = (struct turns){.lock = PTHREAD_MUTEX_INITIALIZER, .has_passed = PTHREAD_COND_INITIALIZER, .cx = cx};
    return turns;
}

void await_turn(struct turns *turns, size_t number)
{
    pthread_mutex_lock(&turns->lock);
    bool must_wait = turns->next != number;
    if (must_wait)
        pthread_rwlock_unlock(turns->floor);
    while (turns->next != number)
        pthread_cond_wait(&turns->has_passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
    if (must_wait)
        pthread_rwlock_rdlock(turns->floor);
}

void pass_turn(struct turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->next++;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_broadcast(&turns->has_passed);
}

bool has_had_turn(struct turns *turns, size_t number)
{
    pthread_mutex_lock(&turns->lock);
    bool has_had = turns->next > number;
    pthread_mutex_unlock(&turns->lock);
    return has_had;
}
