/* What the kernel benchmark measures. */
#ifndef KERNEL_ROWS_H
#define KERNEL_ROWS_H

#include "bench.h"

struct row {
    const char *name;
    int (*run)(const struct work *w, gpuimg_image *out);
    gpuimg_type type;
    int channels, window;
    double traffic; /* the least bytes read and written, for each pixel of the input */
    const struct peer *npp;
    enum { OF_COPY, TIMES_NPP, TIMES_UNWEIGHTED } against;
    double target; /* 0 for none */
    struct resampling resampling;
    bool is_photograph; /* or else noise */
    bool is_mask;       /* 255 where that is above Otsu's level, and 0 elsewhere */
    bool is_opaque;     /* every fourth sample is 255 */
    bool waits;         /* for the GPU, to return numbers instead of an image */
};

extern const struct row rows[];
extern const size_t row_count;

#endif
