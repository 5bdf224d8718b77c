/* libgpuimg: image operations with OpenCV's numbers, on an NVIDIA GPU or on the CPU.
 *
 * Every function that returns int, but gpuimg_device, returns a gpuimg_status, and on failure leaves its reason in the
 * context. The library never prints or exits. Start parameters from their _defaults function, and zero every other
 * struct.
 *
 * A program compiled against this header runs on every later libgpuimg.so.0. Structs travel in arrays and by value, so
 * they never grow: additions come as new functions and new structs. */
#ifndef GPUIMG_H
#define GPUIMG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define GPUIMG_VERSION "1.1.0"
/* The GPUIMG_VERSION of the library that is running, which may be later than this header's. */
const char *gpuimg_version(void);

enum gpuimg_status {
    GPUIMG_OK,
    GPUIMG_USAGE,  /* a parameter is wrong whatever the image */
    GPUIMG_INPUT,  /* this input is damaged, too large, or does not go with the parameters */
    GPUIMG_IO,     /* a read callback failed */
    GPUIMG_NOMEM,  /* host or device memory ran out; the context is still usable */
    GPUIMG_DEVICE, /* the GPU is missing or has failed; nothing more can run on it in this process */
};

enum { GPUIMG_MESSAGE_SIZE = 320 };

/* Devices. GPUs are numbered from 0, as CUDA numbers them. */

enum { GPUIMG_CPU = -1 };

typedef struct gpuimg_gpu {
    char name[256];
    int major, minor; /* compute capability */
    int multiprocessors;
    size_t memory;
} gpuimg_gpu;

/* Contexts. A context is one thread's use of one device. It owns every image and buffer made through it. */

typedef struct gpuimg_ctx gpuimg_ctx;

/* A context on the CPU with one thread, or NULL if there is no memory for one. */
gpuimg_ctx *gpuimg_open(void);
void gpuimg_close(gpuimg_ctx *cx);

/* Each of these three starts CUDA, which takes about 0.3 s the first time; nothing else in the library does.
 * gpuimg_use_gpu moves a CPU context to a GPU for good, and leaves it on the CPU if it fails. */
int gpuimg_count_gpus(gpuimg_ctx *cx, int *count);
int gpuimg_describe_gpu(gpuimg_ctx *cx, int device, gpuimg_gpu *gpu);
int gpuimg_use_gpu(gpuimg_ctx *cx, int device);

/* GPUIMG_CPU, or the number of the context's GPU. */
int gpuimg_device(const gpuimg_ctx *cx);
/* The cudaStream_t on which the context's work is queued; NULL on the CPU. */
void *gpuimg_cuda_stream(const gpuimg_ctx *cx);
/* Sleeps until the queued work is done. */
int gpuimg_wait(gpuimg_ctx *cx);

/* How many threads one call may use on the CPU. Results do not depend on it. With more than one, a wait for the GPU
 * keeps a core busy, and ends sooner. */
void gpuimg_set_threads(gpuimg_ctx *cx, int threads);
/* Larger images are refused before anything is allocated. The default is 2^31. */
void gpuimg_set_max_samples(gpuimg_ctx *cx, uint64_t samples);

/* The cause of the last failure and its remedy, as one line. */
const char *gpuimg_error(const gpuimg_ctx *cx);
/* The member of the parameter struct that the last failure is about, such as "window", or NULL. It is "samples" for an
 * image past the limits, and "first" for a frame that does not go with the first of its sequence. */
const char *gpuimg_error_parameter(const gpuimg_ctx *cx);

/* Memory. What is freed is kept for reuse, since fresh pages cost more than most filters. */

/* Host memory that the context owns, or NULL. */
void *gpuimg_malloc(gpuimg_ctx *cx, size_t size);
/* Frees an image's data or a buffer. NULL, and memory that the context does not own, are left alone. */
void gpuimg_free(gpuimg_ctx *cx, const void *data);
/* Frees everything that the context owns. */
void gpuimg_reset(gpuimg_ctx *cx);
/* Gives the memory kept for reuse back to the system. */
void gpuimg_trim(gpuimg_ctx *cx);

/* Images */

typedef enum gpuimg_type {
    GPUIMG_DEFAULT_TYPE, /* in parameters: the operation's own choice */
    GPUIMG_U8,
    GPUIMG_S8,
    GPUIMG_U16,
    GPUIMG_S16,
    GPUIMG_S32,
    GPUIMG_F32,
    GPUIMG_F64,
    GPUIMG_C64, /* a spectrum: pairs of f32 */
} gpuimg_type;

/* "u8", "s8" ... "f64", "c64". */
const char *gpuimg_type_name(gpuimg_type type);
size_t gpuimg_type_size(gpuimg_type type);

