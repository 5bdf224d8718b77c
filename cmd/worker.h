/* The threads that take runs of items from read to write, each on its own context. */
#ifndef WORKER_H
#define WORKER_H

#include "output.h"
#include "queue.h"
#include "sites.h"

enum phase { READING, DECODING, PROCESSING, ENCODING, WRITING, PHASE_COUNT };

enum decoder { ON_CORES, ON_GPU, DECODER_COUNT };

enum { MAX_RUN = 32 };

struct worker;

struct crew {
    const struct chain *chain;
    struct queue *queue;
    struct outputs *outputs;
    struct sites sites; /* which get the workers in turn */
    size_t expected;    /* items; 0 where it is not known */
    struct worker *workers;
    int size;                      /* started so far */
    pthread_rwlock_t floor;        /* shared by the workers at work; held alone to retry for memory */
    double seconds[PHASE_COUNT];   /* summed over the workers by dismiss_crew */
    size_t decoded[DECODER_COUNT]; /* files, likewise */
};

void init_crew(struct crew *crew, struct sites sites, struct queue *queue, struct outputs *outputs, size_t expected);
/* Starts one more worker, up to -j. Exits if there is none and none can be started. */
void grow_crew(struct crew *crew);
/* Waits for the workers to drain the queue, which must be closed. */
void dismiss_crew(struct crew *crew);

#endif
