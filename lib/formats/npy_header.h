/* The header of a NumPy array file: a Python dictionary that gives the type, order and shape of the data after it. */
#ifndef GI_NPY_HEADER_H
#define GI_NPY_HEADER_H

#include "formats.h"

#define GI_NPY_MAGIC "\x93NUMPY"

enum { GI_NPY_MAX_AXES = 4, GI_NPY_HEADER_ROOM = 512 };

struct gi_npy_header {
    gpuimg_bytes descr; /* as written: a quoted type, or a bracketed list of fields */
    bool fortran_order;
    int axes; /* may be more than `shape` holds */
    uint64_t shape[GI_NPY_MAX_AXES];
    size_t size; /* where the data starts; set on failure too, to the bytes that were looked at */
};

static inline bool gi_npy_is_list(gpuimg_bytes descr)
{
    return descr.size && descr.data[0] == '[';
}

static inline bool gi_npy_is_string(gpuimg_bytes literal, const char *content)
{
    return literal.size == strlen(content) + 2 && !memcmp(literal.data + 1, content, literal.size - 2);
}

int gi_npy_read_header(gpuimg_ctx *cx, struct gi_source *source, struct gi_npy_header *header);
/* Returns its size. `descr` and `shape` are Python, the second without its brackets, and must leave room. */
size_t gi_npy_write_header(char header[GI_NPY_HEADER_ROOM], const char *descr, const char *shape);

struct gi_npy_field {
    gpuimg_bytes name;
    char kind; /* numpy's letter: 'f', 'i', 'u' and so on */
    bool big_endian;
    size_t offset, size, count; /* `count` items of `size` bytes, from `offset` in the record */
};

/* Finds the named fields of a structured array. One that is missing is all zeros. */
int gi_npy_find_fields(gpuimg_ctx *cx, const struct gi_npy_header *header, const char *const *names,
                       struct gi_npy_field *fields, size_t count, size_t *record_size);

#endif
