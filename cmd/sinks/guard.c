#include "guard.h"

#include "../names.h"
#include "../report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void add_input_id(struct sinks *sinks, const char *path, bool is_stdin)
{
    struct stat status;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        sinks->input_ids[sinks->input_id_count++] = id_of(&status);
}

static void gather_input_ids(struct sinks *sinks)
{
    const struct chain *chain = sinks->chain;
    size_t most = sinks->inputs->count + 1;
    for (int i = 0; i < chain->length; i++)
        most += (size_t)chain->stages[i].argument_count;
    sinks->input_ids = must(calloc(most, sizeof *sinks->input_ids));

    for (size_t i = 0; i < sinks->inputs->count; i++)
        add_input_id(sinks, sinks->inputs->list[i].path, sinks->inputs->list[i].is_stream);
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        for (int i = 0; i < stage->argument_count; i++)
            if (names_a_file(&stage->arguments[i]))
                add_input_id(sinks, stage->arguments[i].text, names_stdin(stage->arguments[i].text));
    if (chain->settings.list)
        add_input_id(sinks, chain->settings.list, names_stdin(chain->settings.list));
    qsort(sinks->input_ids, sinks->input_id_count, sizeof *sinks->input_ids, compare_file_ids);
}

/* The inputs are looked up only once something is about to be replaced. */
bool is_an_input(struct sinks *sinks, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return false;
    pthread_mutex_lock(&sinks->lock);
    if (!sinks->input_ids)
        gather_input_ids(sinks);
    pthread_mutex_unlock(&sinks->lock);
    const struct file_id id = id_of(status);
    return bsearch(&id, sinks->input_ids, sinks->input_id_count, sizeof id, compare_file_ids);
}

static bool takes_place_of(const struct sink *sink, const char *path, const struct stat *existing)
{
    if (sink->destination == TO_DIRECTORY || (existing && S_ISCHR(existing->st_mode)))
        return false;
    const bool is_same_file = existing && sink->exists && same_file(existing, &sink->status);
    return sink->destination == TO_FILE ? same_target(path, sink->path) : is_same_file;
}

int check_other_sinks(const struct sink *sink, const char *path, const struct stat *existing)
{
    for (const struct sink *other = sink->all->list; other < sink->all->list + sink->all->count; other++)
        if (other != sink && takes_place_of(other, path, existing))
            return sink->is_drawing || other->is_drawing ? WOULD_REPLACE_DRAWING : WOULD_REPLACE_OUTPUT;
    return 0;
}

int check_other_directories(const struct sink *sink)
{
    struct stat own, others;
    for (const struct sink *other = sink->all->list; other < sink && sink->kind == VALUE_IMAGE; other++) {
        const bool differs_in_format = sink->format && other->format && sink->format != other->format;
        if (other->destination == TO_DIRECTORY && other->kind == VALUE_IMAGE && !differs_in_format &&
            stat(sink->path, &own) == 0 && stat(other->path, &others) == 0 && same_file(&own, &others))
            return WOULD_REPLACE_OUTPUT;
    }
    return 0;
}

static int try_to_open(struct sink *sink, struct atomic_file *file, const char *path)
{
    struct stat status;
    const struct stat *existing = stat(path, &status) == 0 ? &status : NULL;
    if (existing && is_an_input(sink->all, existing))
        return WOULD_REPLACE_INPUT;
    int error = check_other_sinks(sink, path, existing);
    if (!error)
        error = open_atomic_file(file, path, existing);
    if (!error && !file->temporary && !sink->is_text && isatty(file->fd)) {
        discard_atomic_file(file);
        return WOULD_GO_TO_TERMINAL;
    }
    return error;
}

int open_guarded(struct sink *sink, struct atomic_file *file, const char *path)
{
    int error = try_to_open(sink, file, path);
    if (error == ENOENT && sink->destination == TO_DIRECTORY && !(error = make_parents(path)))
        error = try_to_open(sink, file, path);
    return error;
}
