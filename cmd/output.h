/* Where results go, in which format and under which names. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "inputs.h"
#include "item.h"
#include "write.h"

#include <pthread.h>

enum destination { TO_STDOUT, TO_FILE, TO_DIRECTORY };

/* Write errors of our own, beside errno's. */
enum { WOULD_REPLACE_INPUT = -1, WOULD_GO_TO_TERMINAL = -2 };

struct file_id;

struct output {
    const struct chain *chain;
    const struct inputs *inputs;
    enum destination destination;
    const char *path; /* "stdout" for stdout */
    bool exists;
    struct stat status;
    bool is_text, holds_one_image;
    gpuimg_format format; /* 0 where each result decides */
    struct outlook outlook;

    struct draft draft; /* TO_FILE, from the first result on */
    bool is_open;
    void *claims; /* a tsearch tree of the contested names given out so far */

    pthread_mutex_t lock; /* for the next two */
    struct file_id *input_ids;
    size_t input_id_count;
};

/* Exits on bad usage. `inputs` may be listed afterwards. */
void plan_output(struct output *output, const struct chain *chain, const struct inputs *inputs);
void mark_contested(const struct output *output, struct inputs *inputs);
/* Makes the directory, or sees that the file may be written. Returns 0 or a write error. */
int start_output(struct output *output);
const char *describe_write_error(int error);
/* Whether every later file would meet this write error too. */
bool stops_the_run(int error);

/* Any thread may call these. */

gpuimg_format choose_format(const struct output *output, gpuimg_format input_format, const gpuimg_image *result);
/* The path in the output directory, to free. */
char *output_path(const struct output *output, const char *name, gpuimg_format input_format, gpuimg_format format);
/* The same, as far as it can be told without reading the input. */
char *expected_output_path(const struct output *output, const char *name);
bool is_up_to_date(const char *input_path, const char *output_path);
/* Writes one file of the output directory. Returns 0 or a write error. */
int write_file(struct output *output, const char *path, gpuimg_bytes content);

/* These are called in the order of the inputs. */

/* NULL if the item is the first to want its output; else the path of the input that was. */
const char *claim_output(struct output *output, const struct item *item);
/* Adds to stdout or the one file. Returns 0 or a write error, as does the next. */
int append_output(struct output *output, gpuimg_bytes content);
int end_output(struct output *output, bool keep);

#endif
