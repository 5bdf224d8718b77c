/* Canny's edges from the gradient, bound by reading it. Edges are followed by a concurrent union-find (after Jaiganesh
 * and Burtscher 2018), so three launches settle any picture, a spiral that covers it included.
 * Pixel i is node i + 1. Node 0 is the root of all strong pixels, and stays one, since the lower root always wins. */
#include "common.cuh"
#include "ops/canny.h"

static __device__ unsigned node_of(const gpuimg_image &edges, int x, int y)
{
    return (unsigned)y * edges.width + x + 1;
}

/* Shortens the path as it goes. That races with other threads, but any ancestor is as good a parent as another. */
static __device__ unsigned find_root(volatile unsigned *parents, unsigned node)
{
    for (unsigned parent = parents[node]; parent != node;) {
        const unsigned grandparent = parent ? parents[parent] : 0;
        if (grandparent != parent)
            parents[node] = grandparent;
        node = parent;
        parent = grandparent;
    }
    return node;
}

static __device__ void unite(unsigned *parents, unsigned a, unsigned b)
{
    while ((a = find_root(parents, a)) != (b = find_root(parents, b))) {
        const unsigned higher = max(a, b);
        if (atomicCAS(&parents[higher], higher, min(a, b)) == higher)
            return;
    }
}

/* In each kernel a thread takes four pixels of a row. */

static __global__ void classify(gi_canny_plan plan, Cells cells, gpuimg_image edges, unsigned *parents)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    if (i == 0 && y == 0)
        parents[0] = 0;
    Vector<uint8_t, 4> classes;
#pragma unroll
    for (int k = 0; k < 4; k++)
        classes.at[k] = 4 * i + k < edges.width ? gi_classify_edge(&plan, 4 * i + k, y) : GI_NO_EDGE;
#pragma unroll
    for (int k = 0; k < 4; k++)
        if (classes.at[k])
            parents[node_of(edges, 4 * i + k, y)] = classes.at[k] == GI_STRONG_EDGE ? 0 : node_of(edges, 4 * i + k, y);
    row_of<Vector<uint8_t, 4>>(edges, y)[i] = classes;
}

static __global__ void join(Cells cells, gpuimg_image edges, unsigned *parents)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    unsigned classes = row_of<unsigned>(edges, y)[i];
    for (int x = 4 * i; classes; x++, classes >>= 8) {
        for (int k = 0; k < 4 && (classes & 0xFF); k++) { /* the neighbours that come earlier */
            const int nx = x + k % 3 - 1, ny = y + k / 3 - 1;
            const int other = nx >= 0 && nx < edges.width && ny >= 0 ? row_of<uint8_t>(edges, ny)[nx] : GI_NO_EDGE;
            if (other && (other == GI_WEAK_EDGE || (classes & 0xFF) == GI_WEAK_EDGE))
                unite(parents, node_of(edges, x, y), node_of(edges, nx, ny));
        }
    }
}

static __global__ void keep_joined(Cells cells, gpuimg_image edges, unsigned *parents)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    auto pixels = row_of<Vector<uint8_t, 4>>(edges, y)[i];
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const bool joined = pixels.at[k] == GI_WEAK_EDGE && !find_root(parents, node_of(edges, 4 * i + k, y));
        pixels.at[k] = joined || pixels.at[k] == GI_STRONG_EDGE ? 255 : 0;
    }
    row_of<Vector<uint8_t, 4>>(edges, y)[i] = pixels;
}

int gi_canny_gpu(gpuimg_ctx *cx, const gi_canny_plan *plan, const gpuimg_image *out)
{
    unsigned *parents;
    GI_TRY(allocate(cx, parents, (size_t)out->width * out->height + 1));
    const Cells cells = {GI_DIV_UP(out->width, 4), out->height};
    GI_TRY(launch(cx, classify, cells.grid(), *plan, cells, *out, parents));
    GI_TRY(launch(cx, join, cells.grid(), cells, *out, parents));
    return launch(cx, keep_joined, cells.grid(), cells, *out, parents);
}
