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

/* A thread for each cell of `columns` by `rows`, in reading order. */
struct Cells {
    static constexpr int THREADS = 256;
    int columns, rows;

    Grid grid() const { return {GI_DIV_UP((size_t)columns * rows, THREADS), THREADS}; }

    /* Finds the calling thread's cell; false for the threads past the last. */
    __device__ bool locate(int &x, int &y) const
    {
        size_t cell = (size_t)blockIdx.x * THREADS + threadIdx.x;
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

/* Rounds, saturates and makes NaN canonical, as gi_store_row does. */
template <class To, class From>
__device__ __forceinline__ To store_as(From x)
{
    constexpr bool is_signed = std::is_signed_v<To>;
    if constexpr (std::is_same_v<To, float>) {
        return gi_canonical_f32((float)x);
    } else if constexpr (std::is_same_v<To, double>) {
        return gi_canonical_f64(x);
    } else {
        constexpr int high = (int)((1ULL << (8 * sizeof(To) - is_signed)) - 1), low = is_signed ? -high - 1 : 0;
        if constexpr (std::is_same_v<From, float> && sizeof(To) < 4)
            return (To)gi_saturate_f32(x, low, high);
        else
            return (To)gi_saturate_f64(x, low, high);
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

template <class To, class From>
__device__ __forceinline__ Vector<To, 4> store_as(const Vector<From, 4> &values)
{
    Vector<To, 4> samples;
    for (int k = 0; k < 4; k++)
        samples.at[k] = store_as<To>(values.at[k]);
    return samples;
}

/* Samples 4i to 4i + 3 of a row of any type. */
template <class Real>
__device__ __forceinline__ void store4(const gpuimg_image &image, int i, int y, const Vector<Real, 4> &values)
{
    with_type(image.type,
              [&](auto zero) { row_of<Vector<decltype(zero), 4>>(image, y)[i] = store_as<decltype(zero)>(values); });
}
