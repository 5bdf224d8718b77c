#include "ops/geometry/warp.h"
#include "cpu/cpu.h"

enum { PIECE = 128, MOST_TAPS = 4 };

struct job {
    const struct gi_warping *plan;
    const gpuimg_image *in, *out;
};

#define GI_TEMPLATE "cpu/geometry/warp_tmpl.h"
#include "real.h"

/* With alpha, the neighbours of a piece are gathered as whole pixels, and then weighed for many outputs at once. */
struct neighbours {
    uint32_t pixels[MOST_TAPS][MOST_TAPS][2 * PIECE];
};

GI_INLINE void gather(struct neighbours *restrict to, const struct taps_f32 axes[2], gpuimg_image in, size_t pixel_size,
                      int taps, int count)
{
    for (int x = 0; x < count; x++) {
        GI_UNROLL
        for (int j = 0; j < taps; j++) {
            const char *row = gi_row(&in, axes[1].at[j][x]);
            GI_UNROLL
            for (int i = 0; i < taps; i++)
                memcpy((char *)to->pixels[j][i] + x * pixel_size, row + axes[0].at[i][x] * pixel_size, pixel_size);
        }
    }
}

GI_INLINE void weigh(float *restrict to, const struct neighbours *from, const struct taps_f32 axes[2],
                     struct gi_weighting weighting, gpuimg_type type, int channels, int taps, int count)
{
    float sums[4][PIECE] = {{0}};
    for (int j = 0; j < taps; j++) {
        float row_sums[4][PIECE] = {{0}};
        for (int i = 0; i < taps; i++) {
            for (int x = 0; x < count; x++) {
                float pixel[4];
                GI_UNROLL
                for (int c = 0; c < channels; c++)
                    pixel[c] = (float)gi_channel_at(from->pixels[j][i], type, channels, x, c);
                gi_premultiply_pixel_f32(pixel, channels, (float)gi_type_white(type));
                GI_UNROLL
                for (int c = 0; c < channels; c++)
                    row_sums[c][x] = fmaf(axes[0].weights[i][x], pixel[c], row_sums[c][x]);
            }
        }
        for (int c = 0; c < channels; c++)
            for (int x = 0; x < count; x++)
                sums[c][x] = fmaf(axes[1].weights[j][x], row_sums[c][x], sums[c][x]);
    }
    for (int x = 0; x < count; x++) {
        const float inverse = gi_inverse_opacity_f32(weighting, sums[channels - 1][x]);
        GI_UNROLL
        for (int c = 0; c < channels; c++)
            to[x * channels + c] = c < channels - 1 ? sums[c][x] * inverse : sums[c][x];
    }
}

GI_INLINE void warp_piece_by_alpha(float *to, const struct taps_f32 axes[2], const struct job *job, gpuimg_type type,
                                   int channels, int count)
{
    struct neighbours neighbours;
    const size_t pixel_size = (size_t)gi_type_size(type) * channels;
    if (job->plan->taps == 2)
        gather(&neighbours, axes, *job->in, pixel_size, 2, count);
    else
        gather(&neighbours, axes, *job->in, pixel_size, 4, count);
    weigh(to, &neighbours, axes, job->plan->weighting, type, channels, job->plan->taps, count);
}

GI_VECTORIZED static void warp_rows_by_alpha(const void *argument, int begin, int end, void *scratch)
{
    const struct job *job = argument;
    const gpuimg_image *out = job->out;
    struct taps_f32 axes[2] = {0};
    for (int y = begin; y < end; y++) {
        for (int left = 0; left < out->width; left += PIECE) {
            const int count = GI_MIN(PIECE, out->width - left);
            find_taps_f32(axes, job, left, y, count);
#define WARP(name, its_channels)                                                                                       \
    if (out->type == (name) && out->channels == (its_channels))                                                        \
        warp_piece_by_alpha(scratch, axes, job, name, its_channels, count);
            GI_ALPHA_LAYOUTS(WARP)
#undef WARP
            gi_store_row_f32(gi_sample(out, left * out->channels, y), out->type, scratch, count * out->channels);
        }
    }
}

int gi_warp_cpu(gpuimg_ctx *cx, const struct gi_warping *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    gi_task *task = plan->weighting.channels                         ? warp_rows_by_alpha
                    : gi_work_type(in->type, in->type) == GPUIMG_F32 ? warp_rows_f32
                                                                     : warp_rows_f64;
    return gi_parallel(cx, task, &(struct job){plan, in, out}, out->height,
                       (size_t)gi_row_samples(out) * plan->taps * plan->taps,
                       (size_t)GI_MIN(PIECE, out->width) * out->channels * sizeof(double));
}
