#include "names.h"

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
    static const struct {
        const char *extension;
        gpuimg_format format;
    } known[] = {
        {"jpg", GPUIMG_JPEG},  {"png", GPUIMG_PNG}, {"jpeg", GPUIMG_JPEG}, {"jpe", GPUIMG_JPEG},
        {"jfif", GPUIMG_JPEG}, {"pnm", GPUIMG_PNM}, {"ppm", GPUIMG_PNM},   {"pgm", GPUIMG_PNM},
        {"pbm", GPUIMG_PNM},   {"pam", GPUIMG_PNM}, {"npy", GPUIMG_NPY},
    };
    const char *extension = extension_of(path);
    for (size_t i = 0; extension && i < LENGTH(known); i++)
        if (strcasecmp(extension, known[i].extension) == 0)
            return known[i].format;
    return 0;
}

bool names_foreign_picture(const char *path)
{
    static const char *const foreign[] = {"tif", "tiff", "webp", "gif", "bmp", "heic", "heif", "avif", "jxl",
                                          "jp2", "j2k",  "exr",  "hdr", "pfm", "psd",  "tga",  "qoi",  "dng",
                                          "cr2", "cr3",  "nef",  "arw", "orf", "raf",  "rw2",  "dcm",  "fits"};
    const char *extension = extension_of(path);
    for (size_t i = 0; extension && i < LENGTH(foreign); i++)
        if (strcasecmp(extension, foreign[i]) == 0)
            return true;
    return false;
}

size_t stem_length(const char *path)
{
    return format_of_name(path) ? (size_t)(extension_of(path) - 1 - path) : strlen(path);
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
