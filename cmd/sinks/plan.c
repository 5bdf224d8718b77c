#include "plan.h"

#include "../names.h"
#include "../report.h"
#include "guard.h"
#include "manifest.h"
#include "naming.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void take_format_from_name(struct sink *sink)
{
    const gpuimg_format named = format_of_name(sink->path);
    if (sink->kind == VALUE_TEXT && named)
        usage_error("%s: the result is text, not an image; give -o another name", sink->path);
    if (sink->kind == VALUE_KEYPOINTS && ((named && named != GPUIMG_NPY) || names_unread_picture(sink->path)))
        usage_error("%s: keypoints are written as text or NPY; -P draws them over the picture", sink->path);
    if (sink->kind == VALUE_KEYPOINTS && named && sink->settings->is_for_colmap)
        usage_error("-F: colmap goes against the name %s; end that in .txt", sink->path);
    if (named && sink->format && named != sink->format)
        usage_error("-F: %s goes against the name %s; leave -F out", gpuimg_format_name(sink->format), sink->path);
    if (named)
        sink->format = named;
    if (sink->kind == VALUE_IMAGE && extension_of(sink->path) && !(sink->format && gi_format(sink->format)->is_written))
        usage_error(
            "%s: gpuimg does not write this format; end the name in a dot and %s, in .tar, or in / for a directory",
            sink->path, gi_list_formats(GI_ONLY_WRITTEN | GI_BY_NAME).text);
    sink->holds_one_image = sink->format && extension_of(sink->path);
}

/* NPY files can also follow each other, and do unless the output is named as one. */
static void plan_joining(struct sink *sink)
{
    if (sink->kind != VALUE_IMAGE || names_its_products(sink) || !sink->format)
        return;
    sink->is_joined = gi_format(sink->format)->is_joined && (sink->format != GPUIMG_NPY || sink->holds_one_image);
    sink->holds_one_image &= !sink->is_joined;
}

void find_destination(struct sink *sink, const char *path)
{
    if (path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0) {
        sink->path = path;
        sink->exists = stat(path, &sink->status) == 0;
        bool is_directory = !*base_name(path) || (sink->exists && S_ISDIR(sink->status.st_mode));
        sink->destination = is_directory ? TO_DIRECTORY : TO_FILE;
    } else {
        sink->path = "stdout";
        sink->exists = fstat(STDOUT_FILENO, &sink->status) == 0;
    }
}

static struct sink *add_sink(struct sinks *sinks, struct sink model, const char *path)
{
    struct sink *sink = &sinks->list[sinks->count++];
    *sink = model;
    sink->all = sinks;
    find_destination(sink, path);
    sink->is_archive = sink->destination == TO_FILE && names_archive(sink->path);
    if (sink->destination == TO_FILE && !sink->is_archive)
        take_format_from_name(sink);
    plan_joining(sink);
    sink->is_text = sink->kind != VALUE_IMAGE && !sink->format;
    if (sink->destination == TO_STDOUT && !sink->is_text && isatty(STDOUT_FILENO))
        usage_error("stdout: %s not written to a terminal; give %s a file, or use a pipe",
                    sink->kind == VALUE_IMAGE ? "pixels are" : "NPY is", sink->option);
    if (sink->destination == TO_STDOUT && sinks->chain->settings.resume)
        usage_error("-U: there is no output to compare with; give %s a file or a directory", sink->option);
    return sink;
}

/* Its options are laid over the chain's, some of which may have come after it. */
static void add_sink_of_stage(struct sinks *sinks, int index)
{
    const struct chain *chain = sinks->chain;
    const struct stage *stage = &chain->stages[index];
    struct settings *settings = duplicate(&chain->settings, sizeof *settings);
    /* The chain's -F is for results of the chain's kind, and gives way to a name of this stage's. */
    if (chain_gives(chain) != VALUE_IMAGE || format_of_name(((const struct settings *)stage->params)->output))
        settings->format = 0;
    for (const struct argument *given = stage->arguments; given < stage->arguments + stage->argument_count; given++)
        if (given->text)
            parse_option(given->option, stage->command->name, given->text, settings);
    const struct sink model = {.option = stage->command->name,
                               .settings = settings,
                               .stage = index,
                               .format = settings->format,
                               .forecast = forecast_stages(chain, index + 1)};
    add_sink(sinks, model, settings->output);
}

