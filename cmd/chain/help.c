/* The text of -h, from the commands' tables. */
#include "help.h"

#include "../report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 79, SUMMARY_COLUMN = 12, HELP_COLUMN = 18 };

/* Words, wrapped as they are printed. */
struct paragraph {
    int column; /* how much of the line is printed */
    int indent; /* of each later line */
};

/* A space and then `length` bytes, which stay on one line. */
static void add_word(struct paragraph *paragraph, const char *word, int length)
{
    if (paragraph->column + 1 + length > LINE_WIDTH)
        paragraph->column = printf("\n%*s", paragraph->indent - 1, "") - 1;
    paragraph->column += printf(" %.*s", length, word);
}

static bool fits_a_line(const struct paragraph *paragraph, size_t length)
{
    return (size_t)paragraph->indent + length <= LINE_WIDTH;
}

/* What stands in brackets, such as a default, is kept on one line if it can be. */
static void add_words(struct paragraph *paragraph, const char *text)
{
    while (*text) {
        const size_t bracketed = *text == '(' ? strcspn(text, ")") : 0;
        size_t length = fits_a_line(paragraph, bracketed + strlen("),")) ? bracketed : 0;
        length += strcspn(text + length, " ");
        add_word(paragraph, text, (int)length);
        text += length + (text[length] == ' ');
    }
}

/* Ends the last word with a colon or a comma, for which LINE_WIDTH leaves room. */
static void add_mark(struct paragraph *paragraph, char mark)
{
    paragraph->column += printf("%c", mark);
}

void print_overview(void)
{
    printf("usage: gpuimg COMMAND [KIND] [options] [FILE...] [: COMMAND ...]\n\n"
           "Processes images on an NVIDIA GPU, or with the same result on the CPU. A FILE\n"
           "is a picture, a directory or a tar archive; with none, stdin is read. -o names\n"
           "the output: a file, or a directory such as out/. A lone ':' passes each image\n"
           "on to another command.\n\n"
           "Pictures are %s.\n\n"
           "Commands:\n",
           gi_list_formats(GI_ALL_READ).text);
    for (const struct command *const *command = commands; *command; command++) {
        struct paragraph entry = {printf("  %-*s", SUMMARY_COLUMN - 3, (*command)->name), SUMMARY_COLUMN};
        add_words(&entry, (*command)->summary);
        for (const struct kind *kind = (*command)->kinds; kind && kind->name; kind++) {
            add_mark(&entry, kind == (*command)->kinds ? ':' : ',');
            add_words(&entry, kind->name);
        }
        putchar('\n');
    }
    puts("\nExamples:\n"
         "  gpuimg filter gaussian -s 2 photo.jpg -o soft.jpg\n"
         "  gpuimg convert -r 640x -R photos -o thumbnails/\n"
         "  gpuimg convert -r 640x photos : filter unsharp -s 1 -o sharp/\n\n"
         "'gpuimg COMMAND -h' gives a command's options, and 'man gpuimg' the manual.");
}

static void print_options(const struct option_spec *options)
{
    for (const struct option_spec *option = options; option && option->syntax; option++) {
        const char flag[] = {'-', option->letter, ' ', '\0'};
        struct paragraph entry = {printf("  %s", option->letter ? flag : ""), HELP_COLUMN};
        entry.column += printf("%-*s", HELP_COLUMN - 1 - entry.column, option->placeholder ? option->placeholder : "");
        add_words(&entry, option->help);
        if (option->choices) {
            char *choices = list_choices(option->choices);
            add_mark(&entry, ':');
            if (fits_a_line(&entry, strlen(choices)))
                add_word(&entry, choices, (int)strlen(choices));
            else
                add_words(&entry, choices);
            free(choices);
        }
        putchar('\n');
    }
}

/* As it stands in a synopsis, to free. */
static char *form_of(const struct option_spec *option)
{
    if (!option->letter)
        return formatted(option->unless ? "[%s]" : "%s", option->placeholder);
    if (!option->placeholder)
        return formatted("[-%c]", option->letter);
    if (option->required && !option->unless)
        return formatted("-%c %s", option->letter, option->placeholder);
    return formatted("[-%c %s]%s", option->letter, option->placeholder, option->syntax == MASKS ? "..." : "");
}

static void add_forms(struct paragraph *synopsis, const struct option_spec *options, bool operands)
{
    for (const struct option_spec *option = options; option && option->syntax; option++) {
        if (operands != !option->letter)
            continue;
        char *form = form_of(option);
        add_word(synopsis, form, (int)strlen(form));
        free(form);
    }
}

static void print_synopsis(const struct command *command, const struct kind *kind)
{
    const int start = printf("usage: gpuimg %s", command->name);
    struct paragraph synopsis = {start, start + 1};
    if (kind || command->kinds)
        add_words(&synopsis, kind ? kind->name : "KIND");
    for (int operands = 0; operands <= 1; operands++) {
        add_forms(&synopsis, kind ? kind->options : NULL, operands);
        add_forms(&synopsis, command->options, operands);
    }
    for (const char *const *operand = command->operands; operand && *operand; operand++)
        add_words(&synopsis, *operand);
    if (command->process && !command->operands)
        add_words(&synopsis, "[FILE...]");
    putchar('\n');
}

static void print_kind(const struct kind *kind)
{
    const int start = printf("%s:", kind->name);
    add_words(&(struct paragraph){start, start + 1}, kind->summary);
    putchar('\n');
    print_options(kind->options);
}

void print_help(const struct command *command, const struct kind *only)
{
    command = command_for(command, only);
    print_synopsis(command, only);
    printf("\n%s", command->description);
    for (const struct kind *kind = command->kinds; kind && kind->name; kind++) {
        if (only && kind != only)
            continue;
        /* Kinds with no options of their own stand together, as a list. */
        if (only || kind == command->kinds || kind->options || kind[-1].options)
            putchar('\n');
        print_kind(kind);
    }
    if (command->options) {
        puts("\nOptions:");
        print_options(command->options);
    }
    if (command->process) {
        puts("\nCommon options:");
        print_options(batch_options);
        print_options(general_options);
    }
    printf("\nExamples:\n%s", command->examples ? command->examples : "");
    for (const struct kind *kind = command->kinds; kind && kind->name; kind++)
        if (!only || kind == only)
            fputs(kind->examples, stdout);
    printf("\n'man gpuimg-%s' has the details.\n", command->name);
}
