#include "ops/statistics/moments.h"
#include "cpu/cpu.h"

struct job {
    struct gi_bands bands;
    const gpuimg_image *in, *mask;
    struct gi_moments *out;
};

/* The members of gi_slot side by side, so that they fill vectors. */
struct slots {
    double count[GI_SLOTS], sum[GI_SLOTS], min[GI_SLOTS], max[GI_SLOTS];
    double pivot[GI_SLOTS], offsets[GI_SLOTS], squares[GI_SLOTS];
};

GI_INLINE struct gi_slot slot_at(const struct slots *s, int i)
{
    return (struct gi_slot){s->count[i], s->sum[i], s->min[i], s->max[i], s->pivot[i], s->offsets[i], s->squares[i]};
}

GI_INLINE void add_at(struct slots *s, int i, const double *samples, int count)
{
    const struct gi_slot slot = gi_add_to_slot(slot_at(s, i), samples, count);
    s->count[i] = slot.count;
    s->sum[i] = slot.sum;
    s->min[i] = slot.min;
    s->max[i] = slot.max;
    s->pivot[i] = slot.pivot;
    s->offsets[i] = slot.offsets;
    s->squares[i] = slot.squares;
}

GI_VECTORIZED static void add_to_slots(struct slots *restrict slots, const struct job *job, int y)
{
    const gpuimg_image *in = job->in;
    const uint8_t *mask = job->mask->data ? gi_row(job->mask, y) : NULL;
    double samples[GI_ROUND];
    for (int at = 0; at < gi_row_samples(in); at += GI_ROUND) {
        const int count = GI_MIN(GI_ROUND, gi_row_samples(in) - at), whole_turns = mask ? 0 : count / GI_TURN;
        gi_load_row_f64(samples, gi_sample(in, at, y), in->type, count);
        for (int slot = 0; slot < whole_turns; slot++)
            add_at(slots, slot, samples + slot * GI_TURN, GI_TURN);
        for (int i = whole_turns * GI_TURN; i < count; i++)
            if (!mask || mask[(at + i) / in->channels])
                add_at(slots, i / GI_TURN, samples + i, 1);
    }
}

static struct gi_moments merge_slots(const struct slots *slots)
{
    struct gi_moments moments[GI_SLOTS];
    for (int i = 0; i < GI_SLOTS; i++)
        moments[i] = gi_close_slot(slot_at(slots, i));
    for (int half = GI_SLOTS / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            moments[i] = gi_merge_moments(moments[i], moments[i + half]);
    return moments[0];
}

static void sum_bands(const void *argument, int begin, int end, void *slots)
{
    const struct job *job = argument;
    for (int band = begin; band < end; band++) {
        memset(slots, 0, sizeof(struct slots));
        for (int y = band * job->bands.rows; y < GI_MIN((band + 1) * job->bands.rows, job->in->height); y++)
            add_to_slots(slots, job, y);
        job->out[band] = merge_slots(slots);
    }
}

int gi_moments_cpu(gpuimg_ctx *cx, struct gi_bands bands, const gpuimg_image *in, const gpuimg_image *mask,
                   struct gi_moments *out)
{
    return gi_parallel(cx, sum_bands, &(struct job){bands, in, mask, out}, bands.count,
                       (size_t)bands.rows * gi_row_samples(in), sizeof(struct slots));
}
