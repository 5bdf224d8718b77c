#include "names.h"

#include "private/formats.h"
#include "private/inputs.h"
#include "report.h"

#include <string.h>
#include <strings.h>

bool names_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *label_of(const char *path)
{
    return names_stdin(path) ? "stdin" : path;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *extension_of(const char *path)
{
    const char *name = base_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot + 1 : NULL;
}

gpuimg_format format_of_name(const char *path)
{
    const char *extension = extension_of(path);
    const struct gi_format *format = extension ? gi_format_with_extension(extension) : NULL;
    return format ? format->id : 0;
}

bool names_unread_picture(const char *path)
{
    return extension_of(path) && !format_of_name(path) && gi_is_unread_extension(extension_of(path));
}

static bool ends_in(const char *path, const char *ending)
{
    const size_t length = strlen(base_name(path)), ending_length = strlen(ending);
    return length > ending_length && strcasecmp(base_name(path) + length - ending_length, ending) == 0;
}

bool names_archive(const char *path)
{
    return ends_in(path, ".tar");
}

bool names_compressed_archive(const char *path)
{
    static const char *const endings[] = {".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst"};
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (ends_in(path, endings[i]))
            return true;
    return false;
}

size_t stem_length(const char *path)
{
    return format_of_name(path) ? (size_t)(extension_of(path) - 1 - path) : strlen(path);
}

int compare_naturally(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    const int bytewise = strcmp(a, b); /* settles a tie, as of 1 and 01 */
    while (*a && *b) {
        if (!strchr(digits, *a) || !strchr(digits, *b)) {
            if (*a != *b)
                break;
            a++, b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        const size_t length = strspn(a, digits), other_length = strspn(b, digits);
        const int order = length == other_length ? memcmp(a, b, length) : length < other_length ? -1 : 1;
        if (order)
            return order;
        a += length;
        b += length;
    }
    return *a != *b ? (unsigned char)*a - (unsigned char)*b : bytewise;
}

/* 64-bit FNV-1a, then the finaliser of splitmix64 (FNV's low bits alone are weak). */
uint64_t hash_name(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    return hash ^ hash >> 31;
}

char *join_path(const char *directory, const char *name)
{
    return formatted("%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/", name);
}

int compare_file_ids(const void *first, const void *second)
{
    const struct file_id *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}
