/* The command line as a chain of stages, each a command with its parameters. */
#ifndef CHAIN_H
#define CHAIN_H

#include "command.h"
#include "turns.h"

/* One of a stage's own options, given or not. */
struct argument {
    const struct option_spec *option;
    const char *text;           /* NULL if it was not given */
    gpuimg_image image;         /* of an IMAGE or MASK */
    gpuimg_keypoints keypoints; /* of KEYPOINTS */
};

struct stage {
    const struct command *command;
    const struct kind *kind;
    void *params;
    enum value_kind gives;
    struct argument *arguments;
    int argument_count;
    struct turns *turns; /* if it is ORDERED, once the chain is prepared */
};

struct chain {
    struct settings settings;
    struct stage *stages;
    int length;
    char **operands;
    int operand_count;
};

/* Exits on bad usage. Returns false if the command line asked for help or the version, which is then printed. */
bool parse_chain(int argc, char **argv, struct chain *chain);
/* Loads kernels and keypoints into `cx`, and exits on what the library finds wrong with them or with the parameters. */
void check_chain(const struct chain *chain, gpuimg_ctx *cx);
/* Loads masks and operands onto the device of `cx`, which must outlast the run. Reports a failure. */
bool prepare_chain(struct chain *chain, gpuimg_ctx *cx);
/* For a further GPU: a copy of a prepared chain, whose masks and operands are then taken from `from`'s device to that
 * of `to`. The second reports a failure. */
struct chain *copy_chain(const struct chain *chain);
bool move_images(struct chain *copy, gpuimg_ctx *from, gpuimg_ctx *to);
/* Points the stage's parameters at the argument's image, if they have a member for it. */
void link_image(const struct stage *stage, const struct argument *argument);

/* Replaces `value` by the last stage's result, and draws that in `plot` if there is a -P. A source that is gathered
 * starts at the stage that gathers, and gets the first input's format and profile.
 * `*why`, which starts as NULL, becomes a message to free: the cause of a failure, or a note. */
int run_chain(const struct chain *chain, gpuimg_ctx *cx, struct source *source, struct value *value, gpuimg_image *plot,
              char **why);

struct outlook foresee_chain(const struct chain *chain);
/* The first stage that is ORDERED, and the one that gathers; NULL where there is none. */
const struct stage *ordered_stage(const struct chain *chain);
const struct stage *gathering_stage(const struct chain *chain);
bool every_stage_is(const struct chain *chain, enum command_flags flag);

static inline enum value_kind chain_gives(const struct chain *chain)
{
    return chain->stages[chain->length - 1].gives;
}

static inline const struct command *last_command(const struct chain *chain)
{
    return chain->stages[chain->length - 1].command;
}

/* Whether keypoint files and matrices of descriptors are inputs too. */
static inline bool takes_sets(const struct chain *chain)
{
    return chain->stages->gives == VALUE_MATCHES;
}

static inline bool names_an_image(const struct argument *argument)
{
    enum syntax syntax = argument->option->syntax;
    return argument->text && (syntax == IMAGE || syntax == MASK || syntax == MASKS);
}

static inline bool names_a_table(const struct argument *argument)
{
    enum syntax syntax = argument->option->syntax;
    return argument->text && (syntax == KERNEL || syntax == HOMOGRAPHY || syntax == KEYPOINTS);
}

static inline bool names_a_file(const struct argument *argument)
{
    return names_an_image(argument) || names_a_table(argument);
}

#endif
