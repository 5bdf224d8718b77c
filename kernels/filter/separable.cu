/* Separable filters in floats. Up to about 20 taps they are bound by memory, so both passes share one tile and the
 * image is read and written once. Windows too large for a tile are bound by arithmetic, and can afford transposes. */
#include "ops/filter/separable.h"
#include "parts.cuh"
#include "point/alpha.cuh"
#include "slide.cuh"
#include "transpose.cuh"

constexpr int THREADS = 256; /* and the columns of a tile, with the window's reach */
constexpr int TILE_ROWS = 32;
constexpr int DOWN = 16;   /* outputs that a thread sums at once down a column */
constexpr int ACROSS = 15; /* and along a row: odd, so that the lanes fall on different banks */
constexpr int MAX_CHANNELS = 4;
constexpr int PITCH = THREADS + 48; /* room for the last lane's run, and 16 banks from one row to the next */

/* Samples of the working type are filtered in place; others lie behind the sums. */
template <class In, class Real>
constexpr int SAMPLES_OFFSET = std::is_same_v<In, Real> ? 0 : TILE_ROWS *PITCH;

/* For `slide`: a column of a tile, times the opacity beside it. Alpha's own column is multiplied by 1. */
template <class T>
struct SteppingByAlpha {
    const T *at;
    int to_alpha;

    __device__ __forceinline__ float operator()()
    {
        const float opacity =
            fmaf(to_real<float>(at[to_alpha]), to_alpha ? gi_opacity_f32(1, HIGHEST<T>) : 0, !to_alpha);
        const float sample = to_real<float>(*at) * opacity;
        at += PITCH;
        return sample;
    }
};

template <class In, class Real, bool HAS_ALPHA>
static __global__ void __launch_bounds__(THREADS)
    filter_tile(gi_separable_plan plan, Tiles tiles, gpuimg_image in, gpuimg_image out)
{
    Real *sums = dynamic_shared<Real>();
    In *samples = reinterpret_cast<In *>(sums + SAMPLES_OFFSET<In, Real>);
    load_tile<PITCH, THREADS>(samples, in, HAS_ALPHA ? widened_to_chunks<In>(in, plan.window, tiles) : plan.window,
                              tiles);
    bool is_weighted = false;
    if constexpr (HAS_ALPHA)
        is_weighted = !is_tile_uniform<PITCH, THREADS>(samples, in, plan.window, tiles, true);
    const int rows = min(TILE_ROWS, in.height - tiles.top());

    for (int top = 0; top < rows; top += DOWN) {
        const int at = top * PITCH + threadIdx.x;
        Real column[DOWN] = {};
        const Real *taps = static_cast<const Real *>(plan.y_taps);
        if (!is_weighted)
            slide(column, taps, plan.window.height, Stepping<In>{samples + at, PITCH});
        else if constexpr (HAS_ALPHA)
            slide(column, taps, plan.window.height, SteppingByAlpha<In>{samples + at, ~at & (in.channels - 1)});
#pragma unroll
        for (int k = 0; k < DOWN; k++)
            sums[at + k * PITCH] = column[k];
    }
    __syncthreads();

    /* Half a warp takes a row, and a lane ACROSS neighbouring pixels of one channel. */
    constexpr int HALF = WARP / 2;
    const int lane = threadIdx.x % HALF, channels = in.channels;
    const int width = min(tiles.width, gi_row_samples(&in) - tiles.left());
    const int first = lane / channels * ACROSS * channels + lane % channels;
    const int skip = tile_lead<In>(in, plan.window) - plan.window.anchor.x * channels;
    for (int y = threadIdx.x / HALF; y < TILE_ROWS; y += THREADS / HALF) {
        const bool works = first < width && y < rows;
        Real *row = sums + y * PITCH, run[ACROSS] = {};
        if (works)
            slide(run, static_cast<const Real *>(plan.x_taps), plan.window.width,
                  Stepping<Real>{row + skip + first, channels});
        __syncwarp();
        if (works) {
#pragma unroll
            for (int k = 0; k < ACROSS; k++)
                row[first + k * channels] = run[k];
        }
        __syncwarp();
        for (int i = lane; is_weighted && 4 * i < width && y < rows; i += HALF) {
            Vector<Real, 4> four = reinterpret_cast<Vector<Real, 4> *>(row)[i];
            unpremultiply_four(four, plan.weighting);
            reinterpret_cast<Vector<Real, 4> *>(row)[i] = four;
        }
        with_type(out.type, [&](auto zero) {
            auto *to = row_of<Four<decltype(zero)>>(out, tiles.top() + y) + tiles.left() / 4;
#pragma unroll
            for (int k = 0, i = lane; k < THREADS / 4 / HALF; k++, i += HALF)
                if (4 * i < width && y < rows)
                    to[i] = store_as<decltype(zero)>(reinterpret_cast<Vector<Real, 4> *>(row)[i]);
        });
    }
}

