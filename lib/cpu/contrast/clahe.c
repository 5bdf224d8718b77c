#include "ops/contrast/clahe.h"
#include "cpu/cpu.h"

enum {
    COPIES = 4, /* of a histogram of u8, so that a run of equal samples does not wait on one counter */
    PIECE = 256,
    PATCH_ROWS = 32,
};

struct job {
    const struct gi_clahe *plan;
    const gpuimg_image *out;
};

GI_INLINE size_t level_at(const void *row, bool is_wide, size_t i)
{
    return is_wide ? ((const uint16_t *)row)[i] : ((const uint8_t *)row)[i];
}

GI_INLINE void count_tile(const struct gi_clahe *plan, bool is_wide, int tile, uint32_t *counts)
{
    const gpuimg_image *in = &plan->in;
    const int left = tile % plan->grid.width * plan->tile.width, top = tile / plan->grid.width * plan->tile.height;
    const int right = left + plan->tile.width, inside = GI_MIN(right, in->width);
    const size_t copies = is_wide ? 1 : COPIES;
    memset(counts, 0, plan->levels * copies * sizeof *counts);
    for (int y = top; y < top + plan->tile.height; y++) {
        const void *row = gi_row(in, gi_border_index(y, in->height, GPUIMG_REFLECT101));
        int x = left;
        for (; x + COPIES <= inside; x += COPIES)
            for (size_t k = 0; k < COPIES; k++)
                counts[level_at(row, is_wide, x + k) * copies + k % copies]++;
        for (; x < inside; x++)
            counts[level_at(row, is_wide, x) * copies]++;
        for (; x < right; x++)
            counts[level_at(row, is_wide, gi_border_index(x, in->width, GPUIMG_REFLECT101)) * copies]++;
    }
    for (size_t level = 0; !is_wide && level <= UINT8_MAX; level++) {
        const uint32_t *own = counts + level * COPIES;
        counts[level] = own[0] + own[1] + own[2] + own[3];
    }
}

static void make_tables(const void *argument, int begin, int end, void *scratch)
{
    const struct gi_clahe *plan = argument;
    const bool is_wide = plan->in.type == GPUIMG_U16;
    uint32_t *sums = scratch;
    for (int tile = begin; tile < end; tile++) {
        if (is_wide)
            count_tile(plan, true, tile, sums);
        else
            count_tile(plan, false, tile, sums);
        uint32_t sum = 0;
        for (int level = 0; level < plan->levels; level++)
            sums[level] = sum += GI_MIN(sums[level], plan->most);
        const uint32_t clipped = (uint32_t)plan->tile.width * plan->tile.height - sum;
        for (size_t level = 0, at = (size_t)tile * plan->levels; level < (size_t)plan->levels; level++, at++) {
            const int entry = gi_clahe_entry(plan, (uint32_t)level, sums[level], clipped);
            if (is_wide)
                ((uint16_t *)plan->tables)[at] = (uint16_t)entry;
            else
                ((uint8_t *)plan->tables)[at] = (uint8_t)entry;
        }
    }
}

/* The end of the positions from `first` on that lie between the same tiles, or `limit` if that is sooner. */
static int end_of_span(int first, int limit, float per_pixel, int tiles)
{
    const struct gi_tile_pair here = gi_tiles_around(first, per_pixel, tiles);
    for (int same = first + 1; same < limit;) { /* by bisection */
        const int middle = same + (limit - same) / 2;
        const struct gi_tile_pair there = gi_tiles_around(middle, per_pixel, tiles);
        if (there.first == here.first && there.second == here.second)
            same = middle + 1;
        else
            limit = middle;
    }
    return limit;
}

/* Pixels that lie between the same four tiles, at most PIECE wide. */
struct patch {
    gpuimg_rect area;
    const void *tables[4];
    float shares[PIECE]; /* of the tiles to the right */
};

GI_INLINE void describe_patch(const struct gi_clahe *plan, gpuimg_rect area, struct patch *patch)
{
    const struct gi_tile_pair down = gi_tiles_around(area.y, plan->per_row, plan->grid.height);
    const struct gi_tile_pair across = gi_tiles_around(area.x, plan->per_column, plan->grid.width);
    patch->area = area;
    for (int k = 0; k < 4; k++) {
        const size_t tile =
            (size_t)(k / 2 ? down.second : down.first) * plan->grid.width + (k % 2 ? across.second : across.first);
        patch->tables[k] = (const char *)plan->tables + tile * plan->levels * gi_type_size(plan->in.type);
    }
    for (int i = 0; i < area.width; i++)
        patch->shares[i] = gi_tiles_around(area.x + i, plan->per_column, plan->grid.width).share;
}

