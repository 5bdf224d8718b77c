/* Under a sanitizer, starting the program is much of a short run. So a sweep can have all its runs forked from one. */
#include "faults.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

long fork_runs(void)
{
    for (long number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        const pid_t run = fork();
        if (run == 0) {
            close(STDIN_FILENO);
            if (open("/dev/null", O_RDONLY) != STDIN_FILENO)
                abort();
            return number;
        }
        int status;
        if (run < 0 || waitpid(run, &status, 0) < 0 || write(STDIN_FILENO, &status, sizeof status) < 0)
            err(EXIT_FAILURE, "cannot repeat the run");
    }
    _exit(EXIT_SUCCESS);
}
