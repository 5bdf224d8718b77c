/* The extremes, sum and spread of samples, in f64 and in one order on both devices.
 *
 * The rows are cut into bands. In a band, sample i of each row goes to slot i % GI_SLOTS, in reading order. A slot sums
 * squares about its first sample, so a large mean costs no digits. Slots are then merged pairwise (Chan, Golub and
 * LeVeque 1979): each group of four from the left, and the groups by halves, the upper half into the lower. */
#ifndef GI_MOMENTS_H
#define GI_MOMENTS_H

#include "blend.h"

GI_BEGIN_C

enum { GI_SLOTS = 1024, GI_SLOT_GROUP = 4, GI_SLOT_GROUPS = GI_SLOTS / GI_SLOT_GROUP };

struct gi_moments {
    double count, sum;
    double pivot, offset; /* the mean, as one of the samples and the way from there, which keeps its last digits */
    double squares;       /* about the mean */
    double min, max;
};

/* All zeros to start with. */
struct gi_slot {
    double count, sum, min, max;
    double pivot, offsets, squares; /* the last two are sums about the first */
};

GI_INLINE struct gi_slot gi_add_to_slot(struct gi_slot slot, double x)
{
    const bool is_first = slot.count == 0;
    slot.pivot = is_first ? x : slot.pivot;
    slot.min = is_first ? x : gi_lesser_f64(slot.min, x);
    slot.max = is_first ? x : gi_greater_f64(slot.max, x);
    slot.count += 1;
    slot.sum += x;
    slot.offsets += x - slot.pivot;
    slot.squares = fma(x - slot.pivot, x - slot.pivot, slot.squares);
    return slot;
}

GI_INLINE struct gi_moments gi_close_slot(struct gi_slot slot)
{
    const double offset = slot.count > 0 ? slot.offsets / slot.count : 0;
    struct gi_moments moments = {slot.count, slot.sum, slot.pivot, offset, slot.squares - slot.offsets * offset,
                                 slot.min,   slot.max};
    return moments;
}

GI_INLINE struct gi_moments gi_merge_moments(struct gi_moments a, struct gi_moments b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    const double count = a.count + b.count, gap = (b.pivot - a.pivot) + (b.offset - a.offset),
                 step = gap * (b.count / count);
    struct gi_moments both = {count,
                              a.sum + b.sum,
                              a.pivot,
                              a.offset + step,
                              a.squares + b.squares + gap * step * a.count,
                              gi_lesser_f64(a.min, b.min),
                              gi_greater_f64(a.max, b.max)};
    return both;
}

struct gi_bands {
    int count, rows;
};

/* `mask` is as gi_mask_for gives it. `out` is on the host, and gets each band's moments. */
int gi_moments_cpu(gpuimg_ctx *cx, struct gi_bands bands, const gpuimg_image *in, const gpuimg_image *mask,
                   struct gi_moments *out);
int gi_moments_gpu(gpuimg_ctx *cx, struct gi_bands bands, const gpuimg_image *in, const gpuimg_image *mask,
                   struct gi_moments *out);

GI_END_C
#endif
