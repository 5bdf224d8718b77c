/* What every kernel file needs: launching, vectors of samples, and conversion between sample types. */
#pragma once

#include "cuda/device.h"
#include "image.h"

#include <cuda_runtime.h>
#include <ptx.cuh>
#include <type_traits>

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFF;

/* Grids have one dimension, since the other two stop at 65535 blocks. */
struct Grid {
    size_t blocks;
    int threads;
    size_t shared = 0;
};

template <class... Parameters, class... Arguments>
int launch(gpuimg_ctx *cx, void (*kernel)(Parameters...), Grid grid, Arguments... arguments)
{
    gi_cuda_bind(cx);
    if (grid.blocks > INT32_MAX)
        return gi_fail(cx, GPUIMG_INPUT, "the image is too large for the GPU; use the CPU");
    /* Always the same value, since other threads launch the same kernel. It leaves no room for static shared memory. */
    if (grid.shared > 48 << 10)
        GI_TRY(gi_cuda_check(
            cx, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)cx->max_shared)));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((unsigned)grid.blocks);
    config.blockDim = dim3(grid.threads);
    config.dynamicSmemBytes = grid.shared;
    config.stream = static_cast<cudaStream_t>(cx->stream);
    return gi_cuda_check(cx, cudaLaunchKernelEx(&config, kernel, arguments...));
}

/* An array of the context's, on its GPU. */
template <class T>
int allocate(gpuimg_ctx *cx, T *&array, size_t count)
{
    array = static_cast<T *>(gi_alloc(cx, cx->device, count * sizeof(T)));
    return array ? GPUIMG_OK : cx->status;
}

/* The sum of the values of the lanes up to and with this one. */
template <class T>
__device__ __forceinline__ T warp_prefix_sum(T value)
{
#pragma unroll
    for (unsigned gap = 1; gap < WARP; gap *= 2) {
        const T earlier = __shfl_up_sync(ALL_LANES, value, gap);
        value += threadIdx.x % WARP >= gap ? earlier : 0;
    }
    return value;
}

/* The sum of the values of the block's threads, up to and with this one. A second call needs a barrier first. */
__device__ __forceinline__ uint32_t block_prefix_sum(uint32_t value)
{
    __shared__ uint32_t of_warps[WARP];
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    value = warp_prefix_sum(value);
    if (lane == WARP - 1)
        of_warps[warp] = value;
    __syncthreads();
    return value + __shfl_sync(ALL_LANES, warp_prefix_sum(lane < warp ? of_warps[lane] : 0), WARP - 1);
}

/* A thread for each cell of `columns` by `rows`, in reading order. */
struct Cells {
    static constexpr int THREADS = 256;
    int columns, rows;

    Grid grid() const { return {GI_DIV_UP((size_t)columns * rows, THREADS), THREADS}; }

    /* Finds the calling thread's cell; false for the threads past the last. */
    __device__ bool locate(int &x, int &y) const { return locate((size_t)blockIdx.x * THREADS + threadIdx.x, x, y); }

    __device__ bool locate(size_t cell, int &x, int &y) const
    {
        y = (int)(cell >> 32 ? cell / columns : (unsigned)cell / columns);
        x = (int)(cell - (size_t)y * columns);
        return y < rows;
    }
};

/* N samples that move as one access. A row's padding has room for the last one of up to 64 bytes. */
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
    T at[N];
};

template <class T>
__device__ __forceinline__ T *row_of(const gpuimg_image &image, int y)
{
    return static_cast<T *>(gi_row(&image, y));
}

/* gi_work_type of one type. */
template <class T>
using WorkType = std::conditional_t<std::is_same_v<T, int32_t> || std::is_same_v<T, double>, double, float>;

/* Calls a formula of real.h for the type `Real`. */
#define FOR_REAL(name, ...) (sizeof(Real) == 4 ? (Real)name##_f32(__VA_ARGS__) : (Real)name##_f64(__VA_ARGS__))

template <class T>
constexpr int HIGHEST = (int)((1ULL << (8 * sizeof(T) - std::is_signed_v<T>)) - 1);
template <class T>
constexpr int LOWEST = std::is_signed_v<T> ? -HIGHEST<T> - 1 : 0;

/* 2^23 plus a sample of 8 or 16 bits. Converting one runs at an eighth of the rate of adding, so it is laid into the
 * fraction instead. */
__device__ __forceinline__ float raised(uint32_t sample)
{
    return __uint_as_float(0x4B000000U | sample);
}

