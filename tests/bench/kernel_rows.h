/* What the kernel benchmark measures. */
#ifndef KERNEL_ROWS_H
#define KERNEL_ROWS_H

#include "bench.h"

struct row {
    const char *name;
    int (*run)(const struct work *w, gpuimg_image *out);
    gpuimg_type type;
    int channels, window;
    int traffic; /* the least bytes that a pixel takes, read plus written */
    const struct peer *npp;
    enum { OF_COPY, TIMES_NPP } against;
    double target; /* 0 for none */
};

extern const struct row rows[];
extern const size_t row_count;

#endif
