#include "auto.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* In seconds, like the commands' costs measured on an EPYC host.
 * The codecs cost the same whichever the device, so they do not come into it. */
static const struct {
    double start_up, margin;
    double gpu_transfer; /* a byte, there and back; the kernels are lost in it */
    double gpu_image;    /* launches and waits */
    double core_match;   /* a value of a pair of descriptors; the GPU's time is lost in it */
} cost = {
    .start_up = 0.36,
    .margin = 1.5,
    .gpu_transfer = 0.065e-9,
    .gpu_image = 30e-6,
    .core_match = 0.06e-9,
};

enum { FILES_SAMPLED = 8, FRAME_SAMPLES = 1920 * 1080 * 3 };

double saving_needed(void)
{
    return cost.margin * cost.start_up;
}

double saving_on_file(gpuimg_ctx *cx, const struct outlook *outlook, gpuimg_bytes file)
{
    gpuimg_format format;
    gpuimg_image shape;
    if (gpuimg_probe(cx, file, &format, &shape))
        return 0;
    double samples = (double)shape.width * shape.height * shape.channels * shape.count;
    double on_cpu = samples / FRAME_SAMPLES * outlook->core_ms * 1e-3 / usable_cores();
    double on_gpu = samples * (double)gpuimg_type_size(shape.type) * cost.gpu_transfer + cost.gpu_image;
    return on_cpu - on_gpu;
}

double saving_on_matching(const gpuimg_image *set, double pairs)
{
    return pairs * set->width * cost.core_match / usable_cores();
}

/* Mapped, since little but the header is looked at. A FIFO is not even opened: it can be read only once. */
static double saving_on_input(gpuimg_ctx *cx, const struct outlook *outlook, const struct input *input)
{
    struct stat status;
    if (input->is_stream || stat(input->path, &status) || !S_ISREG(status.st_mode))
        return 0;
    int fd = open(input->path, O_RDONLY);
    if (fd < 0)
        return 0;
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (data == MAP_FAILED)
        return 0;
    double saving = saving_on_file(cx, outlook, (gpuimg_bytes){data, size});
    munmap(data, size);
    return saving;
}

double saving_on_inputs(gpuimg_ctx *cx, const struct outlook *outlook, const struct inputs *inputs)
{
    size_t sampled = MIN(inputs->count, FILES_SAMPLED);
    double sum = 0;
    for (size_t i = 0; i < sampled; i++)
        sum += saving_on_input(cx, outlook, &inputs->list[i * inputs->count / sampled]);
    return sum / (double)sampled * (double)inputs->count;
}
