#include "program.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void require(gpuimg_ctx *cx, int status)
{
    if (status)
        errx(EXIT_FAILURE, "%s", gpuimg_error(cx));
}

void *must(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int count_cores(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) ? 1 : CPU_COUNT(&usable);
}

gpuimg_ctx *open_context(bool on_cpu, int threads)
{
    gpuimg_ctx *cx = must(gpuimg_open());
    gpuimg_set_threads(cx, threads);
    if (!on_cpu)
        require(cx, gpuimg_use_gpu(cx, 0));
    return cx;
}

gpuimg_image load_image(gpuimg_ctx *cx, const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    void *data = fd < 0 || fstat(fd, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    close(fd);
    gpuimg_decoding job = {.file = {data, (size_t)status.st_size}};
    gpuimg_image image;
    require(cx, gpuimg_decode(cx, &job, 1));
    require(cx, gpuimg_copy(cx, &job.image, gpuimg_device(cx), &image));
    require(cx, gpuimg_wait(cx));
    gpuimg_free(cx, job.image.data);
    munmap(data, status.st_size);
    return image;
}
