/* Bitwise operations. Bound by memory, so a thread moves 16 bytes at once. Row padding is worked on too, which
 * leaves no tail to handle. */
#include "common.cuh"
#include "ops/bitwise.h"

using Words = Vector<uint64_t, 2>;

/* Sets the bytes, of the 16 from `first` on, whose pixels the mask selects. */
static __device__ Words spread_mask(const uint8_t *mask, int width, int pixel_size, int first)
{
    int x = first / pixel_size, within = first % pixel_size;
    Words selected = {};
#pragma unroll
    for (int b = 0; b < 16; b++) {
        if (x < width && mask[x])
            selected.at[b / 8] |= 0xFFULL << b % 8 * 8;
        if (++within == pixel_size)
            within = 0, x++;
    }
    return selected;
}

static __global__ void combine(gi_bitwise plan, Cells cells, gpuimg_image in, gpuimg_image out)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    const int pixel_size = gi_pixel_size(&in);
    Words words = row_of<Words>(in, y)[i];
    const Words operand = row_of<Words>(plan.operand, y)[plan.operand.stride ? i : (unsigned)i % pixel_size];
    Words selected = {{~0ULL, ~0ULL}};
    if (plan.mask.data)
        selected = spread_mask(row_of<uint8_t>(plan.mask, y), in.width, pixel_size, i * (int)sizeof(Words));
    for (int k = 0; k < 2; k++)
        words.at[k] = gi_bitwise_word(&plan, words.at[k], operand.at[k], selected.at[k]);
    row_of<Words>(out, y)[i] = words;
}

int gi_bitwise_gpu(gpuimg_ctx *cx, const gi_bitwise *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    Cells cells = {GI_DIV_UP(gi_row_size(in), (int)sizeof(Words)), in->height};
    return launch(cx, combine, cells.grid(), *plan, cells, *in, *out);
}
