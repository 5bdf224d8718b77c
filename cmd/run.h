/* Takes one value through the stages of a prepared chain. Many threads do so at once. */
#ifndef RUN_H
#define RUN_H

#include "chain.h"

/* Replaces `value` by the last stage's result, and draws that in `plot` if there is a -P. A source that is gathered
 * starts at the stage that gathers, and gets the first input's format and profile.
 * `*why`, which starts as NULL, becomes a message to free: the cause of a failure, or a note. */
int run_chain(const struct chain *chain, gpuimg_ctx *cx, struct source *source, struct value *value, gpuimg_image *plot,
              char **why);

#endif
