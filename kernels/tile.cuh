/* Brings a rectangle of an image into shared memory with its border resolved, so that no filter has a border case. */
#pragma once

#include "common.cuh"
#include "ops/window.h"

/* A block for each tile of the output, of `width` samples by `height` rows. */
struct Tiles {
    int width, height, across;

    Tiles(const gpuimg_image &image, int tile_width, int tile_height)
        : width(tile_width), height(tile_height), across(GI_DIV_UP(gi_row_samples(&image), tile_width))
    {
    }
    size_t count(const gpuimg_image &image) const { return (size_t)across * GI_DIV_UP(image.height, height); }
    __device__ int left() const { return (int)(blockIdx.x % across) * width; }
    __device__ int top() const { return (int)(blockIdx.x / across) * height; }
};

/* Samples that a tile holds to the left of its output: the window's reach, up to a multiple of 16 bytes. */
static inline __host__ __device__ int tile_lead(const gpuimg_image &image, gi_window window)
{
    return GI_ROUND_UP(window.anchor.x * image.channels, 16 / gi_type_size(image.type));
}

/* Loads what `window` needs for the calling block's tile, and waits for the block. Row 0 of `tile` is the window's top
 * row for the tile's first, and the tile's first sample is at tile_lead. `pitch` samples are a multiple of 16 bytes.
 * What only feeds outputs beyond the image is left as it was. */
template <class T>
__device__ __forceinline__ void load_tile(T *tile, int pitch, const gpuimg_image &in, gi_window window, Tiles tiles)
{
    constexpr int CHUNK = 16 / sizeof(T);
    const int samples = gi_row_samples(&in);
    const int left = tiles.left() - tile_lead(in, window), top = tiles.top() - window.anchor.y;
    const int first = tiles.left() - window.anchor.x * in.channels;
    const int end = min(tiles.left() + tiles.width, samples) + gi_window_after(window) * in.channels;
    const int rows = min(tiles.height, in.height - tiles.top()) + window.height - 1;

    /* Whole chunks inside the row. A thread keeps to one column of them. */
    const int inside = max(left, 0), inside_end = min(GI_ROUND_UP(end, CHUNK), samples / CHUNK * CHUNK);
    const int columns = min(max((inside_end - inside) / CHUNK, 1), (int)blockDim.x), step = blockDim.x / columns;
    if ((int)threadIdx.x < columns * step) {
        for (int i = inside + threadIdx.x % columns * CHUNK; i < inside_end; i += columns * CHUNK) {
            for (int row = threadIdx.x / columns; row < rows; row += step) {
                const int y = gi_border_index(top + row, in.height, window.border);
                T *to = tile + row * pitch + (i - left);
                if (y >= 0)
                    copy16_async(to, row_of<T>(in, y) + i);
                else
                    *reinterpret_cast<uint4 *>(to) = uint4{};
            }
        }
    }

    /* What is left at either end of the row, a sample at a time. */
    const int before = max(-first, 0), after = max(end - inside_end, 0);
    for (int k = threadIdx.x % WARP; k < before + after; k += WARP) {
        const int i = k < before ? first + k : inside_end + k - before;
        const int source = gi_border_sample(i, in.width, in.channels, window.border);
#pragma unroll 4
        for (int row = threadIdx.x / WARP; row < rows; row += blockDim.x / WARP) {
            const int y = gi_border_index(top + row, in.height, window.border);
            tile[row * pitch + (i - left)] = source < 0 || y < 0 ? T() : __ldg(row_of<T>(in, y) + source);
        }
    }
    wait_for_copies();
    __syncthreads();
}
