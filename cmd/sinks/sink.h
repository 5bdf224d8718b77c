/* Sinks take the products of a chain: those of -o, of -P and of each stage that writes. Each is of one type, such as a
 * directory. A new type is a file here, a row in sink.c and its case in plan.c. */
#ifndef SINK_H
#define SINK_H

#include "../sources/source.h"
#include "atomic_file.h"

#include <pthread.h>

enum destination { TO_STDOUT, TO_FILE, TO_DIRECTORY };

struct sink {
    struct sinks *all;
    const char *option;              /* "-o", "-P" or a command's name, for messages */
    const struct settings *settings; /* how to encode */
    int stage;                       /* whose results it takes; past the last, where a later pass makes them */
    bool is_drawing;                 /* it takes a drawing of them instead */
    enum value_kind kind;
    gpuimg_format format; /* 0 where each result decides */
    struct forecast forecast;
    bool is_text, holds_one_image;
    void *sum;       /* the state of a stage that sums up, to which its records go */
    bool is_archive; /* its products become the members of one */
    bool is_joined;  /* its pictures become one TIFF or one array */

    enum destination destination;
    const char *path; /* "stdout" for stdout */
    bool exists;
    struct stat status; /* also of stdout */

    struct joining *joining; /* the file that joined.c has open */
    bool lacks_a_page;
    struct archive *archive;                /* the one that archive.c has open */
    struct archive *_Atomic failed_archive; /* the first that it had left to a writer, which then failed */
    /* TO_FILE */
    struct atomic_file file; /* from the first product on */
    bool is_open, has_content;
    bool is_in_directory; /* after narrow_to_file */
    /* TO_DIRECTORY */
    void *claims; /* a tsearch tree of the contested names given out so far */
    atomic_bool has_met_old_file, cannot_link;
};

struct sinks {
    struct sink *list; /* in the order in which the chain gets to them */
    int count;
    struct sink *result, *plot; /* those of -o and -P; either may be NULL */
    struct manifest *manifest;  /* NULL without -O */
    const struct chain *chain;
    const struct inputs *inputs;

    pthread_mutex_t lock; /* for the next two, which guard.c fills at their first use */
    struct file_id *input_ids;
    size_t input_id_count;
};

/* What one input has for one sink. */
struct product {
    struct sink *sink;
    char *path;           /* in an output directory */
    char *member;         /* or its name in an archive */
    double matrix[9];     /* for the manifest, as in struct origin */
    gpuimg_bytes content; /* what is still to be written */
    void *own;            /* from malloc, if that holds `content` */
    int write_error;
    bool is_page; /* of the file at `path`, which so is written in order */
};

/* The functions return 0 or a write error: an errno, or one of guard.h. */
struct sink_type {
    int (*start)(struct sink *sink);
    /* A product with a path may come from any thread. Others come one at a time, in the order of the inputs. */
    int (*write)(const struct product *product, const struct file_version *input);
    int (*end)(struct sink *sink, bool keep); /* optional */
};

extern const struct sink_type stdout_sink, file_sink, directory_sink;

/* Both report a failure. The first makes the directories, or sees that the files may be written. */
bool start_sinks(struct sinks *sinks);
bool end_sinks(struct sinks *sinks, bool keep, bool has_failures);
/* Those two for one sink. */
bool start_sink(struct sink *sink);
bool end_sink(struct sink *sink, bool keep, bool has_failures);
/* For text of any length. The first write error is left in `*error`, which starts as 0. */
FILE *open_text_sink(struct sink *sink, int *error);
int write_product(const struct product *product, const struct file_version *input);

/* Whether each product is a file, or a member, that is named after its input. */
static inline bool names_its_products(const struct sink *sink)
{
    return sink->destination == TO_DIRECTORY || sink->is_archive;
}

/* Whether it comes at or after a stage that gathers, and so gets what is made of one image. */
bool follows_gathering(const struct sink *sink);
int count_sinks(const struct sinks *sinks, enum destination destination);
const char *describe_write_error(int error);
/* Whether every later file would meet this write error too. */
bool stops_the_run(int error);

#endif
