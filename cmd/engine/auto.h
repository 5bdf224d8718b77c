/* What -D auto goes by. It depends on the inputs and the cores, never on a clock, -j, -U or -S, so that a rerun
 * writes the same bytes. Nothing here touches CUDA. */
#ifndef AUTO_H
#define AUTO_H

#include "../sinks/sink.h"

/* Of all the listed files, as far as a few of their headers tell. */
struct survey {
    double on_one_queue; /* the seconds that a GPU would take with a single hardware queue */
    /* The seconds that a GPU, once started, would save. It may be negative, and is infinite if only a GPU can do the
     * job. */
    double saving;
    bool is_mixed; /* some files, but not most, take the GPU long to decode */
};

struct survey survey_inputs(gpuimg_ctx *cx, const struct sinks *sinks);
/* That saving for one picture of a stream. */
double saving_on_file(gpuimg_ctx *cx, const struct sinks *sinks, gpuimg_bytes file);
/* The saving from which a GPU is worth starting. */
double saving_needed(void);

#endif
