/* What a command is. To add one, write commands/NAME.c and name it in COMMANDS. */
#ifndef COMMAND_H
#define COMMAND_H

#include "flow.h"

#include <stdio.h>

/* clang-format off */
#define COMMANDS(X) \
    X(filter) X(bitwise) X(arith) X(pow) X(convert) X(tee) X(tile) X(warp) X(stack) X(harris) X(fast) X(orb) X(surf) \
    X(sift) X(match) X(label) X(find) X(fft) X(register) X(track) X(stats) X(hash) X(info) X(compare) X(devices)
/* clang-format on */

#define UNUSED __attribute__((unused))

/* What can be told of a chain without an image. Each stage brings it up to date in turn. */
struct forecast {
    double core_ms;         /* what one core would take over a 1080p RGB frame; -D auto scales it */
    double serial_ms;       /* and over any frame, in work that more cores do not shorten */
    size_t scratch_a_pixel; /* bytes that a detector needs, where they far exceed the image's own */
    int fft_plans;          /* which a GPU makes for each shape of input */
    bool has_one_shape;
    gpuimg_type type; /* of the result; GPUIMG_DEFAULT_TYPE for the input's */
    bool has_alpha;   /* whatever the input */
    bool needs_alpha; /* it has been made partly transparent */
    bool two_level;
    bool keeps_frames;   /* all of them, for which a GPU has less room than its host */
    bool follows_motion; /* from each frame to the next, so f2 must come before f10 */
};

/* The word after a command, as in `filter box`. A table ends with a row of zeros. */
struct kind {
    const char *name;
    int id;
    const char *summary;
    const struct option_spec *options; /* beside the command's */
    const char *examples;
};

enum command_flags {
    EXACT = 1,             /* both devices give the same samples, so a stream may move from one to the other */
    HEADER_ONLY = 2,       /* looks at an image's shape and never at its pixels */
    ORDERED = 4,           /* takes the images one at a time and in order, on a context of its own */
    NEEDS_FIRST_IMAGE = 8, /* and measures the others from it */
    WORKS_ON_U8 = 16,      /* a detector that scales any other type from its white to 255 */
    WRITES = 32,           /* has an output of its own, and a struct settings for its parameters */
    TAKES_STACKS = 64,     /* as a first stage, takes an NPY of four axes whole, and not its first picture */
    DETECTS = 128,         /* on the grey picture, without its alpha */
};

/* For a last stage that writes one table of all its images. What `process` gives for each is then a record. */
struct summing_up {
    bool (*is_wanted)(const void *params);
    size_t state_size; /* it starts as zeros */
    /* In the inputs' order. With an option of the syntax RECORDS, it gets that file instead. */
    void (*add)(void *state, gpuimg_bytes record);
    double (*core_seconds)(const void *state); /* optional: that `write` will take, and that a GPU would save */
    int (*write)(gpuimg_ctx *cx, const void *params, void *state, FILE *table);
};

struct command {
    const char *name, *summary;
    const char *description, *examples; /* whole lines */
    const struct kind *kinds;
    /* Optional, for a kind that does not share these options: the command that stands in for this one, or NULL. */
    const struct command *(*stand_in)(int kind);
    const char *const *operands; /* their names; a stage may leave it at [FILE...] */
    const struct option_spec *options;
    size_t params_size;
    void (*defaults)(void *params, int kind); /* optional; they start as zeros */

    /* A stage of a chain. Unless it is ORDERED, many threads run it at once, with the same `params`. */
    enum value_kind takes, gives;
    enum value_kind (*gives_with)(const void *params); /* instead of `gives`, where the options decide */
    unsigned flags;
    size_t finding_size;
    int (*process)(gpuimg_ctx *cx, const void *params, struct flow *flow);
    /* The rest of a stage is optional. */
    void (*take_settings)(void *params, const struct settings *settings); /* the chain's, before the check */
    int (*check)(gpuimg_ctx *cx, const void *params);
    void (*forecast)(const void *params, struct forecast *forecast);
    /* From the input's shape to the result's, where the size or the channels change. */
    void (*reshape)(const void *params, gpuimg_image *shape);
    /* For a first stage: the part of a picture on which its result depends. A decoder may skip the rest. */
    gpuimg_rect (*reads)(const void *params, const gpuimg_image *shape, struct gi_draft draft);
    /* Likewise: by how much a decoder may shrink the picture. */
    int (*draft_factor)(const void *params, const gpuimg_image *shape);
    /* Likewise: whether it reads only the grey picture. A stage that DETECTS need not say so. */
    bool (*reads_grey)(const void *params);
    /* As `process` on each, but with shared launches. It makes all the results or none; `process` then gets each. */
    int (*process_many)(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count);
    /* For a stage that gives several results for one image: how many. `process` is called for each. */
    int (*count_parts)(const void *params, const gpuimg_image *in);
    /* With that: where in the image one of them lies, which its names gain. Both look only at the image's shape. */
    gpuimg_point (*corner_of_part)(const void *params, const gpuimg_image *in, int part);
    /* For the manifest, after a stage that moves pixels: turns the identity into the matrix, row after row, that takes
     * a position in `in` to the same place in `out`. Pixels' centres are at whole coordinates. */
    void (*locate)(const void *params, const struct flow *flow, double matrix[9]);
    /* For -P, beside a text result. */
    int (*draw)(gpuimg_ctx *cx, const struct flow *flow, gpuimg_image *plot);
    /* For an ORDERED stage: the part of the work that need not hold up the next image. It leaves the image out by
     * giving VALUE_NONE. */
    int (*apply)(gpuimg_ctx *cx, const void *params, struct flow *flow);
    /* With that: how many later inputs must pass `process` first. `look_back` then completes the image's finding. */
    int (*lookahead)(const void *params);
    void (*look_back)(const void *params, const void *state, void *finding);
    /* With this an ORDERED stage gathers: `process` gives nothing, and this gives one result after the last image. */
    int (*finish)(gpuimg_ctx *cx, const void *params, struct flow *flow);
    const struct summing_up *summing_up;

    /* Or a command that stands alone, and returns the exit status. */
    int (*main)(gpuimg_ctx *cx, const void *params, char *const *operands);
    int trouble_status; /* for output that cannot be written, if not EXIT_FAILURE */
};

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)
DECLARE_COMMAND(over) /* a kind of arith */

/* Ends with NULL. */
extern const struct command *const commands[];

/* What parses and runs a stage of that kind, which may be NULL. */
static inline const struct command *command_for(const struct command *command, const struct kind *kind)
{
    const struct command *other = kind && command->stand_in ? command->stand_in(kind->id) : NULL;
    return other ? other : command;
}

/* These two exit if there is none of that name, suggesting the nearest. */
const struct command *command_named(const char *name);
const struct kind *kind_named(const struct command *command, const char *name);

#endif
