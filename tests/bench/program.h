/* What the programs that time whole calls share. A failure ends the program. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "gpuimg.h"

enum { EXIT_USAGE = 2 };

void require(gpuimg_ctx *cx, int status);
void *must(void *memory);
/* In seconds. */
double now(void);
int count_cores(void);
gpuimg_ctx *open_context(bool on_cpu, int threads);
/* The file's image, on the context's device. */
gpuimg_image load_image(gpuimg_ctx *cx, const char *path);

#endif
