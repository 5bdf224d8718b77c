/* The scheduler. A warp runs as far ahead as it can before the next one starts, as does a lane within its warp, and
 * their order changes from barrier to barrier, so a missing barrier tends to give a wrong result. A thread that spins
 * on another thread of its block, or on a later block, never ends. */
#include "block.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <random>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace emulator
{
namespace
{

constexpr size_t STACK_SIZE = 256 << 10;

struct Fiber {
    void *registers[5]; /* for __builtin_setjmp, which unlike swapcontext makes no system call */
    const void *stack;
    size_t stack_size;
};

struct Copy {
    void *to;
    const void *from;
    size_t size;
};

enum State { EXITED, READY, AT_BARRIER, AT_COLLECTIVE };

struct Thread {
    Fiber fiber;
    State state;
    uint3 index;
    unsigned mask;
    void *data;
    Combine *combine;
    std::vector<Copy> copies;
};

std::mutex device_lock;
Fiber scheduler;
Thread threads[MAX_THREADS], *current;
const std::function<void()> *kernel;
void *shared;
Votes votes, last_votes;
std::minstd_rand order;

[[gnu::noipa]] void jump(Fiber *to, ucontext_t *first_entry)
{
    if (first_entry)
        setcontext(first_entry);
    __builtin_longjmp(to->registers, 1);
}

[[gnu::noipa]] void switch_fiber(Fiber *from, Fiber *to, ucontext_t *first_entry = nullptr)
{
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
    if (!__builtin_setjmp(from->registers))
        jump(to, first_entry);
    /* Any host thread may be the scheduler, so its stack is learnt anew on arriving from it. */
    bool on_thread = from != &scheduler;
    __sanitizer_finish_switch_fiber(fake_stack, on_thread ? &scheduler.stack : nullptr,
                                    on_thread ? &scheduler.stack_size : nullptr);
}

void suspend(State state)
{
    current->state = state;
    switch_fiber(&current->fiber, &scheduler);
}

/* A fiber is made once, and serves the same thread of every block. */
void fiber_main()
{
    __sanitizer_finish_switch_fiber(nullptr, &scheduler.stack, &scheduler.stack_size);
    for (;;) {
        (*kernel)();
        current->copies.clear();
        suspend(EXITED);
    }
}

void resume(Thread *thread)
{
    current = thread;
    threadIdx = thread->index;
    if (thread->fiber.stack)
        return switch_fiber(&scheduler, &thread->fiber);

    static ucontext_t entry;
    getcontext(&entry);
    entry.uc_stack.ss_sp = mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (entry.uc_stack.ss_sp == MAP_FAILED)
        fail("no memory for a thread's stack");
    thread->fiber.stack = entry.uc_stack.ss_sp;
    thread->fiber.stack_size = entry.uc_stack.ss_size = STACK_SIZE;
    makecontext(&entry, fiber_main, 0);
    switch_fiber(&scheduler, &thread->fiber, &entry);
}

bool complete_collective(Thread *warp, const Thread &waiter)
{
    void *data[warpSize] = {};
    for (int i = 0; i < warpSize; i++) {
        if (!(waiter.mask >> i & 1) || warp[i].state == EXITED)
            continue;
        if (warp[i].state != AT_COLLECTIVE || warp[i].mask != waiter.mask || warp[i].combine != waiter.combine)
            return false;
        data[i] = warp[i].data;
    }
    waiter.combine(data);
    for (int i = 0; i < warpSize; i++)
        if (data[i])
            warp[i].state = READY;
    return true;
}

/* Until every lane has exited or reached the block's barrier. */
void run_warp(Thread *warp)
{
    for (bool moved = true; moved;) {
        unsigned shuffle = order() % warpSize;
        for (int i = 0; i < warpSize; i++)
            if (warp[i ^ shuffle].state == READY)
                resume(&warp[i ^ shuffle]);
        moved = false;
        for (int i = 0; i < warpSize; i++)
            if (warp[i].state == AT_COLLECTIVE)
                moved |= complete_collective(warp, warp[i]);
    }
    for (int i = 0; i < warpSize; i++)
        if (warp[i].state == AT_COLLECTIVE)
            fail("deadlock: a lane named in a warp operation's mask waits somewhere else");
}

void run_block(unsigned size)
{
    for (unsigned i = 0; i < size; i++) {
        threads[i].state = READY;
        threads[i].index = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
    }
    unsigned warps = (size + warpSize - 1) / warpSize;
    do {
        votes = {};
        unsigned first = order() % warps, step = order() % 2 ? 1 : warps - 1;
        for (unsigned i = 0; i < warps; i++)
            run_warp(&threads[(first + i * step) % warps * warpSize]);
        last_votes = votes;
        for (unsigned i = 0; i < size; i++)
            if (threads[i].state == AT_BARRIER)
                threads[i].state = READY;
    } while (votes.all);
}

} // namespace

void run_grid(dim3 grid, dim3 block, size_t shared_size, const std::function<void()> &thread)
{
    std::lock_guard<std::mutex> guard(device_lock);
    gridDim = grid;
    blockDim = block;
    kernel = &thread;
    order.seed(grid.x + 1000 * grid.y); /* the same launch meets the same order on a rerun */
    if (posix_memalign(&shared, 128, shared_size))
        fail("no memory for shared memory");
    for (unsigned z = 0; z < grid.z; z++) {
        for (unsigned y = 0; y < grid.y; y++) {
            for (unsigned x = 0; x < grid.x; x++) {
                blockIdx = {x, y, z};
                memset(shared, POISON, shared_size);
                run_block(block.x * block.y * block.z);
            }
        }
    }
    free(shared);
}

void fail(const char *what)
{
    fprintf(stderr, "emulator: block (%u, %u, %u), thread (%u, %u, %u): %s\n", blockIdx.x, blockIdx.y, blockIdx.z,
            threadIdx.x, threadIdx.y, threadIdx.z, what);
    __sanitizer_print_stack_trace();
    abort();
}

int lane()
{
    return (current - threads) % warpSize;
}

void *dynamic_shared()
{
    return shared;
}

void check_aligned(const void *address, size_t size)
{
    if (reinterpret_cast<size_t>(address) % size)
        fail("misaligned address");
}

Votes barrier(bool vote)
{
    votes.yes += vote;
    votes.all++;
    suspend(AT_BARRIER);
    return last_votes;
}

void collective(unsigned mask, void *data, Combine *combine)
{
    if (!(mask >> lane() & 1))
        fail("a lane calls a warp operation whose mask leaves it out");
    current->mask = mask;
    current->data = data;
    current->combine = combine;
    suspend(AT_COLLECTIVE);
}

void start_copy(void *to, const void *from, size_t size)
{
    check_aligned(to, size);
    check_aligned(from, size);
    memset(to, POISON, size);
    current->copies.push_back({to, from, size});
}

void wait_copies()
{
    for (const Copy &copy : current->copies)
        memcpy(copy.to, copy.from, copy.size);
    current->copies.clear();
}

} // namespace emulator
