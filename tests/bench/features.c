/* Times a detector on pictures that are already on the device: bench-features [-1c] surf|orb|fast PICTURE...
 *
 * Prints the milliseconds a frame with several in flight, how many those were, the milliseconds of a frame alone, and
 * the mean number of keypoints. -c uses the CPU. -1 only runs the first picture once, for a profiler. */
#include "gpuimg.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { GPU_FRAMES_IN_FLIGHT = 8, EXIT_USAGE = 2 };
static const double least_seconds = 0.5;

static int surf(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_keypoints *out)
{
    gpuimg_surf_params p = gpuimg_surf_defaults();
    p.max_count = 4000;
    return gpuimg_surf(cx, &p, in, out);
}

static int orb(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_keypoints *out)
{
    gpuimg_orb_params p = gpuimg_orb_defaults();
    p.max_count = 2000;
    return gpuimg_orb(cx, &p, in, out);
}

static int fast(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_keypoints *out)
{
    gpuimg_fast_params p = gpuimg_fast_defaults();
    p.threshold = 20;
    return gpuimg_fast(cx, &p, in, out);
}

static const struct detector {
    const char *name;
    int (*run)(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_keypoints *out);
} detectors[] = {{"surf", surf}, {"orb", orb}, {"fast", fast}, {0}};

static const struct detector *detector;
static bool on_cpu;
static gpuimg_image *pictures;
static int picture_count;

static void require(gpuimg_ctx *cx, int status)
{
    if (status)
        errx(EXIT_FAILURE, "%s", gpuimg_error(cx));
}

static void *must(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static gpuimg_ctx *open_context(int threads)
{
    gpuimg_ctx *cx = must(gpuimg_open());
    gpuimg_set_threads(cx, threads);
    if (!on_cpu)
        require(cx, gpuimg_use_gpu(cx, 0));
    return cx;
}

static gpuimg_image load_picture(gpuimg_ctx *cx, const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    void *data = fd < 0 || fstat(fd, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    close(fd);
    gpuimg_decoding job = {.file = {data, (size_t)status.st_size}};
    gpuimg_image picture;
    require(cx, gpuimg_decode(cx, &job, 1));
    require(cx, gpuimg_copy(cx, &job.image, gpuimg_device(cx), &picture));
    require(cx, gpuimg_wait(cx));
    gpuimg_free(cx, job.image.data);
    munmap(data, status.st_size);
    return picture;
}

static size_t detect(gpuimg_ctx *cx, const gpuimg_image *picture)
{
    gpuimg_keypoints found;
    require(cx, detector->run(cx, picture, &found));
    gpuimg_free(cx, found.points);
    return found.count;
}

/* Every picture once, from `first` round to it. Returns the keypoints of all. */
static size_t detect_all(gpuimg_ctx *cx, int first)
{
    size_t keypoints = 0;
    for (int i = 0; i < picture_count; i++)
        keypoints += detect(cx, &pictures[(first + i) % picture_count]);
    return keypoints;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A thread with a context of its own, and so one frame in flight. */
struct lane {
    pthread_t thread;
    pthread_barrier_t *barrier;
    int first_picture, threads, frames;
    double start, end;
};

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    gpuimg_ctx *cx = open_context(lane->threads);
    detect_all(cx, lane->first_picture);
    pthread_barrier_wait(lane->barrier);
    lane->start = now();
    do {
        detect_all(cx, lane->first_picture);
        lane->frames += picture_count;
        lane->end = now();
    } while (lane->end - lane->start < least_seconds);
    pthread_barrier_wait(lane->barrier); /* freeing device memory would stall the other lanes */
    gpuimg_close(cx);
    return NULL;
}

static double milliseconds_a_frame(int lane_count, int threads_each)
{
    struct lane *lanes = must(calloc(lane_count, sizeof *lanes));
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, lane_count);
    for (int i = 0; i < lane_count; i++) {
        lanes[i] = (struct lane){
            .barrier = &barrier, .first_picture = i * picture_count / lane_count, .threads = threads_each};
        if (pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]))
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    double start = INFINITY, end = 0, frames = 0;
    for (int i = 0; i < lane_count; i++) {
        pthread_join(lanes[i].thread, NULL);
        start = fmin(start, lanes[i].start);
        end = fmax(end, lanes[i].end);
        frames += lanes[i].frames;
    }
    pthread_barrier_destroy(&barrier);
    free(lanes);
    return 1e3 * (end - start) / frames;
}

static void measure(gpuimg_ctx *cx, int cores)
{
    int in_flight = on_cpu ? cores : GPU_FRAMES_IN_FLIGHT;
    double keypoints = (double)detect_all(cx, 0) / picture_count;
    double together = milliseconds_a_frame(in_flight, 1), alone = milliseconds_a_frame(1, cores);
    printf("%g %d %g %g\n", together, in_flight, alone, keypoints);
}

static _Noreturn void usage(void)
{
    fputs("usage: bench-features [-1c] surf|orb|fast PICTURE...\n", stderr);
    exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
    bool once = false;
    for (int option; (option = getopt(argc, argv, "1c")) != -1;) {
        if (option == '?')
            usage();
        *(option == '1' ? &once : &on_cpu) = true;
    }
    if (argc - optind < 2)
        usage();
    for (detector = detectors; strcmp(argv[optind], detector->name) != 0;)
        if (!(++detector)->name)
            usage();

    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) ? 1 : CPU_COUNT(&usable);
    gpuimg_ctx *cx = open_context(cores);
    picture_count = once ? 1 : argc - optind - 1;
    pictures = must(gpuimg_malloc(cx, picture_count * sizeof *pictures));
    for (int i = 0; i < picture_count; i++)
        pictures[i] = load_picture(cx, argv[optind + 1 + i]);
    if (once)
        detect_all(cx, 0);
    else
        measure(cx, cores);
    gpuimg_close(cx);
    return EXIT_SUCCESS;
}
