/* An empty kernel. Loading it tells whether this build has code for a GPU, before any input is blamed. */
#include "common.cuh"

static __global__ void probe() {}

int gi_cuda_load_probe(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, probe);
}
