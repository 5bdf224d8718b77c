/* Times the two nearest of each query, from descriptors on the device to matches on the host:
 * bench-match [-1c] QUERY.npy TRAIN.npy
 *
 * Prints the median in milliseconds. -c uses the CPU. -1 only runs once, for a profiler. */
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GPU_TIMINGS = 15, CPU_TIMINGS = 3 };

static double milliseconds(gpuimg_ctx *cx, const gpuimg_image *query, const gpuimg_image *train)
{
    gpuimg_match_params p = gpuimg_match_defaults();
    p.k = 2;
    gpuimg_matching job = {.query = query, .trains = train, .train_count = 1};
    double start = now();
    require(cx, gpuimg_match(cx, &p, &job, 1));
    gpuimg_free(cx, job.found.pairs);
    return 1e3 * (now() - start);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static _Noreturn void usage(void)
{
    fputs("usage: bench-match [-1c] QUERY.npy TRAIN.npy\n", stderr);
    exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
    bool once = false, on_cpu = false;
    for (int option; (option = getopt(argc, argv, "1c")) != -1;) {
        if (option == '?')
            usage();
        *(option == '1' ? &once : &on_cpu) = true;
    }
    if (argc - optind != 2)
        usage();

    gpuimg_ctx *cx = open_context(on_cpu, count_cores());
    gpuimg_image query = load_image(cx, argv[optind]), train = load_image(cx, argv[optind + 1]);
    double times[GPU_TIMINGS];
    int count = once ? 1 : on_cpu ? CPU_TIMINGS : GPU_TIMINGS;
    for (int i = 0; i < count; i++)
        times[i] = milliseconds(cx, &query, &train);
    qsort(times, count, sizeof *times, compare_doubles);
    printf("%g\n", times[count / 2]);
    gpuimg_close(cx);
    return EXIT_SUCCESS;
}
