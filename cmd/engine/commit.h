/* An item's last step, taken in the items' order and by one thread at a time: messages, stdout, progress. */
#ifndef COMMIT_H
#define COMMIT_H

#include "engine.h"

/* The queue's callback. */
void commit_item(struct item *item);
/* For a pass's `commit`, or between passes: these say why, and stop the run. */
void halt(const struct pass *pass, const char *subject, const char *cause);
void halt_on_write_error(const struct pass *pass, const struct sink *sink, const char *path, int error);
void halt_on_gpu_failure(const struct pass *pass, int gpu, const char *cause);
void halt_if_archive_failed_late(const struct pass *pass);

#endif
