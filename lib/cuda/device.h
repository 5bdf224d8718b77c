/* The library's calls into the CUDA runtime. All work goes to the context's stream. */
#ifndef GI_CUDA_DEVICE_H
#define GI_CUDA_DEVICE_H

#include "context.h"

GI_BEGIN_C

int gi_cuda_count(gpuimg_ctx *cx, int *count);
int gi_cuda_describe(gpuimg_ctx *cx, int device, gpuimg_gpu *gpu);
int gi_cuda_open(gpuimg_ctx *cx, int device);
void gi_cuda_close(gpuimg_ctx *cx);
int gi_cuda_wait(gpuimg_ctx *cx);

/* Makes the context's GPU the calling thread's, as a launch needs. */
void gi_cuda_bind(const gpuimg_ctx *cx);
/* Turns a cudaError_t into a status. */
int gi_cuda_check(gpuimg_ctx *cx, int error);

void *gi_cuda_alloc(gpuimg_ctx *cx, size_t size);
void gi_cuda_free(gpuimg_ctx *cx, void *data);
void gi_cuda_trim(gpuimg_ctx *cx);
bool gi_cuda_pin(gpuimg_ctx *cx, void *data, size_t size);
void gi_cuda_unpin(gpuimg_ctx *cx, void *data);
int gi_cuda_copy(gpuimg_ctx *cx, void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                 size_t rows, bool wait);

static inline int gi_cuda_copy_bytes(gpuimg_ctx *cx, void *to, const void *from, size_t size, bool wait)
{
    return gi_cuda_copy(cx, to, size, from, size, size, 1, wait);
}

/* These two return NULL with the failure in cx->status. A block of the context's, on the GPU, to be cleared there: */
void *gi_cuda_zeros(gpuimg_ctx *cx, size_t size);
/* Host memory that kernels can write, for results whose size only they know. It lasts until the next call. */
void *gi_cuda_mailbox(gpuimg_ctx *cx, size_t size);

/* The cudaError_t from loading a kernel, which tells whether this build has code for the current GPU. */
int gi_cuda_load_probe(void);

GI_END_C
#endif
