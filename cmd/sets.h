/* The operands of match, once their features are found. They last as long as the process. */
#ifndef SETS_H
#define SETS_H

#include "command.h"

struct item;

struct set {
    const char *path, *name; /* as the item had them */
    char *printed;           /* the path, escaped */
    bool is_usable, is_contested;
    gpuimg_image descriptors;
    gpuimg_keypoints keypoints; /* without their descriptors; `points` is NULL for a bare matrix */
    gpuimg_format format;       /* of a picture; else 0 */
    gpuimg_bytes file;          /* of a picture that -P needs and that cannot be read again */
    void *memory;               /* holds all of these */
};

/* In the order of the operands, the bad ones included. */
struct sets {
    struct set *list;
    size_t count, capacity;
};

/* Copies keypoints or a matrix out of a context's memory. Returns false if there is no room. */
bool keep_set(struct set *set, const struct value *value, gpuimg_format format, gpuimg_bytes file);
/* Takes over the item's set. */
void add_set(struct sets *sets, struct item *item);

#endif
