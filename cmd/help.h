#ifndef HELP_H
#define HELP_H

#include "command.h"

void print_overview(void);
/* `kind` may be NULL. */
void print_help(const struct command *command, const struct kind *kind);

#endif