/* Interleaved samples, in RGB order. To wrap memory of your own, fill this in over `count * height * stride` bytes;
 * operations copy it first unless `data` and `stride` are multiples of 64. */
typedef struct gpuimg_image {
    void *data;
    size_t stride; /* bytes from one row to the next */
    int width, height, channels;
    int count; /* pictures in a stack, one below the other; 1 for an ordinary image */
    gpuimg_type type;
    bool alpha; /* the last of 2 or 4 channels of u8 or u16 is opacity, not data */
    int device; /* where `data` is */
} gpuimg_image;

/* Sets `data` and `stride` for the other members. `device` is GPUIMG_CPU or the context's. */
int gpuimg_alloc(gpuimg_ctx *cx, gpuimg_image *image);
/* A new copy of `in` on `device`. A copy to or from the host is complete on return. */
int gpuimg_copy(gpuimg_ctx *cx, const gpuimg_image *in, int device, gpuimg_image *out);

/* Files, as bytes in memory */

typedef enum gpuimg_format {
    GPUIMG_PNG = 1,
    GPUIMG_JPEG,
    GPUIMG_PNM,
    GPUIMG_NPY,
    GPUIMG_TIFF,
    GPUIMG_WEBP,
    /* These are read but not written. */
    GPUIMG_GIF,
    GPUIMG_BMP,
    GPUIMG_HEIC,
    GPUIMG_AVIF,
} gpuimg_format;

/* "png", "jpg", "pnm", "npy", "tif", "webp", "gif", "bmp", "heic" or "avif". */
const char *gpuimg_format_name(gpuimg_format format);
/* Whether the format keeps the image's type, channels and size as they are. */
bool gpuimg_format_holds(gpuimg_format format, const gpuimg_image *image);

typedef struct gpuimg_bytes {
    const uint8_t *data;
    size_t size;
} gpuimg_bytes;

/* From a whole file, the format and the shape that decoding would give, without reading pixels: `data` stays NULL. */
int gpuimg_probe(gpuimg_ctx *cx, gpuimg_bytes file, gpuimg_format *format, gpuimg_image *shape);

typedef struct gpuimg_decoding {
    gpuimg_bytes file;
    /* Results */
    int status;
    char message[GPUIMG_MESSAGE_SIZE]; /* why it failed */
    gpuimg_format format;
    gpuimg_image image;   /* upright, on whichever device decoded it */
    gpuimg_bytes profile; /* ICC; empty if there is none */
} gpuimg_decoding;

typedef struct gpuimg_encoding {
    gpuimg_image image;
    gpuimg_bytes profile; /* left out where it does not suit the image or the format */
    gpuimg_format format;
    int quality;         /* JPEG and WebP, 1 to 100 */
    int effort;          /* PNG, 0 to 9, or -1 for fast */
    double black, white; /* signed and float samples are stretched between these; if equal, between their extremes */
    /* Results */
    int status;
    char message[GPUIMG_MESSAGE_SIZE]; /* why it failed; or else what was changed to fit the format, if anything */
    gpuimg_bytes file;
} gpuimg_encoding;

gpuimg_encoding gpuimg_encoding_defaults(void);

/* Each job succeeds or fails alone; the first failure is also returned. A GPU does best with many jobs a call. */
int gpuimg_decode(gpuimg_ctx *cx, gpuimg_decoding *jobs, size_t count);
int gpuimg_encode(gpuimg_ctx *cx, gpuimg_encoding *jobs, size_t count);

/* Cuts files that come back to back, as from a pipe. `read` behaves as read(2) does. */
typedef struct gpuimg_splitter gpuimg_splitter;
gpuimg_splitter *gpuimg_splitter_open(ptrdiff_t (*read)(void *source, void *buffer, size_t size), void *source);
void gpuimg_splitter_close(gpuimg_splitter *splitter);
/* Returns as soon as the next file is whole; release `*data` with free(3). At the end `*data` is NULL. A file that is
 * cut short is returned as it is, for the decoder to refuse. Nothing more can be cut after a failure. */
int gpuimg_splitter_next(gpuimg_ctx *cx, gpuimg_splitter *splitter, uint8_t **data, size_t *size);

/* Operations.
 *
 * An input may be on the host or on the context's device, and is never written. `out` is another struct, which gets
 * a new image on the context's device; on a GPU the work is only queued. Both devices give the same bytes.
 * A _check function finds, without an image, the faults for which the operation would return GPUIMG_USAGE. */

typedef struct gpuimg_size {
    int width, height;
} gpuimg_size;

typedef struct gpuimg_point {
    int x, y;
} gpuimg_point;

typedef struct gpuimg_rect {
    int x, y, width, height;
} gpuimg_rect;

