/* What a worker does to a run of items between reading and writing them. */
#ifndef PHASES_H
#define PHASES_H

#include "worker.h"

/* An item in a worker's hands. */
struct task {
    struct item *item;
    gpuimg_bytes file;
    struct source source;
    struct value value;
    gpuimg_image plot;
    bool can_retry;
};

struct worker {
    struct crew *crew;
    struct site *site;
    pthread_t thread;
    gpuimg_ctx *cx;
    struct task run[MAX_RUN];
    size_t run_length, run_bytes, items;
    double seconds[PHASE_COUNT], phase_start;
    size_t decoded[DECODER_COUNT];
};

void end_phase(struct worker *worker, enum phase phase);
void fail_item(struct item *item, int status, const char *why);
bool awaits_decoding(const struct task *task);

/* Decodes the tasks, runs the chain on them and encodes the results. */
void compute(struct worker *worker, struct task *tasks, size_t count);

#endif
