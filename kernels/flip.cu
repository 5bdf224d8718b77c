/* Floats to keys and back. Bound by memory. */
#include "batch.cuh"
#include "ops/rank.h"

template <class Bits>
static __global__ void flip(Cells cells, gpuimg_image image)
{
    int i, batch;
    if (!cells.locate(i, batch))
        return;
    Vector<Bits, 16 / sizeof(Bits)> vectors[BATCH];
    load_batch(vectors, image, i, batch);
    for (auto &vector : vectors)
        for (Bits &bits : vector.at)
            bits = sizeof bits == 4 ? gi_flip_32((uint32_t)bits) : (Bits)gi_flip_64(bits);
    store_batch(vectors, image, i, batch);
}

int gi_flip_gpu(gpuimg_ctx *cx, const gpuimg_image *image)
{
    Cells cells = batch_cells(GI_DIV_UP(gi_row_size(image), 16), *image);
    return launch(cx, image->type == GPUIMG_F64 ? flip<uint64_t> : flip<uint32_t>, cells.grid(), cells, *image);
}