typedef struct gpuimg_numbers {
    const double *values;
    int count;
} gpuimg_numbers;

typedef enum gpuimg_interpolation {
    GPUIMG_DEFAULT_INTERPOLATION, /* the operation's own choice */
    GPUIMG_NEAREST,
    GPUIMG_LINEAR,
    GPUIMG_CUBIC,
    GPUIMG_AREA, /* for resizing alone */
} gpuimg_interpolation;

/* How a resized picture meets a size of another aspect. */
typedef enum gpuimg_fit {
    GPUIMG_STRETCH,
    GPUIMG_FIT,  /* inside it */
    GPUIMG_FILL, /* over it, cropped to the centre */
    GPUIMG_PAD,  /* inside it, centred on the background */
} gpuimg_fit;

/* Crop, channels, resize, `x * scale + offset`, threshold and type, in that order. */
typedef struct gpuimg_convert_params {
    gpuimg_rect crop; /* all zero for none */
    bool grey;
    gpuimg_size size; /* a side of 0 keeps the aspect; both, the size */
    double scale, offset;
    double threshold; /* 255 above it and 0 elsewhere; NAN for none */
    gpuimg_type type;
    int channels; /* 3 for RGB, with any alpha laid over the background; 4 for RGBA; 0 to keep them */
    gpuimg_fit fit;
    gpuimg_interpolation interpolation; /* by default area along a side that shrinks, else linear */
    gpuimg_numbers background;          /* R, G and B from 0 to 255; by default white under alpha, and black to pad */
    bool otsu;                          /* pick the threshold of grey u8 or u16; this waits for the GPU */
    bool normalize;                     /* before the change of type, scale the old type's white to the new one's */
} gpuimg_convert_params;

gpuimg_convert_params gpuimg_convert_defaults(void);
int gpuimg_convert_check(gpuimg_ctx *cx, const gpuimg_convert_params *params);
int gpuimg_convert(gpuimg_ctx *cx, const gpuimg_convert_params *params, const gpuimg_image *in, gpuimg_image *out);

/* Takes the samples at two percentiles to black and white, and clips. Alpha stays. Waits for the GPU. */
typedef struct gpuimg_stretch_params {
    double percentiles[2];
    gpuimg_type type;
} gpuimg_stretch_params;

gpuimg_stretch_params gpuimg_stretch_defaults(void);
int gpuimg_stretch_check(gpuimg_ctx *cx, const gpuimg_stretch_params *params);
int gpuimg_stretch(gpuimg_ctx *cx, const gpuimg_stretch_params *params, const gpuimg_image *in, gpuimg_image *out);

/* One channel of u8: 255 where the grey value is not zero, else 0. Any image serves as a mask, but one in this
 * form, on the context's device, is not converted again at each use. */
int gpuimg_mask(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_image *out);

typedef enum gpuimg_bitwise_op { GPUIMG_NOT, GPUIMG_AND, GPUIMG_OR, GPUIMG_XOR } gpuimg_bitwise_op;

typedef struct gpuimg_bitwise_params {
    gpuimg_bitwise_op op;
    const gpuimg_image *operand; /* of the input's shape and type, or NULL to use `constant` */
    gpuimg_numbers constant;     /* one number of the input's type, or one a channel */
    const gpuimg_image *mask;
    bool keep; /* outside the mask, keep the input instead of writing 0 */
} gpuimg_bitwise_params;

gpuimg_bitwise_params gpuimg_bitwise_defaults(void);
int gpuimg_bitwise_check(gpuimg_ctx *cx, const gpuimg_bitwise_params *params);
int gpuimg_bitwise(gpuimg_ctx *cx, const gpuimg_bitwise_params *params, const gpuimg_image *in, gpuimg_image *out);

typedef enum gpuimg_arith_op {
    GPUIMG_ADD,
    GPUIMG_SUB,
    GPUIMG_ABSDIFF,
    GPUIMG_MUL,
    GPUIMG_DIV, /* by zero gives 0 */
    GPUIMG_MIN,
    GPUIMG_MAX,
} gpuimg_arith_op;

/* scale * (in OP operand), rounded and saturated once. Alpha passes unchanged. */
typedef struct gpuimg_arith_params {
    gpuimg_arith_op op;
    const gpuimg_image *operand; /* of the input's size, with its channels or one, of any type; or NULL */
    gpuimg_numbers constant;     /* one number, or one a channel */
    double scale;
    gpuimg_type type;
} gpuimg_arith_params;

gpuimg_arith_params gpuimg_arith_defaults(void);
int gpuimg_arith_check(gpuimg_ctx *cx, const gpuimg_arith_params *params);
int gpuimg_arith(gpuimg_ctx *cx, const gpuimg_arith_params *params, const gpuimg_image *in, gpuimg_image *out);

