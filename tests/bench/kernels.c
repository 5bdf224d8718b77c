/* Times operations through gpuimg.h, beside a device copy and NPP: bench-kernels [-1v] [ROW...]
 *
 * Prints for bench.py, with tabs between: the row, our time, the peer's, their ratio and its target or 0.
 * -v also gives the time of each NPP call, on stderr. -1 only runs each operation once, for a profiler. */
#include "bench.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#ifdef HAVE_NPP
#define NPP(peers) peers
#else
#define NPP(peers) NULL
#define npp_prepare(w) (void)(w)
#endif

static int invert(const struct work *w, gpuimg_image *out)
{
    gpuimg_bitwise_params p = gpuimg_bitwise_defaults();
    p.op = GPUIMG_NOT;
    return gpuimg_bitwise(w->cx, &p, &w->in, out);
}

static int and_images(const struct work *w, gpuimg_image *out)
{
    gpuimg_bitwise_params p = gpuimg_bitwise_defaults();
    p.op = GPUIMG_AND;
    p.operand = &w->operand;
    return gpuimg_bitwise(w->cx, &p, &w->in, out);
}

static int power(const struct work *w, gpuimg_image *out)
{
    gpuimg_pow_params p = gpuimg_pow_defaults();
    p.power = 0.8;
    p.normalize = w->in.type == GPUIMG_U8;
    return gpuimg_pow(w->cx, &p, &w->in, out);
}

static int gaussian(const struct work *w, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_GAUSSIAN);
    p.window = (gpuimg_size){w->window, w->window};
    p.sigma[0] = p.sigma[1] = w->sigma;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int filter_square(const struct work *w, gpuimg_filter_kind kind, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(kind);
    p.window = (gpuimg_size){w->window, w->window};
    p.aperture = w->window;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int box(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_BOX, out);
}

static int median(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_MEDIAN, out);
}

static int erode(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_ERODE, out);
}

static int magnitude(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_SOBEL, out);
}

/* To s16, since NPP has no Sobel from u8 to f32. */
static int sobel(const struct work *w, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_SOBEL);
    p.aperture = w->window;
    p.order = (gpuimg_point){0, 1};
    p.type = GPUIMG_S16;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int kernel(const struct work *w, gpuimg_image *out)
{
    double taps[KERNEL_AREA];
    for (int i = 0; i < KERNEL_AREA; i++)
        taps[i] = (double)whole_tap(i) / KERNEL_DIVISOR;
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_KERNEL);
    p.kernel = (gpuimg_matrix){taps, KERNEL_SIDE, KERNEL_SIDE};
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int canny(const struct work *w, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_CANNY);
    p.low = CANNY_LOW;
    p.high = CANNY_HIGH;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int harris(const struct work *w, gpuimg_image *out)
{
    gpuimg_harris_params p = gpuimg_harris_defaults();
    return gpuimg_harris_response(w->cx, &p, &w->in, out);
}

