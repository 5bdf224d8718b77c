/* Image files, as the command sees them: the formats, the metadata that travels with a picture, and the jobs that read
 * and write both. gpuimg_probe, gpuimg_decode and gpuimg_encode offer a part of this. It is not installed. */
#ifndef GI_PRIVATE_FORMATS_H
#define GI_PRIVATE_FORMATS_H

#include "gpuimg.h"

/* Metadata */

/* The words of -M. */
enum gi_metadata_kind {
    GI_ICC = 1 << 0, /* with PNG's colour chunks */
    GI_DPI = 1 << 1,
    GI_EXIF = 1 << 2,
    GI_XMP = 1 << 3,
    GI_GPS = 1 << 4, /* a position in either of the last two */
    GI_DEFAULT_METADATA = GI_ICC | GI_DPI,
    GI_ALL_METADATA = GI_ICC | GI_DPI | GI_EXIF | GI_XMP | GI_GPS,
};

/* All that a file says about a picture besides its pixels; NULL if that is nothing. It is one block of host memory
 * that never changes and holds no pointer, so gpuimg_free releases it, and a copy of its bytes serves any thread. */
struct gi_metadata;

/* 0 for NULL. */
size_t gi_metadata_size(const struct gi_metadata *metadata);

/* `convert -e`. `out` is a new image on the host, and `*metadata` becomes a new object without the profile. With no
 * profile, or one that cannot be used, `out` is `in` itself. */
int gi_convert_to_srgb(gpuimg_ctx *cx, const gpuimg_image *in, const struct gi_metadata **metadata, gpuimg_image *out);

/* Formats */

/* What a format keeps as it is. */
struct gi_capacity {
    unsigned types; /* 1 << type for each */
    int channels;   /* the most */
    bool alpha;     /* and so 2 or 4 channels of any kind */
    int side;       /* the longest */
    bool stacks;
    unsigned metadata; /* of gi_metadata_kind */
};

struct gi_format {
    gpuimg_format id;
    const char *name;          /* as `info` prints it and -F takes it; also the extension that outputs get */
    const char *title;         /* for messages */
    const char *extensions[6]; /* in lower case, up to a NULL */

    bool is_written;
    struct gi_capacity holds;
    /* In an output directory, its files become the first of these that holds the result, or else NPY. The second may
     * be 0. */
    gpuimg_format becomes[2];
    bool yields; /* in a directory, to a file of a format that does not, if both would have one output */

    bool has_pages;        /* a file may hold several pictures */
    bool is_joined;        /* gi_join makes one file of several */
    bool is_read_in_place; /* a job needs no more of a file than its head and a descriptor */
    double
        encode_cost; /* seconds for a sample of a photograph, on one core of an EPYC host, where a GPU can save them */
};

/* NULL if there is none. The ids count up from 1, so a loop over them ends at the first NULL. */
const struct gi_format *gi_format(gpuimg_format id);
/* The extension has no dot, and is in either case. */
const struct gi_format *gi_format_with_extension(const char *extension);
/* By the signature at the start of a file. */
const struct gi_format *gi_format_of_content(gpuimg_bytes head);

/* For messages: "PNG, JPEG, PNM or NPY", or with GI_BY_NAME "png, jpg, pnm or npy". */
enum gi_listing { GI_ALL_READ = 0, GI_ONLY_WRITTEN = 1, GI_BY_NAME = 2 };
struct gi_format_list {
    char text[96];
};
struct gi_format_list gi_list_formats(unsigned listing);

/* Reading */

/* The codecs behind libheif print on stderr, and cannot be told not to. After this call, loading libheif points the
 * variable `stderr` at /dev/null, so the program must have kept the stream for its own messages. */
void gi_allow_muting_stderr(void);

/* One of the pictures of a file that has several. */
struct gi_page;

/* A picture that was shrunk as it was decoded. Each pixel of the image stands for `factor` by `factor` of the whole
 * picture's, and those along two of its edges may reach past that. */
struct gi_draft {
    int factor; /* 2, 4 or 8; or 0 for an image that is no draft */
    gpuimg_size whole;
    gpuimg_point overhang; /* to the left and above, in pixels of the whole */
};

struct gi_decoding {
    gpuimg_bytes file; /* all of it, or its head */
    /* Where `file` is only the head: the size of the whole, or UINT64_MAX if that is not known. Else 0. */
    uint64_t whole_size;
    int descriptor;             /* with a head of a format that is read in place: the open file, for pread */
    const struct gi_page *page; /* NULL for the first */
    bool ignores_orientation;   /* -E */
    bool keeps_indices;         /* -X: a palette picture is read as its indices, and the palette is metadata */
    bool may_be_grey;         /* only the grey picture will be read, so a decoder may give that, with the same values */
    unsigned wanted_metadata; /* the kinds that an output may keep. GI_ICC is always read */

    /* NULL, or gives the part of an image of that upright shape that will be read. The image keeps its whole shape,
     * but a decoder may leave the pixels outside that part unwritten. Damage there still fails the job. */
    gpuimg_rect (*find_wanted)(const void *wanted_by, const gpuimg_image *shape, struct gi_draft draft);
    /* NULL, or gives the factor by which a JPEG of that upright shape is to be shrunk: 1, 2, 4 or 8. */
    int (*find_draft_factor)(const void *wanted_by, const gpuimg_image *shape);
    const void *wanted_by;

