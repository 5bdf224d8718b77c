/* A parallel loop. Threads are started for each call: a batch runs one image a thread and never gets here,
 * and a lone image large enough to split hides the tens of microseconds. */
#include "cpu.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SAMPLES_PER_THREAD = 1 << 18, PIECES_PER_THREAD = 2 };

struct loop {
    gi_task *task;
    const void *job;
    int count, pieces;
    atomic_int next_piece;
};

struct member {
    struct loop *loop;
    void *scratch;
    pthread_t thread;
};

static void *take_pieces(void *argument)
{
    const struct member *self = argument;
    struct loop *loop = self->loop;
    /* A stronger order would hide from TSan two pieces that touch the same memory. */
    for (int64_t piece; (piece = atomic_fetch_add_explicit(&loop->next_piece, 1, memory_order_relaxed)) < loop->pieces;)
        loop->task(loop->job, (int)(piece * loop->count / loop->pieces),
                   (int)((piece + 1) * loop->count / loop->pieces), self->scratch);
    return NULL;
}

int gi_parallel(gpuimg_ctx *cx, gi_task *task, const void *job, int count, size_t cost, size_t scratch_size)
{
    double worthwhile = (double)count * (double)cost / SAMPLES_PER_THREAD;
    int threads = (int)fmax(1, fmin(worthwhile, GI_MIN(cx->threads, count)));
    struct loop loop = {task, job, count, threads > 1 ? GI_MIN(count, threads * PIECES_PER_THREAD) : 1, 0};

    gi_mark mark = gi_begin(cx);
    scratch_size = GI_ROUND_UP(scratch_size, GI_ALIGN);
    struct member *team = gpuimg_malloc(cx, threads * sizeof *team);
    char *scratch = team ? gpuimg_malloc(cx, threads * scratch_size) : NULL;
    if (!scratch)
        return gi_release(cx, mark, cx->status, NULL);
    for (int i = 0; i < threads; i++)
        team[i] = (struct member){.loop = &loop, .scratch = scratch + i * scratch_size};

    /* A thread that cannot start leaves its pieces to the others. */
    int started = 1;
    while (started < threads && !pthread_create(&team[started].thread, NULL, take_pieces, &team[started]))
        started++;
    take_pieces(&team[0]);
    for (int i = 1; i < started; i++)
        pthread_join(team[i].thread, NULL);
    return gi_release(cx, mark, GPUIMG_OK, NULL);
}
