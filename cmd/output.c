#include "output.h"

#include "names.h"
#include "report.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static void take_format_from_name(struct output *output)
{
    gpuimg_format named = format_of_name(output->path);
    if (output->kind == VALUE_TEXT && named)
        usage_error("%s: the result is text, not an image; give -o another name", output->path);
    if (output->kind == VALUE_KEYPOINTS && ((named && named != GPUIMG_NPY) || names_foreign_picture(output->path)))
        usage_error("%s: keypoints are written as text or NPY; -P draws them over the picture", output->path);
    if (named && output->format && named != output->format)
        usage_error("-F: %s goes against the name %s; leave -F out", gpuimg_format_name(output->format), output->path);
    if (named)
        output->format = named;
    if (output->kind == VALUE_IMAGE && extension_of(output->path) && !output->format)
        usage_error("%s: gpuimg does not write this format; end the name in .png, .jpg, .pnm or .npy, "
                    "or in / for a directory",
                    output->path);
    output->holds_one_image = output->format && extension_of(output->path);
}

static void plan_output(struct output *output, const char *path)
{
    if (path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0) {
        output->path = path;
        output->exists = stat(path, &output->status) == 0;
        bool is_directory = !*base_name(path) || (output->exists && S_ISDIR(output->status.st_mode));
        output->destination = is_directory ? TO_DIRECTORY : TO_FILE;
    } else {
        output->path = "stdout";
        output->exists = fstat(STDOUT_FILENO, &output->status) == 0;
    }
    if (output->destination == TO_FILE)
        take_format_from_name(output);
    output->is_text = output->kind != VALUE_IMAGE && !output->format;
    if (output->destination == TO_STDOUT && !output->is_text && isatty(STDOUT_FILENO))
        usage_error("stdout: %s not written to a terminal; give -%c a file, or use a pipe",
                    output->kind == VALUE_IMAGE ? "pixels are" : "NPY is", option_of(output));
    if (output->destination == TO_STDOUT && output->chain->settings.resume)
        usage_error("-U: there is no output to compare with; give -%c a file or a directory", option_of(output));
}

/* Whether writing `path` would spoil the output's one file, or its stdout. `existing` may be NULL. */
static bool takes_place_of(const struct output *output, const char *path, const struct stat *existing)
{
    if (output->destination == TO_DIRECTORY || (existing && S_ISCHR(existing->st_mode)))
        return false;
    if (output->destination == TO_FILE)
        return same_target(path, output->path);
    return existing && output->exists && same_file(existing, &output->status);
}

static void check_apart(const struct output *result, const struct output *plot)
{
    if (result->destination == TO_STDOUT && plot->destination == TO_STDOUT)
        usage_error("-P: stdout cannot take both the result and its drawing; give -o or -P a file");
    const struct output *file = plot->destination == TO_FILE ? plot : result;
    if (file->destination == TO_FILE && takes_place_of(file->other, file->path, file->exists ? &file->status : NULL))
        usage_error("%s: would get both the result and its drawing; give -P another place", file->path);
}

