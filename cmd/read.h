/* Reading whole files. */
#ifndef READ_H
#define READ_H

#include "gpuimg.h"

/* Reads to the end, into the context's memory. `expected` is the file's size, or 0 for a pipe. Returns 0 or an errno.
 */
int read_all(gpuimg_ctx *cx, int fd, size_t expected, gpuimg_bytes *file);

/* The same by name; "-" is stdin. */
int read_path(gpuimg_ctx *cx, const char *path, gpuimg_bytes *file);

/* These two report a failure. */
bool load_file(gpuimg_ctx *cx, const char *path, gpuimg_bytes *file);
/* Frees `file`. */
bool decode_file(gpuimg_ctx *cx, const char *path, gpuimg_bytes file, gpuimg_image *image);

#endif
