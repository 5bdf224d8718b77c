#include "timing.h"

#include <cuda_runtime_api.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>

enum { WARM_UPS = 3, TIMINGS = 15, FLUSH_SIZE = 512 << 20 };

void require_cuda(int error)
{
    if (error)
        errx(EXIT_FAILURE, "%s", cudaGetErrorString((cudaError_t)error));
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The library starts a wait with cudaEventRecord, which the linker sends here, so `event` can be queued just before. */
static struct wait_mark {
    cudaEvent_t event; /* NULL while waits are left alone */
    bool recorded;
} wait_mark;

__typeof__(cudaEventRecord) __real_cudaEventRecord, __wrap_cudaEventRecord;

cudaError_t __wrap_cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    if (wait_mark.event) {
        require_cuda(__real_cudaEventRecord(wait_mark.event, stream));
        wait_mark.recorded = true;
    }
    return __real_cudaEventRecord(event, stream);
}

static double median_time(gpuimg_ctx *cx, int (*run)(const struct work *w), const struct work *w, bool until_last_wait)
{
    for (int i = 0; i < WARM_UPS; i++)
        if (run(w))
            return INFINITY;

    static void *flush_buffer;
    if (!flush_buffer)
        require_cuda(cudaMalloc(&flush_buffer, FLUSH_SIZE));
    cudaStream_t stream = gpuimg_cuda_stream(cx);
    cudaEvent_t start, end;
    float times[TIMINGS];
    require_cuda(cudaEventCreate(&start));
    require_cuda(cudaEventCreate(&end));
    for (int i = 0; i < TIMINGS; i++) {
        /* This empties L2 of the inputs, and keeps the GPU busy while the host queues the call. */
        require_cuda(cudaMemsetAsync(flush_buffer, i, FLUSH_SIZE, stream));
        require_cuda(cudaEventRecord(start, stream));
        wait_mark = (struct wait_mark){.event = until_last_wait ? end : NULL};
        run(w);
        wait_mark.event = NULL;
        if (!wait_mark.recorded)
            require_cuda(cudaEventRecord(end, stream));
        require_cuda(cudaEventSynchronize(end));
        require_cuda(cudaEventElapsedTime(&times[i], start, end));
    }
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    qsort(times, TIMINGS, sizeof *times, compare_floats);
    return times[TIMINGS / 2] * 1e3;
}

double time_call(gpuimg_ctx *cx, int (*run)(const struct work *w), const struct work *w)
{
    return median_time(cx, run, w, false);
}

double time_until_last_wait(gpuimg_ctx *cx, int (*run)(const struct work *w), const struct work *w)
{
    return median_time(cx, run, w, true);
}
