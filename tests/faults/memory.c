/* Defined in the program, these take the place of the allocator's in the shared libraries too. FFTW alone escapes,
 * through memalign: it has no way to report a failure. */
#include "faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

SETTING(FAIL_ALLOCATION)
SETTING(FAIL_ALLOCATIONS)
SETTING(FORK_RUNS)

/* The loader allocates before a sanitizer is ready. */
#ifdef __clang__ /* whose no_sanitize still tells TSan of each call */
#define UNSANITIZED __attribute__((disable_sanitizer_instrumentation))
#else
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#endif
#define EXPORTED UNSANITIZED __attribute__((visibility("default")))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define NEXT(function) __interceptor_##function
#else
#define NEXT(function) __libc_##function
#endif
void *NEXT(malloc)(size_t size);
void *NEXT(calloc)(size_t count, size_t size);
void *NEXT(realloc)(void *data, size_t size);
void *NEXT(memalign)(size_t alignment, size_t size);

/* Only in gpuimg's own threads, once they run: CUDA before main, and a sanitizer before each thread, do not check what
 * they allocate. */
static _Thread_local bool is_armed;

int main(int argc, char **argv);
WRAP(int, main)(int argc, char **argv)
{
    if (FORK_RUNS && FAIL_ALLOCATION)
        FAIL_ALLOCATION = fork_runs();
    else if (FORK_RUNS)
        FAIL_ALLOCATIONS = fork_runs();
    is_armed = FAIL_ALLOCATION || FAIL_ALLOCATIONS;
    return REAL(main)(argc, argv);
}

struct start {
    void *(*function)(void *), *argument;
};

static void *start_armed(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    is_armed = true;
    return start.function(start.argument);
}

WRAP(int, pthread_create)
(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    if (!is_armed)
        return REAL(pthread_create)(thread, attributes, function, argument);
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct start){function, argument};
    is_armed = false;
    int error = REAL(pthread_create)(thread, attributes, start_armed, start);
    is_armed = true;
    if (error)
        free(start);
    return error;
}

UNSANITIZED static bool fails(void)
{
    static atomic_long allocations;
    if (!is_armed)
        return false;
    long number = ++allocations;
    if (!injected(number == FAIL_ALLOCATION || (FAIL_ALLOCATIONS && number >= FAIL_ALLOCATIONS)))
        return false;
    errno = ENOMEM;
    return true;
}

EXPORTED void *malloc(size_t size)
{
    return fails() ? NULL : NEXT(malloc)(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : NEXT(calloc)(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : NEXT(realloc)(ptr, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return fails() ? NULL : NEXT(memalign)(alignment, size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    void *block = aligned_alloc(alignment, size);
    if (block)
        *memptr = block;
    return block ? 0 : ENOMEM;
}