/* x^power for a whole power, else |x|^power. */
typedef struct gpuimg_pow_params {
    double power;
    bool normalize; /* gamma: max * (x / max)^power, with max the type's largest value, or 1 for floats */
} gpuimg_pow_params;

gpuimg_pow_params gpuimg_pow_defaults(void);
int gpuimg_pow_check(gpuimg_ctx *cx, const gpuimg_pow_params *params);
int gpuimg_pow(gpuimg_ctx *cx, const gpuimg_pow_params *params, const gpuimg_image *in, gpuimg_image *out);

typedef enum gpuimg_border {
    GPUIMG_DEFAULT_BORDER, /* the filter's own choice */
    GPUIMG_REFLECT101,     /* cb|abcd|cb */
    GPUIMG_REFLECT,        /* ba|abcd|dc */
    GPUIMG_REPLICATE,      /* aa|abcd|dd */
    GPUIMG_WRAP,           /* cd|abcd|ab */
    GPUIMG_CONSTANT,       /* 00|abcd|00 */
} gpuimg_border;

enum { GPUIMG_MAX_WINDOW = 4095 };

typedef enum gpuimg_filter_kind {
    GPUIMG_GAUSSIAN,  /* sigma, window or both */
    GPUIMG_BOX,       /* window */
    GPUIMG_SEPARABLE, /* x_taps, y_taps or both; anchor */
    GPUIMG_SOBEL,     /* order, aperture */
    GPUIMG_SCHARR,    /* order */
    GPUIMG_LAPLACIAN, /* aperture */
    GPUIMG_KERNEL,    /* kernel, anchor */
    GPUIMG_MEDIAN,    /* aperture */
    GPUIMG_ERODE,     /* window */
    GPUIMG_DILATE,    /* window */
    GPUIMG_OPEN,      /* window */
    GPUIMG_CLOSE,     /* window */
    GPUIMG_UNSHARP,   /* sigma, amount */
    GPUIMG_CANNY,     /* low, high */
    GPUIMG_EQUALIZE,  /* of u8; this waits for the GPU */
    GPUIMG_CLAHE,     /* of u8 or u16; window, which is the grid of tiles; amount, which is the limit */
    GPUIMG_ADAPTIVE,  /* of u8; aperture; amount, which is taken from the mean */
} gpuimg_filter_kind;

/* Numbers, row after row. */
typedef struct gpuimg_matrix {
    const double *values;
    int width, height;
} gpuimg_matrix;

/* A kind reads the members listed beside it, and `border` and `type`. */
typedef struct gpuimg_filter_params {
    gpuimg_filter_kind kind;
    gpuimg_border border;
    gpuimg_type type;
    gpuimg_size window; /* 0 by 0 where it is not given */
    double sigma[2];    /* along x and y; 0 where it is not given */
    gpuimg_numbers x_taps, y_taps;
    gpuimg_point anchor; /* the tap that meets the output pixel; -1 for the middle one */
    gpuimg_point order;  /* of the derivative along x and y; -1, -1 for the gradient's magnitude */
    int aperture;        /* the side of an odd, square window */
    gpuimg_matrix kernel;
    double amount;
    double low, high;
} gpuimg_filter_params;

gpuimg_filter_params gpuimg_filter_defaults(gpuimg_filter_kind kind);
int gpuimg_filter_check(gpuimg_ctx *cx, const gpuimg_filter_params *params);
int gpuimg_filter(gpuimg_ctx *cx, const gpuimg_filter_params *params, const gpuimg_image *in, gpuimg_image *out);

/* Reads a kernel from text: a row a line, separated by blanks, commas or semicolons. The context owns the values. */
int gpuimg_parse_kernel(gpuimg_ctx *cx, gpuimg_bytes text, gpuimg_matrix *kernel);

/* Moves the content by a shift or by a homography, as warpPerspective. */
typedef struct gpuimg_warp_params {
    gpuimg_numbers shift;  /* right and down */
    gpuimg_numbers matrix; /* or nine numbers, row after row, that take the input's positions to the output's */
    bool inverse;
    gpuimg_size size;                   /* a side of 0 is the input's */
    gpuimg_interpolation interpolation; /* by default linear */
    gpuimg_border border;               /* by default constant */
} gpuimg_warp_params;

gpuimg_warp_params gpuimg_warp_defaults(void);
int gpuimg_warp_check(gpuimg_ctx *cx, const gpuimg_warp_params *params);
int gpuimg_warp(gpuimg_ctx *cx, const gpuimg_warp_params *params, const gpuimg_image *in, gpuimg_image *out);

