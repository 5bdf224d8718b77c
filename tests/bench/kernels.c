/* Times operations through gpuimg.h, beside a device copy and NPP: bench-kernels [-1v] [-p PHOTO] [ROW...]
 *
 * Prints for bench.py, with tabs between: the row, our time, the peer's, their ratio and its target or 0.
 * -v also gives the time of each NPP call, on stderr. -1 only runs each operation once, for a profiler. */
#include "kernel_rows.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef HAVE_NPP
#define npp_prepare(w) (void)(w)
#endif

static bool once, verbose;
static const char *photograph = "tests/data/photo.jpg";
static const struct row *current;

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
            ((uint32_t *)host.data)[i] = (uint32_t)(state >> 32) | (row->is_opaque ? 0xFF000000 : 0);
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

static double gigabytes_per_second(double traffic, double microseconds)
{
    return traffic * SIDE * SIDE / microseconds / 1e3;
}

static struct work prepare(gpuimg_ctx *cx, const struct row *row)
{
    gpuimg_reset(cx);
    struct work w = {.cx = cx, .window = row->window, .sigma = (row->window - 1) / 6.0, .resampling = row->resampling};
    w.in = row->is_photograph ? load_image(cx, photograph) : noise(cx, row);
    if (row->is_photograph || row->is_mask) {
        const gpuimg_image whole = w.in;
        gpuimg_convert_params p = gpuimg_convert_defaults();
        p.grey = true;
        p.size = (gpuimg_size){SIDE, SIDE};
        p.otsu = row->is_mask;
        require(cx, gpuimg_convert(cx, &p, &whole, &w.in));
    }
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

static void measure_alpha(gpuimg_ctx *cx, const struct row *row)
{
    struct work w = prepare(cx, row);
    const double unweighted = time_call(cx, run_ours, &w);
    w.in.alpha = true;
    const double time = time_call(cx, run_ours, &w);
    printf("%s\t%.1f us\twith -A %.1f us\t%g\t%g\n", row->name, time, unweighted, unweighted / time, row->target);
}

static void measure(gpuimg_ctx *cx, const struct row *row)
{
    double copy = copy_bandwidth(cx);
    struct work w = prepare(cx, row);
    double whole_call = time_call(cx, run_ours, &w);
    double time = row->waits ? time_until_last_wait(cx, run_ours, &w) : whole_call;
    double bandwidth = gigabytes_per_second(row->traffic, time);
    const char *call = NULL;
    npp_prepare(&w);
    double npp = time_fastest(row->npp, &w, &call);

    printf("%s\t%.1f us, %.0f GB/s, %.0f%% of copy\t", row->name, time, bandwidth, 100 * bandwidth / copy);
    if (row->against == OF_COPY)
        printf("copy %.0f GB/s%s", copy, call ? "; " : "");
    if (row->waits)
        printf(" (whole call %.1f us)", whole_call);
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
    fputs("usage: bench-kernels [-1v] [-p PHOTO] [ROW...]\nrows:", stderr);
    for (size_t i = 0; i < row_count; i++)
        fprintf(stderr, " %s", rows[i].name);
    fputc('\n', stderr);
    exit(2);
}

static bool is_named(const struct row *row, char **names)
{
    while (*names && strcmp(*names, row->name) != 0)
        names++;
    return *names != NULL;
}

int main(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "1vp:")) != -1;) {
        if (option == '?')
            usage();
        if (option == 'p')
            photograph = optarg;
        else
            *(option == '1' ? &once : &verbose) = true;
    }
    for (char **name = argv + optind; *name; name++)
        for (size_t i = 0; strcmp(*name, rows[i].name) != 0;)
            if (++i == row_count)
                usage();

    setvbuf(stdout, NULL, _IOLBF, 0);
    gpuimg_ctx *cx = gpuimg_open();
    if (!cx)
        abort();
    bool no_gpu = gpuimg_use_gpu(cx, 0) != GPUIMG_OK;
    for (current = rows; current < rows + row_count; current++) {
        if (optind < argc && !is_named(current, argv + optind))
            continue;
        if (no_gpu) {
            printf("%s\tskipped: %s\t\t\t%g\n", current->name, gpuimg_error(cx), current->target);
        } else if (once) {
            struct work w = prepare(cx, current);
            run_ours(&w);
            require(cx, gpuimg_wait(cx));
        } else {
            (current->against == TIMES_UNWEIGHTED ? measure_alpha : measure)(cx, current);
        }
    }
    gpuimg_close(cx);
    return EXIT_SUCCESS;
}