static const struct row {
    const char *name;
    int (*run)(const struct work *w, gpuimg_image *out);
    gpuimg_type type;
    int channels, window;
    int traffic; /* the least bytes that a pixel takes, read plus written */
    const struct peer *npp;
    enum { OF_COPY, TIMES_NPP } against;
    double target; /* 0 for none */
} rows[] = {
    {"not", invert, GPUIMG_U8, 3, 0, 6, NPP(npp_not), OF_COPY, 0.9},
    {"and", and_images, GPUIMG_U8, 3, 0, 9, NPP(npp_and), OF_COPY, 0.9},
    {"gamma", power, GPUIMG_U8, 3, 0, 6, NPP(npp_gamma), OF_COPY, 0.8},
    {"power-f32", power, GPUIMG_F32, 1, 0, 8, NULL, OF_COPY, 0.8},
    {"gaussian5", gaussian, GPUIMG_U8, 3, 5, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, 3},
    {"gaussian13", gaussian, GPUIMG_U8, 3, 13, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, 5},
    {"gaussian31", gaussian, GPUIMG_U8, 3, 31, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, 4},
    {"gaussian13-f32", gaussian, GPUIMG_F32, 1, 13, 8, NPP(npp_gaussian_f32), TIMES_NPP, 5},
    {"box15", box, GPUIMG_U8, 1, 15, 2, NPP(npp_box), TIMES_NPP, 30},
    {"box255", box, GPUIMG_U8, 1, 255, 2, NULL, OF_COPY, 0},
    {"harris", harris, GPUIMG_U8, 1, 3, 5, NPP(npp_harris), TIMES_NPP, 4},
    {"sobel3", sobel, GPUIMG_U8, 1, 3, 3, NPP(npp_sobel), TIMES_NPP, 1.3},
    {"magnitude", magnitude, GPUIMG_U8, 1, 3, 5, NULL, OF_COPY, 0},
    {"kernel7", kernel, GPUIMG_U8, 1, KERNEL_SIDE, 2, NPP(npp_kernel), TIMES_NPP, 5},
    {"median3", median, GPUIMG_U8, 1, 3, 2, NPP(npp_median), TIMES_NPP, 3},
    {"median5", median, GPUIMG_U8, 1, 5, 2, NPP(npp_median), TIMES_NPP, 2},
    {"median19", median, GPUIMG_U8, 1, 19, 2, NULL, OF_COPY, 0},
    {"erode15", erode, GPUIMG_U8, 1, 15, 2, NPP(npp_erode), TIMES_NPP, 15},
    {"erode255", erode, GPUIMG_U8, 1, 255, 2, NULL, OF_COPY, 0},
    {"canny", canny, GPUIMG_U8, 1, 3, 2, NPP(npp_canny), TIMES_NPP, 0},
};

static bool once, verbose;
static const struct row *current;

void require(gpuimg_ctx *cx, int status)
{
    if (!status)
        return;
    fprintf(stderr, "bench-kernels: %s: %s\n", current->name, gpuimg_error(cx));
    exit(EXIT_FAILURE);
}

void *device_bytes(gpuimg_ctx *cx, void *data, size_t size)
{
    gpuimg_image bytes = {.width = 1024, .height = (int)(size / 1024 + 1), .channels = 1, .count = 1};
    bytes.type = GPUIMG_U8;
    bytes.device = gpuimg_device(cx);
    require(cx, gpuimg_alloc(cx, &bytes));
    if (data)
        require_cuda(cudaMemcpyAsync(bytes.data, data, size, cudaMemcpyHostToDevice, gpuimg_cuda_stream(cx)));
    require(cx, gpuimg_wait(cx));
    return bytes.data;
}

/* Random bytes, or floats between 0 and 1. */
static gpuimg_image noise(gpuimg_ctx *cx, const struct row *row)
{
    static uint64_t state;
    gpuimg_image host = {.width = SIDE, .height = SIDE, .channels = row->channels, .count = 1, .type = row->type};
    host.device = GPUIMG_CPU;
    require(cx, gpuimg_alloc(cx, &host));
    for (size_t i = 0; i < host.stride * SIDE / 4; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        if (row->type == GPUIMG_F32)
            ((float *)host.data)[i] = (float)(state >> 40) * 0x1p-24F;
        else
            ((uint32_t *)host.data)[i] = (uint32_t)(state >> 32);
    }
    gpuimg_image image;
    require(cx, gpuimg_copy(cx, &host, gpuimg_device(cx), &image));
    gpuimg_free(cx, host.data);
    return image;
}

static int run_ours(const struct work *w)
{
    gpuimg_image out;
    require(w->cx, current->run(w, &out));
    gpuimg_free(w->cx, out.data);
    return 0;
}

static int run_copy(const struct work *w)
{
    require_cuda(cudaMemcpyAsync(w->operand.data, w->in.data, w->in.stride * SIDE, cudaMemcpyDeviceToDevice,
                                 gpuimg_cuda_stream(w->cx)));
    return 0;
}

