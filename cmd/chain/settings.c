#include "settings.h"

#include "../machine.h"
#include "../report.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MAX_FORMATS = 16 };

const char *format_names[MAX_FORMATS + 1];
static const char *result_format_names[MAX_FORMATS + 2]; /* those, and then "colmap" */

/* Before main, since the option tables point to them. */
__attribute__((constructor)) static void list_format_names(void)
{
    gpuimg_format id = 1;
    for (; (int)id <= MAX_FORMATS && gi_format(id) && gi_format(id)->is_written; id++)
        format_names[id - 1] = result_format_names[id - 1] = gi_format(id)->name;
    result_format_names[id - 1] = "colmap";
}

enum { SAMPLINGS = GI_JPEG_422 | GI_JPEG_444, COMPRESSIONS = GI_TIFF_LZW | GI_TIFF_UNCOMPRESSED };

const char *const encoding_words[] = {"420",      "422",     "444", "optimize", "progressive",
                                      "lossless", "deflate", "lzw", "none",     NULL};
const int encoding_bits[] = {
    0, GI_JPEG_422, GI_JPEG_444,         GI_JPEG_OPTIMIZE, GI_JPEG_PROGRESSIVE, GI_WEBP_LOSSLESS,
    0, GI_TIFF_LZW, GI_TIFF_UNCOMPRESSED};
const int encoding_rivals[] = {SAMPLINGS, SAMPLINGS, SAMPLINGS, 0, 0, 0, COMPRESSIONS, COMPRESSIONS, COMPRESSIONS};

const char *const metadata_words[] = {"icc", "dpi", "exif", "xmp", "gps", "all", "none", NULL};
const int metadata_bits[] = {GI_ICC, GI_DPI, GI_EXIF, GI_XMP, GI_GPS, GI_ALL_METADATA, 0};

const struct option_spec batch_options[] = {
    {'o', TEXT, "PATH", SETTING(output), "write to this file, or into a directory such as out/ (default: stdout)"},
    {'R', FLAG, NULL, SETTING(recursive), "also read the subdirectories of a directory"},
    ENCODING_OPTIONS(result_format_names),
    {'P', TEXT, "PATH", SETTING(plot),
     "also draw the keypoints, matches or boxes over the image, and write that to this file or directory"},
    {'O', TEXT, "FILE", SETTING(manifest), "write a manifest: a table of what became of each input"},
    {'U', FLAG, NULL, SETTING(resume), "resume: skip inputs whose output is up to date"},
    {'S', SHARD, "I/N", SETTING(shard), "divide the inputs into N shards, and take shard I, from 0"},
    {'L', TEXT, "FILE", SETTING(list), "read the inputs' names from FILE, one a line (- is stdin)"},
    {'0', FLAG, NULL, SETTING(nul_separated), "with -L, names end in NUL, as from find -print0"},
    {'K', TEXT, "ROOT", SETTING(root), "name each output by its input's path below ROOT"},
    {'V', FLAG, NULL, SETTING(natural_order), "sort a directory's names by their numbers: f2 before f10"},
    {'G', FLAG, NULL, SETTING(every_picture), "take every page or frame of a file, not only the first"},
    {'E', FLAG, NULL, SETTING(ignores_orientation), "ignore the orientation tag, and take the pixels as stored"},
    {'W', INTERVAL, "LO,HI", SETTING(levels),
     "the values that become black and white when a signed or float result is written in 8 bits (default: its "
     "extremes)"},
    {'A', FLAG, NULL, SETTING(alpha_is_data),
     "treat alpha as one more channel: do not weight colours by it when resizing, warping or blurring"},
    {'X', FLAG, NULL, SETTING(are_labels),
     "pixels are class labels: keep a palette's indices, and resize without blending"},
    {0},
};

const struct option_spec general_options[] = {
    {'D', DEVICE, "DEVICE", SETTING(device),
     "where to work: auto, cpu, gpu, gpu:N or gpu:all (default: $GPUIMG_DEVICE, or auto)"},
    {'j', INTEGER, "N", SETTING(threads), "use N CPU threads (default: one for each core)", .min = 1,
     .max = MAX_THREADS},
    {'v', FLAG, NULL, SETTING(verbose), "report which device was used, why, and the time taken"},
    {'h', FLAG, NULL, SETTING(help), "show this help"},
    {0},
};

struct settings default_settings(void)
{
    const struct gi_encoding encoding = gi_encoding_defaults();
    const int cores = usable_cores();
    return (struct settings){
        .quality = encoding.quality,
        .effort = encoding.effort,
        .kept_metadata = encoding.kept_metadata,
        .levels = {encoding.black, encoding.white},
        .shard = {0, 1},
        .device = DEVICE_AUTO,
        .threads = cores,
        .cores = cores,
    };
}

void settle_format(struct settings *settings)
{
    if (!settings->format || format_names[settings->format - 1])
        return;
    settings->format = 0;
    settings->is_for_colmap = true;
    settings->ignores_orientation = true; /* as COLMAP does */
}

void read_environment(struct settings *settings, bool device_is_given)
{
    const char *device = getenv("GPUIMG_DEVICE");
    if (device && *device && !device_is_given)
        parse_option(&(struct option_spec){.syntax = DEVICE}, "GPUIMG_DEVICE", device, &settings->device);

    const char *limit = getenv("GPUIMG_MAX_SAMPLES");
    if (limit && *limit) {
        char *end;
        errno = 0;
        settings->max_samples = strtoull(limit, &end, 10);
        if (!isdigit((unsigned char)*limit) || *end || errno || !settings->max_samples)
            usage_error("GPUIMG_MAX_SAMPLES: expected a whole number of at least 1, not '%s'", limit);
    }
}

struct gi_encoding encoding_for(const struct settings *settings)
{
    struct gi_encoding job = gi_encoding_defaults();
    job.quality = settings->quality;
    job.effort = settings->effort;
    job.options = settings->encoding_options;
    job.kept_metadata = settings->kept_metadata;
    job.black = settings->levels[0];
    job.white = settings->levels[1];
    return job;
}

gpuimg_ctx *open_context(const struct settings *settings)
{
    gpuimg_ctx *cx = must(gpuimg_open());
    gpuimg_set_threads(cx, settings->threads);
    if (settings->max_samples)
        gpuimg_set_max_samples(cx, settings->max_samples);
    return cx;
}
