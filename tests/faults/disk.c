#include "faults.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

SETTING(FAIL_WRITE)
SETTING(FAIL_CLOSE)
SETTING(KILL_AT_WRITE)

enum { MOST_FILES = 1024 };
static atomic_bool is_unflushed[MOST_FILES];
static _Thread_local int duplicated = -1, twin = -1;

WRAP(int, dup)(int fd)
{
    duplicated = fd;
    return twin = REAL(dup)(fd);
}

WRAP(ssize_t, write)(int fd, const void *data, size_t size)
{
    static atomic_long writes;
    long number = ++writes;
    is_unflushed[fd % MOST_FILES] = true;
    if (injected(FAIL_WRITE && number > FAIL_WRITE)) {
        errno = ENOSPC;
        return -1;
    }
    ssize_t count = REAL(write)(fd, data, number == FAIL_WRITE || number == KILL_AT_WRITE ? size / 2 : size);
    if (injected(number == KILL_AT_WRITE))
        raise(SIGKILL);
    return count;
}

/* As on NFS, the first close of any of a file's descriptors flushes it. */
WRAP(int, close)(int fd)
{
    static atomic_long files;
    const int written_through = fd == twin ? duplicated : fd;
    twin = -1;
    if (!atomic_exchange(&is_unflushed[written_through % MOST_FILES], false) || !injected(++files == FAIL_CLOSE))
        return REAL(close)(fd);
    int emptied = ftruncate(fd, 0);
    REAL(close)(fd);
    errno = emptied ? errno : EDQUOT;
    return -1;
}
