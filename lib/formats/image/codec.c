/* The table of formats, and what their codecs share. */
#include "formats/formats.h"

#include <stdio.h>
#include <strings.h>

const struct gi_codec *gi_codec(gpuimg_format format)
{
    static const struct gi_codec *const codecs[] = {
        [GPUIMG_PNG] = &gi_png,   [GPUIMG_JPEG] = &gi_jpeg, [GPUIMG_PNM] = &gi_pnm, [GPUIMG_NPY] = &gi_npy,
        [GPUIMG_TIFF] = &gi_tiff, [GPUIMG_WEBP] = &gi_webp, [GPUIMG_GIF] = &gi_gif, [GPUIMG_BMP] = &gi_bmp,
        [GPUIMG_HEIC] = &gi_heic, [GPUIMG_AVIF] = &gi_avif,
    };
    return (size_t)format < GI_COUNT(codecs) ? codecs[format] : NULL;
}

const struct gi_format *gi_format(gpuimg_format id)
{
    return gi_codec(id) ? &gi_codec(id)->format : NULL;
}

const char *gpuimg_format_name(gpuimg_format format)
{
    return gi_format(format) ? gi_format(format)->name : "unknown";
}

const struct gi_format *gi_format_with_extension(const char *extension)
{
    for (gpuimg_format id = 1; gi_format(id); id++)
        for (const char *const *known = gi_format(id)->extensions; *known; known++)
            if (!strcasecmp(extension, *known))
                return gi_format(id);
    return NULL;
}

gpuimg_format gi_recognize(struct gi_source *source)
{
    for (gpuimg_format id = 1; gi_codec(id); id++)
        if (gi_codec(id)->recognizes(source))
            return id;
    return 0;
}

const struct gi_format *gi_format_of_content(gpuimg_bytes head)
{
    return gi_format(gi_recognize(&(struct gi_source){.data = head.data, .size = head.size}));
}

/* The first format from `id` on that the listing takes, or NULL. */
static const struct gi_format *next_listed(gpuimg_format id, unsigned listing)
{
    while (gi_format(id) && listing & GI_ONLY_WRITTEN && !gi_format(id)->is_written)
        id++;
    return gi_format(id);
}

struct gi_format_list gi_list_formats(unsigned listing)
{
    struct gi_format_list list = {""};
    for (const struct gi_format *format = next_listed(1, listing), *next; format; format = next) {
        next = next_listed(format->id + 1, listing);
        const size_t used = strlen(list.text);
        const char *separator = next ? ", " : " or ";
        snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? separator : "",
                 listing & GI_BY_NAME ? format->name : format->title);
    }
    return list;
}

int gi_refuse_cut(gpuimg_ctx *cx, const char *format_name)
{
    return gi_fail(cx, GPUIMG_INPUT, "the %s file is cut short; copy or make it again", format_name);
}

int gi_refuse_damaged(gpuimg_ctx *cx, const char *format_name, const char *cause)
{
    return gi_fail(cx, GPUIMG_INPUT, "the %s file is damaged (%s); copy or make it again", format_name,
                   gi_printable(cause).text);
}

/* GIF, the best at it, fills 2731 pixels from a byte. */
int gi_check_canvas(gpuimg_ctx *cx, const char *format_name, const gpuimg_image *shape, uint64_t file_size)
{
    enum { ALWAYS_ALLOWED = 1 << 24, PIXELS_A_BYTE = 4096 };
    const uint64_t pixels = (uint64_t)shape->width * shape->height;
    if (pixels > ALWAYS_ALLOWED && pixels / PIXELS_A_BYTE > file_size)
        return gi_refuse_damaged(cx, format_name, "it holds far fewer pixels than its header says");
    return GPUIMG_OK;
}

struct gi_line gi_printable(const char *message)
{
    struct gi_line line;
    snprintf(line.text, sizeof line.text, "%.*s", (int)strcspn(message, "\n"), message);
    for (char *at = line.text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return line;
}

int gi_set_shape(gpuimg_ctx *cx, uint64_t width, uint64_t height, uint64_t channels, gpuimg_type type,
                 gpuimg_image *shape)
{
    GI_TRY(gi_check_shape(cx, width, height, channels, type));
    *shape = (gpuimg_image){.width = (int)width,
                            .height = (int)height,
                            .channels = (int)channels,
                            .count = 1,
                            .type = type,
                            .device = GPUIMG_CPU};
    return GPUIMG_OK;
}

void gi_clear_results(struct gi_decoding *job)
{
    memset(&job->status, 0, sizeof *job - offsetof(struct gi_decoding, status)); /* the first of the results */
}