GI_INLINE float mix_entries(int first, int second, int third, int fourth, float across, float down)
{
    return gi_clahe_mix(gi_clahe_mix((float)first, (float)second, across),
                        gi_clahe_mix((float)third, (float)fourth, across), down);
}

/* The four tables become one, so that a pixel is looked up once. */
GI_INLINE void map_bytes(const struct job *job, const struct patch *patch)
{
    const gpuimg_rect area = patch->area;
    uint32_t table[UINT8_MAX + 1] = {0}, entries[PIECE];
    for (int k = 0; k < 4; k++)
        for (int level = 0; level <= UINT8_MAX; level++)
            table[level] |= (uint32_t)level_at(patch->tables[k], false, level) << 8 * k;
    for (int y = area.y; y < area.y + area.height; y++) {
        const float down = gi_tiles_around(y, job->plan->per_row, job->plan->grid.height).share;
        const uint8_t *from = gi_sample(&job->plan->in, area.x, y);
        uint8_t *restrict to = gi_sample(job->out, area.x, y);
        for (int i = 0; i < area.width; i++)
            entries[i] = table[from[i]];
        for (int i = 0; i < area.width; i++) {
            const uint32_t four = entries[i];
            const float mixed = mix_entries((uint8_t)four, (uint8_t)(four >> 8), (uint8_t)(four >> 16),
                                            (uint8_t)(four >> 24), patch->shares[i], down);
            to[i] = (uint8_t)gi_saturate_f32(mixed, 0, UINT8_MAX);
        }
    }
}

GI_INLINE void map_words(const struct job *job, const struct patch *patch)
{
    const gpuimg_rect area = patch->area;
    uint16_t entries[4][PIECE];
    for (int y = area.y; y < area.y + area.height; y++) {
        const float down = gi_tiles_around(y, job->plan->per_row, job->plan->grid.height).share;
        const uint16_t *from = gi_sample(&job->plan->in, area.x, y);
        uint16_t *restrict to = gi_sample(job->out, area.x, y);
        for (int i = 0; i < area.width; i++) {
            GI_UNROLL
            for (int k = 0; k < 4; k++)
                entries[k][i] = (uint16_t)level_at(patch->tables[k], true, from[i]);
        }
        for (int i = 0; i < area.width; i++) {
            const float mixed =
                mix_entries(entries[0][i], entries[1][i], entries[2][i], entries[3][i], patch->shares[i], down);
            to[i] = (uint16_t)gi_saturate_f32(mixed, 0, UINT16_MAX);
        }
    }
}

GI_VECTORIZED static void map_rows(const void *argument, int begin, int end, void *scratch)
{
    (void)scratch;
    const struct job *job = argument;
    const struct gi_clahe *plan = job->plan;
    for (int top = begin, bottom; top < end; top = bottom) {
        bottom = end_of_span(top, GI_MIN(top + PATCH_ROWS, end), plan->per_row, plan->grid.height);
        for (int left = 0, right; left < plan->in.width; left = right) {
            right = end_of_span(left, GI_MIN(left + PIECE, plan->in.width), plan->per_column, plan->grid.width);
            struct patch patch;
            describe_patch(plan, (gpuimg_rect){left, top, right - left, bottom - top}, &patch);
            if (plan->in.type == GPUIMG_U16)
                map_words(job, &patch);
            else
                map_bytes(job, &patch);
        }
    }
}

int gi_clahe_cpu(gpuimg_ctx *cx, const struct gi_clahe *plan, const gpuimg_image *out)
{
    GI_TRY(gi_parallel(cx, make_tables, plan, plan->grid.width * plan->grid.height,
                       (size_t)plan->tile.width * plan->tile.height + plan->levels,
                       (size_t)plan->levels * COPIES * sizeof(uint32_t)));
    return gi_parallel(cx, map_rows, &(struct job){plan, out}, out->height, 4 * (size_t)out->width, 0);
}