    /* Results */
    int status;
    char message[GPUIMG_MESSAGE_SIZE]; /* why it failed */
    gpuimg_format format;              /* on failure too, if it is known */
    gpuimg_image image;                /* on whichever device decoded it */
    struct gi_draft draft;             /* gi_probe sets it too, but gives `image` the whole picture's shape */
    const struct gi_metadata *metadata;
    bool is_progressive;    /* a JPEG of several passes */
    bool suits_gpu;         /* as far as the header tells, a GPU would decode it */
    double core_seconds;    /* which that saves one core of an EPYC host */
    bool has_more_pictures; /* without `page`: the file has others, which were left */
    bool is_animated_png;   /* whose frames are not read */
    bool is_by_gpu;
};

enum { GI_NEEDS_MORE = -1 };

/* Sets the results but for the pixels and the metadata, and allocates nothing. Given a head, it returns GI_NEEDS_MORE
 * if the answer depends on later bytes; the format is then set, and `image` is a good guess unless its width is 0. A
 * refusal holds for the whole file, which so need not be read. */
int gi_probe(gpuimg_ctx *cx, struct gi_decoding *job);

/* Each job succeeds or fails alone; the first failure is also returned. A GPU does best with many jobs a call. */
int gi_decode(gpuimg_ctx *cx, struct gi_decoding *jobs, size_t count);

/* Goes through the pictures of a file, in order. It lives in the memory of one context, which all these calls take. */
struct gi_pages;

/* `file` is a job without a page, and its bytes must last until every page is decoded. A file that is cut short
 * between its pictures is refused here. */
int gi_open_pages(gpuimg_ctx *cx, const struct gi_decoding *file, struct gi_pages **pages, size_t *count);
/* Call it `count` times at most, and not after a failure. Any thread may then decode the page, with a job that is
 * otherwise like `file`. Release it with free(3). */
int gi_next_page(gpuimg_ctx *cx, struct gi_pages *pages, struct gi_page **page);
/* The bytes that it holds: a frame of an animation comes with its pixels. */
size_t gi_page_size(const struct gi_page *page);
void gi_close_pages(gpuimg_ctx *cx, struct gi_pages *pages);

/* Writing */

/* The words of -J. A format ignores those of the others. */
enum gi_encoding_option {
    GI_JPEG_422 = 1 << 0, /* with neither of these two, 4:2:0 */
    GI_JPEG_444 = 1 << 1,
    GI_JPEG_OPTIMIZE = 1 << 2,
    GI_JPEG_PROGRESSIVE = 1 << 3,
    GI_WEBP_LOSSLESS = 1 << 4,
    GI_TIFF_LZW = 1 << 5, /* with neither of these two, deflate */
    GI_TIFF_UNCOMPRESSED = 1 << 6,
};

/* Something that a file does not keep. Notes with the same topic say the same but for their numbers. */
enum { GI_NOTE_TOPICS = 32, GI_MAX_NOTES = 3 };
struct gi_note {
    int topic; /* below GI_NOTE_TOPICS */
    char text[GPUIMG_MESSAGE_SIZE];
};

struct gi_encoding {
    gpuimg_image image;
    const struct gi_metadata *metadata; /* as it was read; what is written is brought up to date */
    unsigned kept_metadata;
    gpuimg_format format;
    int quality;            /* JPEG and WebP, 1 to 100 */
    int effort;             /* PNG, 0 to 9, or -1 for fast */
    unsigned options;       /* of gi_encoding_option */
    double black, white;    /* signed and float samples are stretched between these; if equal, between their extremes */
    bool takes_file_buffer; /* the file may lie in a gi_file_buffer, which saves a copy and lasts until a reset */

    /* Results */
    int status;
    char message[GPUIMG_MESSAGE_SIZE]; /* why it failed */
    gpuimg_bytes file;
    struct gi_note notes[GI_MAX_NOTES];
    int note_count;
};

struct gi_encoding gi_encoding_defaults(void);
/* Refuses, as gi_encode would, a shape that the format cannot be made to hold. */
int gi_check_fits(gpuimg_ctx *cx, gpuimg_format format, const gpuimg_image *shape);
/* Whether a GPU would write the job's format with its effort and options. The image is not looked at. */
bool gi_gpu_encodes(const struct gi_encoding *job);
/* As gi_decode. */
int gi_encode(gpuimg_ctx *cx, struct gi_encoding *jobs, size_t count);

/* One file that takes picture after picture: as a TIFF's pages, or along the first axis of an NPY array. Start it as
 * zeros but for the descriptor, of an empty file that is open for reading and writing. */
struct gi_joined_file {
    int descriptor;
    uint64_t count, size; /* pictures and bytes so far */
    int error;            /* the errno of a failure with GPUIMG_IO */
    /* The codecs' own */
    uint64_t link;
    bool is_big;
    gpuimg_image shape;
};

/* Adds a file from gi_encode. The result is whole after each call, and after a refusal with GPUIMG_INPUT. */
int gi_join(gpuimg_ctx *cx, struct gi_joined_file *joined, gpuimg_bytes file);

#endif
