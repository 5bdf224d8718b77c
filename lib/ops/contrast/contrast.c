/* OpenCV's equalizeHist, CLAHE and adaptiveThreshold. */
#include "contrast.h"
#include "clahe.h"
#include "equalize.h"
#include "ops/checks.h"
#include "ops/filter/box.h"
#include "ops/filter/smooth.h"
#include "ops/point/lut.h"
#include "ops/point/pairwise.h"

static int refuse_type(gpuimg_ctx *cx, const gpuimg_image *grey, const char *types)
{
    return gi_fail(cx, GPUIMG_INPUT, "this filter takes %s, not %s; put `convert -p 0,100 -t u8` first", types,
                   gpuimg_type_name(grey->type));
}

int gi_equalize(gpuimg_ctx *cx, const gpuimg_image *grey, const gpuimg_image *out)
{
    if (grey->type != GPUIMG_U8)
        return refuse_type(cx, grey, "u8");
    uint8_t *table = gi_alloc(cx, cx->device, GI_LEVELS);
    if (!table)
        return cx->status;
    GI_TRY(GI_PICK(cx, gi_equalizing_table_cpu, gi_equalizing_table_gpu)(cx, grey, table));
    return GI_PICK(cx, gi_lut_cpu, gi_lut_gpu)(cx, table, grey, out);
}

int gi_clahe(gpuimg_ctx *cx, gpuimg_size grid, double limit, const gpuimg_image *grey, const gpuimg_image *out)
{
    if (!gi_is_unsigned(grey->type))
        return refuse_type(cx, grey, "u8 or u16");
    /* If the grid does not divide one side, OpenCV lengthens both. */
    const bool is_extended = grey->width % grid.width || grey->height % grid.height;
    struct gi_clahe plan = {.in = *grey,
                            .grid = grid,
                            .tile = {grey->width / grid.width + is_extended, grey->height / grid.height + is_extended},
                            .levels = 1 << 8 * gi_type_size(grey->type)};
    GI_TRY(gi_check_indexable(cx, &(gpuimg_image){.width = plan.tile.width, .height = plan.tile.height}));
    const double area = (double)plan.tile.width * plan.tile.height;
    plan.most = (uint32_t)(limit > 0 ? fmin(fmax(limit * area / plan.levels, 1), area) : area);
    plan.scale = (float)(plan.levels - 1) / (float)area;
    plan.per_column = 1 / (float)plan.tile.width;
    plan.per_row = 1 / (float)plan.tile.height;
    plan.tables = gi_alloc(cx, cx->device, (size_t)grid.width * grid.height * plan.levels * gi_type_size(grey->type));
    return plan.tables ? GI_PICK(cx, gi_clahe_cpu, gi_clahe_gpu)(cx, &plan, out) : cx->status;
}

/* Both are whole numbers, so a pixel is above the mean less the offset if it is above that rounded down. */
int gi_threshold_adaptively(gpuimg_ctx *cx, int window, double offset, gpuimg_border border, const gpuimg_image *grey,
                            const gpuimg_image *out)
{
    if (grey->type != GPUIMG_U8)
        return refuse_type(cx, grey, "u8");
    const struct gi_window square = gi_centred_window(window, window, border);
    if (GI_IS_GPU(cx->device) && window <= GI_SMOOTH_MAX_WINDOW)
        return gi_threshold_by_mean_gpu(cx, square, (int)ceil(offset), grey, out);
    GI_TRY(GI_PICK(cx, gi_box_cpu, gi_box_gpu)(cx, square, grey, out));
    return gi_pairwise(cx, (struct gi_pairwise_plan){.op = GI_FALLS_SHORT, .amount = ceil(offset)}, out, grey, out);
}
