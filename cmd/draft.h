/* Files that appear whole or not at all. Functions that return int return 0 or an errno. */
#ifndef DRAFT_H
#define DRAFT_H

#include "gpuimg.h"

#include <sys/queue.h>
#include <sys/stat.h>

/* A hidden file that takes its target's name once it is whole. A FIFO or a device is written in place.
 * It is named after its target and locked, so the next run to write that finds what a killed one left, without a
 * search, and can tell it from a live run's. The host is in the name too, since a lock may not reach other hosts. */
struct draft {
    int fd;
    char *target, *temporary; /* NULL in place */
    LIST_ENTRY(draft) link;
};

/* Has a signal or an exit remove the drafts first. Call it before any thread starts, CUDA's included. */
void guard_drafts(void);

/* `existing` is what stat(2) says of `path`, or NULL if there is nothing. */
int open_draft(struct draft *draft, const char *path, const struct stat *existing);
int publish_draft(struct draft *draft);
void discard_draft(struct draft *draft);

/* Whether drafts for the two paths would take the same name, in a directory that exists. */
bool same_target(const char *a, const char *b);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
