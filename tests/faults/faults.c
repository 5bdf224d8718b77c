#include "faults.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

long read_setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static void announce(void)
{
    fputs("fault injected\n", stderr);
}

bool injected(bool strikes)
{
    static pthread_once_t once =
        PTHREAD_ONCE_INIT; /* which also holds back a thread that would exit before it is said */
    if (strikes)
        pthread_once(&once, announce);
    return strikes;
}
