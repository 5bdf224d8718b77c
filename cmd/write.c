#include "write.h"

#include "names.h"
#include "report.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Write errors of our own, beside errno's. */
enum { WOULD_REPLACE_INPUT = -1, WOULD_GO_TO_TERMINAL = -2, WOULD_REPLACE_OTHER_OUTPUT = -3 };

/* An output never replaces an input, under whatever name. */

struct file_id {
    dev_t device;
    ino_t inode;
};

static int by_id(const void *first, const void *second)
{
    const struct file_id *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static void add_input_id(struct output *output, const char *path, bool is_stdin)
{
    struct stat status;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        output->input_ids[output->input_id_count++] = (struct file_id){status.st_dev, status.st_ino};
}

static void gather_input_ids(struct output *output)
{
    const struct chain *chain = output->chain;
    size_t most = output->inputs->count + 1;
    for (int i = 0; i < chain->length; i++)
        most += (size_t)chain->stages[i].argument_count;
    output->input_ids = must(calloc(most, sizeof *output->input_ids));

    for (size_t i = 0; i < output->inputs->count; i++)
        add_input_id(output, output->inputs->list[i].path, output->inputs->list[i].is_stream);
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        for (int i = 0; i < stage->argument_count; i++)
            if (names_a_file(&stage->arguments[i]))
                add_input_id(output, stage->arguments[i].text, names_stdin(stage->arguments[i].text));
    if (chain->settings.list)
        add_input_id(output, chain->settings.list, names_stdin(chain->settings.list));
    qsort(output->input_ids, output->input_id_count, sizeof *output->input_ids, by_id);
}

/* The inputs are looked up only once something is about to be replaced. */
static bool is_an_input(struct output *output, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return false;
    pthread_mutex_lock(&output->lock);
    if (!output->input_ids)
        gather_input_ids(output);
    pthread_mutex_unlock(&output->lock);
    struct file_id id = {status->st_dev, status->st_ino};
    return bsearch(&id, output->input_ids, output->input_id_count, sizeof id, by_id);
}

/* Writing */

const char *describe_write_error(int error)
{
    if (error == WOULD_REPLACE_INPUT)
        return "is an input, and an output never replaces one; write to another place";
    if (error == WOULD_REPLACE_OTHER_OUTPUT)
        return "would get both the result and a drawing; give -P another place";
    if (error == WOULD_GO_TO_TERMINAL)
        return "only text is written to a terminal; name a file";
    return strerror(error);
}

bool stops_the_run(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EROFS || error == EPIPE;
}

static int write_all(int fd, gpuimg_bytes bytes)
{
    for (size_t written = 0; written < bytes.size;) {
        ssize_t count = write(fd, bytes.data + written, bytes.size - written);
        if (count >= 0)
            written += (size_t)count;
        else if (errno == EAGAIN) /* the caller handed us a pipe that does not block */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else
            return errno;
    }
    return 0;
}

/* Makes the directories that stand before a slash in `path`. */
static int make_parents(const char *path)
{
    char *parent = must(strdup(path));
    int error = 0;
    for (char *slash = parent; !error && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(parent, 0777) && errno != EEXIST)
            error = errno;
        *slash = '/';
    }
    free(parent);
    return error;
}

static int open_unless_input(struct output *output, struct draft *draft, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && is_an_input(output, &status))
        return WOULD_REPLACE_INPUT;
    if (output->other && takes_place_of(output->other, path, exists ? &status : NULL))
        return WOULD_REPLACE_OTHER_OUTPUT;
    int error = open_draft(draft, path, exists ? &status : NULL);
    if (!error && !draft->temporary && !output->is_text && isatty(draft->fd)) {
        discard_draft(draft);
        return WOULD_GO_TO_TERMINAL;
    }
    return error;
}

int write_file(struct output *output, const char *path, gpuimg_bytes content)
{
    struct draft draft;
    int error = open_unless_input(output, &draft, path);
    if (error == ENOENT && !(error = make_parents(path)))
        error = open_unless_input(output, &draft, path);
    if (error)
        return error;
    error = write_all(draft.fd, content);
    if (!error)
        return publish_draft(&draft);
    discard_draft(&draft);
    return error;
}

int append_output(struct output *output, gpuimg_bytes content)
{
    if (output->destination == TO_STDOUT)
        return write_all(STDOUT_FILENO, content);
    int error = output->is_open ? 0 : open_unless_input(output, &output->draft, output->path);
    output->is_open = !error;
    output->has_content |= content.size > 0;
    return error ? error : write_all(output->draft.fd, content);
}

/* Before and after */

static int start_output(struct output *output)
{
    if (output->destination != TO_DIRECTORY && output->exists)
        return is_an_input(output, &output->status) ? WOULD_REPLACE_INPUT : 0;
    if (output->destination != TO_DIRECTORY)
        return output->is_in_directory ? make_parents(output->path) : 0;
    int error = make_parents(output->path);
    return error || access(output->path, X_OK) == 0 ? error : errno;
}

static int end_output(struct output *output, bool keep)
{
    if (!output->is_open)
        return 0;
    if (keep)
        return publish_draft(&output->draft);
    discard_draft(&output->draft);
    return 0;
}

static bool succeeded(const struct output *output, int write_error)
{
    if (write_error)
        report("%s: %s", output->path, describe_write_error(write_error));
    return !write_error;
}

bool start_outputs(struct outputs *outputs)
{
    for (struct output *output = outputs->list; output < outputs->list + outputs->count; output++)
        if (!succeeded(output, start_output(output)))
            return false;
    return true;
}

/* An empty file is a result only if nothing has failed. */
bool end_outputs(struct outputs *outputs, bool keep, bool has_failures)
{
    bool are_whole = true;
    for (struct output *output = outputs->list; output < outputs->list + outputs->count; output++)
        are_whole &= succeeded(output, end_output(output, keep && (output->has_content || !has_failures)));
    return are_whole;
}
