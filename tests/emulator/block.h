/* Runs a grid on the host: one block at a time, with its threads as fibers. */
#ifndef EMULATOR_BLOCK_H
#define EMULATOR_BLOCK_H

#include "cuda_runtime_api.h"

#include <functional>

/* One launch runs at a time, so these are plain globals, rewritten at each switch. */
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace emulator
{

constexpr int POISON = 0xCD, MAX_THREADS = 1024;
constexpr unsigned ALL_LANES = ~0U;
constexpr size_t DEFAULT_SHARED = 48 << 10, MAX_SHARED = 227 << 10;

void run_grid(dim3 grid, dim3 block, size_t shared_size, const std::function<void()> &thread);
[[noreturn]] void fail(const char *what);

int lane();
void *dynamic_shared();
/* Fails unless the bytes are aligned to their size. */
void check_aligned(const void *address, size_t size);

struct Votes {
    int yes, all;
};
/* Waits for every thread of the block that has not exited. */
Votes barrier(bool vote);

/* Waits for the lanes of `mask` that have not exited, then has `combine` called once, with each one's `data`;
 * the other lanes' entries are null. */
using Combine = void(void *const *lanes);
void collective(unsigned mask, void *data, Combine *combine);

/* The destination holds poison until the thread waits. */
void start_copy(void *to, const void *from, size_t size);
void wait_copies();

} // namespace emulator
#endif