__device__ __forceinline__ float raised_byte(uint32_t word, int k)
{
    return __uint_as_float(__byte_perm(0x4B000000U, word, 0x3004 + k));
}

/* The sample times a weight. The one multiply-add also takes 2^23 away. */
__device__ __forceinline__ float weigh_raised(float raised_sample, float weight)
{
    return fmaf(raised_sample, weight, -0x1p23F * weight);
}

template <class Real, class T>
__device__ __forceinline__ Real to_real(T sample)
{
    if constexpr (std::is_unsigned_v<T> && std::is_same_v<Real, float>)
        return raised(sample) - 0x1p23F;
    else
        return (Real)sample;
}

template <class Real>
__device__ __forceinline__ Real byte_to_real(uint32_t word, int k)
{
    if constexpr (std::is_same_v<Real, float>)
        return raised_byte(word, k) - 0x1p23F;
    else
        return (uint8_t)(word >> 8 * k);
}

/* Bytes stay in a word, which the compiler would otherwise take apart as it loads them. */
template <class T>
using Four = std::conditional_t<std::is_same_v<T, uint8_t>, uint32_t, Vector<T, 4>>;

template <class Real, class Samples>
__device__ __forceinline__ Vector<Real, 4> to_reals(const Samples &four)
{
    Vector<Real, 4> values;
    for (int k = 0; k < 4; k++) {
        if constexpr (std::is_same_v<Samples, uint32_t>)
            values.at[k] = byte_to_real<Real>(four, k);
        else
            values.at[k] = to_real<Real>(four.at[k]);
    }
    return values;
}

/* Rounds, saturates and makes NaN canonical, as gi_store_row does. */
template <class To, class From>
__device__ __forceinline__ To store_as(From x)
{
    if constexpr (std::is_same_v<To, float>) {
        return gi_canonical_f32((float)x);
    } else if constexpr (std::is_same_v<To, double>) {
        return gi_canonical_f64(x);
    } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, uint8_t>) {
        return (To)round_to_byte(x);
    } else if constexpr (std::is_same_v<From, float> && sizeof(To) < 4) {
        return (To)gi_saturate_f32(x, LOWEST<To>, HIGHEST<To>);
    } else {
        return (To)gi_saturate_f64(x, LOWEST<To>, HIGHEST<To>);
    }
}

/* Calls `visit` with a zero of the C type of `type`. On the host that picks a kernel; in a kernel, a uniform branch. */
#pragma nv_exec_check_disable
template <class Visit>
__host__ __device__ __forceinline__ auto with_type(gpuimg_type type, Visit visit)
{
    switch (type) {
    case GPUIMG_U8:
        return visit(uint8_t());
    case GPUIMG_S8:
        return visit(int8_t());
    case GPUIMG_U16:
        return visit(uint16_t());
    case GPUIMG_S16:
        return visit(int16_t());
    case GPUIMG_S32:
        return visit(int32_t());
    case GPUIMG_F32:
        return visit(float());
    default:
        return visit(double());
    }
}

/* The same with the integer of a sample's size that ops/filter/rank.h has for keys, which also serves to move samples.
 */
template <class Visit>
auto with_key(gpuimg_type type, Visit visit)
{
    const int size = gi_type_size(type);
    return size == 1   ? visit(uint8_t())
           : size == 2 ? visit(uint16_t())
           : size == 4 ? visit(int32_t())
                       : visit(int64_t());
}

template <class To, class From>
__device__ __forceinline__ Four<To> store_as(const Vector<From, 4> &values)
{
    const From *x = values.at;
    if constexpr (!std::is_same_v<To, uint8_t>)
        return {store_as<To>(x[0]), store_as<To>(x[1]), store_as<To>(x[2]), store_as<To>(x[3])};
    else if constexpr (std::is_same_v<From, float>) /* two instructions on Hopper */
        return pack_bytes(__float2int_rn(x[0]), __float2int_rn(x[1]),
                          pack_bytes(__float2int_rn(x[2]), __float2int_rn(x[3]), 0));
    else
        return pack_bytes(store_as<To>(x[0]), store_as<To>(x[1]),
                          pack_bytes(store_as<To>(x[2]), store_as<To>(x[3]), 0));
}

/* Samples 4i to 4i + 3 of a row of any type. */
template <class Real>
__device__ __forceinline__ void store4(const gpuimg_image &image, int i, int y, const Vector<Real, 4> &values)
{
    with_type(image.type,
              [&](auto zero) { row_of<Four<decltype(zero)>>(image, y)[i] = store_as<decltype(zero)>(values); });
}
