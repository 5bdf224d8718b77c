#pragma once

#include "common.cuh"

/* Adds to sums[i] the correlation of `taps` with read(i), read(i + 1) and on. The samples rotate through registers,
 * so one read feeds N multiply-adds, for any number of taps. */
template <int N, class Real, class Read>
__device__ __forceinline__ void slide(Real (&sums)[N], const Real *__restrict__ taps, int count, Read read)
{
    Real window[N];
#pragma unroll
    for (int i = 0; i < N - 1; i++)
        window[i] = (Real)read(i);
    for (int first = 0;; first += N) {
#pragma unroll
        for (int k = 0; k < N; k++) {
            if (first + k == count)
                return;
            const Real tap = __ldg(taps + first + k);
            window[(k + N - 1) % N] = (Real)read(first + k + N - 1);
#pragma unroll
            for (int i = 0; i < N; i++)
                sums[i] = fma(tap, window[(k + i) % N], sums[i]);
        }
    }
}
