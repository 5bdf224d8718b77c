#include "../chain/command.h"
#include "private/tiles.h"

#include <math.h>

#define PARAM(name) MEMBER(struct gi_tiling, name)

static const struct option_spec options[] = {
    {'s', WINDOW, "WxH", PARAM(size), "the tiles' size in pixels", .min = 1, .max = INFINITY, .required = true},
    {'d', WINDOW, "DXxDY", PARAM(step),
     "the step from tile to tile; a smaller one makes them overlap (default: their size)", .min = 1, .max = INFINITY},
    BORDER_OPTION(struct gi_tiling, "let the last tiles overhang the image, and fill them out by this rule"),
    {0},
};

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 1.3;
}

static void reshape(const void *params, gpuimg_image *shape)
{
    const gpuimg_rect tile = gi_locate_tile(params, shape, 0);
    shape->width = tile.width;
    shape->height = tile.height;
}

static int count_parts(const void *params, const gpuimg_image *in)
{
    return gi_count_tiles(params, in);
}

static gpuimg_point corner_of_part(const void *params, const gpuimg_image *in, int part)
{
    const gpuimg_rect tile = gi_locate_tile(params, in, part);
    return (gpuimg_point){tile.x, tile.y};
}

static void locate(const void *params, const struct flow *flow, double matrix[9])
{
    const gpuimg_point corner = corner_of_part(params, &flow->in.image, flow->part);
    matrix[2] = -corner.x;
    matrix[5] = -corner.y;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return gi_cut_tile(cx, params, &flow->in.image, flow->part, &flow->out.image);
}

const struct command tile_command = {
    .name = "tile",
    .summary = "cut each image into tiles",
    .description = "Cuts each image into tiles, row after row. The last of a row or column is moved\n"
                   "back to fit, unless -b is given. In a directory, the tile at X, Y is named\n"
                   "NAME-X-Y.EXT. Later commands of a chain get each tile as an image.\n",
    .examples = "  gpuimg tile -s 512x512 -d 448x448 -R scenes -o tiles/\n"
                "  gpuimg tile -s 256x256 -b reflect slide.tif : stats\n",
    .options = options,
    .params_size = sizeof(struct gi_tiling),
    .flags = EXACT,
    .forecast = forecast,
    .reshape = reshape,
    .count_parts = count_parts,
    .corner_of_part = corner_of_part,
    .locate = locate,
    .process = process,
};
