/* The command line as a chain of stages, each a command with its parameters. */
#ifndef CHAIN_H
#define CHAIN_H

#include "command.h"

/* One of a stage's own options, given or not. */
struct argument {
    const struct option_spec *option;
    const char *text;   /* NULL if it was not given */
    gpuimg_image image; /* of an IMAGE or MASK */
};

struct stage {
    const struct command *command;
    const struct kind *kind;
    void *params;
    struct argument *arguments;
    int argument_count;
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
/* Exits on what the library finds wrong with the parameters. */
void check_chain(const struct chain *chain, gpuimg_ctx *cx);
/* Loads masks and operands onto the device of `cx`, which must outlast the run. Reports a failure. */
bool prepare_chain(struct chain *chain, gpuimg_ctx *cx);
/* Replaces `value` by the last stage's result. On failure, `*why` is a message to free. */
int run_chain(const struct chain *chain, gpuimg_ctx *cx, const struct source *source, struct value *value, char **why);

struct outlook foresee_chain(const struct chain *chain);
bool every_stage_is(const struct chain *chain, enum command_flags flag);

static inline bool names_a_file(const struct argument *argument)
{
    return argument->text && (argument->option->syntax == IMAGE || argument->option->syntax == MASK);
}

#endif