static void add_result_and_plot(struct sinks *sinks)
{
    const struct chain *chain = sinks->chain;
    const struct settings *settings = &chain->settings;
    const struct command *last = last_command(chain);
    const bool gives_matches = chain_gives(chain) == VALUE_MATCHES;
    const enum value_kind kind = gives_matches ? VALUE_TEXT : chain_gives(chain);
    if (settings->plot && kind != VALUE_KEYPOINTS && !gives_matches && !(last->draw && kind == VALUE_TEXT))
        usage_error("-P: there is nothing to draw; -o writes this result");
    if (kind == VALUE_KEYPOINTS && settings->format && settings->format != GPUIMG_NPY)
        usage_error("-F: keypoints are written as text or NPY; -P draws them over the picture");
    if (settings->is_for_colmap && kind != VALUE_KEYPOINTS && !gives_matches)
        usage_error("-F: colmap is for keypoints and for match -a; see 'gpuimg sift -h'");
    if (kind == VALUE_TEXT && settings->format)
        usage_error("-F: the result is text, not an image; leave -F out");
    if (gives_matches && settings->plot && settings->every_picture)
        usage_error("-P: match cannot draw on a file's pages; write them to files first, with 'gpuimg convert -G'");
    if (last->flags & WRITES && !settings->output)
        return;

    const int stage = gives_matches ? chain->length : chain->length - 1;
    const struct sink result = {.option = "-o",
                                .settings = settings,
                                .stage = stage,
                                .kind = kind,
                                .format = settings->format,
                                .forecast = forecast_chain(chain)};
    sinks->result = add_sink(sinks, result, settings->output);
    if (sums_up(chain))
        sinks->result->sum = must(calloc(1, last->summing_up->state_size));
    if ((last->flags & ORDERED || sums_up(chain)) && kind == VALUE_TEXT && names_its_products(sinks->result))
        usage_error("%s: %s writes one table for all the %s; give -o a file", settings->output, last->name,
                    sums_up(chain) ? "inputs" : "frames");
    if (gives_matches && (sinks->result->is_archive || (settings->plot && names_archive(settings->plot))))
        usage_error("match: writes no archive; give it a file or a directory");
    if (settings->plot)
        sinks->plot =
            add_sink(sinks, (struct sink){.option = "-P", .settings = settings, .stage = stage, .is_drawing = true},
                     settings->plot);
}

static void check_apart(const struct sinks *sinks)
{
    if (sinks->plot && sinks->plot->destination == TO_STDOUT && sinks->result->destination == TO_STDOUT)
        usage_error("-P: stdout cannot take both the result and its drawing; give -o or -P a file");
    if (count_sinks(sinks, TO_STDOUT) > 1)
        usage_error("stdout: cannot take two outputs; give one of them a file");
    for (const struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        const int error =
            sink->destination == TO_FILE ? check_other_sinks(sink, sink->path, sink->exists ? &sink->status : NULL) : 0;
        if (error == WOULD_REPLACE_DRAWING)
            usage_error("%s: would get both the result and its drawing; give -P another place", sink->path);
        if (error)
            usage_error("%s: %s", sink->path, describe_write_error(error));
    }
}

void plan_sinks(struct sinks *sinks, const struct chain *chain, const struct inputs *inputs)
{
    *sinks = (struct sinks){.list = must(calloc((size_t)chain->length + 2, sizeof *sinks->list)),
                            .chain = chain,
                            .inputs = inputs,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < chain->length; i++)
        if (chain->stages[i].command->flags & WRITES)
            add_sink_of_stage(sinks, i);
    add_result_and_plot(sinks);
    check_apart(sinks);
    plan_manifest(sinks);
}

void narrow_to_file(struct sink *sink, const char *name)
{
    sink->is_in_directory = true;
    sink->path = output_path(sink, name, NULL, 0, 0);
    sink->destination = TO_FILE;
    sink->exists = stat(sink->path, &sink->status) == 0;
}

const struct sink *sink_for_one_image(const struct sinks *sinks)
{
    for (const struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (sink->holds_one_image && !follows_gathering(sink))
            return sink;
    return NULL;
}

_Noreturn void refuse_several_images(const struct sink *sink)
{
    usage_error("%s: one file cannot hold several images; give %s a directory, ending in /%s", sink->path, sink->option,
                sink->kind == VALUE_IMAGE ? ", or a .tif or .npy" : ", for their keypoints");
}
