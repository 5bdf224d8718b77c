/* Image files as bytes in memory: what a codec provides, and what the codecs share. */
#ifndef GI_FORMATS_H
#define GI_FORMATS_H

#include "metadata/metadata.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the codecs take samples in memory to be little-endian");

#define GI_COUNT(array) (sizeof(array) / sizeof *(array))

/* The bytes of a file, or those of a stream that have arrived. `more` waits for others, which may move `data`, and
 * is NULL for a file. So one parser serves both, and takes linear time however a stream's reads are cut. */
struct gi_source {
    const uint8_t *data;
    size_t size;
    bool (*more)(struct gi_source *source);
};

static inline bool gi_have(struct gi_source *source, size_t size)
{
    while (source->size < size)
        if (!source->more || !source->more(source))
            return false;
    return true;
}

static inline size_t gi_read_to_end(struct gi_source *source)
{
    gi_have(source, SIZE_MAX);
    return source->size;
}

/* -1 past the end. */
static inline int gi_byte(struct gi_source *source, size_t at)
{
    return gi_have(source, at + 1) ? source->data[at] : -1;
}

/* Whether `pattern`, in which ? is any byte, stands at `at`. It waits for no byte past the first that differs. */
bool gi_matches(struct gi_source *source, size_t at, const char *pattern);

