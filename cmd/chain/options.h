/* Options as data: one table gives parsing, range checks and help. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "gpuimg.h"

/* How a value is written, and the type of the member that gets it. */
enum syntax {
    FLAG = 1, /* bool */
    WORD,     /* bool: the placeholder itself */
    TEXT,     /* const char * */
    CHOICE,   /* an int or enum: `min` for the first of `choices`, and so on */
    CHOICES,  /* unsigned: the `values` of some `choices`, with commas between them, as bits */
    INTEGER,  /* int */
    REAL,     /* double */
    WINDOW,   /* gpuimg_size: W or WxH */
    SIZE,     /* gpuimg_size: WxH, Wx or xH */
    RESIZING, /* the same; or N%, as a double at `other_offset` */
    RECT,     /* gpuimg_rect: WxH+X+Y; or WxH, which sets the bool at `other_offset` */
    BOX,      /* gpuimg_box: X,Y,W,H */
    POINT,    /* gpuimg_point: X,Y */
    PER_AXIS, /* double[2], above 0: X,Y, or one number for both */
    INTERVAL, /* double[2]: two different numbers */
    NUMBERS,  /* gpuimg_numbers */
    SHARD,    /* struct shard: I/N */
    DEVICE,   /* int: DEVICE_AUTO, ALL_GPUS, GPUIMG_CPU or a GPU's number */
    /* From here on, the value names a file. */
    IMAGE,      /* const gpuimg_image *: a file, loaded before the first input */
    MASK,       /* the same, through gpuimg_mask */
    MASKS,      /* no member: a MASK that may be repeated, each time as another of the stage's arguments */
    KERNEL,     /* gpuimg_matrix: a text file, loaded before the parameters are checked */
    HOMOGRAPHY, /* struct homographies: a match file, likewise */
    KEYPOINTS,  /* const gpuimg_keypoints *: a keypoint file, likewise */
    RECORDS,    /* no member: a file that a summary takes in place of the inputs */
};

enum { DEVICE_AUTO = GPUIMG_CPU - 1, ALL_GPUS = GPUIMG_CPU - 2 };

struct shard {
    int index, count;
};

/* A table ends with a row of zeros. */
struct option_spec {
    char letter; /* 0 for an operand that stands before the input files */
    enum syntax syntax;
    const char *placeholder;
    size_t offset;
    const char *member; /* as gpuimg_error_parameter names it */
    const char *help;
    double min, max; /* of each number; unbounded if both are 0 */
    const char *const *choices;
    const int *values; /* of the choices, where they do not count up from `min` */
    const int *rivals; /* for each of CHOICES, the bits of earlier words that it takes back; may be NULL */
    const char *word;  /* may stand instead of the value, and sets the bool at `other_offset` */
    size_t other_offset;
    bool required;
    char unless;   /* this option stands in for a required one */
    char not_with; /* this option would leave it nothing to do */
};

#define MEMBER(type, name) .offset = offsetof(type, name), .member = #name

extern const char *const type_names[], *const border_names[];
#define INTERPOLATION_OPTION(params, text, names)                                                                      \
    {                                                                                                                  \
        'i', CHOICE, "INTERP", MEMBER(params, interpolation), text, .min = GPUIMG_NEAREST, .choices = (names)          \
    }
#define BORDER_OPTION(params, text)                                                                                    \
    {                                                                                                                  \
        'b', CHOICE, "BORDER", MEMBER(params, border), text, .min = GPUIMG_REFLECT101, .choices = border_names         \
    }
#define TYPE_OPTION(params, text)                                                                                      \
    {                                                                                                                  \
        't', CHOICE, "TYPE", MEMBER(params, type), text, .min = GPUIMG_U8, .choices = type_names                       \
    }
#define SEARCH_MASK_OPTION(params, rival)                                                                              \
    {                                                                                                                  \
        'm', MASK, "MASK", MEMBER(params, mask), "look only where the image MASK is not zero", .not_with = (rival)     \
    }
#define GIVEN_KEYPOINTS_OPTION(params)                                                                                 \
    {                                                                                                                  \
        'k', KEYPOINTS, "KEYPOINTS", MEMBER(params, keypoints),                                                        \
            "describe the points in this file, instead of finding any"                                                 \
    }
#define NO_DESCRIPTORS_OPTION(params)                                                                                  \
    {                                                                                                                  \
        'N', FLAG, NULL, MEMBER(params, no_descriptors), "write no descriptors"                                        \
    }

/* Stores what `text` says in the option's member of `params`, or exits, blaming `subject`. Not for files. */
void parse_option(const struct option_spec *option, const char *subject, const char *text, void *params);

/* "a, b or c", to free. */
char *list_choices(const char *const *choices);

#endif