static double gigabytes_per_second(int traffic, double microseconds)
{
    return (double)traffic * SIDE * SIDE / microseconds / 1e3;
}

static struct work prepare(gpuimg_ctx *cx, const struct row *row)
{
    gpuimg_reset(cx);
    struct work w = {.cx = cx, .window = row->window, .sigma = (row->window - 1) / 6.0};
    w.in = noise(cx, row);
    w.operand = noise(cx, row);
    return w;
}

static double copy_bandwidth(gpuimg_ctx *cx)
{
    static double bandwidth;
    if (!bandwidth) {
        struct work w = prepare(cx, &(struct row){.type = GPUIMG_U8, .channels = 3});
        bandwidth = gigabytes_per_second(6, time_call(cx, run_copy, &w));
    }
    return bandwidth;
}

static double time_fastest(const struct peer *peers, const struct work *w, const char **name)
{
    double fastest = INFINITY;
    for (const struct peer *peer = peers; peer && peer->name; peer++) {
        double time = time_call(w->cx, peer->run, w);
        if (verbose)
            fprintf(stderr, "%s: NPP %s: %.1f us\n", current->name, peer->name, time);
        if (time < fastest) {
            fastest = time;
            *name = peer->name;
        }
    }
    return fastest;
}

static void measure(gpuimg_ctx *cx, const struct row *row)
{
    double copy = copy_bandwidth(cx);
    struct work w = prepare(cx, row);
    double time = time_call(cx, run_ours, &w), bandwidth = gigabytes_per_second(row->traffic, time);
    const char *call = NULL;
    npp_prepare(&w);
    double npp = time_fastest(row->npp, &w, &call);

    printf("%s\t%.1f us, %.0f GB/s, %.0f%% of copy\t", row->name, time, bandwidth, 100 * bandwidth / copy);
    if (row->against == OF_COPY)
        printf("copy %.0f GB/s%s", copy, call ? "; " : "");
    if (call)
        printf("NPP %s %.1f us", call, npp);
    if (row->against == OF_COPY || call)
        printf("\t%g", row->against == OF_COPY ? bandwidth / copy : npp / time);
    else
        printf("skipped: %s\t", row->npp ? "NPP refused the work" : "built without NPP; set NPP_HOME");
    printf("\t%g\n", row->target);
}

static _Noreturn void usage(void)
{
    fputs("usage: bench-kernels [-1v] [ROW...]\nrows:", stderr);
    for (size_t i = 0; i < LENGTH(rows); i++)
        fprintf(stderr, " %s", rows[i].name);
    fputc('\n', stderr);
    exit(2);
}

int main(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "1v")) != -1;) {
        if (option == '?')
            usage();
        *(option == '1' ? &once : &verbose) = true;
    }
    bool named[LENGTH(rows)] = {0};
    for (char **name = argv + optind; *name; name++) {
        size_t i = 0;
        while (strcmp(*name, rows[i].name) != 0)
            if (++i == LENGTH(rows))
                usage();
        named[i] = true;
    }

    setvbuf(stdout, NULL, _IOLBF, 0);
    gpuimg_ctx *cx = gpuimg_open();
    if (!cx)
        abort();
    bool no_gpu = gpuimg_use_gpu(cx, 0) != GPUIMG_OK;
    for (current = rows; current < rows + LENGTH(rows); current++) {
        if (optind < argc && !named[current - rows])
            continue;
        if (no_gpu) {
            printf("%s\tskipped: %s\t\t\t%g\n", current->name, gpuimg_error(cx), current->target);
        } else if (once) {
            struct work w = prepare(cx, current);
            run_ours(&w);
            require(cx, gpuimg_wait(cx));
        } else {
            measure(cx, current);
        }
    }
    gpuimg_close(cx);
    return EXIT_SUCCESS;
}
