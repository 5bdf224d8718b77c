#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

SETTING(FAIL_WRITE)
SETTING(FAIL_CLOSE)
SETTING(KILL_AT_WRITE)

WRAP(ssize_t, write)(int fd, const void *data, size_t size)
{
    static atomic_long writes;
    long number = ++writes;
    if (injected(FAIL_WRITE && number > FAIL_WRITE)) {
        errno = ENOSPC;
        return -1;
    }
    ssize_t count = REAL(write)(fd, data, number == FAIL_WRITE || number == KILL_AT_WRITE ? size / 2 : size);
    if (injected(number == KILL_AT_WRITE))
        raise(SIGKILL);
    return count;
}

WRAP(int, close)(int fd)
{
    static atomic_long files;
    bool fails = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY && injected(++files == FAIL_CLOSE);
    if (!fails)
        return REAL(close)(fd);
    int emptied = ftruncate(fd, 0);
    REAL(close)(fd);
    errno = emptied ? errno : EDQUOT;
    return -1;
}