/* Reads the first homography of a match file. The context owns the values. */
int gpuimg_parse_homography(gpuimg_ctx *cx, gpuimg_bytes text, gpuimg_numbers *matrix);

typedef struct gpuimg_stats_params {
    const gpuimg_image *mask;
} gpuimg_stats_params;

/* Of all samples but alpha. NaN sorts last, so one makes all but `min` NaN. */
typedef struct gpuimg_statistics {
    double min, max, mean;
    double stddev; /* with the number of samples as its divisor */
} gpuimg_statistics;

gpuimg_stats_params gpuimg_stats_defaults(void);
/* Waits for the GPU. */
int gpuimg_stats(gpuimg_ctx *cx, const gpuimg_stats_params *params, const gpuimg_image *in, gpuimg_statistics *out);

typedef struct gpuimg_difference {
    double largest; /* infinite where only one image has a NaN */
    double psnr;    /* in dB against the largest value of a's type, or 1 for floats; infinite for equal images */
} gpuimg_difference;

/* Compares two images of one shape by value, on the host. Their types may differ. */
int gpuimg_compare(gpuimg_ctx *cx, const gpuimg_image *a, const gpuimg_image *b, gpuimg_difference *difference);

/* The connected objects of the grey image, in the order of their first pixels. */
typedef struct gpuimg_label_params {
    double level; /* an object's pixels are above it */
    bool otsu;    /* pick that, for u8 or u16 */
    int neighbours, min_area;
} gpuimg_label_params;

typedef struct gpuimg_object {
    double x, y; /* of its centroid */
    int64_t area;
    gpuimg_rect box;
    double mean;
} gpuimg_object;

typedef struct gpuimg_objects {
    gpuimg_object *objects; /* on the host */
    size_t count;
} gpuimg_objects;

gpuimg_label_params gpuimg_label_defaults(void);
int gpuimg_label_check(gpuimg_ctx *cx, const gpuimg_label_params *params);
/* Waits for the GPU. */
int gpuimg_label(gpuimg_ctx *cx, const gpuimg_label_params *params, const gpuimg_image *in, gpuimg_objects *out);
/* Of s32: each pixel's object, counted from 1, or 0. */
int gpuimg_label_image(gpuimg_ctx *cx, const gpuimg_label_params *params, const gpuimg_image *in, gpuimg_image *out);

/* Where a pattern lies in the grey image, as matchTemplate with TM_CCOEFF_NORMED. A large pattern passes through an
 * FFT, so the devices' scores differ in the last digits. Both functions wait for the GPU. */
typedef struct gpuimg_find_params {
    const gpuimg_image *pattern; /* not flat, and with sides of up to GPUIMG_MAX_WINDOW */
    int max_count;               /* 0 for the best alone, or with `min_score` for all */
    double min_score;            /* -INFINITY for none */
} gpuimg_find_params;

typedef struct gpuimg_place {
    int x, y; /* of the pattern's top left corner */
    float score;
} gpuimg_place;

typedef struct gpuimg_places {
    gpuimg_place *places; /* on the host, best first. None lies within half the pattern's size of a better one */
    size_t count;
} gpuimg_places;

gpuimg_find_params gpuimg_find_defaults(void);
int gpuimg_find_check(gpuimg_ctx *cx, const gpuimg_find_params *params);
int gpuimg_find(gpuimg_ctx *cx, const gpuimg_find_params *params, const gpuimg_image *in, gpuimg_places *out);
/* Of f32, for each place where the pattern fits. A flat window scores 0. */
int gpuimg_find_scores(gpuimg_ctx *cx, const gpuimg_find_params *params, const gpuimg_image *in, gpuimg_image *out);

/* Keypoints. They are always on the host, so a function that finds them waits for the GPU. */

typedef struct gpuimg_keypoint {
    float x, y; /* pixel centres are at whole coordinates */
    float size;
    float angle; /* in degrees; -1 where there is none */
    float response;
    int32_t octave;
    int32_t laplacian; /* its sign; 0 where there is none */
} gpuimg_keypoint;

typedef struct gpuimg_keypoints {
    gpuimg_keypoint *points; /* never NULL; freeing it frees the descriptors too */
    size_t count;
    void *descriptors;           /* `descriptor_length` values for each point */
    gpuimg_type descriptor_type; /* u8 or f32 */
    int descriptor_length;       /* 0 for none */
    gpuimg_size image_size;      /* 0 by 0 where it is not known */
    char detector[16];
} gpuimg_keypoints;

/* A keypoint file: a structured array for GPUIMG_NPY, and text for a `format` of 0. The text names `image_name`. */
int gpuimg_encode_keypoints(gpuimg_ctx *cx, const gpuimg_keypoints *keypoints, gpuimg_format format,
                            const char *image_name, gpuimg_bytes *file);
