/* Allocation failure on demand. ASan's allocators are weak symbols, so these stand before them for libraries too. */
#include "fuzz.h"

#include <errno.h>
#include <stdlib.h>

/* The loader calls malloc before the sanitizers are ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined", "coverage")))

enum { MOST_ALLOCATIONS = 16 };

void *__interceptor_malloc(size_t size);
int __interceptor_posix_memalign(void **memory, size_t alignment, size_t size);

static _Thread_local uint32_t countdown;

UNCHECKED static bool refuses(void)
{
    return countdown && !--countdown;
}

#pragma GCC visibility push(default)
UNCHECKED void *malloc(size_t size)
{
    return refuses() ? NULL : __interceptor_malloc(size);
}

UNCHECKED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return refuses() ? ENOMEM : __interceptor_posix_memalign(memptr, alignment, size);
}
#pragma GCC visibility pop

void require_starved_decoding(gpuimg_ctx *cx, const gpuimg_decoding *usual)
{
    gpuimg_decoding job = {.file = usual->file};
    countdown = 1 + hash_of(usual->file) % MOST_ALLOCATIONS;
    gpuimg_decode(cx, &job, 1);
    countdown = 0;
    REQUIRE(job.status == GPUIMG_NOMEM ? *job.message != '\0' : same_picture(&job, usual));
}

void require_starved_encoding(gpuimg_ctx *cx, const gpuimg_decoding *picture)
{
    gpuimg_encoding usual = gpuimg_encoding_defaults();
    usual.image = picture->image;
    usual.profile = picture->profile;
    usual.format = picture->format;
    gpuimg_encoding job = usual;
    REQUIRE(!gpuimg_encode(cx, &usual, 1));
    countdown = 1 + hash_of(picture->file) % MOST_ALLOCATIONS;
    gpuimg_encode(cx, &job, 1);
    countdown = 0;
    REQUIRE(job.status == GPUIMG_NOMEM ? *job.message != '\0' : same_bytes(job.file, usual.file));
}
