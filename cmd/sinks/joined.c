/* Pictures joined into one TIFF or one NPY array: all those of a sink, or in a directory those of one input. Joining
 * goes back to earlier bytes, so what is bound for a pipe is first gathered in a temporary file. */
#include "joined.h"

#include "../report.h"
#include "guard.h"
#include "resume.h"
#include "spool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct joining {
    gpuimg_ctx *cx;
    struct atomic_file file; /* unless it is for stdout */
    FILE *spool;
    struct gi_joined_file joined;
    char *path; /* in a directory */
};

static int close_joining(struct sink *sink, bool keep)
{
    struct joining *joining = sink->joining;
    const bool is_stdout = sink->destination == TO_STDOUT;
    int error =
        keep && joining->spool ? pass_on_spool(joining->spool, is_stdout ? STDOUT_FILENO : joining->file.fd) : 0;
    if (joining->spool)
        fclose(joining->spool);
    if (!is_stdout && keep && !error)
        error = publish_atomic_file(&joining->file);
    else if (!is_stdout)
        discard_atomic_file(&joining->file);
    gpuimg_close(joining->cx);
    free(joining->path);
    free(joining);
    sink->joining = NULL;
    return error;
}

static int open_joining(struct sink *sink, const char *path)
{
    struct joining *joining = must(calloc(1, sizeof *joining));
    int error = sink->destination == TO_STDOUT ? 0 : open_guarded(sink, &joining->file, path ? path : sink->path);
    if (error) {
        free(joining);
        return error;
    }
    sink->joining = joining;
    joining->cx = must(gpuimg_open());
    joining->path = path ? must(strdup(path)) : NULL;
    if (!joining->file.temporary && !(joining->spool = open_spool())) {
        error = errno;
        close_joining(sink, false);
        return error;
    }
    joining->joined.descriptor = joining->spool ? fileno(joining->spool) : joining->file.fd;
    return 0;
}

int join_product(const struct product *product, const struct file_version *input)
{
    struct sink *sink = product->sink;
    if (product->is_page && sink->lacks_a_page)
        return 0;
    const int error = sink->joining ? 0 : open_joining(sink, product->path);
    if (error)
        return error;
    struct joining *joining = sink->joining;
    const int status = gi_join(joining->cx, &joining->joined, product->content);
    if (status == GPUIMG_IO)
        return joining->joined.error ? joining->joined.error : EIO;
    if (status)
        return status == GPUIMG_NOMEM ? ENOMEM : DOES_NOT_JOIN;
    sink->has_content = true;
    if (joining->file.temporary)
        backdate_if_stale(joining->file.fd, input);
    return 0;
}

const char *why_not_joined(const struct sink *sink)
{
    return gpuimg_error(sink->joining->cx);
}

int end_joining(struct sink *sink, bool keep)
{
    return sink->joining ? close_joining(sink, keep && !sink->lacks_a_page && !sink->joining->path) : 0;
}

void begin_joined_pages(struct sinks *sinks)
{
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (sink->destination == TO_DIRECTORY)
            sink->lacks_a_page = false;
}

bool end_joined_page(struct sinks *sinks, const struct source_entry *entry, bool is_written)
{
    bool went_well = true;
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        sink->lacks_a_page |= !is_written;
        if (sink->destination != TO_DIRECTORY || !sink->joining || (is_written && entry->page + 1 < entry->page_count))
            continue;
        char *path = must(strdup(sink->joining->path));
        const int error = close_joining(sink, is_written);
        if (error)
            report("%s: %s", path, describe_write_error(error));
        went_well &= !error;
        free(path);
    }
    return went_well;
}
