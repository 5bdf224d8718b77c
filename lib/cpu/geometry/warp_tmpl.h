#include "cpu/sample_tmpl.h"

/* Along one axis, where each output of a piece reads the input, and with what weights. */
struct REAL(taps) {
    int at[MOST_TAPS][PIECE];
    real weights[MOST_TAPS][PIECE];
};

/* All are first taken to be inside the picture, in a loop that vectorises. */
GI_INLINE void REAL(find_axis_taps)(struct REAL(taps) *restrict to, const double *restrict positions, int taps,
                                    int side, gpuimg_border border, int count)
{
    int outside = 0;
    for (int x = 0; x < count; x++) {
        const struct gi_footing footing = gi_footing_at(positions[x], taps);
        outside |= !gi_is_inside(footing, taps, side);
        GI_UNROLL
        for (int k = 0; k < taps; k++) {
            to->at[k][x] = footing.first + k;
            to->weights[k][x] = REAL(gi_neighbour_weight)(taps, k, (real)footing.fraction);
        }
    }
    for (int k = 0; k < taps && outside; k++)
        for (int x = 0; x < count; x++)
            REAL(gi_bring_inside)(&to->at[k][x], &to->weights[k][x], side, border);
}

/* Across, and then down. */
GI_VECTORIZED static void REAL(find_taps)(struct REAL(taps) axes[2], const struct job *job, int left, int y, int count)
{
    const struct gi_warping plan = *job->plan;
    double positions[2][PIECE];
    for (int x = 0; x < count; x++)
        gi_warp_position(&plan, left + x, y, &positions[0][x], &positions[1][x]);
    for (int axis = 0; axis < 2; axis++) {
        const int side = axis ? job->in->height : job->in->width;
        if (plan.taps == 1)
            REAL(find_axis_taps)(&axes[axis], positions[axis], 1, side, plan.border, count);
        else if (plan.taps == 2)
            REAL(find_axis_taps)(&axes[axis], positions[axis], 2, side, plan.border, count);
        else
            REAL(find_axis_taps)(&axes[axis], positions[axis], 4, side, plan.border, count);
    }
}

GI_INLINE void REAL(warp_piece)(real *restrict to, const struct REAL(taps) axes[2], gpuimg_image in, gpuimg_type type,
                                int taps, int count)
{
    const struct REAL(taps) *across = &axes[0], *down = &axes[1];
    for (int x = 0; x < count; x++) {
        for (int c = 0; c < in.channels; c++) {
            real sum = 0;
            GI_UNROLL
            for (int j = 0; j < taps; j++) {
                const void *row = gi_row(&in, down->at[j][x]);
                real row_sum = 0;
                GI_UNROLL
                for (int i = 0; i < taps; i++) {
                    const real sample = REAL(gi_sample_at)(row, type, across->at[i][x] * in.channels + c);
                    row_sum = REAL(gi_add_weighted)(row_sum, across->weights[i][x], sample, !gi_is_float(type));
                }
                sum = REAL(gi_add_weighted)(sum, down->weights[j][x], row_sum, !gi_is_float(type));
            }
            *to++ = sum;
        }
    }
}

GI_INLINE void REAL(warp_piece_of)(real *to, const struct REAL(taps) axes[2], const struct job *job, gpuimg_type type,
                                   int count)
{
    if (job->plan->taps == 1)
        REAL(warp_piece)(to, axes, *job->in, type, 1, count);
    else if (job->plan->taps == 2)
        REAL(warp_piece)(to, axes, *job->in, type, 2, count);
    else
        REAL(warp_piece)(to, axes, *job->in, type, 4, count);
}

GI_VECTORIZED static void REAL(warp_rows)(const void *argument, int begin, int end, void *scratch)
{
    const struct job *job = argument;
    const gpuimg_image *out = job->out;
    for (int y = begin; y < end; y++) {
        for (int left = 0; left < out->width; left += PIECE) {
            const int count = GI_MIN(PIECE, out->width - left);
            struct REAL(taps) axes[2];
            REAL(find_taps)(axes, job, left, y, count);
#define WARP(name, T, low, high)                                                                                       \
    if (out->type == (name) && 8 * gi_type_size(gi_work_type(name, name)) == REAL_BITS)                                \
        REAL(warp_piece_of)(scratch, axes, job, name, count);
            GI_SAMPLE_TYPES(WARP)
#undef WARP
            REAL(gi_store_row)(gi_sample(out, left * out->channels, y), out->type, scratch, count * out->channels);
        }
    }
}
