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

double time_call(gpuimg_ctx *cx, int (*run)(const struct work *w), const struct work *w)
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
        run(w);
        require_cuda(cudaEventRecord(end, stream));
        require_cuda(cudaEventSynchronize(end));
        require_cuda(cudaEventElapsedTime(&times[i], start, end));
    }
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    qsort(times, TIMINGS, sizeof *times, compare_floats);
    return times[TIMINGS / 2] * 1e3;
}
