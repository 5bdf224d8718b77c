/* Resizing. Bound by issuing instructions, so a block resamples a tile's columns, a warp to a row, and then its rows,
 * a thread to a column: each span and weight that a thread fetches serves 16 samples. Where a tile is wider than the
 * image, or would yield only a few outputs, the two passes meet in a whole image instead.
 *
 * WEIGHTED is the number of channels of an image whose alpha weights its colours, or 0. GROUP is the number of output
 * rows that a thread makes at once, which then share their loads. */
#include "job_list.cuh"
#include "ops/geometry/resize.h"
#include "point/alpha.cuh"

constexpr int THREADS = 256, ROWS = 16, TILE_WIDTH = 512; /* the last in samples of the input */

/* On a multiprocessor. Loads of bytes are narrow, so many must be under way, as far as the registers go. */
#if __CUDA_ARCH__ == 750
constexpr int FEW_BLOCKS = 2, MANY_BLOCKS = 4;
#else
constexpr int FEW_BLOCKS = 4, MANY_BLOCKS = 6;
#endif
template <class T, int WEIGHTED, int GROUP>
constexpr int BLOCKS_AT_ONCE = sizeof(T) > 1 ? 0 : (GROUP > 1 || WEIGHTED ? FEW_BLOCKS : MANY_BLOCKS);

/* The bits of an unsigned sample are those of a subnormal float, the sample times 2^-149, which multiplies as fast as
 * any other. The two passes' weights make up that factor between them, and so round nothing otherwise. */
template <class T, int WEIGHTED>
constexpr bool IS_READ_AS_SUBNORMAL = std::is_unsigned_v<T> && !WEIGHTED;
constexpr int DOWN_EXPONENT = 125, ACROSS_EXPONENT = 149 - DOWN_EXPONENT;

/* What a launch does to one image. The passes that have no tiles use only their `first_block`. */
struct ResizeJob : Tiles {
    gi_resize_axis x, y;
    gpuimg_image in, out;
    gi_weighting weighting;
    bool shrinks_down;
};

/* Only pictures of u8 that alpha does not weight come in thousands. A list costs a large picture a twentieth more. */
using ManyJobs = JobList<ResizeJob>;
using OneJob = JobList<ResizeJob, 1>;

template <class Real>
static __device__ __forceinline__ const Real *weights_of(const gi_resize_axis &axis, unsigned i)
{
    return static_cast<const Real *>(axis.weights) + (size_t)i * (unsigned)axis.pitch;
}

template <class T, int WEIGHTED>
static __device__ __forceinline__ Vector<WorkType<T>, 4> terms_of(const Four<T> &samples)
{
    if constexpr (WEIGHTED) {
        return premultiplied<T, WEIGHTED>(samples);
    } else if constexpr (IS_READ_AS_SUBNORMAL<T, WEIGHTED>) {
        Vector<float, 4> terms;
        for (int k = 0; k < 4; k++) {
            if constexpr (sizeof(T) == 1)
                terms.at[k] = __uint_as_float(__byte_perm(samples, 0, 0x4440 + k));
            else
                terms.at[k] = __uint_as_float(samples.at[k]);
        }
        return terms;
    } else {
        return to_reals<WorkType<T>>(samples);
    }
}

/* Adds a row of the input to the sums `first` to `last`, and moves their weights on. */
template <class T, int WEIGHTED, int GROUP, int N, class Real>
static __device__ __forceinline__ void add_row(Vector<Real, 4> (&sums)[GROUP][N], const Real *(&weights)[GROUP],
                                               const Four<T> (&samples)[N], int first, int last)
{
#pragma unroll
    for (int g = 0; g < GROUP; g++) {
        if (g < first || g > last)
            continue;
        const Real weight = __ldg(weights[g]++);
#pragma unroll
        for (int n = 0; n < N; n++) {
            const Vector<Real, 4> terms = terms_of<T, WEIGHTED>(samples[n]);
            for (int k = 0; k < 4; k++)
                sums[g][n].at[k] = fma(weight, terms.at[k], sums[g][n].at[k]);
        }
    }
}

/* GROUP rows of the result down the columns, from `top` on: N vectors of four samples each, from the i-th on, a warp
 * apart. Rows past `last` repeat it. The spans must start in order and end in order, and none before all have started.
 * So the rows join the sums one by one, and then leave them one by one. AHEAD rows of the input are loaded at once. */
