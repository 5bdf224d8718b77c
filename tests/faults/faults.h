/* Faults that the environment orders. Each setting is a number, and is off where it is 0 or absent:
 *
 *   FAIL_ALLOCATION       that allocation fails, counted from 1 and in every library
 *   FAIL_ALLOCATIONS      that one and all later ones
 *   FORK_RUNS             the number for either of those comes from fork_runs
 *   FAIL_WRITE            that write finds the disk full when it is half done, as do all later ones
 *   FAIL_CLOSE            that file turns out to be over quota as it is closed, as on NFS
 *   KILL_AT_WRITE         SIGKILL arrives when that write is half done
 *   FAIL_GPU_ALLOCATION   that allocation of device or pinned memory fails
 *   FAIL_GPU_CALL         that allocation, copy or wait meets a sticky error, and so do all later ones
 *   GPU_BYTES_FREE        other programs have left only so much device memory
 *   GPU_COUNT             GPU 0 passes for so many GPUs
 *   GPU_BUSY              that GPU, counted from 1, is too full to be opened */
#ifndef FAULTS_H
#define FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>

/* Defines a `long`, which is read from the environment before main. */
#define SETTING(name)                                                                                                  \
    static long name;                                                                                                  \
    __attribute__((constructor)) static void read_##name(void)                                                         \
    {                                                                                                                  \
        (name) = read_setting(#name);                                                                                  \
    }
long read_setting(const char *name);

/* Passes on `strikes`. The first true one is announced on stderr, so that a sweep knows when it is through. */
bool injected(bool strikes);

/* For each `long` that arrives on stdin, which is a socket, returns it in a new process and sends back that one's wait
 * status. Exits when the socket is closed. */
long fork_runs(void);

/* Starts the definition of what gpuimg's objects call instead of `function`. REAL(function) is the function itself. */
#define JOIN(a, b) a##b
#define REAL(function) JOIN(__real_, function)
#define INSTEAD_OF(function) JOIN(__wrap_, function)
#define WRAP(type, function)                                                                                           \
    __typeof__(function) REAL(function), INSTEAD_OF(function);                                                         \
    type INSTEAD_OF(function)

#endif
