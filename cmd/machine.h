/* What this process may use of the machine, which under a scheduler or in a container is not all of it. */
#ifndef MACHINE_H
#define MACHINE_H

#include <stddef.h>

enum { MAX_THREADS = 1024 };

int usable_cores(void);
size_t usable_memory(void);

#endif