template <class T, int WEIGHTED, int GROUP, int AHEAD, int N, class Real>
static __device__ __forceinline__ void resample_down(Vector<Real, 4> (&sums)[GROUP][N], const gi_resize_axis &axis,
                                                     const gpuimg_image &in, unsigned i, unsigned top, unsigned last)
{
    const Real *weights[GROUP];
    int bounds[2 * GROUP];
#pragma unroll
    for (int g = 0; g < GROUP; g++) {
        const unsigned y = g ? min(top + g, last) : top;
        const gi_span span = axis.spans[y];
        weights[g] = weights_of<Real>(axis, y);
        bounds[g] = span.first;
        bounds[GROUP + g] = span.first + span.count;
    }
    const char *row = static_cast<const char *>(in.data) + (unsigned)bounds[0] * in.stride + i * sizeof(Four<T>);
#pragma unroll
    for (int part = 0; part < 2 * GROUP - 1; part++) {
        auto add_rows = [&](auto count) {
            constexpr int COUNT = decltype(count)::value;
            Four<T> samples[COUNT][N];
#pragma unroll
            for (int k = COUNT - 1; k >= 0; k--)
#pragma unroll
                for (int n = 0; n < N; n++)
                    samples[k][n] = reinterpret_cast<const Four<T> *>(row + k * in.stride)[n * WARP];
            row += COUNT * in.stride;
#pragma unroll
            for (int k = 0; k < COUNT; k++)
                add_row<T, WEIGHTED>(sums, weights, samples[k], max(part - GROUP + 1, 0), part);
        };
        constexpr std::integral_constant<int, AHEAD> many;
        constexpr std::integral_constant<int, 1> one;
        int left = bounds[part + 1] - bounds[part];
        if constexpr (GROUP == 1 && AHEAD == 2) { /* most such spans need no loop, and then no sum need be cleared */
            left % 2 ? add_rows(one) : add_rows(many);
            left = (left - 1) / 2 * 2;
        }
#pragma unroll 1
        for (; left >= AHEAD; left -= AHEAD)
            add_rows(many);
#pragma unroll 1
        for (; left > 0 && (GROUP > 1 || AHEAD > 2); left--)
            add_rows(one);
    }
}

/* Calls `add(weight)` for each of output i's `count` weights, of which there is at least one. They go in twos, so that
 * the loads of both are under way at once. With only one sum to work on, a thread needs more than two. */
template <class Real, int SUMS, class Add>
static __device__ __forceinline__ void for_weights(const gi_resize_axis &axis, unsigned i, int count, Add add)
{
    const Real *weight = weights_of<Real>(axis, i);
    if (count % 2) {
        add(__ldg(weight++));
    } else {
        add(__ldg(weight++));
        add(__ldg(weight++));
    }
#pragma unroll(SUMS == 1 ? 8 : 1)
    for (count -= 2; count > 0; count -= 2) {
        add(__ldg(weight++));
        add(__ldg(weight++));
    }
}

/* Sample `i` of N rows of `out` from `top` on. They are read TILE_WIDTH apart, from sample `left` of the input on. */
template <class T, int N, class Real>
static __device__ __forceinline__ void resample_across(const gpuimg_image &out, const gi_resize_axis &axis,
                                                       const Real *rows, int left, unsigned i, int top)
{
    const unsigned x = i / out.channels;
    const gi_span span = axis.spans[x];
    const Real *samples = rows + (int)(i - left + (span.first - x) * out.channels);
    Real sums[N] = {};
    for_weights<Real, N>(axis, x, span.count, [&](Real weight) {
#pragma unroll
        for (int y = 0; y < N; y++)
            sums[y] = fma(weight, samples[y * TILE_WIDTH], sums[y]);
        samples += out.channels;
    });
    auto store = [&](int count) {
        char *to = reinterpret_cast<char *>(row_of<T>(out, top) + i);
#pragma unroll
        for (int y = 0; y < N; y++, to += out.stride)
            if (y < count)
                *reinterpret_cast<T *>(to) = store_as<T>(sums[y]);
    };
    if (out.height - top >= N) /* a constant count needs no tests */
        store(N);
    else
        store(out.height - top);
}

/* The same for pixel `x` of an image with alpha, whose colours all need its last sum. */
template <class T, int CHANNELS, int N>
static __device__ __forceinline__ void resample_pixel_across(const ResizeJob &job, const float *rows, int left,
                                                             unsigned x, int top)
{
    using Pixel = Vector<float, CHANNELS>;
    const gi_span span = job.x.spans[x];
    const Pixel *pixels = reinterpret_cast<const Pixel *>(rows + (span.first * CHANNELS - left));
    Pixel sums[N] = {};
    for_weights<float, N>(job.x, x, span.count, [&](float weight) {
#pragma unroll
        for (int y = 0; y < N; y++) {
            const Pixel pixel = pixels[y * (TILE_WIDTH / CHANNELS)];
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sums[y].at[c] = fmaf(weight, pixel.at[c], sums[y].at[c]);
        }
        pixels++;
    });
    char *to = reinterpret_cast<char *>(row_of<Samples<T, CHANNELS>>(job.out, top) + x);
#pragma unroll
    for (int y = 0; y < N; y++, to += job.out.stride) {
        if (y >= job.out.height - top)
            break;
        unpremultiply<CHANNELS>(sums[y], job.weighting);
        *reinterpret_cast<Samples<T, CHANNELS> *>(to) = store_pixel_as<T>(sums[y]);
    }
}

