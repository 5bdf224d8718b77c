/* Keypoints as text: a signature with a version, a line of properties, and a row a point. */
#include "keyfile.h"
#include "private/escape.h"
#include "text.h"

#include <stdio.h>

#define SIGNATURE "gpuimg keypoints"
enum { VERSION = 1 };

/* A part of a comment. */
struct words {
    const uint8_t *at, *end;
};

static bool take(struct words *words, const char *prefix)
{
    const uint8_t *at = gi_skip_blanks(words->at, words->end);
    if (!gi_take_prefix(&at, words->end, prefix))
        return false;
    words->at = at;
    return true;
}

/* Up to the next blank, or the separators with which a spreadsheet pads the line. */
static struct words take_word(struct words *words)
{
    struct words word = {.at = gi_skip_blanks(words->at, words->end)};
    for (word.end = word.at; word.end < words->end && *word.end && !gi_is_separator(*word.end);)
        word.end++;
    words->at = word.end + (word.end < words->end);
    return word;
}

/* -1 unless the word is a whole number from 0 to `highest`. */
static int whole_number(struct words word, int highest)
{
    double value = -1;
    bool valid = gi_scan_number(word.at, word.end, &value) == word.end && value >= 0 && value <= highest;
    return valid && (int)value == value ? (int)value : -1;
}

/* Whether the current line is a comment that starts with `prefix`, and what follows that. */
static bool comment_starts(const struct gi_lines *lines, const char *prefix, struct words *rest)
{
    *rest = (struct words){lines->at, lines->end};
    return take(rest, "#") && take(rest, prefix);
}

/* Only blank lines and comments may come before it. */
static bool find_signature(struct gi_lines *lines, struct words *version)
{
    while (gi_next_line(lines)) {
        if (comment_starts(lines, SIGNATURE, version))
            return true;
        if (lines->at < lines->end && *lines->at != '#')
            break;
    }
    return false;
}

bool gi_holds_keypoint_text(gpuimg_bytes file)
{
    struct gi_lines lines = gi_lines(file);
    return find_signature(&lines, &(struct words){0});
}

static bool parse_descriptor(struct words word, gpuimg_keypoints *set)
{
    if (take(&word, "none"))
        return word.at == word.end;
    if (take(&word, "f32x"))
        set->descriptor_type = GPUIMG_F32;
    else if (take(&word, "u8x"))
        set->descriptor_type = GPUIMG_U8;
    else
        return false;
    set->descriptor_length = whole_number(word, GI_MAX_DESCRIPTOR);
    return set->descriptor_length > 0;
}

/* Unknown properties are passed over, so that more can be added without a new version. */
static int read_properties(gpuimg_ctx *cx, const struct gi_lines *lines, gpuimg_keypoints *set)
{
    struct words rest = {lines->at + 1, lines->end};
    while (rest.at < rest.end && !take(&rest, "image=")) {
        struct words word = take_word(&rest);
        if (take(&word, "detector="))
            memcpy(set->detector, word.at, GI_MIN((size_t)(word.end - word.at), sizeof set->detector - 1));
        else if (take(&word, "width="))
            set->image_size.width = whole_number(word, GI_MAX_SIDE);
        else if (take(&word, "height="))
            set->image_size.height = whole_number(word, GI_MAX_SIDE);
        else if (take(&word, "descriptor=") && !parse_descriptor(word, set))
            return gi_fail(cx, GPUIMG_INPUT,
                           "line %zu: the descriptor is of an unknown kind; use none, f32xN or u8xN, with N up to %d",
                           lines->number, GI_MAX_DESCRIPTOR);
    }
    if (set->image_size.width < 0 || set->image_size.height < 0)
        return gi_fail(cx, GPUIMG_INPUT, "line %zu: the width or height is wrong; give whole pixels, or 0 if unknown",
                       lines->number);
    return GPUIMG_OK;
}

/* Leaves `lines` at the properties. */
static int read_header(gpuimg_ctx *cx, struct gi_lines *lines, gpuimg_keypoints *set)
{
    struct words rest;
    if (!find_signature(lines, &rest))
        return gi_fail(cx, GPUIMG_INPUT,
                       "line 1: this is not a keypoint file; that is UTF-8 text that starts with '# " SIGNATURE " %d'",
                       VERSION);
    if (whole_number(take_word(&rest), INT32_MAX) != VERSION)
        return gi_fail(cx, GPUIMG_INPUT,
                       "line %zu: the keypoint file is not of version %d, which this gpuimg reads; use a newer gpuimg",
                       lines->number, VERSION);
    size_t expected = lines->number + 1;
    while (gi_next_line(lines) && (lines->at == lines->end || *lines->at == '#'))
        if (comment_starts(lines, "detector=", &rest) || comment_starts(lines, "descriptor=", &rest))
            return read_properties(cx, lines, set);
    return gi_fail(cx, GPUIMG_INPUT,
                   "line %zu: the header is incomplete; add a line such as '# detector=harris descriptor=none'",
                   expected);
}

