#include "sink.h"

#include "../report.h"
#include "archive.h"
#include "guard.h"
#include "joined.h"
#include "manifest.h"
#include "writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct sink_type *const types[] = {
    [TO_STDOUT] = &stdout_sink,
    [TO_FILE] = &file_sink,
    [TO_DIRECTORY] = &directory_sink,
};

static bool succeeded(const struct sink *sink, int write_error)
{
    if (write_error)
        report("%s: %s", sink->path, describe_write_error(write_error));
    return !write_error;
}

bool start_sink(struct sink *sink)
{
    return succeeded(sink, types[sink->destination]->start(sink));
}

bool start_sinks(struct sinks *sinks)
{
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (!start_sink(sink))
            return false;
    return !sinks->manifest || start_manifest(sinks);
}

/* An empty file is a result only if nothing has failed. */
bool end_sink(struct sink *sink, bool keep, bool has_failures)
{
    const struct sink_type *type = types[sink->destination];
    if (sink->archive)
        return succeeded(sink, end_archives(sink, keep, has_failures));
    if (sink->joining)
        return succeeded(sink, end_joining(sink, keep && sink->has_content));
    return !type->end || succeeded(sink, type->end(sink, keep && (sink->has_content || !has_failures)));
}

bool end_sinks(struct sinks *sinks, bool keep, bool has_failures)
{
    await_writers();
    bool are_whole = true;
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        const bool is_whole = end_sink(sink, keep, has_failures);
        if (!is_whole || (sink->is_joined && sink->lacks_a_page))
            record_loss(sink, 0, SIZE_MAX, "the file that it shares was not written");
        are_whole &= is_whole;
    }
    return (!sinks->manifest || end_manifest(sinks, keep)) && are_whole;
}

int write_product(const struct product *product, const struct file_version *input)
{
    if (product->member)
        return add_to_archive(product);
    if (product->sink->is_joined || product->is_page)
        return join_product(product, input);
    return types[product->sink->destination]->write(product, input);
}

struct text_sink {
    struct sink *sink;
    int *error;
};

static ssize_t write_text(void *owner, const char *text, size_t size)
{
    const struct text_sink *to = owner;
    const struct product piece = {.sink = to->sink, .content = {(const uint8_t *)text, size}};
    if (!*to->error)
        *to->error = write_product(&piece, &(struct file_version){0});
    return *to->error ? 0 : (ssize_t)size;
}

static int close_text(void *owner)
{
    write_text(owner, "", 0); /* so that empty text makes its file too */
    free(owner);
    return 0;
}

FILE *open_text_sink(struct sink *sink, int *error)
{
    struct text_sink *to = must(malloc(sizeof *to));
    to->sink = sink;
    to->error = error;
    return must(fopencookie(to, "w", (cookie_io_functions_t){.write = write_text, .close = close_text}));
}

bool follows_gathering(const struct sink *sink)
{
    const struct chain *chain = sink->all->chain;
    const struct stage *gathering = gathering_stage(chain);
    return gathering && chain->stages + sink->stage >= gathering;
}

int count_sinks(const struct sinks *sinks, enum destination destination)
{
    int count = 0;
    for (int i = 0; i < sinks->count; i++)
        count += sinks->list[i].destination == destination;
    return count;
}

const char *describe_write_error(int error)
{
    if (error == WOULD_REPLACE_INPUT)
        return "is an input, and an output never replaces one; write to another place";
    if (error == WOULD_REPLACE_DRAWING)
        return "would get both the result and a drawing; give -P another place";
    if (error == WOULD_REPLACE_OUTPUT)
        return "would get two outputs under one name; give each a place of its own";
    if (error == MEMBER_NAME_IS_TAKEN)
        return "not written, since the archive has a member of that name; rename one of the inputs";
    if (error == WOULD_GO_TO_TERMINAL)
        return "only text is written to a terminal; name a file";
    return strerror(error);
}

bool stops_the_run(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EROFS || error == EPIPE;
}
