#include "parse.h"

#include "../names.h"
#include "../report.h"
#include "help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct parser {
    struct chain *chain;
    struct stage *stage;
    char **argv;
    int end;        /* of the stage's words */
    char title[64]; /* "COMMAND [KIND]" */
    bool device_is_given;
    const struct stage *output_stage; /* the last that gave -o */
    bool has_lost_output;
};

static bool is_help(const char *word)
{
    return strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0;
}

static bool print_version_for(const char *word)
{
    return strcmp(word, "--version") == 0 && puts("gpuimg " GPUIMG_VERSION);
}

static struct argument *add_argument(struct stage *stage, const struct option_spec *option)
{
    stage->arguments = must(reallocarray(stage->arguments, stage->argument_count + 1, sizeof *stage->arguments));
    stage->arguments[stage->argument_count] = (struct argument){.option = option};
    return &stage->arguments[stage->argument_count++];
}

static void add_arguments(struct stage *stage, const struct option_spec *options)
{
    for (const struct option_spec *option = options; option && option->syntax; option++)
        add_argument(stage, option);
}

static struct argument *find_argument(const struct stage *stage, int letter)
{
    for (int i = 0; i < stage->argument_count; i++)
        if (stage->arguments[i].option->letter == letter)
            return &stage->arguments[i];
    return NULL;
}

static const struct option_spec *find_option(const struct option_spec *options, int letter)
{
    for (; options->syntax; options++)
        if (options->letter == letter)
            return options;
    return NULL;
}

static char *append_letters(char *end, const struct option_spec *options)
{
    for (const struct option_spec *option = options; option && option->syntax; option++) {
        if (!option->letter)
            continue;
        *end++ = option->letter;
        if (option->syntax != FLAG)
            *end++ = ':';
    }
    return end;
}

static void give_argument(struct stage *stage, struct argument *argument, const char *subject, const char *text)
{
    const struct option_spec *option = argument->option;
    if (option->syntax == MASKS && argument->text)
        argument = add_argument(stage, option);
    argument->text = text;
    if (names_a_file(argument) && !*text)
        usage_error("%s: the file's name is empty", subject);
    if (names_an_image(argument))
        link_image(stage, argument);
    else if (!names_a_file(argument))
        parse_option(option, subject, text, stage->params);
}

static void note_second_output(struct parser *parser, const char *earlier)
{
    const bool is_lost =
        earlier && parser->output_stage != parser->stage && strcmp(earlier, parser->chain->settings.output) != 0;
    if (is_lost && !parser->has_lost_output)
        report("%s: not written, since a chain has one -o, the last; a stage `tee PATH` writes on the way", earlier);
    parser->has_lost_output |= is_lost;
    parser->output_stage = parser->stage;
}

static void take_option(struct parser *parser, int letter)
{
    if (letter == '?')
        usage_error("-%c: %s has no such option; 'gpuimg %s -h' lists them", optopt, parser->title, parser->title);
    if (letter == ':')
        usage_error("-%c: the value is missing; see 'gpuimg %s -h'", optopt, parser->title);

    const char subject[] = {'-', (char)letter, '\0'}, *text = optarg ? optarg : "";
    struct argument *argument = find_argument(parser->stage, letter);
    if (argument) {
        give_argument(parser->stage, argument, subject, text);
        return;
    }
    const struct option_spec *option = find_option(general_options, letter);
    if (!option)
        option = find_option(batch_options, letter);
    const char *earlier_output = parser->chain->settings.output;
    parse_option(option, subject, text, &parser->chain->settings);
    if (letter == 'o')
        note_second_output(parser, earlier_output);
    parser->device_is_given |= option->syntax == DEVICE;
}

/* POSIX getopt stops at an operand, so each is stepped over. Returns false once help or the version is printed. */
static bool parse_words(struct parser *parser)
{
    struct chain *chain = parser->chain;
    const struct stage *stage = parser->stage;
    char letters[256] = "+:", *end = append_letters(letters + 2, general_options);
    end = append_letters(end, stage->command->process ? batch_options : NULL);
    end = append_letters(end, stage->command->options);
    append_letters(end, stage->kind ? stage->kind->options : NULL);

    for (bool options_ended = false; optind < parser->end && !chain->settings.help;) {
        char *word = parser->argv[optind];
        if (options_ended || word[0] != '-' || !word[1]) {
            chain->operands[chain->operand_count++] = word;
            optind++;
        } else if (word[1] != '-') {
            take_option(parser, getopt(parser->end, parser->argv, letters));
        } else if (!word[2]) {
            options_ended = true;
            optind++;
        } else if (is_help(word)) {
            chain->settings.help = true;
        } else if (print_version_for(word)) {
            return false;
        } else {
            usage_error("%s: options are single letters; 'gpuimg %s -h' lists them", word, parser->title);
        }
    }
    if (chain->settings.help)
        print_help(stage->command, stage->kind);
    return !chain->settings.help;
}

