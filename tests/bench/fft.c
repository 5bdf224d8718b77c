/* Times transforms and phase correlation through gpuimg.h, with the data on the device.
 *
 *   bench-fft gpu|hann SIDE      microseconds for the half spectrum of a square of f32, then for bare cuFFT's
 *   bench-fft cpu SIDE           microseconds for the same on all cores
 *   bench-fft register FRAME...  frames a second on the GPU */
#include "program.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPU_TIMINGS = 6, REGISTER_ROUNDS = 40 };

struct work {
    gpuimg_ctx *cx;
    gpuimg_fft_params params;
    gpuimg_image in;
    const struct bare_cufft *peer;
};

static struct work prepare(bool on_cpu, bool hann, int side)
{
    struct work w = {.cx = open_context(on_cpu, count_cores()), .params = gpuimg_fft_defaults()};
    w.params.half = true;
    w.params.hann = hann;
    gpuimg_image host = {.width = side, .height = side, .channels = 1, .count = 1, .type = GPUIMG_F32};
    host.device = GPUIMG_CPU;
    require(w.cx, gpuimg_alloc(w.cx, &host));
    unsigned short state[3] = {0};
    for (size_t i = 0; i < host.stride * side / sizeof(float); i++)
        ((float *)host.data)[i] = (float)erand48(state);
    require(w.cx, gpuimg_copy(w.cx, &host, gpuimg_device(w.cx), &w.in));
    return w;
}

static int run_ours(const struct work *w)
{
    gpuimg_image out;
    require(w->cx, gpuimg_fft(w->cx, &w->params, &w->in, &out));
    gpuimg_free(w->cx, out.data);
    return 0;
}

#ifdef GI_CUDA
#include "timing.h"

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <dlfcn.h>

#define TEXT(x) #x
#define LIBRARY_NAME(major) "libcufft.so." TEXT(major)
#define CUFFT(name) ((__typeof__(name) *)find_in_cufft(#name))

struct bare_cufft {
    __typeof__(cufftExecR2C) *execute;
    cufftHandle plan;
    void *in, *out;
};

/* Opened as the library opens it, so that the other rows run without it. */
static void *find_in_cufft(const char *name)
{
    void *library = dlopen(LIBRARY_NAME(CUFFT_VER_MAJOR), RTLD_LAZY), *function = library ? dlsym(library, name) : NULL;
    if (!function)
        errx(EXIT_FAILURE, "%s", dlerror());
    return function;
}

static void require_cufft(cufftResult result)
{
    if (result != CUFFT_SUCCESS)
        errx(EXIT_FAILURE, "cuFFT failed with error %d", (int)result);
}

static int run_cufft(const struct work *w)
{
    require_cufft(w->peer->execute(w->peer->plan, w->peer->in, w->peer->out));
    return 0;
}

static void time_gpu(struct work w)
{
    double ours = time_call(w.cx, run_ours, &w);
    size_t side = w.in.width, row_size = side * sizeof(cufftReal);
    cudaStream_t stream = gpuimg_cuda_stream(w.cx);
    struct bare_cufft peer = {.execute = CUFFT(cufftExecR2C)};
    require_cuda(cudaMalloc(&peer.in, side * row_size));
    require_cuda(cudaMalloc(&peer.out, side * (side / 2 + 1) * sizeof(cufftComplex)));
    require_cuda(
        cudaMemcpy2DAsync(peer.in, row_size, w.in.data, w.in.stride, row_size, side, cudaMemcpyDefault, stream));
    require_cufft(CUFFT(cufftPlan2d)(&peer.plan, w.in.height, w.in.width, CUFFT_R2C));
    require_cufft(CUFFT(cufftSetStream)(peer.plan, stream));
    w.peer = &peer;
    printf("%g %g\n", ours, time_call(w.cx, run_cufft, &w));
}
#endif

/* The best time, as timeit gives for numpy. */
static void time_cpu(struct work w)
{
    double best = INFINITY;
    for (int i = 0; i < CPU_TIMINGS; i++) {
        double start = now();
        run_ours(&w);
        best = fmin(best, now() - start);
    }
    printf("%g\n", best * 1e6);
}

/* One frame at a time, each waiting for its shift. */
static void time_register(char **paths, int count)
{
    gpuimg_ctx *cx = open_context(false, 1);
    gpuimg_image *frames = must(calloc(count, sizeof *frames));
    for (int i = 0; i < count; i++)
        frames[i] = load_image(cx, paths[i]);
    gpuimg_register_params params = gpuimg_register_defaults();
    gpuimg_registrar *registrar;
    gpuimg_shift shift;
    require(cx, gpuimg_register_open(cx, &params, frames, &registrar));
    require(cx, gpuimg_register_next(cx, registrar, frames, &shift)); /* plans the inverse */
    double start = now();
    for (int i = 0; i < REGISTER_ROUNDS * count; i++)
        require(cx, gpuimg_register_next(cx, registrar, &frames[i % count], &shift));
    printf("%g\n", REGISTER_ROUNDS * count / (now() - start));
    gpuimg_register_close(cx, registrar);
    free(frames);
}

int main(int argc, char **argv)
{
    int side = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (argc > 2 && strcmp(argv[1], "register") == 0)
        time_register(argv + 2, argc - 2);
    else if (side > 0 && strcmp(argv[1], "cpu") == 0)
        time_cpu(prepare(true, false, side));
#ifdef GI_CUDA
    else if (side > 0 && (strcmp(argv[1], "gpu") == 0 || strcmp(argv[1], "hann") == 0))
        time_gpu(prepare(false, strcmp(argv[1], "hann") == 0, side));
#endif
    else
        errx(EXIT_USAGE, "usage: bench-fft cpu|gpu|hann SIDE, or bench-fft register FRAME...");
    return EXIT_SUCCESS;
}
