/* Times what is queued on a GPU context's stream. A failure ends the program. */
#ifndef TIMING_H
#define TIMING_H

#include "gpuimg.h"

struct work; /* each program's own */

void require_cuda(int error);
/* The median in microseconds, from a cold L2 cache; or infinity if `run` returns nonzero, as it cannot do the work. */
double time_call(gpuimg_ctx *cx, int (*run)(const struct work *w), const struct work *w);
/* Likewise for a call that waits for the GPU, but only to the end of the work that it last waits for. That leaves out
 * the host's waking, which neither a copy nor a call that only queues is charged. */
double time_until_last_wait(gpuimg_ctx *cx, int (*run)(const struct work *w), const struct work *w);

#endif
