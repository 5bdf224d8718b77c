/* What -D auto goes by. It depends on the inputs and the cores, never on a clock, -j, -U or -S, so that a rerun
 * writes the same bytes. Nothing here touches CUDA. */
#ifndef AUTO_H
#define AUTO_H

#include "output.h"

/* The seconds that a GPU, once started, would save on one file or on all the listed ones. May be negative.
 * The second also charges for the plans of transforms, and is infinite if only a GPU can take those. */
double saving_on_file(gpuimg_ctx *cx, const struct output *output, gpuimg_bytes file);
double saving_on_inputs(gpuimg_ctx *cx, const struct output *output, const struct inputs *inputs);

/* The same for matching so many pairs of descriptors like those of `set`. */
double saving_on_matching(const gpuimg_image *set, double pairs);

/* The saving from which a GPU is worth starting. */
double saving_needed(void);

#endif
