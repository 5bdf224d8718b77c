/* The instructions that CUDA C does not reach, each with a plain form for GPUs before Ampere. */
#pragma once

#include <stdint.h>

/* The block's dynamic shared memory, aligned to 16 bytes. */
template <class T>
__device__ __forceinline__ T *dynamic_shared()
{
    extern __shared__ uint4 dynamic_shared_memory[];
    return reinterpret_cast<T *>(dynamic_shared_memory);
}

/* Starts copying 16 aligned bytes from global to shared memory, past the registers. */
__device__ __forceinline__ void copy16_async(void *shared, const void *global)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((unsigned)__cvta_generic_to_shared(shared)),
                 "l"(global)
                 : "memory");
#else
    *static_cast<uint4 *>(shared) = *static_cast<const uint4 *>(global);
#endif
}

/* Waits for the copies that this thread started. */
__device__ __forceinline__ void wait_for_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

__device__ __forceinline__ void prefetch_to_l1(const void *global)
{
    asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

/* ldmatrix.x4: lane 8m + r points at row r of matrix m, 16 bytes of shared memory. Lane 4r + t gets word t of it. */
__device__ __forceinline__ void load_matrices(uint32_t (&words)[4], const void *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row))
                 : "memory");
}

#if __CUDA_ARCH__ >= 800
#define MMA_BYTES(a_type)                                                                                              \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." a_type                                                                \
        ".u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                      \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                                   \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
#else
#define MMA_BYTES(a_type)                                                                                              \
    _Pragma("unroll") for (int i = 0; i < 4; i++) asm(                                                                 \
        "mma.sync.aligned.m8n8k16.row.col.s32." a_type ".u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};" :                     \
        "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1]) : "r"(a[i]), "r"(i < 2 ? b0 : b1))
#endif

/* mma.m16n8k32 on bytes: sums += a * b, with the PTX ISA's fragment layouts. Those of b are unsigned. */
template <bool SIGNED_A>
__device__ __forceinline__ void multiply_bytes(int (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    if constexpr (SIGNED_A) {
        MMA_BYTES("s8");
    } else {
        MMA_BYTES("u8");
    }
}

/* mma.m16n8k256 on bits: sums += the number of places where both a row of a and a column of b have a 1. */
__device__ __forceinline__ void count_common_bits(int (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
    /* Turing only counts differing bits, and |a and b| = (|a| + |b| - |a xor b|) / 2. */
    auto add_differing = [](int *pair, uint32_t row, uint32_t column) {
        asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(pair[0]), "+r"(pair[1])
            : "r"(row), "r"(column));
    };
    int ones[4] = {}, differing[4] = {};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        add_differing(ones + i % 2 * 2, a[i], 0);
        add_differing(ones + i % 2 * 2, 0, i < 2 ? b0 : b1);
        add_differing(differing + i % 2 * 2, a[i], i < 2 ? b0 : b1);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums[i] += (ones[i] - differing[i]) / 2;
#endif
}

/* To nearest, saturated; NaN gives 0. */
__device__ __forceinline__ uint32_t round_to_byte(float x)
{
    uint32_t byte;
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(x));
    return byte;
}

/* Two integers, each saturated to an unsigned byte, the first lowest, and above them the low half of `rest`. */
__device__ __forceinline__ uint32_t pack_bytes(int first, int second, uint32_t rest)
{
    uint32_t packed;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(packed) : "r"(second), "r"(first), "r"(rest));
    return packed;
}

/* Two integers, each saturated to a signed 16 bits, the first in the low ones. */
__device__ __forceinline__ uint32_t pack_shorts(int first, int second)
{
    uint32_t packed;
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(packed) : "r"(second), "r"(first));
    return packed;
}

/* Two floats rounded to half precision, the first in the low bits. */
__device__ __forceinline__ uint32_t pack_halves(float first, float second)
{
    uint32_t packed;
    asm("{.reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b};}"
        : "=r"(packed)
        : "f"(first), "f"(second));
    return packed;
}

/* mma.m16n8k16 on halves: sums += a * b. */
__device__ __forceinline__ void multiply_halves(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int i = 0; i < 2; i++)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(i ? b1 : b0));
#endif
}
