#include "auto.h"

#include "../read.h"
#include "../sinks/naming.h"
#include "../sources/archive.h"
#include "private/batching.h"

#include <fcntl.h>
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* In seconds, for an H100. The commands and the formats give those of a core. */
static const struct {
    double start_up, margin;
    double sample, file_byte; /* through all the kernels, the codecs among them */
    double transfer;          /* a byte of pixels, one way */
    double image;             /* launches and waits */
    double cufft, plan;       /* to load it, and to plan a transform of one shape */
    /* One thread block takes a progressive JPEG or a PNG, so what counts is how many are taken at once. */
    double progressive_byte, progressive_at_once;
    double png_byte, png_sample, pngs_at_once;
    /* One queue alone leaves the GPU idle between launches. The stages' part of that is a share of a core's time. */
    double one_queue_factor, one_queue_stage_share;
    double unknown_file; /* on one queue, for one that is no picture, such as keypoints to be matched */
} gpu = {
    .start_up = 0.25,
    .margin = 1.1,
    .sample = 0.002e-9,
    .file_byte = 0.02e-9,
    .transfer = 0.025e-9,
    .image = 5e-6,
    .cufft = 0.3,
    .plan = 0.25,
    .progressive_byte = 30e-9,
    .progressive_at_once = 80,
    .png_byte = 8e-9,
    .png_sample = 2e-9,
    .pngs_at_once = 130,
    .one_queue_factor = 3,
    .one_queue_stage_share = 0.01,
    .unknown_file = 1e-3,
};

static const double core_seconds_a_picture = 0.4e-3; /* however small it is */

enum { FILES_SAMPLED = 16, LONGEST_HEADER = 1 << 20, FRAME_SAMPLES = 1920 * 1080 * 3 };

double saving_needed(void)
{
    return gpu.margin * gpu.start_up;
}

static double samples_of(const gpuimg_image *shape)
{
    return (double)shape->width * shape->height * shape->channels * shape->count;
}

/* What a picture takes on each side, leaving out what the cores do either way. */
struct price {
    double stages; /* on one core; threads share them */
    double serial; /* on the CPU, however many cores it has */
    double codecs; /* on one core; threads share those only by taking a file each */
    double on_gpu;
};

static void add_output(struct price *price, const struct sink *sink, const struct gi_decoding *file)
{
    const struct chain *chain = sink->all->chain;
    if (sink->kind != VALUE_IMAGE || sink->is_drawing || gathering_stage(chain))
        return;
    const gpuimg_image result = shape_after(chain, sink->stage + 1, file->image);
    struct gi_encoding job = encoding_for(sink->settings);
    job.format = choose_format(sink, file->format, &result);
    if (gi_gpu_encodes(&job))
        price->codecs += samples_of(&result) * gi_format(job.format)->encode_cost;
    else
        price->on_gpu += samples_of(&result) * (double)gpuimg_type_size(result.type) * gpu.transfer;
}

/* Each at the size that the picture has there. */
static void add_stages(struct price *price, const struct chain *chain, const struct gi_decoding *file)
{
    const gpuimg_image *shape = &file->image;
    struct forecast before = {0};
    for (int i = 0; i < chain->length; i++) {
        const gpuimg_image in = shape_after(chain, i, *shape), out = shape_after(chain, i + 1, *shape);
        const struct forecast after = forecast_stages(chain, i + 1);
        const double shrunk = i == 0 && file->draft.factor ? file->draft.factor : 1;
        const double samples = fmax(samples_of(&in) / shrunk / shrunk, samples_of(&out));
        price->stages += (after.core_ms - before.core_ms) * 1e-3 * samples / FRAME_SAMPLES;
        before = after;
    }
    price->serial = before.serial_ms * 1e-3;
}

static double decoding_on_gpu(const struct gi_decoding *file, size_t files)
{
    const double bytes = fmax((double)file->whole_size, (double)file->file.size);
    if (file->format == GPUIMG_PNG)
        return (bytes * gpu.png_byte + samples_of(&file->image) * gpu.png_sample) /
               fmin((double)files, gpu.pngs_at_once);
    if (file->is_progressive)
        return bytes * gpu.progressive_byte / fmin((double)files, gpu.progressive_at_once);
    return bytes * gpu.file_byte;
}

static struct price price_of(const struct sinks *sinks, const struct gi_decoding *file, size_t files)
{
    const double samples = samples_of(&file->image);
    struct price price = {.stages = core_seconds_a_picture, .on_gpu = samples * gpu.sample + gpu.image};
    if (file->suits_gpu) {
        price.codecs = file->core_seconds;
        price.on_gpu += decoding_on_gpu(file, files);
    } else {
        price.on_gpu += samples * (double)gpuimg_type_size(file->image.type) * gpu.transfer;
    }
    add_stages(&price, sinks->chain, file);
    for (int i = 0; i < sinks->count; i++)
        add_output(&price, &sinks->list[i], file);
    return price;
}

