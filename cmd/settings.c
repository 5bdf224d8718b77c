#include "settings.h"

#include "machine.h"
#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define SETTING(name) MEMBER(struct settings, name)

static const char *const format_names[] = {"png", "jpg", "pnm", "npy", NULL};

const struct option_spec batch_options[] = {
    {'o', TEXT, "PATH", SETTING(output), "output file, or directory if it is one or ends in / (default: stdout)"},
    {'P', TEXT, "PATH", SETTING(plot), "also draw the result over the image, to this file or directory"},
    {'F', CHOICE, "FORMAT", SETTING(format), "format, where -o does not say", .min = GPUIMG_PNG,
     .choices = format_names},
    {'Q', INTEGER, "N", SETTING(quality), "JPEG quality, 1 to 100 (default 95)", .min = 1, .max = 100},
    {'Z', INTEGER, "N", SETTING(effort), "PNG effort, 0 to 9 (default: fast)", .min = 0, .max = 9},
    {'W', INTERVAL, "LO,HI", SETTING(levels), "the signed or float values that become black and white"},
    {'R', FLAG, NULL, SETTING(recursive), "descend into directories"},
    {'L', TEXT, "FILE", SETTING(list), "read the inputs' names from FILE, one a line (- is stdin)"},
    {'0', FLAG, NULL, SETTING(nul_separated), "the names of -L end in NUL, as from find -print0"},
    {'U', FLAG, NULL, SETTING(resume), "resume: skip inputs whose output is no older than they are"},
    {'S', SHARD, "I/N", SETTING(shard), "take only shard I (0 to N-1) of the inputs"},
    {0},
};

const struct option_spec general_options[] = {
    {'D', DEVICE, "DEVICE", SETTING(device), "auto, cpu, gpu, gpu:N or gpu:all (default: $GPUIMG_DEVICE, or auto)"},
    {'j', INTEGER, "N", SETTING(threads), "CPU threads (default: one a core)", .min = 1, .max = MAX_THREADS},
    {'v', FLAG, NULL, SETTING(verbose), "report the device and the time per phase"},
    {'h', FLAG, NULL, SETTING(help), "show this help"},
    {0},
};

struct settings default_settings(void)
{
    gpuimg_encoding encoding = gpuimg_encoding_defaults();
    return (struct settings){
        .quality = encoding.quality,
        .effort = encoding.effort,
        .levels = {encoding.black, encoding.white},
        .shard = {0, 1},
        .device = DEVICE_AUTO,
        .threads = usable_cores(),
    };
}

void read_environment(struct settings *settings, bool device_is_given)
{
    const char *device = getenv("GPUIMG_DEVICE");
    if (device && *device && !device_is_given)
        parse_option(&(struct option_spec){.syntax = DEVICE}, "GPUIMG_DEVICE", device, &settings->device);

    const char *limit = getenv("GPUIMG_MAX_SAMPLES");
    if (limit && *limit) {
        char *end;
        errno = 0;
        settings->max_samples = strtoull(limit, &end, 10);
        if (!isdigit((unsigned char)*limit) || *end || errno || !settings->max_samples)
            usage_error("GPUIMG_MAX_SAMPLES: expected a whole number of at least 1, not '%s'", limit);
    }
}

gpuimg_ctx *open_context(const struct settings *settings)
{
    gpuimg_ctx *cx = must(gpuimg_open());
    gpuimg_set_threads(cx, settings->threads);
    if (settings->max_samples)
        gpuimg_set_max_samples(cx, settings->max_samples);
    return cx;
}