/* Gives the stage its own operands, from `first` on, and sees that nothing required is missing. */
static void complete_arguments(struct parser *parser, int first)
{
    struct chain *chain = parser->chain;
    struct stage *stage = parser->stage;
    for (int i = 0; i < stage->argument_count; i++) {
        struct argument *argument = &stage->arguments[i];
        const struct option_spec *option = argument->option;
        if (argument->text && option->not_with && find_argument(stage, option->not_with)->text)
            usage_error("-%c: does not go with -%c; see 'gpuimg %s -h'", option->letter, option->not_with,
                        parser->title);
        if (argument->text || !option->required || (option->unless && find_argument(stage, option->unless)->text))
            continue;
        if (!option->letter && first < chain->operand_count) {
            char **operand = &chain->operands[first];
            give_argument(stage, argument, option->placeholder, *operand);
            memmove(operand, operand + 1, (size_t)(--chain->operand_count - first) * sizeof *operand);
            continue;
        }
        const char flag[] = {'-', option->letter, ' ', '\0'};
        const char other[] = {' ', 'o', 'r', ' ', '-', option->unless, '\0'};
        usage_error("%s: needs %s%s%s; see 'gpuimg %s -h'", parser->title, option->letter ? flag : "",
                    option->placeholder, option->unless ? other : "", parser->title);
    }
    stage->gives = stage->command->gives_with ? stage->command->gives_with(stage->params) : stage->command->gives;
}

/* `command` is the last stage so far. */
static void check_after_sequence(const struct chain *chain, const struct command *command)
{
    const struct stage *ordered = ordered_stage(chain), *gathering = gathering_stage(chain);
    if (gathering && gathering < chain->stages + chain->length - 1 && command->flags & ORDERED)
        usage_error("%s: cannot follow %s, which gives only one image", command->name, gathering->command->name);
    const struct stage *last = &chain->stages[chain->length - 1], *looking = stage_that_looks_ahead(chain);
    if (lookahead_of(last) && (looking != last || dividing_stage(chain)))
        usage_error("%s: cannot steady what %s gives; write the images first", command->name,
                    (looking != last ? looking : dividing_stage(chain))->command->name);
    const struct stage *obstacle = ordered ? ordered : dividing_stage(chain);
    if (obstacle && command->gives == VALUE_MATCHES)
        usage_error("%s: cannot follow %s in a chain; write the images first", command->name, obstacle->command->name);
}

static void check_place(const struct parser *parser, int first_operand, bool is_last)
{
    const struct chain *chain = parser->chain;
    const struct command *command = parser->stage->command;
    bool is_first = parser->stage == chain->stages;
    if (command->main) {
        int wanted = 0;
        while (command->operands && command->operands[wanted])
            wanted++;
        if (!is_first || !is_last)
            usage_error("%s: cannot be a stage of a chain; run it by itself", command->name);
        if (chain->operand_count != wanted)
            usage_error("%s: takes %d files, not %d; see 'gpuimg %s -h'", command->name, wanted, chain->operand_count,
                        command->name);
    } else if (!is_first) {
        const struct stage *previous = parser->stage - 1;
        bool gets_features = previous->gives == VALUE_KEYPOINTS && command->gives == VALUE_MATCHES;
        if (previous->gives != command->takes && !gets_features)
            usage_error("%s: cannot follow %s, which gives no image", command->name, previous->command->name);
        check_after_sequence(chain, command);
        if (first_operand < chain->operand_count)
            usage_error("%s: input files go with the first stage of a chain", chain->operands[first_operand]);
    }
}

