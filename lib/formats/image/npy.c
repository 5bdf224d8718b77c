/* Images and sets of descriptors as NumPy's array files. */
#include "formats/npy_header.h"
#include "formats/pages.h"
#include "private/inputs.h"

#include <ctype.h>
#include <stdio.h>

static const char *const type_codes[] = {
    [GPUIMG_U8] = "u1",  [GPUIMG_S8] = "i1",  [GPUIMG_U16] = "u2", [GPUIMG_S16] = "i2",
    [GPUIMG_S32] = "i4", [GPUIMG_F32] = "f4", [GPUIMG_F64] = "f8", [GPUIMG_C64] = "c8",
};

static bool recognizes(struct gi_source *source)
{
    return gi_matches(source, 0, GI_NPY_MAGIC);
}

static int refuse_type(gpuimg_ctx *cx, gpuimg_bytes descr)
{
    static const struct {
        const char *code, *name;
    } known[] = {{"b1", "bool"},    {"i8", "int64"},       {"u4", "uint32"}, {"u8", "uint64"},
                 {"f2", "float16"}, {"c16", "complex128"}, {"O", "object"}};
    char code[16] = "";
    for (size_t i = 1, size = 0; i + 1 < descr.size && size + 1 < sizeof code; i++)
        if (descr.data[i] < 0x80 && isalnum(descr.data[i]))
            code[size++] = (char)descr.data[i];
    const char *name = gi_npy_is_list(descr) ? "record" : code;
    for (size_t i = 0; i < GI_COUNT(known); i++)
        if (!strcmp(name, known[i].code))
            name = known[i].name;
    return gi_fail(cx, GPUIMG_INPUT,
                   "NPY arrays of type %s are not read; use astype to make it uint8, int8, uint16, int16, int32, "
                   "float32, float64 or complex64",
                   name);
}

/* `unit` is the size of the groups of bytes that must be reversed. */
static int find_type(gpuimg_ctx *cx, gpuimg_bytes descr, gpuimg_type *type, int *unit)
{
    int order = descr.size > 1 ? descr.data[1] : 0;
    size_t skip = order == '<' || order == '>' || order == '|' || order == '=';
    for (*type = GPUIMG_U8; *type <= GPUIMG_C64; ++*type)
        if (!gi_npy_is_list(descr) &&
            gi_npy_is_string((gpuimg_bytes){descr.data + skip, descr.size - skip}, type_codes[*type])) {
            *unit = order == '>' ? gi_type_size(*type == GPUIMG_C64 ? GPUIMG_F32 : *type) : 1;
            return GPUIMG_OK;
        }
    return refuse_type(cx, descr);
}

struct array {
    struct gi_npy_header header;
    gpuimg_image shape;
    int swap_unit;
    uint64_t count; /* of the pictures in it */
    size_t end;
};

/* The shape is that of all the pictures, or of one. */
static int describe(gpuimg_ctx *cx, struct gi_source *source, bool is_paged, struct array *array)
{
    const struct gi_npy_header *header = &array->header;
    gpuimg_type type;
    GI_TRY(gi_npy_read_header(cx, source, &array->header));
    GI_TRY(find_type(cx, header->descr, &type, &array->swap_unit));
    if (header->axes < 2 || header->axes > 4)
        return gi_fail(cx, GPUIMG_INPUT, "the NPY array has %d ax%cs; reshape it to (H, W), (H, W, C) or (N, H, W, C)",
                       header->axes, header->axes == 1 ? 'i' : 'e');
    bool stack = header->axes == 4;
    const uint64_t *picture = header->shape + stack;
    array->count = stack ? header->shape[0] : 1;
    const uint64_t count = is_paged && array->count ? 1 : array->count;
    uint64_t rows, size;
    if (__builtin_mul_overflow(count, picture[0], &rows))
        rows = UINT64_MAX;
    GI_TRY(gi_set_shape(cx, picture[1], rows, header->axes > 2 ? picture[2] : 1, type, &array->shape));
    array->shape.height = (int)picture[0];
    array->shape.count = (int)count;
    if (__builtin_mul_overflow(array->count, picture[0] * gi_row_size(&array->shape), &size) || size > INT64_MAX)
        return gi_refuse_cut(cx, "NPY");
    array->end = header->size + size;
    return GPUIMG_OK;
}