/* Few blocks leave room in the cache for all of a tile's input, unless it shrinks greatly. Otherwise a warp asks for up
 * to four of the rows that it needs second. */
template <class T, bool HAS_FEW_BLOCKS>
static __device__ __forceinline__ void prefetch_rows(const ResizeJob &job, unsigned left, int top, int rows)
{
    if constexpr (HAS_FEW_BLOCKS) {
        constexpr int LINE = 128, LINES = TILE_WIDTH / LINE + 1, MOST_ROWS = 128;
        const gi_span last = job.y.spans[top + rows - 1];
        const int first = job.y.spans[top].first, end = last.first + last.count;
        const int at = min((int)(threadIdx.x % LINES * LINE), TILE_WIDTH - 4);
        if (end - first <= min(MOST_ROWS, rows * job.y.pitch))
            for (int y = first + threadIdx.x / LINES; y < end; y += THREADS / LINES)
                prefetch_to_l1(row_of<T>(job.in, y) + left + at);
    } else if (const int y = threadIdx.x / WARP + THREADS / WARP, lane = threadIdx.x % WARP; y < rows) {
        const gi_span span = job.y.spans[top + y];
        if (lane / 8 < span.count)
            prefetch_to_l1(row_of<T>(job.in, span.first + lane / 8) + left + lane % 8 * (TILE_WIDTH / 8));
    }
}

template <class T, int WEIGHTED, int GROUP, class Jobs>
static __global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE<T, WEIGHTED, GROUP>)
    resize_tile(const __grid_constant__ Jobs jobs)
{
    using Real = WorkType<T>;
    Real *tile = dynamic_shared<Real>();
    const ResizeJob &job = jobs.mine();
    const gpuimg_image in = job.in;
    const int lane = threadIdx.x % WARP, first = job.left(), end = min(first + job.width, gi_row_samples(&job.out));
    /* A cubic span that has shrunk to one pixel starts after its neighbour's. */
    const unsigned needed = max(job.x.spans[first / (unsigned)in.channels].first - 1, 0) * in.channels;
    /* The last tiles move left to end with the row, so that no load needs a test. */
    const unsigned left = min(needed, gi_row_samples(&in) + 3U - TILE_WIDTH) / 4 * 4;

    const int top = job.top(), rows = min(ROWS, job.out.height - top);
    if (job.shrinks_down) /* which waits on memory */
        prefetch_rows<T, BLOCKS_AT_ONCE<T, WEIGHTED, GROUP> == FEW_BLOCKS>(job, left, top, rows);
#pragma unroll 1
    for (int y = threadIdx.x / WARP * GROUP; y < rows; y += THREADS / WARP * GROUP) {
        constexpr int N = TILE_WIDTH / 4 / WARP;
        Vector<Real, 4> sums[GROUP][N] = {};
        resample_down<T, WEIGHTED, GROUP, WEIGHTED ? 2 : 2 * GROUP>(sums, job.y, in, left / 4 + lane, top + y,
                                                                    top + rows - 1);
#pragma unroll
        for (int k = 0; k < GROUP * N; k++)
            reinterpret_cast<Vector<Real, 4> *>(tile + y * TILE_WIDTH)[lane + k * WARP] = sums[k / N][k % N];
    }
    __syncthreads();
    if constexpr (WEIGHTED) {
        constexpr int COLUMNS = THREADS / WEIGHTED, EACH = ROWS / WEIGHTED;
        const int y = threadIdx.x / COLUMNS * EACH;
#pragma unroll 1
        for (int x = first / WEIGHTED + threadIdx.x % COLUMNS; x < end / WEIGHTED && y < rows; x += COLUMNS)
            resample_pixel_across<T, WEIGHTED, EACH>(job, tile + y * TILE_WIDTH, left, x, top + y);
    } else {
        const gpuimg_image out = job.out;
#pragma unroll 1
        for (int i = first + threadIdx.x; i < end; i += THREADS)
            resample_across<T, ROWS>(out, job.x, tile, left, i, top);
    }
}