/* Whether the file sets out to be a keypoint file, of either kind. */
bool gpuimg_holds_keypoints(gpuimg_bytes file);
int gpuimg_decode_keypoints(gpuimg_ctx *cx, gpuimg_bytes file, gpuimg_keypoints *keypoints);

/* `in` as RGB of u8, on the host, with the keypoints drawn over it. */
int gpuimg_draw_keypoints(gpuimg_ctx *cx, const gpuimg_keypoints *keypoints, const gpuimg_image *in, gpuimg_image *out);

enum { GPUIMG_SCHARR_APERTURE = -1 };

typedef struct gpuimg_harris_params {
    int block;
    int aperture; /* 1, 3, 5, 7 or GPUIMG_SCHARR_APERTURE */
    double k;
    bool eigenvalue; /* the smaller eigenvalue instead of Harris's response */
    gpuimg_border border;
    /* For corners */
    const gpuimg_image *mask;
    int max_count; /* 0 for all */
    double quality, distance;
    bool subpixel;
} gpuimg_harris_params;

gpuimg_harris_params gpuimg_harris_defaults(void);
int gpuimg_harris_check(gpuimg_ctx *cx, const gpuimg_harris_params *params);
/* The response at each pixel, as f32: cornerHarris or cornerMinEigenVal of the grey image. */
int gpuimg_harris_response(gpuimg_ctx *cx, const gpuimg_harris_params *params, const gpuimg_image *in,
                           gpuimg_image *out);
/* Corners as goodFeaturesToTrack picks them, by falling response, then y, then x. */
int gpuimg_harris(gpuimg_ctx *cx, const gpuimg_harris_params *params, const gpuimg_image *in, gpuimg_keypoints *out);

/* The next four detectors work on the grey image as u8: another type is first scaled from its white to 255.
 * Their keypoints come by falling response, then y, then x. */

typedef struct gpuimg_fast_params {
    const gpuimg_image *mask;
    int threshold;
    bool all; /* no suppression of non-maxima */
} gpuimg_fast_params;

gpuimg_fast_params gpuimg_fast_defaults(void);
int gpuimg_fast_check(gpuimg_ctx *cx, const gpuimg_fast_params *params);
int gpuimg_fast(gpuimg_ctx *cx, const gpuimg_fast_params *params, const gpuimg_image *in, gpuimg_keypoints *out);

typedef enum gpuimg_orb_score { GPUIMG_HARRIS_SCORE, GPUIMG_FAST_SCORE } gpuimg_orb_score;

typedef struct gpuimg_orb_params {
    const gpuimg_image *mask;
    const gpuimg_keypoints *keypoints; /* describe these instead of detecting; not with a mask */
    bool no_descriptors;
    int max_count;
    double scale;
    int levels, first_level;
    int edge, patch;
    int tuple; /* points that one test compares: 2, 3 or 4 */
    gpuimg_orb_score score;
    int threshold;
} gpuimg_orb_params;

gpuimg_orb_params gpuimg_orb_defaults(void);
int gpuimg_orb_check(gpuimg_ctx *cx, const gpuimg_orb_params *params);
int gpuimg_orb(gpuimg_ctx *cx, const gpuimg_orb_params *params, const gpuimg_image *in, gpuimg_keypoints *out);

typedef struct gpuimg_surf_params {
    const gpuimg_image *mask;
    const gpuimg_keypoints *keypoints; /* describe these instead of detecting; not with a mask */
    bool no_descriptors;
    int max_count; /* 0 for all */
    double threshold;
    int octaves, layers;
    bool extended; /* 128 values instead of 64 */
    bool upright;
} gpuimg_surf_params;

/* In a library built without SURF, which is patented, the last two return GPUIMG_USAGE. */
gpuimg_surf_params gpuimg_surf_defaults(void);
int gpuimg_surf_check(gpuimg_ctx *cx, const gpuimg_surf_params *params);
int gpuimg_surf(gpuimg_ctx *cx, const gpuimg_surf_params *params, const gpuimg_image *in, gpuimg_keypoints *out);

typedef struct gpuimg_sift_params {
    const gpuimg_image *mask;
    bool no_descriptors;
    int max_count;      /* 0 for all */
    bool keeps_largest; /* `max_count` goes by size, not by response */
    bool root;          /* RootSIFT */
    int layers;
    double contrast, edge, sigma;
} gpuimg_sift_params;

/* Descriptors are 128 whole numbers from 0 to 255, as f32. A GPU matches them fastest as u8, with GPUIMG_L2. */
gpuimg_sift_params gpuimg_sift_defaults(void);
int gpuimg_sift_check(gpuimg_ctx *cx, const gpuimg_sift_params *params);
int gpuimg_sift(gpuimg_ctx *cx, const gpuimg_sift_params *params, const gpuimg_image *in, gpuimg_keypoints *out);

