#include "auto.h"

#include "machine.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* In seconds, like the commands' costs measured on an EPYC host. */
static const struct {
    double start_up, margin;
    double jpeg_decode, jpeg_encode, png_encode; /* a sample, on one core: the codecs that the GPU has too */
    double gpu_sample;                           /* through all the kernels, the codecs among them */
    double gpu_transfer;                         /* a byte of pixels, one way */
    double gpu_image;                            /* launches and waits */
    double core_match;                           /* a value of a pair of descriptors; the GPU's time is lost in it */
    double cufft, gpu_plan;                      /* to load it, and to plan a transform of one shape */
} cost = {
    .start_up = 0.4,
    .margin = 1.25,
    .jpeg_decode = 1.8e-9,
    .jpeg_encode = 1.3e-9,
    .png_encode = 12e-9,
    .gpu_sample = 0.01e-9,
    .gpu_transfer = 0.035e-9,
    .gpu_image = 30e-6,
    .core_match = 0.06e-9,
    .cufft = 0.3,
    .gpu_plan = 0.25,
};

enum { FILES_SAMPLED = 8, FRAME_SAMPLES = 1920 * 1080 * 3 };

double saving_needed(void)
{
    return cost.margin * cost.start_up;
}

/* Threads share an image's operations but not its codecs, so those run only as many at once as there are `files`. */
static double saving_on_shape(const struct output *output, gpuimg_format format, const gpuimg_image *shape,
                              size_t files)
{
    const struct outlook *outlook = &output->outlook;
    if (outlook->keeps_frames)
        return 0;
    gpuimg_image result = *shape;
    result.type = outlook->type ? outlook->type : shape->type;
    gpuimg_format written =
        output->kind == VALUE_IMAGE && !gathering_stage(output->chain) ? choose_format(output, format, &result) : 0;
    bool gpu_decodes = format == GPUIMG_JPEG;
    bool gpu_encodes = written == GPUIMG_JPEG || (written == GPUIMG_PNG && output->chain->settings.effort < 0);
    double codecs =
        gpu_decodes * cost.jpeg_decode + gpu_encodes * (written == GPUIMG_JPEG ? cost.jpeg_encode : cost.png_encode);
    int crossings = !gpu_decodes + (written && !gpu_encodes), cores = usable_cores();

    double samples = (double)shape->width * shape->height * shape->channels * shape->count;
    double on_cpu = (samples / FRAME_SAMPLES * outlook->core_ms / cores + outlook->serial_ms) * 1e-3 +
                    samples * codecs / (double)MIN((size_t)cores, files);
    double on_gpu =
        samples * (cost.gpu_sample + crossings * (double)gpuimg_type_size(shape->type) * cost.gpu_transfer) +
        cost.gpu_image;
    return on_cpu - on_gpu;
}

double saving_on_file(gpuimg_ctx *cx, const struct output *output, gpuimg_bytes file)
{
    gpuimg_format format;
    gpuimg_image shape;
    return gpuimg_probe(cx, file, &format, &shape) ? 0 : saving_on_shape(output, format, &shape, SIZE_MAX);
}

double saving_on_matching(const gpuimg_image *set, double pairs)
{
    return pairs * set->width * cost.core_match / usable_cores();
}

/* Mapped, since little but the header is looked at. A FIFO is not even opened: it can be read only once. */
static bool probe_input(gpuimg_ctx *cx, const struct input *input, gpuimg_format *format, gpuimg_image *shape)
{
    struct stat status;
    if (input->is_stream || stat(input->path, &status) || !S_ISREG(status.st_mode))
        return false;
    int fd = open(input->path, O_RDONLY);
    if (fd < 0)
        return false;
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (data == MAP_FAILED)
        return false;
    bool is_known = gpuimg_probe(cx, (gpuimg_bytes){data, size}, format, shape) == GPUIMG_OK;
    munmap(data, size);
    return is_known;
}

/* Good and Turing's estimate: an unseen input has a new shape as often as a sampled one is alone with its own. */
static double estimate_shapes(const gpuimg_image *shapes, size_t sampled, size_t total)
{
    double distinct = 0, alone = 0;
    for (size_t i = 0; i < sampled; i++) {
        int alike = 0;
        for (size_t j = 0; j < sampled; j++)
            alike += same_shape(&shapes[i], &shapes[j]);
        distinct += 1.0 / alike;
        alone += alike == 1;
    }
    return sampled ? distinct + alone / (double)sampled * (double)(total - sampled) : 1;
}

double saving_on_inputs(gpuimg_ctx *cx, const struct output *output, const struct inputs *inputs)
{
    const struct outlook *outlook = &output->outlook;
#ifdef GI_NO_FFTW
    if (outlook->plans)
        return INFINITY;
#endif
    gpuimg_format format;
    gpuimg_image shapes[FILES_SAMPLED];
    size_t sampled = MIN(inputs->count, FILES_SAMPLED), known = 0;
    double sum = 0;
    for (size_t i = 0; i < sampled; i++)
        if (probe_input(cx, &inputs->list[i * inputs->count / sampled], &format, &shapes[known]))
            sum += saving_on_shape(output, format, &shapes[known++], inputs->count);
    double saving = sum / (double)sampled * (double)inputs->count;
    if (!outlook->plans)
        return saving;
    double shape_count = outlook->has_one_shape ? 1 : estimate_shapes(shapes, known, inputs->count);
    return saving - cost.cufft - shape_count * outlook->plans * cost.gpu_plan;
}
