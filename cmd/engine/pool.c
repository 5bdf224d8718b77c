#include "pool.h"

#include "../report.h"
#include "engine.h"
#include "private/batching.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { WORKERS_PER_QUEUE = 3 }; /* that keep it fed; more would only make each one's groups smaller */

static int threads_of(const struct pool *pool)
{
    return pool->engine->chain->settings.threads;
}

void init_pool(struct pool *pool, struct engine *engine)
{
    const int threads = engine->chain->settings.threads;
    /* A group waits for its slowest file. In a mixed job most groups have one such, so more must be under way. */
    const bool is_mixed = engine->choice.is_mixed;
    const int useful = WORKERS_PER_QUEUE * (is_mixed ? 2 : 1) * engine->choice.queues * engine->devices.count;
    const int capacity = MAX(threads, MIN((is_mixed ? 3 : 2) * threads, useful));
    *pool = (struct pool){
        .engine = engine,
        .workers = must(calloc((size_t)capacity, sizeof *pool->workers)),
        .capacity = capacity,
        .pause = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    };
    sem_init(&pool->cores, 0, (unsigned)threads);
}

size_t workers_for(const struct pool *pool, const struct item *item)
{
    return (size_t)(item->device != GPUIMG_CPU && item->pass->forms_groups ? pool->capacity : threads_of(pool));
}

static void take_core(struct pool *pool)
{
    while (sem_wait(&pool->cores))
        continue;
}

static void lend_core_while_asleep(void *pool, bool is_asleep)
{
    if (is_asleep)
        sem_post(&((struct pool *)pool)->cores);
    else
        take_core(pool);
}

void begin_working(struct pool *pool)
{
    pthread_rwlock_rdlock(&pool->pause);
    take_core(pool);
}

void end_working(struct pool *pool)
{
    sem_post(&pool->cores);
    pthread_rwlock_unlock(&pool->pause);
}

void pause_other_workers(struct pool *pool)
{
    end_working(pool);
    pthread_rwlock_wrlock(&pool->pause);
    take_core(pool);
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->capacity; worker++) {
        if (worker->cx) {
            free_written_products(worker);
            gpuimg_trim(worker->cx);
        }
    }
}

void resume_other_workers(struct pool *pool)
{
    end_working(pool);
    begin_working(pool);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct engine *engine = worker->engine;
    while (has_items_in_hand(worker) || queue_await_work(&engine->queue)) {
        begin_working(&engine->pool);
        if (!worker->cx) {
            worker->tasks = must(calloc(MAX_GROUP, sizeof *worker->tasks));
            worker->cx = open_context(&engine->chain->settings);
            gi_on_sleep(worker->cx, lend_core_while_asleep, &engine->pool);
        }
        work_on_next_group(worker);
        end_working(&engine->pool);
    }
    return NULL;
}

void grow_pool(struct pool *pool, const struct item *item)
{
    if ((size_t)pool->size >= workers_for(pool, item))
        return;
    const struct devices *devices = &pool->engine->devices;
    struct worker *worker = &pool->workers[pool->size];
    worker->engine = pool->engine;
    worker->device = &devices->list[pool->size % devices->count];
    const int error = pthread_create(&worker->thread, NULL, run_worker, worker);
    if (!error) {
        pool->size++;
    } else if (pool->size == 0) {
        report("cannot start a thread: %s; free some memory, or raise the limit on processes", strerror(error));
        exit(EXIT_FAILURE);
    }
}

void join_workers(struct pool *pool)
{
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
        pthread_join(worker->thread, NULL);
        worker->device->items += worker->items;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            pool->effort.seconds[phase] += worker->effort.seconds[phase];
        pool->effort.decoded_on_gpu += worker->effort.decoded_on_gpu;
        pool->effort.decoded_on_cores += worker->effort.decoded_on_cores;
    }
}