/* Matching, by brute force and exactly. A set of descriptors is an image of one channel with a descriptor in each row,
 * on the host or the context's device. It may have a height of 0, and then needs no data. */

/* Whether the file is a plain NPY array of two axes, which is read as a set, on the host, even if it has no rows. */
bool gpuimg_holds_descriptors(gpuimg_bytes file);
int gpuimg_decode_descriptors(gpuimg_ctx *cx, gpuimg_bytes file, gpuimg_image *set);

typedef enum gpuimg_norm {
    GPUIMG_DEFAULT_NORM, /* Hamming for u8, else L2 */
    GPUIMG_L2,
    GPUIMG_L1,
    GPUIMG_HAMMING,
    GPUIMG_HAMMING2, /* counts the pairs of bits that differ */
} gpuimg_norm;

typedef struct gpuimg_match_params {
    gpuimg_norm norm;
    int k;         /* the nearest k; 0 for 1, or for all where `radius` is the only test */
    double radius; /* only those nearer than this; INFINITY for no test */
    double ratio;  /* only a nearest that is nearer than this times the second; 0 for no test */
    bool mutual;   /* only a nearest whose own nearest is this query */
} gpuimg_match_params;

typedef struct gpuimg_pair {
    int32_t query, train;
    int32_t image; /* which of the trains */
    float distance;
} gpuimg_pair;

typedef struct gpuimg_pairs {
    gpuimg_pair *pairs; /* on the host; never NULL */
    size_t count;
} gpuimg_pairs;

typedef struct gpuimg_matching {
    const gpuimg_image *query;
    const gpuimg_image *trains; /* taken as one collection */
    /* NULL, or for each train a u8 matrix, queries by trains, that is 0 at forbidden pairs */
    const gpuimg_image *masks;
    int train_count;
    /* The result, by query, then distance, then image, then train */
    gpuimg_pairs found;
} gpuimg_matching;

gpuimg_match_params gpuimg_match_defaults(void);
int gpuimg_match_check(gpuimg_ctx *cx, const gpuimg_match_params *params);
/* Whether two sets, and a mask that may be NULL, go together and with the norm. Looks at their shapes alone. */
int gpuimg_match_check_sets(gpuimg_ctx *cx, const gpuimg_match_params *params, const gpuimg_image *query,
                            const gpuimg_image *train, const gpuimg_image *mask);
/* All the jobs succeed or none does. On a GPU they share launches, so give it a hundred small ones at a time. */
int gpuimg_match(gpuimg_ctx *cx, const gpuimg_match_params *params, gpuimg_matching *jobs, size_t count);

/* The next three functions take matches with the keypoints whose descriptors were matched, and trust their indices. */

typedef struct gpuimg_homography {
    bool found;
    double h[9]; /* row after row, from the query's positions to the train's; the last is 1 */
} gpuimg_homography;

/* Fits by RANSAC, with a fixed seed, and leaves only the inliers in `matches`. A fit with fewer than `min_points`
 * different train points, or that mirrors or folds the query's outline, is not found and leaves none.
 * The matches are all of one train. */
int gpuimg_fit_homography(gpuimg_ctx *cx, const gpuimg_keypoints *query, const gpuimg_keypoints *train, int min_points,
                          gpuimg_pairs *matches, gpuimg_homography *fit);

/* The rows of a match file, without its header. Positions are printed if `query` is not NULL; `trains` is then indexed
 * by each pair's `image`. */
int gpuimg_encode_pairs(gpuimg_ctx *cx, gpuimg_pairs matches, const gpuimg_keypoints *query,
                        const gpuimg_keypoints *trains, gpuimg_bytes *text);

/* A picture and what was found in it. */
typedef struct gpuimg_view {
    const gpuimg_image *image;
    const gpuimg_keypoints *keypoints;
} gpuimg_view;

/* The two pictures side by side, as RGB of u8 on the host, with the matches and, unless `fit` is NULL, the query's
 * outline in the train. A far smaller picture is enlarged. Every match gets two dots, and up to 100 a line. */
int gpuimg_draw_matches(gpuimg_ctx *cx, gpuimg_view query, gpuimg_view train, gpuimg_pairs matches,
                        const gpuimg_homography *fit, gpuimg_image *out);

/* Fourier transforms. What passes through one is the same on every run, but differs between the devices in the last
 * digits. A GPU needs cuFFT, which is loaded at the first use, and the CPU a library built with FFTW. */

