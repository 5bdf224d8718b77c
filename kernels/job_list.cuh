/* One launch for many images of any sizes. The list is the kernel's argument, so nothing is uploaded or waited for. */
#pragma once

#include "common.cuh"

/* A Job has the member `first_block`, which the list sets. Kernels take the list as a __grid_constant__, and their
 * arguments may have 4 KB in all. With room for one job, there is no search and its members are plain constants. */
template <class Job, int ROOM = 3900 / sizeof(Job)>
struct JobList {
    static constexpr int CAPACITY = ROOM;

    int count = 0;
    size_t blocks = 0;
    Job jobs[CAPACITY];

    void add(Job job, size_t its_blocks)
    {
        job.first_block = (unsigned)blocks;
        jobs[count++] = job;
        blocks += its_blocks;
    }

    bool is_full() const { return count == CAPACITY; }
    void clear() { count = 0, blocks = 0; }

    /* The job that the calling block is for. */
    __device__ __forceinline__ const Job &mine() const { return of_block(blockIdx.x); }

    __device__ __forceinline__ const Job &of_block(unsigned block) const
    {
        int low = 0;
        for (int high = count; CAPACITY > 1 && high - low > 1;) {
            const int middle = (low + high) / 2;
            if (jobs[middle].first_block <= block)
                low = middle;
            else
                high = middle;
        }
        return jobs[low];
    }
};
