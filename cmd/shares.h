/* The main thread's part in the second pass of match: it cuts the matching into shares as the workers take them. */
#ifndef SHARES_H
#define SHARES_H

#include "batch.h"

/* Also settles the device, and moves to it the descriptors that are used again and again. */
void deal_shares(struct batch *batch);

#endif