bool gi_npy_is_image(gpuimg_ctx *cx, gpuimg_bytes head)
{
    struct gi_npy_header header;
    gpuimg_type type;
    int unit;
    if (gi_npy_read_header(cx, &(struct gi_source){.data = head.data, .size = head.size}, &header))
        return true;
    bool is_image = header.axes >= 2 && header.axes <= GI_NPY_MAX_AXES && !find_type(cx, header.descr, &type, &unit);
    for (int axis = 0; is_image && axis < header.axes; axis++)
        is_image = header.shape[axis] > 0;
    return is_image;
}

static int open_file(gpuimg_ctx *cx, struct gi_decoding *job, struct array *array)
{
    struct gi_source source = gi_page_source(job);
    GI_TRY(describe(cx, &source, job->page, array));
    job->image = array->shape;
    if (array->end > gi_file_size(job) - (job->page ? job->page->offset : 0))
        return gi_refuse_cut(cx, "NPY");
    return gi_look_for_series(job, array->end);
}

static int probe(gpuimg_ctx *cx, struct gi_decoding *job)
{
    return open_file(cx, job, &(struct array){0});
}

static int list_pages(gpuimg_ctx *cx, struct gi_pages *pages)
{
    struct gi_page page = {0};
    struct gi_decoding job = pages->file;
    job.page = &page;
    do {
        struct array array = {0};
        GI_TRY(open_file(cx, &job, &array));
        GI_TRY(gi_add_pages(cx, pages, page.offset, array.count));
        page.offset = gi_next_in_series(&job, page.offset + array.end);
    } while (page.offset);
    return GPUIMG_OK;
}

/* In Fortran order the picture varies fastest, then y, then x, then the channel. The file has `count` pictures. */
static void gather_fortran(const gpuimg_image *image, const uint8_t *samples, size_t count)
{
    enum { BAND = 64 }; /* rows that stay in the cache while they are filled column by column */
    int size = gi_type_size(image->type);
    size_t down = count * size, across = down * image->height, plane = across * image->width;
    for (int n = 0; n < image->count; n++)
        for (int top = 0; top < image->height; top += BAND) {
            char *to = gi_row(image, n * image->height + top);
            const uint8_t *from = samples + (size_t)n * size + top * down;
            for (int x = 0; x < image->width; x++)
                for (int c = 0; c < image->channels; c++, to += size)
                    gi_copy_spaced(to, (ptrdiff_t)image->stride, from + x * across + c * plane, (ptrdiff_t)down,
                                   GI_MIN(BAND, image->height - top), size);
        }
}

static int decode(gpuimg_ctx *cx, struct gi_decoding *job)
{
    struct array array = {0};
    GI_TRY(open_file(cx, job, &array));
    gpuimg_image *image = &job->image;
    GI_TRY(gpuimg_alloc(cx, image));
    const size_t row_size = gi_row_size(image);
    const size_t picture_step =
        array.header.fortran_order ? (size_t)gi_type_size(image->type) : row_size * image->height;
    const uint8_t *samples =
        gi_page_source(job).data + array.header.size + (job->page ? job->page->index : 0) * picture_step;
    if (array.header.fortran_order)
        gather_fortran(image, samples, array.count);
    for (int y = 0; y < image->height * image->count; y++) {
        uint8_t *row = gi_row(image, y);
        gi_copy_swapped(row, array.header.fortran_order ? row : samples + y * row_size, row_size, array.swap_unit);
    }
    return GPUIMG_OK;
}

static bool is_matrix(gpuimg_ctx *cx, gpuimg_bytes file, struct gi_npy_header *header)
{
    struct gi_source source = {.data = file.data, .size = file.size};
    return recognizes(&source) && !gi_npy_read_header(cx, &source, header) && !gi_npy_is_list(header->descr) &&
           header->axes == 2;
}

bool gpuimg_holds_descriptors(gpuimg_bytes file)
{
    return is_matrix(&(gpuimg_ctx){0}, file, &(struct gi_npy_header){0});
}

