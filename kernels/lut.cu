/* Maps samples through a table. Bound by memory, so a thread moves 16 bytes at once, row padding included. */
#include "common.cuh"
#include "ops/lut.h"

template <class T>
static __global__ void look_up(const T *__restrict__ table, uint64_t alpha, Cells cells, gpuimg_image in,
                               gpuimg_image out)
{
    constexpr int BITS = 8 * sizeof(T);
    int i, y;
    if (!cells.locate(i, y))
        return;
    auto words = row_of<Vector<uint32_t, 4>>(in, y)[i];
#pragma unroll
    for (int k = 0; k < 4; k++) {
        uint32_t mapped = 0, kept = (uint32_t)(alpha >> k % 2 * 32);
#pragma unroll
        for (int shift = 0; shift < 32; shift += BITS)
            mapped |= (uint32_t)table[(T)(words.at[k] >> shift)] << shift;
        words.at[k] = (mapped & ~kept) | (words.at[k] & kept);
    }
    row_of<Vector<uint32_t, 4>>(out, y)[i] = words;
}

int gi_lut_gpu(gpuimg_ctx *cx, const void *table, const gpuimg_image *in, const gpuimg_image *out)
{
    Cells cells = {GI_DIV_UP(gi_row_size(in), 16), in->height};
    auto run = [&](auto kernel, auto *entries) {
        return launch(cx, kernel, cells.grid(), entries, gi_alpha_bits(in), cells, *in, *out);
    };
    if (gi_type_size(in->type) == 1)
        return run(look_up<uint8_t>, static_cast<const uint8_t *>(table));
    return run(look_up<uint16_t>, static_cast<const uint16_t *>(table));
}
