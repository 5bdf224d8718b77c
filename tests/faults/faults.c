#include "faults.h"

#include <stdio.h>
#include <stdlib.h>

long read_setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

bool injected(bool strikes)
{
    static atomic_flag is_announced = ATOMIC_FLAG_INIT;
    if (strikes && !atomic_flag_test_and_set(&is_announced))
        fputs("fault injected\n", stderr);
    return strikes;
}
