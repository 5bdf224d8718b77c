/* The first pass of match: its operands are read, their features found, and those kept as long as the process lasts. */
#ifndef SETS_H
#define SETS_H

#include "../engine/engine.h"

struct set {
    const struct input *input;
    const char *path, *name; /* as its entry had them */
    char *printed;           /* the path, escaped */
    bool is_usable;
    bool is_narrowed;  /* its descriptors were given as f32, and are held as u8 */
    size_t copy_count; /* more keypoints and descriptors, from altered copies of the query, follow its own */
    gpuimg_image descriptors;
    gpuimg_keypoints keypoints; /* without their descriptors; `points` is NULL for a bare matrix */
    gpuimg_format format;       /* of a picture; else 0 */
    gpuimg_bytes file;          /* of a picture that -P needs and that cannot be read again */
    void *memory;               /* holds the last four */
};

/* In the order of the operands, the bad ones included. */
struct sets {
    struct set *list;
    size_t count, capacity;
    struct pass pass;
    bool has_query; /* the first is matched with all the others, and they not with each other */
    bool lacks_query;
    /* Floats that are all whole numbers up to 255, as SIFT's are, take a quarter of the room as bytes and match sooner,
     * with the same L2 distances. Either every set is narrowed or none is. */
    bool may_be_bytes, are_bytes;
};

/* Returns false if the run has stopped, or there is no use in going on. */
bool find_sets(struct engine *engine, struct sets *sets);

#endif
