/* What a file's name says, and whether two names are of one file. */
#ifndef NAMES_H
#define NAMES_H

#include "gpuimg.h"

#include <sys/stat.h>

/* Whether `path` is "-". */
bool names_stdin(const char *path);
/* What messages call an input. */
const char *label_of(const char *path);
const char *base_name(const char *path);
/* What follows the last dot of the base name, or NULL. */
const char *extension_of(const char *path);
/* The format that the extension stands for, in any letter case, or 0. */
gpuimg_format format_of_name(const char *path);
/* Whether the extension is that of a picture in a format that gpuimg does not read. */
bool names_unread_picture(const char *path);
/* Whether the name ends in .tar, or as that of a compressed tar archive does; in any letter case. */
bool names_archive(const char *path);
bool names_compressed_archive(const char *path);
/* The length of `path` without the extension, if that stands for a format. */
size_t stem_length(const char *path);
/* DIRECTORY/NAME, to free. */
char *join_path(const char *directory, const char *name);
/* As strcmp, but digits that stand together are compared as a number, so f2 precedes f10. */
int compare_naturally(const char *a, const char *b);
/* Machines that share a job rely on it, so it can never change. */
uint64_t hash_name(const char *name);

/* A file, under whatever name. */
struct file_id {
    dev_t device;
    ino_t inode;
};

/* For qsort and bsearch. */
int compare_file_ids(const void *first, const void *second);

static inline struct file_id id_of(const struct stat *status)
{
    return (struct file_id){status->st_dev, status->st_ino};
}

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
