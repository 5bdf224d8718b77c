/* Finds and describes the first difference between two results. */
#include "check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool samples_agree(const char *a, const char *b, gpuimg_type type, double tolerance)
{
    if (!tolerance)
        return memcmp(a, b, gpuimg_type_size(type)) == 0;
    double imaginary = imaginary_part(a, type) - imaginary_part(b, type);
    return hypot(sample_value(a, type) - sample_value(b, type), imaginary) <= tolerance;
}

static bool samples_differ(const gpuimg_image *cpu, const gpuimg_image *gpu, double tolerance, char *why)
{
    size_t size = gpuimg_type_size(cpu->type), count = 0;
    int samples = cpu->width * cpu->channels, used = 0, last_y = 0;
    for (int y = 0; y < cpu->height * cpu->count; y++) {
        const char *a = (char *)cpu->data + y * cpu->stride, *b = (char *)gpu->data + y * gpu->stride;
        if (memcmp(a, b, samples * size) == 0)
            continue;
        for (int i = 0; i < samples; i++, a += size, b += size) {
            if (samples_agree(a, b, cpu->type, tolerance))
                continue;
            last_y = y;
            if (count++ == 0)
                used = snprintf(why, TEXT_SIZE, "%s at x %d y %d channel %d: CPU %.17g, GPU %.17g",
                                gpuimg_type_name(cpu->type), i / cpu->channels, y, i % cpu->channels,
                                sample_value(a, cpu->type), sample_value(b, cpu->type));
        }
    }
    if (count)
        snprintf(why + used, TEXT_SIZE - used, "; %zu samples differ, down to row %d", count, last_y);
    return count;
}

static bool same_shape(const gpuimg_image *a, const gpuimg_image *b)
{
    return a->width == b->width && a->height == b->height && a->channels == b->channels && a->count == b->count &&
           a->type == b->type && a->alpha == b->alpha;
}

static bool same_header(const gpuimg_keypoints *a, const gpuimg_keypoints *b)
{
    return a->descriptor_length == b->descriptor_length && a->descriptor_type == b->descriptor_type &&
           a->image_size.width == b->image_size.width && a->image_size.height == b->image_size.height &&
           strcmp(a->detector, b->detector) == 0;
}

static bool same_bytes(const void *a, const void *b, size_t index, size_t size)
{
    return !size || memcmp((const char *)a + index * size, (const char *)b + index * size, size) == 0;
}

static int print_point(char *text, int used, const char *device, const gpuimg_keypoints *all, size_t i)
{
    if (i == all->count)
        return used + snprintf(text + used, TEXT_SIZE - used, "\n    %s: none", device);
    const gpuimg_keypoint *p = &all->points[i];
    return used + snprintf(text + used, TEXT_SIZE - used,
                           "\n    %s: x %.9g y %.9g size %.9g angle %.9g response %.9g octave %d laplacian %d", device,
                           p->x, p->y, p->size, p->angle, p->response, p->octave, p->laplacian);
}

static bool keypoints_differ(const gpuimg_keypoints *cpu, const gpuimg_keypoints *gpu, char *why)
{
    size_t i = 0, common = cpu->count < gpu->count ? cpu->count : gpu->count;
    size_t descriptor_size =
        cpu->descriptor_length ? cpu->descriptor_length * gpuimg_type_size(cpu->descriptor_type) : 0;
    while (i < common && same_bytes(cpu->points, gpu->points, i, sizeof *cpu->points) &&
           same_bytes(cpu->descriptors, gpu->descriptors, i, descriptor_size))
        i++;
    if (i == cpu->count && i == gpu->count)
        return false;
    bool in_descriptor = i < common && same_bytes(cpu->points, gpu->points, i, sizeof *cpu->points);
    int used = snprintf(why, TEXT_SIZE, "%zu keypoints on the CPU, %zu on the GPU; %s %zu differs", cpu->count,
                        gpu->count, in_descriptor ? "descriptor" : "keypoint", i);
    print_point(why, print_point(why, used, "CPU", cpu, i), "GPU", gpu, i);
    return true;
}

static bool bytes_differ(gpuimg_bytes cpu, gpuimg_bytes gpu, char *why)
{
    size_t i = 0;
    while (i < cpu.size && i < gpu.size && cpu.data[i] == gpu.data[i])
        i++;
    snprintf(why, TEXT_SIZE, "%zu bytes on the CPU, %zu on the GPU; byte %zu differs", cpu.size, gpu.size, i);
    return i < cpu.size || i < gpu.size;
}

static bool outcome_differs(const struct outcome *cpu, const struct outcome *gpu, char *why)
{
    if (cpu->status != gpu->status || strcmp(cpu->message, gpu->message) != 0 || (cpu->status && !cpu->may_fail))
        snprintf(why, TEXT_SIZE, "CPU: status %d, '%.180s'; GPU: status %d, '%.180s'", cpu->status, cpu->message,
                 gpu->status, gpu->message);
    else if (gpu->needs_gpu && !gpu->on_gpu)
        snprintf(why, TEXT_SIZE, "the GPU left it to the CPU");
    else
        return bytes_differ(cpu->bytes, gpu->bytes, why) ||
               (cpu->image.data &&
                results_differ(&(struct result){.image = cpu->image}, &(struct result){.image = gpu->image}, why));
    return true;
}

static bool outcomes_differ(const struct result *cpu, const struct result *gpu, char *why)
{
    int count = 0;
    char how[TEXT_SIZE];
    for (int i = 0; i < cpu->outcome_count; i++)
        if (outcome_differs(&cpu->outcomes[i], &gpu->outcomes[i], how) && count++ == 0)
            snprintf(why, TEXT_SIZE, "job %d (%s): %.400s", i, cpu->outcomes[i].name, how);
    if (count > 1)
        snprintf(why + strlen(why), TEXT_SIZE - strlen(why), "; and %d more jobs", count - 1);
    return count;
}

bool results_differ(const struct result *cpu, const struct result *gpu, char *why)
{
    if (cpu->outcomes)
        return outcomes_differ(cpu, gpu, why);
    if (!same_shape(&cpu->image, &gpu->image) || !same_header(&cpu->keypoints, &gpu->keypoints)) {
        snprintf(why, TEXT_SIZE, "the results have different shapes or types");
        return true;
    }
    return cpu->keypoints.points ? keypoints_differ(&cpu->keypoints, &gpu->keypoints, why)
                                 : samples_differ(&cpu->image, &gpu->image, cpu->tolerance, why);
}
