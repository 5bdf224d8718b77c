/* What a stage is given and what it gives. */
#ifndef FLOW_H
#define FLOW_H

#include "../notes.h"
#include "settings.h"

enum value_kind {
    VALUE_IMAGE,
    VALUE_KEYPOINTS,
    VALUE_DESCRIPTORS, /* a matrix of them, held as an image */
    VALUE_MATCHES,     /* never one item's value: the stage finds its keypoints, and matching/ does the rest */
    VALUE_TEXT,
    VALUE_NONE, /* a stage has gathered the item */
};

/* What passes from stage to stage. */
struct value {
    enum value_kind kind;
    union {
        gpuimg_image image;         /* the context owns its data */
        gpuimg_keypoints keypoints; /* likewise */
        char *text;                 /* from malloc */
    };
    size_t copy_count;  /* of the keypoints of match's query: the last so many were found in copies of it */
    size_t record_size; /* where the text is a record for a summary, and no string */
};

static inline bool same_shape(const gpuimg_image *a, const gpuimg_image *b)
{
    return a->width == b->width && a->height == b->height && a->channels == b->channels && a->count == b->count;
}

/* The input from which a value stems. */
struct origin {
    const char *path; /* as a row names it */
    size_t number;    /* its place among the inputs, from 0 */
    gpuimg_format format;
    const struct gi_metadata *metadata;
    const char *part_suffix; /* for one of several images from that input: what its output's name gains; else NULL */
    size_t place;            /* among the images of its stream, from 0 */
    gpuimg_size size;        /* of the whole picture, as it is viewed */
    double matrix[9];        /* with -O: takes a position in that to the same place in the value */
};

/* One image at one stage. `out` may be made a copy of `in`, to pass it on as it is. */
struct flow {
    struct origin origin;
    struct value in, out;
    struct gi_draft draft; /* that `in` is; only a first stage with `draft_factor` gets one */
    int part;              /* which of the stage's results for `in` is to be made, from 0 */
    void *state;           /* what an ORDERED stage hands from image to image; NULL for the first */
    bool is_first;         /* of that sequence */
    void *finding;         /* `finding_size` bytes, zero at first, that `process` leaves for `apply` and `draw` */
    struct note **notes;   /* the input's, for add_note */
    const struct settings *settings; /* the chain's */
    /* The engine's */
    struct item *item;
    gpuimg_image plot;
};

/* The flows' images side by side, to free. */
gpuimg_image *images_of(const struct flow *flows, size_t count);

/* The notes that several commands give. The second looks at an image of floats, and so waits for a GPU. */
void note_dropped_alpha(const struct flow *flow);
int note_infinite_samples(gpuimg_ctx *cx, const struct flow *flow);

#endif
