/* Sample types, borders, rounding and grey: the arithmetic that the C and CUDA compilers both read. */
#ifndef GI_PIXEL_H
#define GI_PIXEL_H

#include "gpuimg.h"

#include <math.h>
#include <string.h>

#ifdef __CUDACC__
#define GI_INLINE static __host__ __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define GI_UNROLL _Pragma("unroll")
#else
#define GI_UNROLL
#endif
#else
#define GI_INLINE static inline __attribute__((always_inline))
#ifdef __clang__ /* which would unroll by a given count before inlining tells it the true one */
#define GI_UNROLL _Pragma("clang loop unroll(full)")
#else
#define GI_UNROLL _Pragma("GCC unroll 32")
#endif
#endif

#define GI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GI_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define GI_ROUND_UP(a, b) (GI_DIV_UP(a, b) * (b))

/* X(enumerator, C type, lowest, highest) */
#define GI_INTEGER_TYPES(X)                                                                                            \
    X(GPUIMG_U8, uint8_t, 0, UINT8_MAX)                                                                                \
    X(GPUIMG_S8, int8_t, INT8_MIN, INT8_MAX)                                                                           \
    X(GPUIMG_U16, uint16_t, 0, UINT16_MAX)                                                                             \
    X(GPUIMG_S16, int16_t, INT16_MIN, INT16_MAX)                                                                       \
    X(GPUIMG_S32, int32_t, INT32_MIN, INT32_MAX)
#define GI_SAMPLE_TYPES(X) GI_INTEGER_TYPES(X) X(GPUIMG_F32, float, 0, 1) X(GPUIMG_F64, double, 0, 1)

GI_INLINE int gi_type_size(gpuimg_type type)
{
    return type <= GPUIMG_S8 ? 1 : type <= GPUIMG_S16 ? 2 : type <= GPUIMG_F32 ? 4 : 8;
}

GI_INLINE bool gi_is_float(gpuimg_type type)
{
    return type >= GPUIMG_F32;
}

GI_INLINE bool gi_is_unsigned(gpuimg_type type)
{
    return type == GPUIMG_U8 || type == GPUIMG_U16;
}

/* The value of white: an integer type's largest, or 1. */
GI_INLINE double gi_type_white(gpuimg_type type)
{
    if (gi_is_float(type))
        return 1;
    return UINT32_MAX >> (32 - 8 * gi_type_size(type) + !gi_is_unsigned(type));
}

/* The type in which arithmetic from one type to another is done: f32, unless either has more digits. */
GI_INLINE gpuimg_type gi_work_type(gpuimg_type from, gpuimg_type to)
{
    bool wide = from == GPUIMG_S32 || from == GPUIMG_F64 || to == GPUIMG_S32 || to == GPUIMG_F64;
    return wide ? GPUIMG_F64 : GPUIMG_F32;
}

/* Where position `i` of a line of `n` is read, however far outside it is; -1 stands for zero. */
GI_INLINE int gi_border_index(int i, int n, gpuimg_border border)
{
    if ((unsigned)i < (unsigned)n)
        return i;
    if (border == GPUIMG_CONSTANT)
        return -1;
    if (border == GPUIMG_REPLICATE || n == 1)
        return i < 0 ? 0 : n - 1;
    if (border == GPUIMG_WRAP)
        return (i % n + n) % n;
    unsigned repeats_edge = border == GPUIMG_REFLECT;
    unsigned period = 2 * ((unsigned)n - 1 + repeats_edge);
    unsigned phase = (i < 0 ? (unsigned)-i - repeats_edge : (unsigned)i) % period;
    return (int)(phase < (unsigned)n ? phase : period - repeats_edge - phase);
}

/* The same for sample `i` of an interleaved row. */
GI_INLINE int gi_border_sample(int i, int width, int channels, gpuimg_border border)
{
    int pixel = (i < 0 ? i - channels + 1 : i) / channels;
    int source = gi_border_index(pixel, width, border);
    return source < 0 ? -1 : i + (source - pixel) * channels;
}

/* To nearest with ties to even, saturated; NaN gives 0. Written with ?: and rint, which vectorise. */
GI_INLINE int gi_saturate_f32(float x, float low, float high)
{
    x = x == x ? x : 0;
    x = x > low ? x : low;
    return (int)rintf(x < high ? x : high);
}

GI_INLINE int gi_saturate_f64(double x, double low, double high)
{
    x = x == x ? x : 0;
    x = x > low ? x : low;
    return (int)rint(x < high ? x : high);
}

GI_INLINE float gi_from_bits_f32(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

GI_INLINE double gi_from_bits_f64(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

GI_INLINE uint32_t gi_bits_f32(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

GI_INLINE uint64_t gi_bits_f64(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Processors make NaNs of different signs and payloads; results hold only this one. */
GI_INLINE float gi_canonical_f32(float x)
{
    return gi_from_bits_f32(x == x ? gi_bits_f32(x) : 0x7FC00000U);
}

GI_INLINE double gi_canonical_f64(double x)
{
    return gi_from_bits_f64(x == x ? gi_bits_f64(x) : 0x7FF8000000000000U);
}

/* BT.601, as cvtColor has it: in fixed point for samples of 8 and 16 bits. */
GI_INLINE int gi_grey_int(int r, int g, int b)
{
    return (9798 * r + 19235 * g + 3735 * b + 16384) >> 15;
}

GI_INLINE float gi_grey_f32(float r, float g, float b)
{
    return fmaf(0.114F, b, fmaf(0.587F, g, 0.299F * r));
}

GI_INLINE double gi_grey_f64(double r, double g, double b)
{
    return fma(0.114, b, fma(0.587, g, 0.299 * r));
}

#endif
