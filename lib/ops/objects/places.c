/* Picks places greedily, best first. The scores are cut into cells, and a heap holds each cell's best. A place that is
 * kept blanks the scores near it, and a cell whose best has been blanked is searched again when its turn comes. */
#include "cpu/cpu.h"
#include "find.h"
#include "ops/filter/rank.h"

enum { LEAST_CELL_WIDTH = 16 };

struct picker {
    gpuimg_image scores;
    gpuimg_size cell;
    uint64_t *heap; /* of keys: the greatest is of the best score, and of the first among equals */
    size_t size;
};

static gpuimg_place place_of(const struct picker *picker, uint64_t key)
{
    const uint32_t index = ~(uint32_t)key, width = picker->scores.width;
    return (gpuimg_place){(int)(index % width), (int)(index / width), gi_from_ordered_bits((uint32_t)(key >> 32))};
}

/* Of the cell that has the pixel. */
GI_VECTORIZED static uint64_t best_of_cell(const struct picker *picker, int x, int y)
{
    const gpuimg_image scores = picker->scores;
    const int left = x - x % picker->cell.width, right = GI_MIN(left + picker->cell.width, scores.width);
    const int top = y - y % picker->cell.height, bottom = GI_MIN(top + picker->cell.height, scores.height);
    uint32_t best = 0;
    for (int v = y = top; v < bottom; v++) {
        const float *row = gi_row(&scores, v);
        uint32_t of_row = 0;
        for (int u = left; u < right; u++)
            of_row = GI_MAX(of_row, gi_ordered_bits(row[u]));
        y = of_row > best ? v : y;
        best = GI_MAX(best, of_row);
    }
    for (x = left; gi_ordered_bits(gi_real_row(&scores, 0, y)[x]) != best;)
        x++;
    return (uint64_t)best << 32 | ~((uint32_t)y * scores.width + x);
}

static void sink_key(const struct picker *picker, size_t at, uint64_t key)
{
    uint64_t *heap = picker->heap;
    for (size_t child; (child = 2 * at + 1) < picker->size; at = child) {
        child += child + 1 < picker->size && heap[child + 1] > heap[child];
        if (heap[child] <= key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

static void blank_around(const gpuimg_image *scores, gpuimg_place place, gpuimg_size reach)
{
    for (int y = GI_MAX(place.y - reach.height, 0); y <= GI_MIN(place.y + reach.height, scores->height - 1); y++)
        for (int x = GI_MAX(place.x - reach.width, 0); x <= GI_MIN(place.x + reach.width, scores->width - 1); x++)
            gi_real_row(scores, 0, y)[x] = -INFINITY;
}

int gi_pick_places(gpuimg_ctx *cx, const gpuimg_image *scores, gpuimg_size reach, size_t most, double least,
                   gpuimg_places *found)
{
    struct picker picker = {*scores, .cell = {GI_MAX(reach.width + 1, LEAST_CELL_WIDTH), reach.height + 1}};
    const size_t rows = GI_DIV_UP(scores->height, picker.cell.height),
                 across = GI_DIV_UP(scores->width, picker.cell.width);
    most = GI_MIN(most, rows * GI_DIV_UP(scores->width, reach.width + 1));
    picker.size = rows * across;
    picker.heap = gpuimg_malloc(cx, picker.size * sizeof *picker.heap);
    *found = (gpuimg_places){gpuimg_malloc(cx, most * sizeof *found->places), 0};
    if (!picker.heap || !found->places)
        return GPUIMG_NOMEM;
    for (size_t i = picker.size; i--;)
        sink_key(&picker, i,
                 best_of_cell(&picker, (int)(i % across) * picker.cell.width, (int)(i / across) * picker.cell.height));

    while (found->count < most) {
        const gpuimg_place best = place_of(&picker, picker.heap[0]);
        if (best.score < (float)least || isinf(best.score))
            break;
        if (gi_real_row(scores, 0, best.y)[best.x] == best.score)
            blank_around(scores, found->places[found->count++] = best, reach);
        sink_key(&picker, 0, best_of_cell(&picker, best.x, best.y));
    }
    return GPUIMG_OK;
}