int gpuimg_decode_descriptors(gpuimg_ctx *cx, gpuimg_bytes file, gpuimg_image *set)
{
    struct gi_npy_header header;
    *set = (gpuimg_image){0};
    if (!is_matrix(cx, file, &header))
        return gi_fail(cx, GPUIMG_INPUT, "the content is not an NPY array of two axes; save a descriptor in each row");
    if (!header.shape[1])
        return gi_fail(cx, GPUIMG_INPUT, "the descriptors have no values; save an array of at least one column");
    if (header.shape[0]) {
        struct gi_decoding job = {.file = file, .format = GPUIMG_NPY};
        GI_TRY(decode(cx, &job));
        *set = job.image;
        return GPUIMG_OK;
    }
    gpuimg_type type;
    GI_TRY(find_type(cx, header.descr, &type, &(int){0}));
    GI_TRY(gi_set_shape(cx, header.shape[1], 1, 1, type, set));
    set->height = 0;
    return GPUIMG_OK;
}

/* Returns its size, which is the same for every image. */
static size_t make_header(char header[GI_NPY_HEADER_ROOM], const gpuimg_image *image)
{
    char descr[8], shape[56];
    if (image->count > 1)
        snprintf(shape, sizeof shape, "%d, %d, %d, %d", image->count, image->height, image->width, image->channels);
    else if (image->channels > 1)
        snprintf(shape, sizeof shape, "%d, %d, %d", image->height, image->width, image->channels);
    else
        snprintf(shape, sizeof shape, "%d, %d", image->height, image->width);
    snprintf(descr, sizeof descr, "'%c%.2s'", gi_type_size(image->type) == 1 ? '|' : '<', type_codes[image->type]);
    return gi_npy_write_header(header, descr, shape);
}

static int encode(gpuimg_ctx *cx, const struct gi_encoding *job, struct gi_output *out)
{
    char header[GI_NPY_HEADER_ROOM];
    return gi_write_raw(cx, header, make_header(header, &job->image), &job->image, 1, out);
}

static int join(gpuimg_ctx *cx, struct gi_joined_file *joined, gpuimg_bytes file)
{
    struct array array = {0};
    GI_TRY(describe(cx, &(struct gi_source){.data = file.data, .size = file.size}, true, &array));
    gpuimg_image *whole = &joined->shape, next = array.shape;
    if (joined->count && (next.width != whole->width || next.height != whole->height ||
                          next.channels != whole->channels || next.type != whole->type))
        return gi_fail(cx, GPUIMG_INPUT,
                       "it is %dx%dx%d %s, and the array's first image is %dx%dx%d %s; bring them to one shape with "
                       "'convert -C 3 -r WxH -t TYPE', or write to a directory",
                       next.width, next.height, next.channels, gpuimg_type_name(next.type), whole->width, whole->height,
                       whole->channels, gpuimg_type_name(whole->type));
    if (array.count > (uint64_t)(INT32_MAX - whole->count))
        return gi_fail(cx, GPUIMG_INPUT, "the array is full, at 2^31 images; write the rest to another");
    next.count = whole->count + (int)array.count;
    *whole = next;
    char header[GI_NPY_HEADER_ROOM];
    GI_TRY(gi_write_joined(cx, joined, 0, (gpuimg_bytes){(uint8_t *)header, make_header(header, whole)}));
    return gi_write_joined(cx, joined, joined->size,
                           (gpuimg_bytes){file.data + array.header.size, file.size - array.header.size});
}

static size_t measure(gpuimg_ctx *cx, struct gi_source *source)
{
    struct array array = {0};
    return describe(cx, source, false, &array) ? array.header.size : array.end;
}

const struct gi_codec gi_npy = {
    .format = {.id = GPUIMG_NPY,
               .name = "npy",
               .title = "NPY",
               .extensions = {"npy"},
               .is_written = true,
               .holds = {.types = ~0U, .channels = GI_MAX_SIDE, .alpha = true, .side = GI_MAX_SIDE, .stacks = true},
               .becomes = {GPUIMG_NPY},
               .has_pages = true,
               .is_joined = true},
    .is_raw = true,
    .recognizes = recognizes,
    .probe = probe,
    .decode = decode,
    .encode = encode,
    .measure = measure,
    .list_pages = list_pages,
    .join = join,
};