typedef struct gpuimg_fft_params {
    bool inverse; /* scaled by 1 / (width * height); its real part */
    bool half;    /* the spectrum has only the columns of frequencies 0 to width / 2 */
    /* Forwards */
    bool hann;
    const gpuimg_image *gain; /* a picture of the image's size, laid out as `picture` is; white is 1 */
    bool picture;             /* log(1 + |F|) as u8, with frequency 0 in the middle, instead of the spectrum */
    /* Backwards */
    int width; /* of the result, from a half spectrum; 0 for the even one */
    gpuimg_type type;
} gpuimg_fft_params;

gpuimg_fft_params gpuimg_fft_defaults(void);
int gpuimg_fft_check(gpuimg_ctx *cx, const gpuimg_fft_params *params);
/* Transforms each channel but alpha. A stack is one batch. */
int gpuimg_fft(gpuimg_ctx *cx, const gpuimg_fft_params *params, const gpuimg_image *in, gpuimg_image *out);

/* Stacking, phase correlation and tracking follow a sequence of frames of one size. Their state is memory of the
 * context that opened them: use them through that context, one thread at a time, and close them before it is reset. A
 * frame that is refused leaves the state as it was. */

typedef enum gpuimg_stack_op {
    GPUIMG_STACK_MEAN,
    GPUIMG_STACK_MEDIAN, /* the only one that keeps the frames; of an even count, the mean of the middle two */
    GPUIMG_STACK_MIN,
    GPUIMG_STACK_MAX,
} gpuimg_stack_op;

typedef struct gpuimg_stack_params {
    gpuimg_stack_op op;
    gpuimg_type type;
} gpuimg_stack_params;

typedef struct gpuimg_stacker gpuimg_stacker;

gpuimg_stack_params gpuimg_stack_defaults(void);
int gpuimg_stack_check(gpuimg_ctx *cx, const gpuimg_stack_params *params);
int gpuimg_stack_open(gpuimg_ctx *cx, const gpuimg_stack_params *params, const gpuimg_image *first,
                      gpuimg_stacker **stacker);
/* The frame has the first one's size, channels and type. */
int gpuimg_stack_next(gpuimg_ctx *cx, gpuimg_stacker *stacker, const gpuimg_image *frame);
/* Of the frames so far, sample by sample. */
int gpuimg_stack_result(gpuimg_ctx *cx, const gpuimg_stacker *stacker, gpuimg_image *out);
void gpuimg_stack_close(gpuimg_ctx *cx, gpuimg_stacker *stacker);

typedef struct gpuimg_register_params {
    bool hann;
    bool chained; /* measure each frame from the one before, and add up the shifts */
} gpuimg_register_params;

typedef struct gpuimg_shift {
    double dx, dy; /* of the frame's content from the reference's */
    double response;
} gpuimg_shift;

typedef struct gpuimg_registrar gpuimg_registrar;

gpuimg_register_params gpuimg_register_defaults(void);
int gpuimg_register_open(gpuimg_ctx *cx, const gpuimg_register_params *params, const gpuimg_image *reference,
                         gpuimg_registrar **registrar);
int gpuimg_register_next(gpuimg_ctx *cx, gpuimg_registrar *registrar, const gpuimg_image *frame, gpuimg_shift *shift);
void gpuimg_register_close(gpuimg_ctx *cx, gpuimg_registrar *registrar);

typedef struct gpuimg_box {
    double x, y, width, height; /* x and y are its top left corner */
} gpuimg_box;

typedef struct gpuimg_track_params {
    gpuimg_box box; /* in the first frame */
} gpuimg_track_params;

typedef struct gpuimg_sighting {
    gpuimg_box box;
    double peak; /* how like the target it looks: near 1 for a sure one, and below 0.25 while it is lost */
} gpuimg_sighting;

typedef struct gpuimg_tracker gpuimg_tracker;

gpuimg_track_params gpuimg_track_defaults(void);
int gpuimg_track_check(gpuimg_ctx *cx, const gpuimg_track_params *params);
int gpuimg_track_open(gpuimg_ctx *cx, const gpuimg_track_params *params, const gpuimg_image *first,
                      gpuimg_tracker **tracker);
int gpuimg_track_next(gpuimg_ctx *cx, gpuimg_tracker *tracker, const gpuimg_image *frame, gpuimg_sighting *sighting);
void gpuimg_track_close(gpuimg_ctx *cx, gpuimg_tracker *tracker);

/* `in` as RGB of u8, on the host, with the box or the boxes drawn over it. */
int gpuimg_draw_box(gpuimg_ctx *cx, gpuimg_box box, const gpuimg_image *in, gpuimg_image *out);
int gpuimg_draw_boxes(gpuimg_ctx *cx, const gpuimg_box *boxes, size_t count, const gpuimg_image *in, gpuimg_image *out);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
