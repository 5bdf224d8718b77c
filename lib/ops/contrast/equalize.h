/* The table that evens out the histogram of a grey image of u8. */
#ifndef GI_EQUALIZE_H
#define GI_EQUALIZE_H

#include "ops/statistics/histogram.h"

GI_BEGIN_C

/* From the numbers of pixels: up to and with this level, at the lowest level that occurs, and in all. The lowest level
 * becomes 0, unless it is the only one. */
GI_INLINE uint8_t gi_equalized(int level, uint64_t so_far, uint64_t lowest, uint64_t all)
{
    if (lowest == all)
        return (uint8_t)level;
    const uint64_t above_lowest = so_far ? so_far - lowest : 0;
    return (uint8_t)gi_saturate_f32((float)above_lowest * (UINT8_MAX / (float)(all - lowest)), 0, UINT8_MAX);
}

/* `table` has GI_LEVELS entries, on the context's device. */
int gi_equalizing_table_cpu(gpuimg_ctx *cx, const gpuimg_image *grey, uint8_t *table);
int gi_equalizing_table_gpu(gpuimg_ctx *cx, const gpuimg_image *grey, uint8_t *table);

GI_END_C
#endif
