/* Which device a run uses, and with -D auto when it moves from the CPU to a GPU. */
#ifndef CHOICE_H
#define CHOICE_H

#include <stdbool.h>
#include <stddef.h>

struct engine;

struct choice {
    int device;    /* the first GPU, or the CPU */
    int queues;    /* to each GPU that the job is worth */
    bool may_move; /* -D auto has yet to find the GPU worth starting */
    bool is_for_one_input;
    double saving;     /* by the GPU, on the work seen so far */
    char *moved_when;  /* for -v; NULL if that was before any work */
    char *gpu_trouble; /* why -D auto could not have the GPU */
    bool is_mixed;     /* as the survey found */
};

/* `expected` is the number of inputs, or 0 if that is not known. Reports a failure. */
bool choose_devices(struct engine *engine, size_t expected);
/* Tells -D auto of more seconds that a GPU would save. `occasion` says on what, as in "for the matching". */
__attribute__((format(printf, 3, 4))) void expect_saving(struct engine *engine, double seconds, const char *occasion,
                                                         ...);

#endif