template <class In, class Real>
static __global__ void filter_columns(const Real *taps, ColumnWindow window, Cells cells, size_t first_block,
                                      gpuimg_image in, gpuimg_image out)
{
    int i, strip;
    if (!cells.locate(cell_from(first_block), i, strip))
        return;
    const int top = strip * DOWN;
    Real column[DOWN] = {};
    slide(column, taps, window.length, Descending<In>{in, i, top - window.anchor, window.border});
#pragma unroll
    for (int k = 0; k < DOWN; k++)
        if (top + k < in.height)
            row_of<Real>(out, top + k)[i] = column[k];
}

/* Filters down the columns, and leaves the result transposed. */
template <class In, class Real>
static int filter_and_transpose(gpuimg_ctx *cx, gpuimg_type work, const void *taps, ColumnWindow window,
                                const gpuimg_image &in, gpuimg_image &out)
{
    gpuimg_image filtered;
    GI_TRY(gi_alloc_scratch(cx, in.width, in.height, in.channels, work, &filtered));
    Cells cells = {gi_row_samples(&in), GI_DIV_UP(in.height, DOWN)};
    const double steps = MULTIPLY_ADD_STEPS<Real> * Cells::THREADS * DOWN * window.length;
    GI_TRY(launch_in_parts(cx, cells.grid(), steps, [&](Grid part, size_t first) {
        return launch(cx, filter_columns<In, Real>, part, static_cast<const Real *>(taps), window, cells, first, in,
                      filtered);
    }));
    return transpose(cx, filtered, out);
}

template <class In, class Real>
static size_t tile_size(const gi_window &window)
{
    return SAMPLES_OFFSET<In, Real> * sizeof(Real) + (size_t)(TILE_ROWS + window.height - 1) * PITCH * sizeof(In);
}

/* In samples of the output; 0 if the window is too large for a tile. */
template <class In, class Real>
static int tile_width(const gpuimg_ctx *cx, const gi_window &window, const gpuimg_image &in)
{
    if (in.channels > MAX_CHANNELS || tile_size<In, Real>(window) > cx->max_shared)
        return 0;
    const int run = ACROSS * in.channels, reach = (int)tile_reach<In>(in, window);
    const int width =
        GI_MIN(GI_MIN(THREADS - reach, (PITCH - reach) / run * run), WARP / 2 / in.channels * run) / 16 * 16;
    return width >= THREADS / 4 ? width : 0;
}

/* Two passes over whole images, for any window. Their last step also divides by alpha. */
template <class In, class Real>
static int filter_in_passes(gpuimg_ctx *cx, const gi_separable_plan &plan, const gpuimg_image &in,
                            const gpuimg_image &out)
{
    gpuimg_image once = {}, twice = {};
    GI_TRY((filter_and_transpose<In, Real>(cx, plan.work, plan.y_taps, down_columns(plan.window), in, once)));
    GI_TRY((filter_and_transpose<Real, Real>(cx, plan.work, plan.x_taps, along_rows(plan.window), once, twice)));
    return plan.weighting.channels ? gi_unpremultiply(cx, plan.weighting, &twice, &out)
                                   : gi_change_type(cx, &twice, &out);
}

template <class In, class Real>
static int filter(gpuimg_ctx *cx, const gi_separable_plan &plan, const gpuimg_image &in, const gpuimg_image &out)
{
    if (const int width = tile_width<In, Real>(cx, plan.window, in)) {
        const Tiles tiles(in, width, TILE_ROWS);
        auto kernel = in.alpha ? filter_tile<In, Real, std::is_unsigned_v<In>> : filter_tile<In, Real, false>;
        const Grid grid = {tiles.count(in), THREADS, tile_size<In, Real>(plan.window)};
        const double steps = MULTIPLY_ADD_STEPS<Real> * THREADS * TILE_ROWS * (plan.window.width + plan.window.height);
        return launch_in_parts(cx, grid, steps, [&](Grid part, size_t first) {
            return launch(cx, kernel, part, plan, tiles_from(tiles, first), in, out);
        });
    }
    if (!in.alpha)
        return filter_in_passes<In, Real>(cx, plan, in, out);
    gpuimg_image premultiplied;
    GI_TRY(gi_premultiply(cx, &in, plan.work, &premultiplied));
    return filter_in_passes<Real, Real>(cx, plan, premultiplied, out);
}

int gi_separable_gpu(gpuimg_ctx *cx, const gi_separable_plan *plan, const gpuimg_image *in, const gpuimg_image *out)
{
    if (in->alpha && plan->work == GPUIMG_F64) { /* tiles are weighted only in f32 */
        gpuimg_image premultiplied;
        GI_TRY(gi_premultiply(cx, in, GPUIMG_F64, &premultiplied));
        return filter_in_passes<double, double>(cx, *plan, premultiplied, *out);
    }
    return with_slide_types(cx, *in, plan->work, [&](auto sample, auto real, const gpuimg_image &source) {
        return filter<decltype(sample), decltype(real)>(cx, *plan, source, *out);
    });
}