static __host__ __device__ Cells column_cells(const gpuimg_image &between, int group)
{
    return {GI_DIV_UP(gi_row_samples(&between), 4), GI_DIV_UP(between.height, group)};
}

static __host__ __device__ Cells row_cells(const gpuimg_image &out, int weighted)
{
    return {weighted ? out.width : gi_row_samples(&out), out.height};
}

static __device__ size_t cell_in(const ResizeJob &job)
{
    return (size_t)(blockIdx.x - job.first_block) * Cells::THREADS + threadIdx.x;
}

template <class T, int WEIGHTED, int GROUP, class Jobs>
static __global__ void resize_columns(const __grid_constant__ Jobs jobs)
{
    const ResizeJob &job = jobs.mine();
    int i, group;
    if (!column_cells(job.out, GROUP).locate(cell_in(job), i, group))
        return;
    Vector<WorkType<T>, 4> sums[GROUP][1] = {};
    resample_down<T, WEIGHTED, GROUP, sizeof(T) == 1 ? 8 : 4>(sums, job.y, job.in, i, group * GROUP,
                                                              job.out.height - 1);
#pragma unroll
    for (int g = 0, y = group * GROUP; g < GROUP; g++, y++)
        if (y < job.out.height)
            row_of<Vector<WorkType<T>, 4>>(job.out, y)[i] = sums[g][0];
}

template <class T, int WEIGHTED, class Jobs>
static __global__ void resize_rows(const __grid_constant__ Jobs jobs)
{
    const ResizeJob &job = jobs.mine();
    int i, y;
    if (!row_cells(job.out, WEIGHTED).locate(cell_in(job), i, y))
        return;
    if constexpr (WEIGHTED)
        resample_pixel_across<T, WEIGHTED, 1>(job, row_of<float>(job.in, y), 0, i, y);
    else
        resample_across<T, 1>(job.out, job.x, row_of<WorkType<T>>(job.in, y), 0, i, y);
}

/* The most output samples whose spans fit a tile. It loses up to three samples to alignment and a pixel to `left`, and
 * unless they are whole pixels the outputs may start with the last sample of one. A great enlargement is held to four
 * tiles' width, or it would be left to a few blocks. */
static int tile_outputs(const gi_resizing &plan)
{
    const int channels = plan.in.channels, spare_pixels = (TILE_WIDTH - 3) / channels - 1 - gi_span_pitch(&plan.x);
    const double steps = fmin(floor(spare_pixels / gi_line_step(&plan.x)), TILE_WIDTH * 4 / channels);
    return spare_pixels < 0 ? 0 : (int)steps * channels + (plan.in.alpha ? channels : 1);
}

/* Whether the spans of four rows in turn overlap, as resample_down needs. Only u8 is common enough to use that. */
static bool has_long_spans(const gi_resizing &plan)
{
    return plan.in.type == GPUIMG_U8 && plan.y.method >= GI_CATROM && gi_line_step(&plan.y) != 1;
}

/* As many images as `Jobs` holds, at most. `axes` has two for each. */
template <class T, int WEIGHTED, class Jobs, bool LONG_SPANS>
static int resize(gpuimg_ctx *cx, const gi_resizing *plans, const gi_resize_axis *axes, size_t count)
{
    constexpr int FEWEST_OUTPUTS = 8, TILE_GROUP = LONG_SPANS ? 2 : 1, COLUMN_GROUP = LONG_SPANS ? 4 : 1;
    constexpr size_t shared = ROWS * TILE_WIDTH * sizeof(WorkType<T>);
    static_assert(shared <= 64 << 10, "Turing has no more");
    Jobs tiled, columns, rows;
    for (size_t i = 0; i < count; i++) {
        const gi_resizing &plan = plans[i];
        const int width = tile_outputs(plan);
        ResizeJob job = {Tiles(plan.out, GI_MAX(width, 1), ROWS),
                         axes[2 * i],
                         axes[2 * i + 1],
                         plan.in,
                         plan.out,
                         gi_resize_weighting(&plan),
                         gi_line_step(&plan.y) > 1};
        if (width >= FEWEST_OUTPUTS && gi_row_samples(&plan.in) >= TILE_WIDTH) {
            tiled.add(job, job.count(plan.out));
            continue;
        }
        GI_TRY(gi_alloc_scratch(cx, plan.in.width, plan.out.height, plan.in.channels, plan.x.work, &job.out));
        columns.add(job, column_cells(job.out, COLUMN_GROUP).grid().blocks);
        job.in = job.out, job.out = plan.out;
        rows.add(job, row_cells(job.out, WEIGHTED).grid().blocks);
    }
    if (tiled.count)
        GI_TRY(launch(cx, resize_tile<T, WEIGHTED, TILE_GROUP, Jobs>, {tiled.blocks, THREADS, shared}, tiled));
    if (!columns.count)
        return GPUIMG_OK;
    GI_TRY(launch(cx, resize_columns<T, WEIGHTED, COLUMN_GROUP, Jobs>, {columns.blocks, Cells::THREADS}, columns));
    return launch(cx, resize_rows<T, WEIGHTED, Jobs>, {rows.blocks, Cells::THREADS}, rows);
}

