#include "homographies.h"

#include "../names.h"
#include "../report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct named_train {
    const char *name; /* as it is printed */
    struct file_id file;
    const struct gi_train_fit *fit;
};

static int compare_names(const void *first, const void *second)
{
    return strcmp(((const struct named_train *)first)->name, ((const struct named_train *)second)->name);
}

static int compare_files(const void *first, const void *second)
{
    const struct named_train *a = first, *b = second;
    return compare_file_ids(&a->file, &b->file);
}

static bool identify_file(struct named_train *train, const char *path)
{
    struct stat about;
    if (names_stdin(path) || stat(path, &about) != 0)
        return false;
    train->file = id_of(&about);
    return true;
}

int load_homographies(gpuimg_ctx *cx, gpuimg_bytes file, struct homographies *homographies)
{
    struct gi_train_fit *fits;
    size_t count, named_count = 0, file_count = 0;
    const int status = gi_parse_train_fits(cx, file, &fits, &count);
    if (status)
        return status;
    struct named_train *by_name = must(gpuimg_malloc(cx, 2 * count * sizeof *by_name)), *by_file = by_name + count;
    for (const struct gi_train_fit *fit = fits; count > 1 && fit < fits + count; fit++) {
        if (!fit->name)
            continue;
        by_file[file_count] = by_name[named_count++] = (struct named_train){.name = fit->name, .fit = fit};
        file_count += identify_file(&by_file[file_count], fit->name);
    }
    qsort(by_name, named_count, sizeof *by_name, compare_names);
    qsort(by_file, file_count, sizeof *by_file, compare_files);
    *homographies = (struct homographies){fits, by_name, by_file, named_count, file_count};
    return GPUIMG_OK;
}

const struct gi_train_fit *homography_for(const struct homographies *homographies, const char *path, size_t place)
{
    char *name = names_stdin(path) && place ? formatted("-:%zu", place) : escaped(path);
    struct named_train input = {.name = name};
    const struct named_train *train =
        bsearch(&input, homographies->by_name, homographies->named_count, sizeof input, compare_names);
    if (!train && homographies->file_count && identify_file(&input, path))
        train = bsearch(&input, homographies->by_file, homographies->file_count, sizeof input, compare_files);
    free(name);
    return train ? train->fit : homographies->first;
}
