/* Filters PNG rows, a block to a row. Trying the five filters bounds it, so bytes are moved singly, which suits every
 * pixel size and the odd places at which filtered rows start. */
#include "png_encode.cuh"

constexpr int THREADS = 128;

static __global__ void __launch_bounds__(THREADS) filter_rows(gi_png_batch batch)
{
    __shared__ unsigned long long totals[FILTERS];
    const gi_png_picture picture = picture_with<&gi_png_place::row>(batch, blockIdx.x);
    const int y = (int)(blockIdx.x - picture.start.row);
    const int size = gi_row_size(&picture.image), pixel = gi_pixel_size(&picture.image);
    const uint8_t *row = row_of<uint8_t>(picture.image, y), *above = row_of<uint8_t>(picture.image, max(y - 1, 0));
    auto around = [&](int i) {
        const bool has_left = i >= pixel;
        return Neighbourhood{__ldg(row + i), has_left ? __ldg(row + i - pixel) : 0, y ? __ldg(above + i) : 0,
                             y && has_left ? __ldg(above + i - pixel) : 0};
    };
    if (threadIdx.x < FILTERS)
        totals[threadIdx.x] = 0;
    __syncthreads();

    const size_t chunks = gi_png_stream_bound(&picture.image) / sizeof(uint4),
                 share = GI_DIV_UP(chunks, picture.image.height);
    for (size_t i = y * share + threadIdx.x; i < GI_MIN((y + 1) * share, chunks); i += THREADS)
        reinterpret_cast<uint4 *>(picture.stream)[i] = uint4{};

    unsigned costs[FILTERS] = {};
#pragma unroll 4
    for (int i = threadIdx.x; i < size; i += THREADS) {
        const Neighbourhood bytes = around(i);
        for (int filter = 0; filter < FILTERS; filter++)
            costs[filter] += abs(bytes.residue(filter));
    }
    for (int filter = 0; filter < FILTERS; filter++) {
        const auto cost = warp_total<unsigned long long>(costs[filter]);
        if (threadIdx.x % WARP == 0)
            atomicAdd(&totals[filter], cost);
    }
    __syncthreads();
    int best = NONE;
    for (int filter = SUB; filter < FILTERS; filter++)
        best = totals[filter] < totals[best] ? filter : best;

    uint8_t *__restrict__ out = picture.filtered + (size + (size_t)1) * y;
    const int to_big_endian = gi_type_size(picture.image.type) - 1;
    if (threadIdx.x == 0)
        out[0] = (uint8_t)best;
#pragma unroll 4
    for (int i = threadIdx.x; i < size; i += THREADS)
        out[1 + (i ^ to_big_endian)] = around(i).residue(best);
}

int filter_png_rows(gpuimg_ctx *cx, const gi_png_batch &batch)
{
    return launch(cx, filter_rows, {batch.end.row, THREADS}, batch);
}