/* Reads "COMMAND [KIND]". Returns false if help was asked for instead of a kind, and printed. */
static bool start_stage(struct parser *parser)
{
    struct stage *stage = parser->stage;
    if (optind == parser->end)
        usage_error("a stage of the chain is empty; ':' goes between two commands");
    const struct command *command = stage->command = command_named(parser->argv[optind++]);
    if (command->kinds) {
        const char *word = optind < parser->end ? parser->argv[optind++] : "-";
        if (is_help(word)) {
            print_help(command, NULL);
            return false;
        }
        if (*word == '-')
            usage_error("%s: a kind must come next, such as '%s %s'; 'gpuimg %s -h' lists them", command->name,
                        command->name, command->kinds->name, command->name);
        stage->kind = kind_named(command, word);
        command = stage->command = command_for(command, stage->kind);
        add_arguments(stage, stage->kind->options);
    }
    add_arguments(stage, command->options);
    snprintf(parser->title, sizeof parser->title, "%s%s%s", command->name, stage->kind ? " " : "",
             stage->kind ? stage->kind->name : "");
    if (command->params_size)
        stage->params = must(calloc(1, command->params_size));
    if (command->defaults)
        command->defaults(stage->params, stage->kind ? stage->kind->id : 0);
    return true;
}

static void check_stored_records(const struct chain *chain)
{
    const char *path = stored_records(chain), *name = last_command(chain)->name;
    if (path && !sums_up(chain))
        usage_error("%s: there is nothing to do with these rows; see 'gpuimg %s -h'", label_of(path), name);
    if (path && (chain->length > 1 || chain->operand_count || chain->settings.list || chain->settings.shard.count > 1))
        usage_error("%s: these rows take the place of images, so %s has no other input, no shard and no chain",
                    label_of(path), name);
}

static void check_stdin_has_one_use(const struct chain *chain)
{
    const char *list = chain->settings.list;
    int uses = list ? names_stdin(list)
                    : chain->operand_count == 0 && chain->stages->command->process && !stored_records(chain);
    for (int i = 0; i < chain->operand_count; i++)
        uses += names_stdin(chain->operands[i]);
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        for (int i = 0; i < stage->argument_count; i++)
            uses += names_a_file(&stage->arguments[i]) && names_stdin(stage->arguments[i].text);
    if (uses > 1)
        usage_error("stdin: can be read only once; name a file for its other use");
}

/* gpuimg -h, gpuimg help [COMMAND [KIND]] and gpuimg --version. */
static bool answer_without_command(int argc, char **argv)
{
    if (!is_help(argv[1]) && strcmp(argv[1], "help") != 0)
        return print_version_for(argv[1]);
    const struct command *command = argc > 2 ? command_named(argv[2]) : NULL;
    if (command)
        print_help(command, argc > 3 && command->kinds ? kind_named(command, argv[3]) : NULL);
    else
        print_overview();
    return true;
}

bool parse_chain(int argc, char **argv, struct chain *chain)
{
    if (argc < 2)
        usage_error("a command is needed, as in 'gpuimg filter gaussian -s 2 in.jpg -o out.jpg'; "
                    "'gpuimg -h' lists them");
    if (answer_without_command(argc, argv))
        return false;

    *chain = (struct chain){
        .settings = default_settings(),
        .stages = must(calloc(argc, sizeof *chain->stages)),
        .operands = must(calloc(argc, sizeof *chain->operands)),
    };
    struct parser parser = {.chain = chain, .argv = argv};
    while (parser.end < argc) {
        optind = ++parser.end;
        while (parser.end < argc && strcmp(argv[parser.end], ":") != 0)
            parser.end++;
        parser.stage = &chain->stages[chain->length++];
        int first_operand = chain->operand_count;
        if (!start_stage(&parser) || !parse_words(&parser))
            return false;
        complete_arguments(&parser, first_operand);
        check_place(&parser, first_operand, parser.end == argc);
    }
    if (chain->settings.nul_separated && !chain->settings.list)
        usage_error("-0: goes with -L; to read names from stdin, write -0 -L -");
    if (ordered_stage(chain) && (chain->settings.resume || chain->settings.shard.count > 1))
        usage_error("-%c: %s needs every frame, in order; leave the option out", chain->settings.resume ? 'U' : 'S',
                    ordered_stage(chain)->command->name);
    check_stored_records(chain);
    check_stdin_has_one_use(chain);
    settle_format(&chain->settings);
    read_environment(&chain->settings, parser.device_is_given);
    return true;
}
