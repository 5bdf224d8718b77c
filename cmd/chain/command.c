/* The table of commands, and finding one by its name or suggesting the nearest. */
#include "command.h"

#include "../report.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define COMMAND_ADDRESS(name) &name##_command,
const struct command *const commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

enum { LONGEST_NAME = 31 };

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static int edit_distance(const char *typed, const char *name)
{
    int rows = (int)strnlen(typed, LONGEST_NAME), columns = (int)strnlen(name, LONGEST_NAME);
    int edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int replaced = edits[i - 1][j - 1] + (tolower((unsigned char)typed[i - 1]) != name[j - 1]);
            edits[i][j] = MIN(replaced, 1 + MIN(edits[i - 1][j], edits[i][j - 1]));
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[rows][columns];
}

struct suggestion {
    const char *typed;
    int distance;
    char text[2 * LONGEST_NAME + 2];
};

/* Keeps "COMMAND [KIND]" if `word` is near what was typed, and the nearest so far. */
static void consider(struct suggestion *best, const char *word, const char *command, const char *kind)
{
    size_t length = strlen(best->typed);
    int distance = length >= 3 && strncmp(best->typed, word, length) == 0 ? 1 : edit_distance(best->typed, word);
    if (distance > (length > 4 ? 2 : 1) || (*best->text && distance >= best->distance))
        return;
    best->distance = distance;
    snprintf(best->text, sizeof best->text, "%s%s%s", command, kind ? " " : "", kind ? kind : "");
}

static void consider_kinds(struct suggestion *best, const struct command *command)
{
    for (const struct kind *kind = command->kinds; kind && kind->name; kind++)
        consider(best, kind->name, command->name, kind->name);
}

/* What other programs call things. */
static void consider_synonyms(struct suggestion *best)
{
    static const char *const synonyms[][2] = {
        {"blur", "filter gaussian"}, {"resize", "convert -r"},      {"crop", "convert -c"},
        {"grey", "convert -g"},      {"invert", "bitwise not"},     {"threshold", "convert -T"},
        {"gamma", "pow -n"},         {"identify", "info"},          {"corners", "harris"},
        {"edges", "filter canny"},   {"sharpen", "filter unsharp"}, {"features", "orb"},
        {"align", "register -a"},    {"average", "stack mean"},     {"rotate", "warp -r"},
        {"subtract", "arith sub"},   {"duplicates", "hash -r"},
    };
    for (size_t i = 0; i < LENGTH(synonyms); i++)
        consider(best, synonyms[i][0], synonyms[i][1], NULL);
}

const struct command *command_named(const char *name)
{
    struct suggestion best = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return *command;
        consider(&best, (*command)->name, (*command)->name, NULL);
        consider_kinds(&best, *command);
    }
    consider_synonyms(&best);
    if (*best.text)
        usage_error("%s: no such command; did you mean '%s'?", name, best.text);
    if (*name == '-')
        usage_error("%s: options go after the command; 'gpuimg -h' lists the commands", name);
    usage_error("%s: no such command; 'gpuimg -h' lists them", name);
}

const struct kind *kind_named(const struct command *command, const char *name)
{
    for (const struct kind *kind = command->kinds; kind->name; kind++)
        if (strcmp(name, kind->name) == 0)
            return kind;
    struct suggestion best = {.typed = name};
    consider_kinds(&best, command);
    consider_synonyms(&best);
    if (*best.text)
        usage_error("%s: no such kind of %s; did you mean '%s'?", name, command->name, best.text);
    usage_error("%s: no such kind of %s; 'gpuimg %s -h' lists them", name, command->name, command->name);
}