int gi_decode_keypoint_text(gpuimg_ctx *cx, gpuimg_bytes file, gpuimg_keypoints *set)
{
    struct gi_lines lines = gi_lines(file);
    GI_TRY(read_header(cx, &lines, set));
    int columns = GI_POINT_COLUMNS + set->descriptor_length;
    set->count = file.size / 2 / columns + 1; /* a number and its separator take two bytes at least */
    GI_TRY(gi_alloc_keypoints(cx, set));
    double *row = gpuimg_malloc(cx, columns * sizeof *row);
    if (!row)
        return cx->status;
    for (set->count = 0; gi_next_line(&lines);) {
        int count;
        /* Anywhere in the line, since the first file may lack its last line break. */
        const uint8_t *comment = memchr(lines.at, '#', lines.end - lines.at);
        if (comment && take(&(struct words){comment + 1, lines.end}, SIGNATURE))
            return gi_fail(cx, GPUIMG_INPUT, "line %zu: " GI_SEVERAL_RESULTS, lines.number);
        GI_TRY(gi_read_row(cx, &lines, row, columns, &count));
        if (!count)
            continue;
        if (count != columns)
            return gi_fail(
                cx, GPUIMG_INPUT,
                "line %zu has %s%d numbers where the header calls for %d; mend the row, or make the file again",
                lines.number, count > columns ? "more than " : "", GI_MIN(count, columns), columns);
        GI_TRY(gi_store_keypoint(cx, set, set->count++, row, "line", lines.number));
    }
    return GPUIMG_OK;
}

static char *print_header(char *to, const gpuimg_keypoints *set, const char *image_name)
{
    to += sprintf(to, "# " SIGNATURE " %d\n# detector=", VERSION);
    to = gi_print_escaped(to, set->detector, strnlen(set->detector, sizeof set->detector));
    if (set->descriptor_length)
        to += sprintf(to, " descriptor=%sx%d", gpuimg_type_name(set->descriptor_type), set->descriptor_length);
    else
        to = stpcpy(to, " descriptor=none");
    to += sprintf(to, " width=%d height=%d image=", set->image_size.width, set->image_size.height);
    to = gi_print_escaped(to, image_name, strlen(image_name));
    return stpcpy(to, "\n# x y size angle response octave laplacian descriptor...\n");
}

/* Without branches, since the number of digits is as good as random. */
static char *print_byte(char *to, unsigned byte)
{
    uint32_t digits = 0x303030 | byte / 100 | byte / 10 % 10 << 8 | byte % 10 << 16;
    int zeros = (byte < 100) + (byte < 10);
    digits >>= 8 * zeros;
    memcpy(to, &digits, sizeof digits);
    return to + 3 - zeros;
}

/* All of SIFT's values take the short way. */
static char *print_value(char *to, float value)
{
    const bool is_byte = fabsf(value) <= UINT8_MAX && (float)(uint8_t)(int)value == value;
    return is_byte ? print_byte(to, (unsigned)value) : gi_print_float(to, value);
}

char *gi_print_descriptor(char *to, const gpuimg_keypoints *set, size_t index)
{
    const void *values = set->descriptors;
    const bool are_bytes = set->descriptor_type == GPUIMG_U8;
    for (size_t i = index * set->descriptor_length, end = i + set->descriptor_length; i < end; i++) {
        *to++ = ' ';
        to = are_bytes ? print_byte(to, ((const uint8_t *)values)[i]) : print_value(to, ((const float *)values)[i]);
    }
    return to;
}

static char *print_row(char *to, const gpuimg_keypoints *set, size_t index)
{
    const gpuimg_keypoint *point = &set->points[index];
    const float floats[GI_FLOAT_COLUMNS] = {point->x, point->y, point->size, point->angle, point->response};
    for (int i = 0; i < GI_FLOAT_COLUMNS; i++) {
        to = gi_print_float(to, floats[i]);
        *to++ = ' ';
    }
    to = gi_print_int(to, point->octave);
    *to++ = ' ';
    to = gi_print_int(to, point->laplacian);
    to = gi_print_descriptor(to, set, index);
    *to++ = '\n';
    return to;
}

int gi_encode_keypoint_text(gpuimg_ctx *cx, const gpuimg_keypoints *set, const char *image_name, struct gi_output *out)
{
    enum { HEADER_ROOM = 512, USUAL_POINT = 64, USUAL_PER_BYTE = 4 };
    size_t row_room = (size_t)(GI_POINT_COLUMNS + set->descriptor_length) * GI_NUMBER_ROOM;
    size_t usual_row = USUAL_POINT + USUAL_PER_BYTE * gi_descriptor_size(set);
    GI_TRY(gi_reserve(cx, out, HEADER_ROOM + 4 * strlen(image_name) + set->count * usual_row + row_room));
    out->size = print_header((char *)out->data, set, image_name) - (char *)out->data;
    for (size_t i = 0; i < set->count; i++) {
        GI_TRY(gi_reserve(cx, out, row_room));
        out->size = print_row((char *)out->data + out->size, set, i) - (char *)out->data;
    }
    return GPUIMG_OK;
}
