/* Contrast-limited adaptive histogram equalisation (Zuiderveld 1994), as OpenCV has it. Each tile's histogram is
 * clipped, what was clipped is shared out again, and the sums make a table. A pixel is looked up in the tables of the
 * four nearest tiles, which are weighted by how near their centres are. */
#ifndef GI_CLAHE_H
#define GI_CLAHE_H

#include "image.h"

GI_BEGIN_C

struct gi_clahe {
    gpuimg_image in;        /* u8 or u16. Tiles may reach past it, where it is mirrored */
    gpuimg_size grid, tile; /* in tiles, and in pixels */
    int levels;
    uint32_t most;             /* that a level may count */
    float scale;               /* from a sum of counts to a level */
    float per_column, per_row; /* tiles */
    void *tables;              /* of the input's type, tile after tile */
};

/* A table's entry, from the sum of the clipped counts up to and with that level. What does not share out evenly goes to
 * evenly spaced levels, from 0 on. */
GI_INLINE int gi_clahe_entry(const struct gi_clahe *plan, uint32_t level, uint32_t sum, uint32_t clipped)
{
    const uint32_t levels = plan->levels, rest = clipped % levels;
    const uint32_t spaced = rest ? level / (levels / rest) + 1 : 0;
    sum += clipped / levels * (level + 1) + GI_MIN(spaced, rest);
    return gi_saturate_f32((float)sum * plan->scale, 0, (float)(levels - 1));
}

/* The tiles between whose centres a pixel lies, along one axis. */
struct gi_tile_pair {
    int first, second;
    float share; /* of the second */
};

GI_INLINE struct gi_tile_pair gi_tiles_around(int position, float per_pixel, int tiles)
{
    const float at = (float)position * per_pixel - 0.5F, before = floorf(at);
    const struct gi_tile_pair between = {GI_MIN(GI_MAX((int)before, 0), tiles - 1), GI_MIN((int)before + 1, tiles - 1),
                                         at - before};
    return between;
}

GI_INLINE float gi_clahe_mix(float first, float second, float share)
{
    return first * (1 - share) + second * share;
}

int gi_clahe_cpu(gpuimg_ctx *cx, const struct gi_clahe *plan, const gpuimg_image *out);
int gi_clahe_gpu(gpuimg_ctx *cx, const struct gi_clahe *plan, const gpuimg_image *out);

GI_END_C
#endif
