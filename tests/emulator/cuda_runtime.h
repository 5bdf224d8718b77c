/* Lets a C++ compiler read kernels/, so that their logic can be checked without a GPU. It shows nothing about their
 * speed, the code that nvcc makes, or the order of work on streams. */
#ifndef EMULATOR_CUDA_RUNTIME_H
#define EMULATOR_CUDA_RUNTIME_H

#include "intrinsics.h"
#include "warp.h"

#include <tuple>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __shared__ static

namespace emulator
{

cudaError_t allow_shared(const void *kernel, size_t size);
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, const std::function<void()> &thread);

} // namespace emulator

struct cudaFuncAttributes {
};

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, Kernel *)
{
    return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute, int size)
{
    return emulator::allow_shared(reinterpret_cast<const void *>(kernel), size);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...), Arguments... arguments)
{
    std::tuple<Parameters...> parameters(arguments...);
    return emulator::launch(*config, reinterpret_cast<const void *>(kernel), [&] { std::apply(kernel, parameters); });
}

#endif
