/* What -v says of a batch, once its workers are dismissed. */
#ifndef VERBOSE_H
#define VERBOSE_H

#include "batch.h"

void report_device(const struct batch *batch);
void report_times(const struct batch *batch);

#endif
