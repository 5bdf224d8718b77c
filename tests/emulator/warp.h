/* CUDA's barriers, shuffles, votes and reductions. */
#ifndef EMULATOR_WARP_H
#define EMULATOR_WARP_H

#include "block.h"

#include <algorithm>
#include <cstring>

namespace emulator
{

template <class T>
T shuffle(unsigned mask, T value, int source)
{
    struct Lane {
        T value, result;
        int source;
    } mine = {value, value, source};
    collective(mask, &mine, [](void *const *data) {
        for (int i = 0; i < warpSize; i++) {
            auto *to = static_cast<Lane *>(data[i]);
            if (to && data[to->source])
                to->result = static_cast<Lane *>(data[to->source])->value;
            else if (to) /* undefined on a GPU */
                memset(&to->result, POISON, sizeof(T));
        }
    });
    return mine.result;
}

/* Folds every lane's value into `start`, by result = step(result, value, lane). */
template <class T, class Result, class Step>
Result fold(unsigned mask, T value, Result start, Step step)
{
    struct Lane {
        T value;
        Result result;
        Step step;
    } mine = {value, start, step};
    collective(mask, &mine, [](void *const *data) {
        for (int i = 0; i < warpSize; i++)
            if (auto *to = static_cast<Lane *>(data[i]))
                for (int j = 0; j < warpSize; j++)
                    if (auto *from = static_cast<Lane *>(data[j]))
                        to->result = to->step(to->result, from->value, j);
    });
    return mine.result;
}

} // namespace emulator

// clang-format off
inline void __syncthreads() { emulator::barrier(false); }
inline int __syncthreads_count(int vote) { return emulator::barrier(vote).yes; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncwarp(unsigned mask = emulator::ALL_LANES) { emulator::collective(mask, &mask, [](void *const *) {}); }
inline void __threadfence() {}
inline void __threadfence_block() {}
// clang-format on

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
    return emulator::shuffle(mask, value, (emulator::lane() & -width) | (source & (width - 1)));
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    unsigned lane = emulator::lane();
    return emulator::shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    unsigned lane = emulator::lane();
    return emulator::shuffle(mask, value, lane % width + delta < unsigned(width) ? lane + delta : lane);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize)
{
    int lane = emulator::lane();
    return emulator::shuffle(mask, value, (lane ^ bits) <= (lane | (width - 1)) ? lane ^ bits : lane);
}

inline unsigned __ballot_sync(unsigned mask, int vote)
{
    return emulator::fold(mask, vote, 0U, [](unsigned set, int x, int lane) { return set | unsigned(x != 0) << lane; });
}

inline int __any_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, vote) != 0;
}

inline int __all_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, !vote) == 0;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value)
{
    auto step = [value](unsigned set, T x, int lane) { return set | unsigned(x == value) << lane; };
    return emulator::fold(mask, value, 0U, step);
}

#define EMULATOR_REDUCTION(name, start, step)                                                                          \
    template <class T>                                                                                                 \
    T __reduce_##name##_sync(unsigned mask, T value)                                                                   \
    {                                                                                                                  \
        return emulator::fold(mask, value, T(start), [](T a, T b, int) { return T(step); });                           \
    }
EMULATOR_REDUCTION(add, 0, unsigned(a) + unsigned(b))
EMULATOR_REDUCTION(min, value, std::min(a, b))
EMULATOR_REDUCTION(max, value, std::max(a, b))
EMULATOR_REDUCTION(and, value, (a & b))
EMULATOR_REDUCTION(or, value, a | b)
EMULATOR_REDUCTION(xor, 0, a ^ b)

#endif
