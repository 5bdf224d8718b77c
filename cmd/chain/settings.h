/* The options that commands have in common, and the environment. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "options.h"
#include "private/formats.h"

struct settings {
    const char *output, *plot, *manifest;
    gpuimg_format format; /* 0 where it is not given */
    bool is_for_colmap;   /* -F colmap, which is no picture's format */
    int quality, effort;
    unsigned encoding_options, kept_metadata;
    bool ignores_orientation, every_picture;
    double levels[2]; /* black and white */
    const char *list, *root;
    bool recursive, nul_separated, resume, natural_order;
    bool alpha_is_data, are_labels;
    struct shard shard;
    int device, threads;
    int cores; /* that the process may use, whatever -j says */
    bool verbose, help;
    uint64_t max_samples; /* 0 for the library's limit */
};

#define SETTING(name) MEMBER(struct settings, name)

/* Of the formats that are written, by id from 1. */
extern const char *format_names[];

extern const char *const encoding_words[], *const metadata_words[];
extern const int encoding_bits[], encoding_rivals[], metadata_bits[];

/* The options that a stage with an output of its own may set for it. */
/* clang-format off */
#define ENCODING_OPTIONS(formats) \
    {'F', CHOICE, "FORMAT", SETTING(format), "the output's format, where its name does not say", .min = GPUIMG_PNG, \
     .choices = (formats)}, \
    {'Q', INTEGER, "N", SETTING(quality), "JPEG and WebP quality, 1 to 100 (default 95)", .min = 1, .max = 100}, \
    {'Z', INTEGER, "N", SETTING(effort), "how hard to compress PNG, TIFF and lossless WebP, 0 to 9 (default: fast)", .min = 0, \
     .max = 9}, \
    {'J', CHOICES, "LIST", SETTING(encoding_options), "how to encode JPEG, WebP and TIFF, with commas between the words (default 420,deflate)", \
     .choices = encoding_words, .values = encoding_bits, .rivals = encoding_rivals}, \
    {'M', CHOICES, "LIST", SETTING(kept_metadata), "the metadata to keep (default icc,dpi)", \
     .choices = metadata_words, .values = metadata_bits}
/* clang-format on */

extern const struct option_spec batch_options[], general_options[];

struct settings default_settings(void);
/* Once the options are read: turns -F colmap into what it implies. */
void settle_format(struct settings *settings);
/* GPUIMG_DEVICE is read only if -D was not given. */
void read_environment(struct settings *settings, bool device_is_given);
/* A job for gi_encode, but for its picture and its format. */
struct gi_encoding encoding_for(const struct settings *settings);
/* A context on the CPU, with the settings' threads and limit. */
gpuimg_ctx *open_context(const struct settings *settings);

#endif
