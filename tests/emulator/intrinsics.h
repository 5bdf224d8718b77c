/* CUDA's vector types and the functions that one thread computes alone. Add others as kernels come to use them. */
#ifndef EMULATOR_INTRINSICS_H
#define EMULATOR_INTRINSICS_H

#include "cuda_runtime_api.h"

#include <algorithm>
#include <limits>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>
#include <utility>

// clang-format off

/* Aligned as on a GPU, so that the sanitizer reports what would fault there. */
#define EMULATOR_VECTORS(name, T) \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct alignas(std::min<size_t>(4 * sizeof(T), 16)) name##4 { T x, y, z, w; }; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMULATOR_VECTORS(char, signed char)
EMULATOR_VECTORS(uchar, unsigned char)
EMULATOR_VECTORS(short, short)
EMULATOR_VECTORS(ushort, unsigned short)
EMULATOR_VECTORS(int, int)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_VECTORS(longlong, long long)
EMULATOR_VECTORS(ulonglong, unsigned long long)
EMULATOR_VECTORS(float, float)
EMULATOR_VECTORS(double, double)

namespace emulator
{

template <class To, class From> To bit_cast(From x) { return __builtin_bit_cast(To, x); }

/* A GPU's conversions saturate, and give 0 for a NaN. */
template <class T> T to_integer(float x)
{
    return x == x ? T(std::clamp<double>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max())) : 0;
}

/* Applies `f` to each pair of fields packed in two words. */
template <class Field, class F> unsigned packed(unsigned a, unsigned b, F f)
{
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Field))
        result |= unsigned(Field(f(Field(a >> shift), Field(b >> shift)))) << shift;
    return result;
}

template <class Field> unsigned dot_bytes(unsigned a, unsigned b, unsigned sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += Field(a >> shift) * Field(b >> shift);
    return sum;
}

/* The halves of `a` with the two lowest bytes of `b`. */
template <class Half, class Byte> unsigned dot_pairs(unsigned a, unsigned b, unsigned sum)
{
    return sum + Half(a) * Byte(b) + Half(a >> 16) * Byte(b >> 8);
}

} // namespace emulator

template <class A, class B, class T = decltype(A() + B())> T min(A a, B b) { return T(b) < T(a) || a != a ? b : a; }
template <class A, class B, class T = decltype(A() + B())> T max(A a, B b) { return T(b) > T(a) || a != a ? b : a; }

template <class T> T __ldg(const T *p) { return *p; }
template <class T> T __ldca(const T *p) { return *p; }
template <class T> T __ldcs(const T *p) { return *p; }
template <class T> T __ldcg(const T *p) { return *p; }
template <class T> void __stcs(T *p, T x) { *p = x; }
template <class T> void __stcg(T *p, T x) { *p = x; }

inline int __float_as_int(float x) { return emulator::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return emulator::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return emulator::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return emulator::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return emulator::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return emulator::bit_cast<double>(x); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __float2int_rn(float x) { return emulator::to_integer<int>(rintf(x)); }
inline int __float2int_rd(float x) { return emulator::to_integer<int>(floorf(x)); }
inline float __fdividef(float a, float b) { return a / b; }
inline unsigned __float2uint_rn(float x) { return emulator::to_integer<unsigned>(rintf(x)); }

/* Knuth's two-sum gives the error of the sum to nearest. */
inline double __dadd_rd(double a, double b)
{
    const double sum = a + b, b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part) < 0 ? nextafter(sum, -INFINITY) : sum;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + abs(a - b); }
inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return __uint128_t(a) * b >> 64; }
inline unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned n) { return (uint64_t(hi) << 32 | lo) << n % 32 >> 32; }
inline unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned n) { return (uint64_t(hi) << 32 | lo) >> n % 32; }
inline unsigned __funnelshift_lc(unsigned lo, unsigned hi, unsigned n) { return n < 32 ? __funnelshift_l(lo, hi, n) : lo; }
inline unsigned __funnelshift_rc(unsigned lo, unsigned hi, unsigned n) { return n < 32 ? __funnelshift_r(lo, hi, n) : hi; }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) { return emulator::dot_bytes<uint8_t>(a, b, sum); }
inline int __dp4a(int a, int b, int sum) { return emulator::dot_bytes<int8_t>(a, b, sum); }
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned sum) { return emulator::dot_pairs<uint16_t, uint8_t>(a, b, sum); }
inline int __dp2a_lo(int a, int b, int sum) { return emulator::dot_pairs<int16_t, int8_t>(a, b, sum); }
template <class T> T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, T(b >> 16), sum); }

inline unsigned __brev(unsigned x)
{
    unsigned reversed = 0;
    for (int i = 0; i < 32; i++)
        reversed |= (x >> i & 1) << (31 - i);
    return reversed;
}

inline unsigned __byte_perm(unsigned lo, unsigned hi, unsigned selector)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(uint8_t((uint64_t(hi) << 32 | lo) >> 8 * (selector >> 4 * i & 7))) << 8 * i;
    return result;
}

#define EMULATOR_PACKED(name, formula) \
    inline unsigned name##2(unsigned x, unsigned y) { return emulator::packed<uint16_t>(x, y, [](int a, int b) { return formula; }); } \
    inline unsigned name##4(unsigned x, unsigned y) { return emulator::packed<uint8_t>(x, y, [](int a, int b) { return formula; }); }
EMULATOR_PACKED(__vadd, a + b)
EMULATOR_PACKED(__vsub, a - b)
EMULATOR_PACKED(__vminu, min(a, b))
EMULATOR_PACKED(__vmaxu, max(a, b))
EMULATOR_PACKED(__vabsdiffu, abs(a - b))
EMULATOR_PACKED(__vcmpeq, -(a == b))
EMULATOR_PACKED(__vcmpne, -(a != b))
EMULATOR_PACKED(__vcmpgtu, -(a > b))
inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) { return __vminu2(__vminu2(a, b), c); }
inline unsigned __vimax3_u16x2(unsigned a, unsigned b, unsigned c) { return __vmaxu2(__vmaxu2(a, b), c); }

/* Fibers switch only where they wait, so every update is atomic. */
#define EMULATOR_ATOMIC(name, formula) \
    template <class T> T atomic##name(T *p, std::common_type_t<T> x) { return std::exchange(*p, formula); }
EMULATOR_ATOMIC(Add, *p + x)
EMULATOR_ATOMIC(Sub, *p - x)
EMULATOR_ATOMIC(Min, min(*p, x))
EMULATOR_ATOMIC(Max, max(*p, x))
EMULATOR_ATOMIC(And, *p & x)
EMULATOR_ATOMIC(Or, *p | x)
EMULATOR_ATOMIC(Xor, *p ^ x)
EMULATOR_ATOMIC(Exch, x)
template <class T> T atomicCAS(T *p, std::common_type_t<T> old, std::common_type_t<T> x) { return std::exchange(*p, *p == old ? x : *p); }

// clang-format on
#endif
