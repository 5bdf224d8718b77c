/* What a command is. To add one, write commands/NAME.c and name it in COMMANDS. */
#ifndef COMMAND_H
#define COMMAND_H

#include "settings.h"

/* clang-format off */
#define COMMANDS(X) \
    X(filter) X(bitwise) X(arith) X(pow) X(convert) X(warp) X(stack) X(harris) X(fast) X(orb) X(surf) \
    X(match) X(fft) X(register) X(track) X(stats) X(info) X(compare) X(devices)
/* clang-format on */

#define UNUSED __attribute__((unused))

enum value_kind {
    VALUE_IMAGE,
    VALUE_KEYPOINTS,
    VALUE_DESCRIPTORS, /* a matrix of them, held as an image */
    VALUE_MATCHES,     /* never one item's value: the stage finds its keypoints, and search.c does the rest */
    VALUE_TEXT,
    VALUE_NONE, /* a stage has gathered the item */
};

/* What passes from stage to stage. */
struct value {
    enum value_kind kind;
    union {
        gpuimg_image image;         /* the context owns its data */
        gpuimg_keypoints keypoints; /* likewise */
        char *text;                 /* from malloc */
    };
};

static inline bool same_shape(const gpuimg_image *a, const gpuimg_image *b)
{
    return a->width == b->width && a->height == b->height && a->channels == b->channels && a->count == b->count;
}

/* The file from which a value stems. */
struct source {
    const char *path;
    gpuimg_format format;
    gpuimg_bytes profile;
    size_t number;    /* its place among the inputs, from 0 */
    bool is_gathered; /* the value is to be the one result of a stage that has gathered all the inputs */
};

/* One item at one stage. `out` may be made a copy of `in`, to pass it on as it is. */
struct flow {
    struct source source;
    struct value in, out;
    void *state;        /* what an ORDERED stage hands from item to item; NULL for the first */
    gpuimg_box box;     /* what the stage found, for its `draw` */
    gpuimg_shift shift; /* or for its `apply` */
};

/* What can be told of a chain without an image. Each stage brings it up to date in turn. */
struct outlook {
    double core_ms;   /* what one core would take over a 1080p RGB frame; auto.c scales it */
    double serial_ms; /* and over any frame, in work that more cores do not shorten */
    int plans;        /* of Fourier transforms, which a GPU makes for each shape of input */
    bool has_one_shape;
    gpuimg_type type; /* of the result; GPUIMG_DEFAULT_TYPE for the input's */
    bool has_alpha;   /* whatever the input */
    bool two_level;
    bool keeps_frames; /* all of them, for which a GPU has less room than its host */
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
    EXACT = 1,       /* both devices give the same samples, so a stream may move from one to the other */
    HEADER_ONLY = 2, /* looks at an image's shape and never at its pixels */
    ORDERED = 4,     /* takes the items one at a time and in order, on a context of its own */
    WORKS_ON_U8 = 8, /* a detector that scales any other type from its white to 255 */
};

struct command {
    const char *name, *summary;
    const char *description, *examples; /* whole lines */
    const struct kind *kinds;
    const char *const *operands; /* their names; a stage may leave it at [FILE...] */
    const struct option_spec *options;
    size_t params_size;
    void (*defaults)(void *params, int kind); /* optional; they start as zeros */

    /* A stage of a chain. Unless it is ORDERED, many threads run it at once, with the same `params`. */
    enum value_kind takes, gives;
    enum value_kind (*gives_with)(const void *params); /* instead of `gives`, where the options decide */
    unsigned flags;
    int (*check)(gpuimg_ctx *cx, const void *params);             /* optional */
    void (*foresee)(const void *params, struct outlook *outlook); /* optional */
    int (*run)(gpuimg_ctx *cx, const void *params, struct flow *flow);
    int (*draw)(gpuimg_ctx *cx, const struct flow *flow, gpuimg_image *plot); /* for -P, beside a text result */
    /* Both optional, for an ORDERED stage. The first is the part of the work that need not hold up the next item. With
     * the second, the stage gathers: `run` gives nothing, and this gives one result after the last item. */
    int (*apply)(gpuimg_ctx *cx, const void *params, struct flow *flow);
    int (*finish)(gpuimg_ctx *cx, void *state, gpuimg_image *out);

    /* Or a command that stands alone, and returns the exit status. */
    int (*main)(gpuimg_ctx *cx, const void *params, char *const *operands);
    int trouble_status; /* for output that cannot be written, if not EXIT_FAILURE */
};

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* Ends with NULL. */
extern const struct command *const commands[];

/* These two exit if there is none of that name, suggesting the nearest. */
const struct command *find_command(const char *name);
const struct kind *find_kind(const struct command *command, const char *name);

#endif