static inline uint32_t gi_big16(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t gi_big32(const uint8_t *bytes)
{
    return gi_big16(bytes) << 16 | gi_big16(bytes + 2);
}

/* Copies `size` bytes, reversing each group of `unit`, which is 1, 2, 4 or 8. `to` may be `from`. */
void gi_copy_swapped(void *to, const void *from, size_t size, int unit);
/* Copies `count` items of `size` bytes, which lie the given steps apart. */
void gi_copy_spaced(void *to, ptrdiff_t to_step, const void *from, ptrdiff_t from_step, int count, int size);

/* A file being written, in the context's memory. */
struct gi_output {
    uint8_t *data;
    size_t size, capacity;
};

/* Makes room for `extra` more bytes. Ask generously: pages that are never written cost nothing. */
int gi_reserve(gpuimg_ctx *cx, struct gi_output *out, size_t extra);
int gi_append(gpuimg_ctx *cx, struct gi_output *out, const void *data, size_t size);
int gi_write_joined(gpuimg_ctx *cx, struct gi_joined_file *joined, uint64_t offset, gpuimg_bytes bytes);
/* A whole file: `header`, then the image's rows without padding, swapped by `unit`. From a GPU they come straight
 * into place. */
int gi_write_raw(gpuimg_ctx *cx, const char *header, size_t header_size, const gpuimg_image *image, int unit,
                 struct gi_output *out);

#define GI_UNSIGNED_TYPES (1U << GPUIMG_U8 | 1U << GPUIMG_U16)

/* A format is one of these, in a file of its own, and a row in codec.c. The caller frees their temporaries. */
struct gi_codec {
    struct gi_format format;
    bool has_no_grey;       /* grey is written as RGB */
    bool is_raw;            /* `encode` ends in gi_write_raw, so it also takes an image on the GPU */
    bool is_always_upright; /* whatever the job says */
    struct {
        size_t profile, exif, xmp;
    } largest; /* that can be written, or 0 for any */

    bool (*recognizes)(struct gi_source *source);
    /* As gi_probe, but it may refuse a head as cut short. */
    int (*probe)(gpuimg_ctx *cx, struct gi_decoding *job);
    /* Sets that too, and the job's pixels and metadata. */
    int (*decode)(gpuimg_ctx *cx, struct gi_decoding *job);
    /* The job's image is on the host and fits the format, and all of its metadata is to be written. */
    int (*encode)(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out);
    /* Where the file at the start of a stream ends: for a damaged one, far enough in for `decode` to say why. If
     * this is NULL, it ends with the stream. */
    size_t (*measure)(gpuimg_ctx *cx, struct gi_source *source);
    /* For a signature that is short enough to turn up by chance, as in the video behind a phone's photograph:
     * how many bytes to pass over, or 0 if a file does start here. May be NULL. */
    size_t (*false_start)(struct gi_source *source);

    /* With `has_pages`. It adds the pages, or for an animation sets their count and a player. */
    int (*list_pages)(gpuimg_ctx *cx, struct gi_pages *pages);
    /* As `decode`, for the next frame. */
    int (*play_frame)(gpuimg_ctx *cx, void *player, struct gi_decoding *job);
    void (*close_player)(gpuimg_ctx *cx, void *player);
    /* With `is_joined`: as gi_join. */
    int (*join)(gpuimg_ctx *cx, struct gi_joined_file *joined, gpuimg_bytes file);
};

extern const struct gi_codec gi_png, gi_jpeg, gi_pnm, gi_npy, gi_tiff, gi_webp, gi_gif, gi_bmp, gi_heic, gi_avif;

const struct gi_codec *gi_codec(gpuimg_format format);
/* The format whose signature starts the source, or 0. */
gpuimg_format gi_recognize(struct gi_source *source);
/* These three fail with GPUIMG_INPUT. The first names what the source holds instead of an image, if it can. */
int gi_refuse_unknown(gpuimg_ctx *cx, struct gi_source *source);
int gi_refuse_cut(gpuimg_ctx *cx, const char *format_name);
int gi_refuse_damaged(gpuimg_ctx *cx, const char *format_name, const char *cause);
/* For a format in which a few bytes can claim a vast, empty canvas: refuses one that a file of that size cannot fill.
 */
int gi_check_canvas(gpuimg_ctx *cx, const char *format_name, const gpuimg_image *shape, uint64_t file_size);

/* A library's message, which may quote the file, as one short line of ASCII. */
struct gi_line {
    char text[GPUIMG_MESSAGE_SIZE / 2];
};
struct gi_line gi_printable(const char *message);

/* Checks the limits, then describes one picture on the host. */
int gi_set_shape(gpuimg_ctx *cx, uint64_t width, uint64_t height, uint64_t channels, gpuimg_type type,
                 gpuimg_image *shape);

/* Frees nothing. */
void gi_clear_results(struct gi_decoding *job);

static inline uint64_t gi_file_size(const struct gi_decoding *job)
{
    return GI_MAX(job->whole_size, job->file.size);
}

static inline bool gi_is_head(const struct gi_decoding *job)
{
    return job->whole_size > job->file.size;
}

/* split.c */

/* Where the first PNG, JPEG, PNM or NPY file starts in the bytes from `from` up to `to`, or else `to`. A `measure` that
 * has met a wrong length asks this, so that the files which the length spans are not lost. */
size_t gi_find_file(struct gi_source *source, size_t from, size_t to);

/* deflate.c */

/* The CRC-32 of PNG and gzip, continued from `crc`, which starts as 0. `data` is not NULL. */
uint32_t gi_crc32(uint32_t crc, const void *data, size_t size);
/* Likewise zlib's checksum, which starts as 1. */
uint32_t gi_adler32(uint32_t sum, const void *data, size_t size);
/* Whether `stream` is one zlib stream of exactly `size` bytes, with the right checksum and nothing after it.
 * libdeflate takes a few irregular codes that zlib refuses. */
bool gi_inflate(gpuimg_bytes stream, void *to, size_t size);

/* samples.c */

/* From 0..from to 0..to, to nearest. Both are below 65536. */
static inline uint32_t gi_rescale(uint32_t sample, uint32_t from, uint32_t to)
{
    return (sample * to + from / 2) / from;
}

/* Sample `i` of a row of u8 or u16. */
static inline uint32_t gi_get_unsigned(const void *row, gpuimg_type type, size_t i)
{
    return type == GPUIMG_U8 ? ((const uint8_t *)row)[i] : ((const uint16_t *)row)[i];
}

static inline void gi_set_unsigned(void *row, gpuimg_type type, size_t i, uint32_t sample)
{
    if (type == GPUIMG_U8)
        ((uint8_t *)row)[i] = (uint8_t)sample;
    else
        ((uint16_t *)row)[i] = (uint16_t)sample;
}

/* Each of `count` samples has `bits`, under 16, with the highest first. They become u8 or u16, scaled or as they are.
 */
void gi_unpack_bits(void *to, const uint8_t *from, size_t count, int bits, bool scales);
/* The first channel, if it holds integers. */
void gi_invert_grey(const gpuimg_image *image);
/* Channel `colours`, which is at most 4, is alpha, by which those before it have been multiplied. */
void gi_divide_by_alpha(const gpuimg_image *image, int colours);

/* orient.c */

int gi_upright_shape(gpuimg_ctx *cx, const gpuimg_image *stored, int orientation, gpuimg_image *upright);

/* `stored` itself if it is upright, or else a new image. Without pixels, only the shape is turned. */
int gi_turn_upright(gpuimg_ctx *cx, const gpuimg_image *stored, int orientation, gpuimg_image *upright);

/* What an orientation does to the stored picture, in this order. */
struct gi_turn {
    bool transposes, mirrors, flips;
};

struct gi_turn gi_turn_of(int orientation);
int gi_orientation_of(struct gi_turn turn);

/* Stored pixel (x, y) belongs at origin + x * across + y * down. */
struct gi_placement {
    char *origin;
    ptrdiff_t across, down;
};

struct gi_placement gi_place_upright(const gpuimg_image *upright, int orientation);
/* Puts `strip`, the stored picture's rows from `top` on, where they belong in `upright`. */
void gi_orient(const gpuimg_image *upright, int orientation, const gpuimg_image *strip, int top);

/* fit.c */

/* A note on pixels that were changed has the topic GI_NOTE_FITTED + 2 * type + alpha, and is a job's first. */
enum { GI_NOTE_PROFILE_LOST, GI_NOTE_METADATA_LOST, GI_NOTE_FITTED };

/* Replaces the job's image with one that its format's codec takes, and notes what that took. */
int gi_fit_to_format(gpuimg_ctx *cx, struct gi_encoding *job);
/* A new RGB image of u8 on the host that looks as the picture would as a JPEG. It leaves temporaries allocated. */
int gi_fit_rgb(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_image *out);

#endif
