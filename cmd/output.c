#include "output.h"

#include "names.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>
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

bool takes_place_of(const struct output *output, const char *path, const struct stat *existing)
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

void narrow_to_file(struct output *output, const char *name)
{
    output->is_in_directory = true;
    output->path = output_path(output, name, 0, 0);
    output->destination = TO_FILE;
    output->exists = stat(output->path, &output->status) == 0;
}

_Noreturn void refuse_several_images(const struct output *output)
{
    usage_error("%s: one file cannot hold several images; give -%c a directory, ending in /", output->path,
                option_of(output));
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
