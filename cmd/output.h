/* Where results go, in which format and under which names. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "draft.h"
#include "inputs.h"
#include "item.h"

#include <pthread.h>

enum destination { TO_STDOUT, TO_FILE, TO_DIRECTORY };

struct file_id;

struct output {
    const struct chain *chain;
    const struct inputs *inputs;
    const struct output *other; /* of -o and -P, if there are both */
    enum role role;
    enum value_kind kind;
    enum destination destination;
    const char *path; /* "stdout" for stdout */
    bool exists;
    bool is_in_directory; /* TO_FILE, after narrow_to_file */
    struct stat status;   /* also of stdout */
    bool is_text, holds_one_image;
    gpuimg_format format; /* 0 where each result decides */
    struct outlook outlook;

    struct draft draft; /* TO_FILE, from the first result on */
    bool is_open, has_content;
    void *claims; /* a tsearch tree of the contested names given out so far */

    pthread_mutex_t lock; /* for the next two */
    struct file_id *input_ids;
    size_t input_id_count;
};

/* By role. */
struct outputs {
    struct output list[ROLE_COUNT];
    int count;
};

static inline char option_of(const struct output *output)
{
    return output->role == PLOT ? 'P' : 'o';
}

/* Exits on bad usage. `inputs` may be listed afterwards. */
void plan_outputs(struct outputs *outputs, const struct chain *chain, const struct inputs *inputs);
int count_outputs(const struct outputs *outputs, enum destination destination);
/* Has an output directory get one text file for all the inputs, as if it were that of the input `name`. */
void narrow_to_file(struct output *output, const char *name);
_Noreturn void refuse_several_images(const struct output *output);

/* Any thread may call these. */

gpuimg_format choose_format(const struct output *output, gpuimg_format input_format, const gpuimg_image *result);
/* The path in the output directory, to free. */
char *output_path(const struct output *output, const char *name, gpuimg_format input_format, gpuimg_format format);
/* The same, as far as it can be told without reading the input. */
char *expected_output_path(const struct output *output, const char *name);
/* Whether writing `path` would spoil the output's one file, or its stdout. `existing` may be NULL. */
bool takes_place_of(const struct output *output, const char *path, const struct stat *existing);
/* Whether all that the input would write is there, and no older than it is. */
bool is_up_to_date(const struct outputs *outputs, const char *path, const char *name);

#endif