template <class T, int WEIGHTED, class Jobs>
static auto resizer_for(const gi_resizing &plan)
{
    return has_long_spans(plan) ? resize<T, WEIGHTED, Jobs, std::is_same_v<T, uint8_t>>
                                : resize<T, WEIGHTED, Jobs, false>;
}

static gi_resized_line table_line(const gi_resizing &plan, bool is_down)
{
    gi_resized_line line = is_down ? plan.y : plan.x;
    if (gi_is_unsigned(plan.in.type) && !plan.in.alpha)
        line.exponent = is_down ? DOWN_EXPONENT : ACROSS_EXPONENT;
    return line;
}

struct TableJob {
    gi_resized_line line;
    unsigned first_block;
    void *table;
};
using TableJobs = JobList<TableJob>;
constexpr int TABLE_THREADS = 64;

static __global__ void fill_tables(const __grid_constant__ TableJobs jobs)
{
    const TableJob &job = jobs.mine();
    if (const int i = (blockIdx.x - job.first_block) * TABLE_THREADS + threadIdx.x; i < job.line.count)
        gi_fill_span(&job.line, i, job.table);
}

/* Pictures of many shapes would each upload two tables and wait for them, so the GPU makes its own. */
static int make_axes(gpuimg_ctx *cx, const gi_resizing *plans, size_t count, gi_resize_axis *axes)
{
    auto size_of = [](const gi_resized_line &line) { return GI_ROUND_UP(gi_span_table_size(&line), sizeof(double)); };
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += size_of(plans[i].x) + size_of(plans[i].y);
    char *table;
    GI_TRY(allocate(cx, table, size));
    TableJobs jobs;
    for (size_t i = 0; i < 2 * count; i++) {
        const gi_resized_line line = table_line(plans[i / 2], i % 2);
        axes[i] = gi_axis_in_table(&line, table);
        jobs.add({line, 0, table}, GI_DIV_UP(line.count, TABLE_THREADS));
        table += size_of(line);
        if (jobs.is_full() || i == 2 * count - 1) {
            GI_TRY(launch(cx, fill_tables, {jobs.blocks, TABLE_THREADS}, jobs));
            jobs.clear();
        }
    }
    return GPUIMG_OK;
}

static bool may_share(const gi_resizing &a, const gi_resizing &b)
{
    return a.in.type == GPUIMG_U8 && b.in.type == GPUIMG_U8 && !a.in.alpha && !b.in.alpha &&
           has_long_spans(a) == has_long_spans(b);
}

int gi_resize_gpu(gpuimg_ctx *cx, const gi_resizing *plans, size_t count)
{
    auto *axes = static_cast<gi_resize_axis *>(gpuimg_malloc(cx, 2 * count * sizeof(gi_resize_axis)));
    if (!axes)
        return cx->status;
    if (count > 1) {
        GI_TRY(make_axes(cx, plans, count, axes));
    } else { /* a video's frames find theirs in the cache, and need one launch each */
        const gi_resized_line x = table_line(*plans, false), y = table_line(*plans, true);
        GI_TRY(gi_cached_axis(cx, &x, &axes[0]));
        GI_TRY(gi_cached_axis(cx, &y, &axes[1]));
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        const gi_resizing &plan = plans[first];
        while (end < count && end - first < ManyJobs::CAPACITY && may_share(plan, plans[end]))
            end++;
        auto plain = [&](auto zero) { return resizer_for<decltype(zero), 0, OneJob>(plan); };
        auto weighted = [&](auto zero, auto channels) {
            return resizer_for<decltype(zero), decltype(channels)::value, OneJob>(plan);
        };
        auto run = end - first > 1 ? resizer_for<uint8_t, 0, ManyJobs>(plan)
                   : plan.in.alpha ? with_alpha_layout(plan.in, weighted)
                                   : with_type(plan.in.type, plain);
        const gi_mark mark = gi_begin(cx);
        GI_TRY(gi_release(cx, mark, run(cx, plans + first, axes + 2 * first, end - first), nullptr));
    }
    return GPUIMG_OK;
}
