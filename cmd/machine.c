#include "machine.h"

#include "report.h"

#include <limits.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MAX_THREADS;
}

/* SIZE_MAX where there is no such file, or it says "max". */
static size_t read_limit(const char *mount, const char *group, const char *name)
{
    char *path = formatted("%s%s/%s", mount, group, name), text[32];
    FILE *file = fopen(path, "r");
    free(path);
    if (!file)
        return SIZE_MAX;
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX;
}

/* Slurm limits the job's group, some levels above the task's. Uses up `group`. */
static size_t tightest_limit(const char *mount, char *group, const char *name)
{
    size_t tightest = read_limit(mount, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        size_t limit = read_limit(mount, group, name);
        tightest = MIN(tightest, limit);
    }
    return tightest;
}

static size_t control_group_limit(void)
{
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return SIZE_MAX;
    size_t tightest = SIZE_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        size_t limit = SIZE_MAX;
        if (version_1)
            limit = tightest_limit("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"), "memory.limit_in_bytes");
        else if (strncmp(line, "0::", 3) == 0)
            limit = tightest_limit("/sys/fs/cgroup", line + 3, "memory.max");
        tightest = MIN(tightest, limit);
    }
    fclose(groups);
    return tightest;
}

static size_t process_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

size_t usable_memory(void)
{
    const size_t limits[] = {control_group_limit(), process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)};
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < LENGTH(limits); i++)
        memory = MIN(memory, limits[i]);
    return memory;
}
