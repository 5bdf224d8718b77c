#ifndef BATCH_H
#define BATCH_H

#include "commit.h"
#include "worker.h"

#include <signal.h>

/* Runs the chain on all its inputs and returns the exit status. `cx` holds the masks and operands. Call it once. */
int run_batch(struct chain *chain, gpuimg_ctx *cx);

/* Its steps, in their order, for a command that feeds the workers itself. */

struct batch {
    struct chain *chain;
    gpuimg_ctx *cx;
    struct inputs inputs;
    struct outputs outputs;
    const struct output *single; /* one that holds only one image, if any does */
    struct queue queue;
    struct crew crew;
    struct tally tally;
    struct sites sites;
    int device;    /* the first site's, or the CPU */
    bool may_move; /* -D auto has yet to find the GPU worth starting */
    double saving; /* by the GPU, on the inputs seen so far */
    size_t moved_at;
    char *gpu_trouble; /* why -D auto could not have the GPU */
    size_t added;      /* of this shard */
    bool has_too_many_images;
    gpuimg_bytes unread; /* taken from stdin, and yet to be cut into images */
    sighandler_t on_closed_pipe;
    double start;
};

/* Plans the outputs and lists the inputs. */
struct batch *open_batch(struct chain *chain, gpuimg_ctx *cx);
/* Readies the device, the outputs and the workers for `expected` items (0 if unknown). Reports a failure. */
bool start_batch(struct batch *batch, size_t expected);
/* These two return false once the run has stopped. */
bool add_item(struct batch *batch, struct item item);
bool add_stream(struct batch *batch, const struct input *input);
/* Tells -D auto of more seconds that a GPU would save. */
void expect_saving(struct batch *batch, double seconds);
/* Starts the progress line afresh. No item may be under way. */
void count_progress(struct batch *batch, size_t expected, const char *unit);
/* Waits for the workers, and returns the exit status. */
int end_batch(struct batch *batch);

#endif