void plan_outputs(struct outputs *outputs, const struct chain *chain, const struct inputs *inputs)
{
    const struct settings *settings = &chain->settings;
    bool gives_matches = chain_gives(chain) == VALUE_MATCHES;
    enum value_kind kind = gives_matches ? VALUE_TEXT : chain_gives(chain);
    if (settings->plot && kind != VALUE_KEYPOINTS && !gives_matches && !last_command(chain)->draw)
        usage_error("-P: there are no keypoints to draw; -o writes this result");
    if (kind == VALUE_KEYPOINTS && settings->format && settings->format != GPUIMG_NPY)
        usage_error("-F: keypoints are written as text or NPY; -P draws them over the picture");
    if (kind == VALUE_TEXT && settings->format)
        usage_error("-F: the result is text, not an image; leave -F out");

    struct output *result = &outputs->list[RESULT], *plot = &outputs->list[PLOT];
    *result = (struct output){
        .chain = chain,
        .inputs = inputs,
        .other = settings->plot ? plot : NULL,
        .kind = kind,
        .format = settings->format,
        .outlook = foresee_chain(chain),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    *plot = (struct output){
        .chain = chain, .inputs = inputs, .other = result, .role = PLOT, .lock = PTHREAD_MUTEX_INITIALIZER};
    outputs->count = settings->plot ? 2 : 1;
    plan_output(result, settings->output);
    if (last_command(chain)->flags & ORDERED && kind == VALUE_TEXT && result->destination == TO_DIRECTORY)
        usage_error("%s: %s writes one table for all the frames; give -o a file", result->path,
                    last_command(chain)->name);
    if (settings->plot) {
        plan_output(plot, settings->plot);
        check_apart(result, plot);
    }
}

int count_outputs(const struct outputs *outputs, enum destination destination)
{
    int count = 0;
    for (int role = 0; role < outputs->count; role++)
        count += outputs->list[role].destination == destination;
    return count;
}

/* Formats and names */

static gpuimg_format preferred_format(const struct output *output, gpuimg_format input_format)
{
    if (output->destination != TO_DIRECTORY)
        return GPUIMG_PNM;
    if (output->role == PLOT && input_format == GPUIMG_NPY)
        return GPUIMG_PNG;
    return input_format == GPUIMG_JPEG && output->outlook.two_level ? GPUIMG_PNG : input_format;
}

gpuimg_format choose_format(const struct output *output, gpuimg_format input_format, const gpuimg_image *result)
{
    if (output->format)
        return output->format;
    gpuimg_format preferred = preferred_format(output, input_format);
    return gpuimg_format_holds(preferred, result) ? preferred : GPUIMG_NPY;
}

static char *with_extension(const struct output *output, const char *name, size_t kept, const char *extension)
{
    char *renamed = formatted("%.*s.%s", (int)kept, name, extension), *path = join_path(output->path, renamed);
    free(renamed);
    return path;
}

char *output_path(const struct output *output, const char *name, gpuimg_format input_format, gpuimg_format format)
{
    if (output->kind != VALUE_IMAGE)
        return with_extension(output, name, strlen(name), output->is_text ? "txt" : gpuimg_format_name(output->format));
    /* A drawing may lie beside the results, so it never keeps a name that one of them could have. */
    const char *extension = extension_of(name);
    bool is_reserved = output->role == PLOT && extension && (!strcmp(extension, "txt") || !strcmp(extension, "npy"));
    if (format == format_of_name(name) || (format == input_format && !output->format && !is_reserved))
        return join_path(output->path, name);
    return with_extension(output, name, stem_length(name), gpuimg_format_name(format));
}

char *expected_output_path(const struct output *output, const char *name)
{
    gpuimg_format input_format = format_of_name(name) ? format_of_name(name) : GPUIMG_PNG;
    gpuimg_image result = {.width = 1, .height = 1, .channels = output->outlook.has_alpha ? 4 : 1, .count = 1};
    result.type = output->outlook.type ? output->outlook.type : GPUIMG_U8;
    return output_path(output, name, input_format, choose_format(output, input_format, &result));
}

static bool is_earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* An empty file is what a power cut leaves of an output that had not reached the disk. */
static bool is_no_older(const char *input_path, const char *output_path)
{
    struct stat in, out;
    return !stat(output_path, &out) && !stat(input_path, &in) && S_ISREG(in.st_mode) && S_ISREG(out.st_mode) &&
           out.st_size && !same_file(&in, &out) && !is_earlier(out.st_mtim, in.st_mtim);
}

bool is_up_to_date(const struct outputs *outputs, const char *path, const char *name)
{
    bool is_done = true;
    for (const struct output *output = outputs->list; is_done && output < outputs->list + outputs->count; output++) {
        char *expected = output->destination == TO_DIRECTORY ? expected_output_path(output, name) : NULL;
        is_done = is_no_older(path, expected ? expected : output->path);
        free(expected);
    }
    return is_done;
}

/* Two inputs, one output. An output's extension is known only with its result, so inputs that share a stem take
 * their names in order; all others, usually all, are written as soon as they are ready. */

struct stem {
    struct input *input;
    size_t length;
};

static int by_stem(const void *first, const void *second)
{
    const struct stem *a = first, *b = second;
    int order = memcmp(input_name(a->input), input_name(b->input), MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void claim_by_name(struct output *output, const struct inputs *inputs)
{
    struct input *sorted = duplicate(inputs->list, inputs->count * sizeof *sorted);
    sort_inputs(sorted, inputs->count);
    for (const struct input *input = sorted; input < sorted + inputs->count; input++) {
        if (input->is_contested && !input->is_stream) {
            char *expected = expected_output_path(output, input_name(input));
            claim_output(output, expected, input->path);
            free(expected);
        }
    }
    free(sorted);
}

/* The first by name wins, in whatever order a list gave them. Where that order shows, on stdout, in a shared file
 * or in a sequence of frames, it must stay, so the names are given out beforehand. */
static void favour_first_by_name(struct outputs *outputs, struct inputs *inputs)
{
    if (count_outputs(outputs, TO_DIRECTORY) == outputs->count && !ordered_stage(outputs->list->chain))
        sort_inputs(inputs->list, inputs->count);
    else
        claim_by_name(&outputs->list[outputs->list[RESULT].destination == TO_DIRECTORY ? RESULT : PLOT], inputs);
}

void mark_contested(struct outputs *outputs, struct inputs *inputs)
{
    if (!count_outputs(outputs, TO_DIRECTORY) || inputs->count < 2 || gathering_stage(outputs->list->chain))
        return;
    struct stem *stems = must(calloc(inputs->count, sizeof *stems));
    for (size_t i = 0; i < inputs->count; i++) {
        stems[i] = (struct stem){&inputs->list[i], stem_length(input_name(&inputs->list[i]))};
        inputs->list[i].is_contested = inputs->has_stream; /* whose names are still to come */
    }
    qsort(stems, inputs->count, sizeof *stems, by_stem);
    bool has_rivals = false;
    for (size_t i = 1; i < inputs->count; i++)
        if (by_stem(&stems[i - 1], &stems[i]) == 0)
            has_rivals = stems[i - 1].input->is_contested = stems[i].input->is_contested = true;
    free(stems);
    if (has_rivals)
        favour_first_by_name(outputs, inputs);
}

struct claim {
    char *output;
    const char *input;
};

static int by_output(const void *a, const void *b)
{
    return strcmp(((const struct claim *)a)->output, ((const struct claim *)b)->output);
}

const char *claim_output(struct output *output, const char *path, const char *input)
{
    struct claim **earlier = tfind(&(struct claim){.output = (char *)path}, &output->claims, by_output);
    if (earlier)
        return (*earlier)->input == input ? NULL : (*earlier)->input;
    struct claim *claim = must(malloc(sizeof *claim));
    *claim = (struct claim){must(strdup(path)), input};
    must(tsearch(claim, &output->claims, by_output));
    return NULL;
}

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

int start_output(struct output *output)
{
    if (output->destination != TO_DIRECTORY && output->exists)
        return is_an_input(output, &output->status) ? WOULD_REPLACE_INPUT : 0;
    if (output->destination != TO_DIRECTORY)
        return output->is_in_directory ? make_parents(output->path) : 0;
    int error = make_parents(output->path);
    return error || access(output->path, X_OK) == 0 ? error : errno;
}

void narrow_to_file(struct output *output, const char *name)
{
    output->is_in_directory = true;
    output->path = output_path(output, name, 0, 0);
    output->destination = TO_FILE;
    output->exists = stat(output->path, &output->status) == 0;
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

int end_output(struct output *output, bool keep)
{
    if (!output->is_open)
        return 0;
    if (keep)
        return publish_draft(&output->draft);
    discard_draft(&output->draft);
    return 0;
}
