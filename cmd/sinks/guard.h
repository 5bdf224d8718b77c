/* An output never replaces an input, under whatever name, nor another output of the run. */
#ifndef GUARD_H
#define GUARD_H

#include "sink.h"

/* Write errors of our own, beside errno's. */
enum {
    WOULD_REPLACE_INPUT = -1,

    WOULD_GO_TO_TERMINAL = -2,
    WOULD_REPLACE_DRAWING = -3,
    WOULD_REPLACE_OUTPUT = -4,
    DOES_NOT_JOIN = -5,
    MEMBER_NAME_IS_TAKEN = -6,
};

bool is_an_input(struct sinks *sinks, const struct stat *status);
/* The write error if writing `path` would spoil another sink's one file, or its stdout. `existing` may be NULL. */
int check_other_sinks(const struct sink *sink, const char *path, const struct stat *existing);
/* The write error if another directory sink may give its pictures the same names. Both must exist. */
int check_other_directories(const struct sink *sink);
/* open_atomic_file, unless that would do one of these things, or send pixels to a terminal. Below an output
 * directory it makes the directories that are missing. */
int open_guarded(struct sink *sink, struct atomic_file *file, const char *path);

#endif
