/* Allocation failure on demand. ASan's allocators are weak symbols, so these stand before them for libraries too. */
#include "fuzz.h"

#include <errno.h>
#include <stdlib.h>

/* The loader calls malloc before the sanitizers are ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined", "coverage")))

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

/* Whether the allocation that was to be refused came. */
static bool end_countdown(void)
{
    const bool came = !countdown;
    countdown = 0;
    return came;
}

static void starve_decoding(gpuimg_ctx *cx, const gpuimg_decoding *usual)
{
    uint32_t nth = 0;
    for (bool starved = true; starved;) {
        gpuimg_decoding job = {.file = usual->file};
        countdown = ++nth;
        gpuimg_decode(cx, &job, 1);
        starved = end_countdown();
        REQUIRE(job.status == GPUIMG_NOMEM ? starved && *job.message : same_picture(&job, usual));
    }
}

static void starve_encoding(gpuimg_ctx *cx, const gpuimg_decoding *picture)
{
    gpuimg_encoding usual = gpuimg_encoding_defaults();
    usual.image = picture->image;
    usual.profile = picture->profile;
    usual.format = picture->format;
    REQUIRE(!gpuimg_encode(cx, &usual, 1));
    uint32_t nth = 0;
    for (bool starved = true; starved;) {
        gpuimg_encoding job = usual;
        countdown = ++nth;
        gpuimg_encode(cx, &job, 1);
        starved = end_countdown();
        REQUIRE(job.status == GPUIMG_NOMEM ? starved && *job.message : same_bytes(job.file, usual.file));
    }
}

void starve(gpuimg_ctx *cx, const gpuimg_decoding *usual)
{
    /* This takes dozens of runs, so most files are spared unless they have a profile to lose. */
    if (!usual->profile.size && hash_of(usual->file) % 32)
        return;
    starve_decoding(cx, usual);
    starve_encoding(cx, usual);
}
