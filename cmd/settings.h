/* The options that commands have in common, and the environment. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "options.h"

struct settings {
    const char *output, *plot;
    gpuimg_format format; /* 0 where it is not given */
    int quality, effort;
    double levels[2]; /* black and white */
    const char *list;
    bool recursive, nul_separated, resume;
    struct shard shard;
    int device, threads;
    bool verbose, help;
    uint64_t max_samples; /* 0 for the library's limit */
};

extern const struct option_spec batch_options[], general_options[];

struct settings default_settings(void);
/* GPUIMG_DEVICE is read only if -D was not given. */
void read_environment(struct settings *settings, bool device_is_given);
/* A context on the CPU, with the settings' threads and limit. */
gpuimg_ctx *open_context(const struct settings *settings);

#endif
