#include "read.h"

#include "names.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD = 1 << 16, LARGE_FILE = 16 << 20 };

/* Whether no more bytes could help: the format is unknown, or the picture is past the limits. */
static bool is_hopeless(gpuimg_ctx *cx, gpuimg_bytes head)
{
    gpuimg_format format;
    gpuimg_image shape;
    if (gpuimg_holds_keypoints(head) || gpuimg_probe(cx, head, &format, &shape) == GPUIMG_OK)
        return false;
    const char *parameter = gpuimg_error_parameter(cx);
    return !format || (parameter && strcmp(parameter, "samples") == 0);
}

int read_all(gpuimg_ctx *cx, int fd, size_t expected, enum content content, gpuimg_bytes *file)
{
    size_t capacity = expected && expected < LARGE_FILE ? expected + 1 : HEAD, size = 0;
    uint8_t *data = gpuimg_malloc(cx, capacity);
    while (data) {
        ssize_t count = read(fd, data + size, capacity - size);
        if (count < 0) {
            int error = errno;
            gpuimg_free(cx, data);
            errno = error;
            return GPUIMG_IO;
        }
        size += (size_t)count;
        if (count == 0 || size == expected) {
            *file = (gpuimg_bytes){data, size};
            return GPUIMG_OK;
        }
        if (size < capacity)
            continue;
        if (size == HEAD && content != ANY_CONTENT && is_hopeless(cx, (gpuimg_bytes){data, size})) {
            gpuimg_free(cx, data);
            return GPUIMG_INPUT;
        }
        capacity = size < expected ? expected + 1 : 2 * capacity;
        uint8_t *larger = gpuimg_malloc(cx, capacity);
        if (larger)
            memcpy(larger, data, size);
        gpuimg_free(cx, data);
        if (size > HEAD)
            gpuimg_trim(cx); /* or every outgrown buffer would stay resident */
        data = larger;
    }
    return GPUIMG_NOMEM;
}

int read_path(gpuimg_ctx *cx, const char *path, enum content content, gpuimg_bytes *file)
{
    struct stat about;
    int fd = names_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    bool is_open = fd >= 0 && fstat(fd, &about) == 0;
    int status = is_open ? read_all(cx, fd, (size_t)about.st_size, content, file) : GPUIMG_IO;
    if (fd >= 0)
        close(fd);
    return status;
}

const char *describe_read_error(const gpuimg_ctx *cx, int status)
{
    return status == GPUIMG_IO ? strerror(errno) : gpuimg_error(cx);
}

bool load_file(gpuimg_ctx *cx, const char *path, enum content content, gpuimg_bytes *file)
{
    int status = read_path(cx, path, content, file);
    if (status)
        report("%s: %s", label_of(path), describe_read_error(cx, status));
    return !status;
}

bool decode_file(gpuimg_ctx *cx, const char *path, gpuimg_bytes file, gpuimg_image *image)
{
    gpuimg_decoding job = {.file = file};
    if (gpuimg_decode(cx, &job, 1))
        report_failure(cx, job.status, path);
    gpuimg_free(cx, file.data);
    *image = job.image;
    return !job.status;
}

void report_failure(const gpuimg_ctx *cx, int status, const char *path)
{
    if (status == GPUIMG_DEVICE)
        report("gpu:%d: %s", gpuimg_device(cx), gpuimg_error(cx));
    else
        report("%s: %s", label_of(path), gpuimg_error(cx));
}
