/* Takes the place of kernels/ptx.cuh. The layouts are the PTX ISA's, in which lane 4g + t is thread t of group g. */
#pragma once

#include "cuda_runtime.h"

template <class T>
T *dynamic_shared()
{
    return static_cast<T *>(emulator::dynamic_shared());
}

inline void copy16_async(void *shared, const void *global)
{
    emulator::start_copy(shared, global, 16);
}

inline void wait_for_copies()
{
    emulator::wait_copies();
}

namespace emulator
{

/* For the instructions that are undefined unless all 32 lanes take part. */
template <class Lane>
Lane &whole_warp(void *const *lanes, int i)
{
    if (!lanes[i])
        fail("a matrix instruction in a warp that is not whole");
    return *static_cast<Lane *>(lanes[i]);
}

} // namespace emulator

inline void load_matrices(uint32_t (&words)[4], const void *row)
{
    struct Lane {
        uint32_t *words;
        uint32_t row[4];
    } mine = {words, {}};
    emulator::check_aligned(row, sizeof mine.row);
    memcpy(mine.row, row, sizeof mine.row); /* before the lanes meet: the instruction does not order their writes */
    emulator::collective(emulator::ALL_LANES, &mine, [](void *const *lanes) {
        for (int i = 0; i < warpSize; i++)
            for (int matrix = 0; matrix < 4; matrix++)
                emulator::whole_warp<Lane>(lanes, i).words[matrix] =
                    emulator::whole_warp<Lane>(lanes, 8 * matrix + i / 4).row[i % 4];
    });
}

namespace emulator
{

struct Fragments {
    int *sums;
    const uint32_t *a;
    uint32_t b[2];
};

/* Word r of a is row g + 8 * (r % 2), and word r of b is column g; their bytes start at k = 4t + 16 * (r / 2) and
 * k = 4t + 16r. Sum r is row g + 8 * (r / 2), column 2t + r % 2. Unsanitized, the products vectorise. */
template <class A>
[[gnu::no_sanitize("address", "undefined"), gnu::optimize(3)]] inline void multiply_fragments(void *const *lanes)
{
    A a[16][32];
    uint8_t b[8][32];
    for (int i = 0; i < warpSize; i++) {
        const Fragments &lane = whole_warp<Fragments>(lanes, i);
        for (int r = 0; r < 4; r++)
            memcpy(&a[i / 4 + 8 * (r % 2)][4 * (i % 4) + 16 * (r / 2)], &lane.a[r], 4);
        for (int r = 0; r < 2; r++)
            memcpy(&b[i / 4][4 * (i % 4) + 16 * r], &lane.b[r], 4);
    }
    for (int i = 0; i < warpSize; i++) {
        int *sums = static_cast<Fragments *>(lanes[i])->sums;
        for (int r = 0; r < 4; r++) {
            unsigned sum = sums[r];
            for (int k = 0; k < 32; k++)
                sum += a[i / 4 + 8 * (r / 2)][k] * b[2 * (i % 4) + r % 2][k];
            sums[r] = sum;
        }
    }
}

} // namespace emulator

template <bool SIGNED_A>
void multiply_bytes(int (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    emulator::Fragments mine = {sums, a, {b0, b1}};
    emulator::collective(emulator::ALL_LANES, &mine,
                         emulator::multiply_fragments<std::conditional_t<SIGNED_A, int8_t, uint8_t>>);
}
