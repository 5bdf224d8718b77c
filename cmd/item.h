#ifndef ITEM_H
#define ITEM_H

#include "sets.h"

/* What a run writes: the result, and with -P a drawing of it. */
enum role { RESULT, PLOT, ROLE_COUNT };

/* What an item has for one output. */
struct product {
    char *path;           /* in an output directory */
    gpuimg_bytes content; /* what is still to be written */
    void *copy;           /* holds `content`, if that must outlast the worker's run */
    int write_error;      /* an errno */
};

/* A piece of the matching: some rows of one set against a range of others. */
struct share {
    size_t query, first_train, train_count; /* with no trains, it stands for the header */
    int first_row, row_count;
    int threads;
    size_t bytes; /* that its results are expected to take */
    size_t steps; /* of progress: pairs of sets, or a collection's queries */
};

/* One image on its way from the list to its output, or a share of the matching. It owns what its `char *` members point
 * to. */
struct item {
    /* From the producer */
    size_t number;
    const char *path; /* "-" for an image cut from stdin */
    const char *name; /* under the output directory */
    char *frame_name; /* `name`, for an image from stdin */
    size_t frame;     /* its place in the stream, from 0 */
    uint8_t *bytes;   /* a file that cannot be read again, from malloc */
    size_t size;
    int device;            /* of several GPUs, the worker puts its own */
    bool is_contested;     /* its output is written in order, since another input may want that name */
    bool is_another_shard; /* here only to keep its output's name from a later input */

    bool is_gathered; /* it comes after the inputs, for the one result of them all */
    bool is_share;
    struct share share;

    /* From the worker */
    struct set set; /* of an operand of match */
    bool is_skipped;
    struct product products[ROLE_COUNT];
    int status;
    char *message;  /* why it failed, or else a note */
    int note_topic; /* below NOTE_TOPICS; a run gives one note on each */

    /* The queue's */
    size_t drawn;
    bool is_finished;
};

enum { NOTE_TOPICS = 2 * (GPUIMG_C64 + 1) };

#endif
