#include "read.h"

#include "names.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_GUESS = 1 << 16 };

int read_all(gpuimg_ctx *cx, int fd, size_t expected, gpuimg_bytes *file)
{
    size_t capacity = expected ? expected + 1 : FIRST_GUESS, size = 0;
    uint8_t *data = gpuimg_malloc(cx, capacity);
    while (data) {
        ssize_t count = read(fd, data + size, capacity - size);
        if (count < 0) {
            int error = errno;
            gpuimg_free(cx, data);
            return error;
        }
        size += (size_t)count;
        if (count == 0 || size == expected) {
            *file = (gpuimg_bytes){data, size};
            return 0;
        }
        if (size == capacity) {
            uint8_t *larger = gpuimg_malloc(cx, capacity *= 2);
            if (larger)
                memcpy(larger, data, size);
            gpuimg_free(cx, data);
            gpuimg_trim(cx); /* or every outgrown buffer would stay resident */
            data = larger;
        }
    }
    return ENOMEM;
}

int read_path(gpuimg_ctx *cx, const char *path, gpuimg_bytes *file)
{
    struct stat status;
    int fd = names_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    bool is_open = fd >= 0 && fstat(fd, &status) == 0;
    int error = is_open ? read_all(cx, fd, (size_t)status.st_size, file) : errno;
    if (fd >= 0)
        close(fd);
    return error;
}

bool load_file(gpuimg_ctx *cx, const char *path, gpuimg_bytes *file)
{
    int error = read_path(cx, path, file);
    if (error)
        report("%s: %s", label_of(path), strerror(error));
    return !error;
}

bool decode_file(gpuimg_ctx *cx, const char *path, gpuimg_bytes file, gpuimg_image *image)
{
    gpuimg_decoding job = {.file = file};
    if (gpuimg_decode(cx, &job, 1))
        report("%s: %s", label_of(path), job.message);
    gpuimg_free(cx, file.data);
    *image = job.image;
    return !job.status;
}