static double saving_at(struct price price, const struct chain *chain, size_t files)
{
    const double cores = chain->settings.cores;
    const double on_cpu = price.stages / cores + price.serial + price.codecs / fmin(cores, (double)files);
    return forecast_chain(chain).keeps_frames ? 0 : on_cpu - price.on_gpu;
}

double saving_on_file(gpuimg_ctx *cx, const struct sinks *sinks, gpuimg_bytes file)
{
    struct gi_decoding job = decoding_for(sinks->chain);
    job.file = file;
    return gi_probe(cx, &job) ? 0 : saving_at(price_of(sinks, &job, SIZE_MAX), sinks->chain, SIZE_MAX);
}

/* Only a file that is read in place can be counted without reading all of it. Any other passes for one picture. */
static size_t count_pages(gpuimg_ctx *cx, int fd, size_t size)
{
    struct gi_decoding file = {0};
    struct gi_pages *pages = NULL;
    size_t count;
    const bool is_counted =
        is_read_in_place(fd) && !read_head(cx, fd, size, &file) && !gi_open_pages(cx, &file, &pages, &count);
    gi_close_pages(cx, pages);
    gpuimg_free(cx, file.file.data);
    return is_counted ? count : 1;
}

/* Returns how many pictures the chain will take of it, or 0 if that is not known. A FIFO is not even opened: it can be
 * read only once. */
static size_t probe_input(gpuimg_ctx *cx, const struct chain *chain, const struct input *input, struct gi_decoding *job)
{
    struct stat about;
    if (input->is_archive)
        return sample_archive(cx, input, job);
    if (input->is_stream || stat(input->path, &about) || !S_ISREG(about.st_mode))
        return 0;
    const int fd = open(input->path, O_RDONLY);
    if (fd < 0)
        return 0;
    const int status = probe_file(cx, fd, (size_t)about.st_size, LONGEST_HEADER, job);
    const bool has_pages = job->has_more_pictures && takes_every_picture(chain);
    const size_t count = has_pages ? count_pages(cx, fd, (size_t)about.st_size) : 1;
    close(fd);
    return status == GPUIMG_OK || (status == GI_NEEDS_MORE && job->image.width) ? count : 0;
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

/* One from each stretch of the list, at places that do not fall in step with a pattern, such as two kinds in turn. */
static size_t sample_place(size_t sample, size_t sampled, size_t total)
{
    static const double golden_ratio = 0.6180339887498949;
    const size_t first = sample * total / sampled, stretch = (sample + 1) * total / sampled - first;
    return first + (size_t)(fmod((double)sample * golden_ratio, 1) * (double)stretch);
}

struct survey survey_inputs(gpuimg_ctx *cx, const struct sinks *sinks)
{
    const struct inputs *inputs = sinks->inputs;
    struct survey survey = {0};
    gpuimg_image shapes[FILES_SAMPLED];
    const size_t sampled = MIN(inputs->count, FILES_SAMPLED);
    size_t known = 0, slow = 0;
    for (size_t i = 0; i < sampled; i++) {
        struct gi_decoding job = decoding_for(sinks->chain);
        const double files_like_it = (double)inputs->count / (double)sampled;
        const size_t pictures =
            probe_input(cx, sinks->chain, &inputs->list[sample_place(i, sampled, inputs->count)], &job);
        if (!pictures) {
            survey.on_one_queue += files_like_it * gpu.unknown_file;
            continue;
        }
        shapes[known++] = job.image;
        slow += job.suits_gpu && (job.format == GPUIMG_PNG || job.is_progressive);
        const double like_it = files_like_it * (double)pictures;
        const struct price price = price_of(sinks, &job, inputs->count * pictures);
        survey.saving += like_it * saving_at(price, sinks->chain, inputs->count * pictures);
        /* A core's first file also pays for fresh pages, and the others wait for its last: about a file's time. */
        survey.saving += forecast_chain(sinks->chain).keeps_frames ? 0 : price.codecs / (double)sampled;
        survey.on_one_queue +=
            like_it * (price.on_gpu * gpu.one_queue_factor + price.stages * gpu.one_queue_stage_share);
    }
    survey.is_mixed = slow && 2 * slow <= known;
    const struct forecast forecast = forecast_chain(sinks->chain);
    if (forecast.fft_plans) {
        const double shape_count = forecast.has_one_shape ? 1 : estimate_shapes(shapes, known, inputs->count);
        survey.saving -= gpu.cufft + shape_count * forecast.fft_plans * gpu.plan;
        survey.saving = gi_cpu_has_fft() ? survey.saving : INFINITY;
    }
    return survey;
}
