#pragma once

#include "common.cuh"

/* Adds to sums[i] the correlation of `taps` with the samples that `next()` gives, from the i-th on. They rotate
 * through registers, so one read feeds N multiply-adds, for any number of taps. */
template <int N, class Real, class Next>
__device__ __forceinline__ void slide(Real (&sums)[N], const Real *taps, int count, Next next)
{
    Real window[N];
#pragma unroll
    for (int i = 0; i < N - 1; i++)
        window[i] = (Real)next();
    for (;; taps += N, count -= N) {
#pragma unroll
        for (int k = 0; k < N; k++) {
            const Real tap = __ldg(taps + k);
            window[(k + N - 1) % N] = (Real)next();
#pragma unroll
            for (int i = 0; i < N; i++)
                sums[i] = fma(tap, window[(k + i) % N], sums[i]);
            if (count == k + 1)
                return;
        }
    }
}

/* For `slide`: samples that lie `step` apart. */
template <class T>
struct Stepping {
    const T *at;
    int step;

    __device__ __forceinline__ T operator()()
    {
        const T sample = *at;
        at += step;
        return sample;
    }
};
