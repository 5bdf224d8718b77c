/* Every NPP call that does a row's work. All are timed, and the fastest is the peer. */
#include "bench.h"

#include <math.h>
#include <npp.h>

enum { SCRATCH_SIZE = 24 * SIDE * SIDE };

static NppStreamContext context;
static const NppiSize whole = {SIDE, SIDE}, rgb_as_grey = {3 * SIDE, SIDE};

#define ROWS(image) (image).data, (int)(image).stride
/* The arguments with which every filter that handles borders starts and ends. */
#define FROM_TO(from, to) ROWS(from), whole, (NppiPoint){0, 0}, ROWS(to), whole
#define REPLICATED NPP_BORDER_REPLICATE, context

void npp_prepare(struct work *w)
{
    struct cudaDeviceProp gpu;
    require_cuda(cudaGetDeviceProperties(&gpu, 0));
    context = (NppStreamContext){.hStream = gpuimg_cuda_stream(w->cx),
                                 .nMultiProcessorCount = gpu.multiProcessorCount,
                                 .nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor,
                                 .nMaxThreadsPerBlock = gpu.maxThreadsPerBlock,
                                 .nSharedMemPerBlock = gpu.sharedMemPerBlock,
                                 .nCudaDevAttrComputeCapabilityMajor = gpu.major,
                                 .nCudaDevAttrComputeCapabilityMinor = gpu.minor};
    require_cuda(cudaStreamGetFlags(context.hStream, &context.nStreamFlags));

    w->out = w->between = w->in;
    require(w->cx, gpuimg_alloc(w->cx, &w->out));
    require(w->cx, gpuimg_alloc(w->cx, &w->between));
    w->scratch = device_bytes(w->cx, NULL, SCRATCH_SIZE);

    float taps[GPUIMG_MAX_WINDOW] = {0};
    for (int i = 0; i < w->window; i++) {
        double z = (i - (w->window - 1) / 2.0) / w->sigma;
        taps[i] = (float)(exp(-z * z / 2) / (w->sigma * sqrt(2 * M_PI)));
    }
    w->taps = device_bytes(w->cx, taps, sizeof taps);
}

static int not_rgb(const struct work *w)
{
    return nppiNot_8u_C3R_Ctx(ROWS(w->in), ROWS(w->out), whole, context);
}

static int not_grey(const struct work *w)
{
    return nppiNot_8u_C1R_Ctx(ROWS(w->in), ROWS(w->out), rgb_as_grey, context);
}

const struct peer npp_not[] = {{"Not C3", not_rgb}, {"Not C1", not_grey}, {0}};

static int and_rgb(const struct work *w)
{
    return nppiAnd_8u_C3R_Ctx(ROWS(w->in), ROWS(w->operand), ROWS(w->out), whole, context);
}

static int and_grey(const struct work *w)
{
    return nppiAnd_8u_C1R_Ctx(ROWS(w->in), ROWS(w->operand), ROWS(w->out), rgb_as_grey, context);
}

const struct peer npp_and[] = {{"And C3", and_rgb}, {"And C1", and_grey}, {0}};

static int gamma_rgb(const struct work *w)
{
    return nppiGammaFwd_8u_C3R_Ctx(ROWS(w->in), ROWS(w->out), whole, context);
}

const struct peer npp_gamma[] = {{"GammaFwd", gamma_rgb}, {0}};

static int gauss_fixed_u8x3(const struct work *w)
{
    NppiMaskSize size = w->window == 5 ? NPP_MASK_SIZE_5_X_5 : NPP_MASK_SIZE_13_X_13;
    return (w->window != 5 && w->window != 13) ||
           nppiFilterGaussBorder_8u_C3R_Ctx(FROM_TO(w->in, w->out), size, REPLICATED);
}

static int gauss_advanced_u8x3(const struct work *w)
{
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(FROM_TO(w->in, w->out), w->window, w->taps, REPLICATED);
}

static int row_column_u8x3(const struct work *w)
{
    int n = w->window;
    return nppiFilterRowBorder32f_8u_C3R_Ctx(FROM_TO(w->in, w->between), w->taps, n, n / 2, REPLICATED) ||
           nppiFilterColumnBorder32f_8u_C3R_Ctx(FROM_TO(w->between, w->out), w->taps, n, n / 2, REPLICATED);
}

const struct peer npp_gaussian_u8x3[] = {
    {"Gauss", gauss_fixed_u8x3}, {"GaussAdvanced", gauss_advanced_u8x3}, {"Row+Column", row_column_u8x3}, {0}};

static int gauss_fixed_f32(const struct work *w)
{
    return w->window != 13 ||
           nppiFilterGaussBorder_32f_C1R_Ctx(FROM_TO(w->in, w->out), NPP_MASK_SIZE_13_X_13, REPLICATED);
}

static int gauss_advanced_f32(const struct work *w)
{
    return nppiFilterGaussAdvancedBorder_32f_C1R_Ctx(FROM_TO(w->in, w->out), w->window, w->taps, REPLICATED);
}

static int row_column_f32(const struct work *w)
{
    int n = w->window;
    return nppiFilterRowBorder_32f_C1R_Ctx(FROM_TO(w->in, w->between), w->taps, n, n / 2, REPLICATED) ||
           nppiFilterColumnBorder_32f_C1R_Ctx(FROM_TO(w->between, w->out), w->taps, n, n / 2, REPLICATED);
}

const struct peer npp_gaussian_f32[] = {
    {"Gauss", gauss_fixed_f32}, {"GaussAdvanced", gauss_advanced_f32}, {"Row+Column", row_column_f32}, {0}};

static int box_plain(const struct work *w)
{
    NppiSize window = {w->window, w->window};
    NppiPoint anchor = {w->window / 2, w->window / 2};
    return nppiFilterBoxBorder_8u_C1R_Ctx(FROM_TO(w->in, w->out), window, anchor, REPLICATED);
}

static int box_advanced(const struct work *w)
{
    NppiSize window = {w->window, w->window};
    NppiPoint anchor = {w->window / 2, w->window / 2};
    int size;
    return nppiFilterBoxBorderAdvancedGetDeviceBufferSize(whole, 1, &size) || size > SCRATCH_SIZE ||
           nppiFilterBoxBorderAdvanced_8u_C1R_Ctx(FROM_TO(w->in, w->out), window, anchor, NPP_BORDER_REPLICATE,
                                                  w->scratch, context);
}

const struct peer npp_box[] = {{"Box", box_plain}, {"BoxAdvanced", box_advanced}, {0}};
