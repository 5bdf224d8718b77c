/* The rows that `hash` writes: 16 hexadecimal digits, a space, and a name to the end of the line. */
#include "context.h"
#include "private/hashes.h"
#include "text.h"

enum { DIGITS = 16 };

static int digit_value(uint8_t character)
{
    const int letter = (character | 0x20) - 'a';
    return character >= '0' && character <= '9' ? character - '0' : letter >= 0 && letter < 6 ? 10 + letter : -1;
}

/* A name is printed as it is, so it must be as escaped as we leave it. */
static bool parse_row(gpuimg_bytes row, uint64_t *hash, gpuimg_bytes *name)
{
    if (row.size < DIGITS + 2 || row.data[DIGITS] != ' ')
        return false;
    *hash = 0;
    for (int i = 0; i < DIGITS; i++) {
        if (digit_value(row.data[i]) < 0)
            return false;
        *hash = *hash << 4 | (uint64_t)digit_value(row.data[i]);
    }
    *name = (gpuimg_bytes){row.data + DIGITS + 1, row.size - DIGITS - 1};
    for (size_t i = 0; i < name->size; i++)
        if (name->data[i] < ' ' || name->data[i] == 0x7f)
            return false;
    return true;
}

int gi_parse_hashes(gpuimg_ctx *cx, gpuimg_bytes text, struct gi_hash_list *list)
{
    *list = (struct gi_hash_list){0};
    size_t most = 0, count = 0;
    for (struct gi_lines lines = gi_lines(text); gi_next_line(&lines);)
        most += lines.at < lines.end;
    uint64_t *hashes = gpuimg_malloc(cx, (most + 1) * (sizeof *hashes + sizeof *list->names));
    if (!hashes)
        return cx->status;
    gpuimg_bytes *names = (gpuimg_bytes *)(hashes + most);
    for (struct gi_lines lines = gi_lines(text); gi_next_line(&lines);) {
        const gpuimg_bytes line = {lines.at, (size_t)(lines.end - lines.at)};
        if (line.size && !parse_row(line, &hashes[count], &names[count])) {
            gpuimg_free(cx, hashes);
            return gi_fail(cx, GPUIMG_INPUT,
                           "line %zu is not 16 hexadecimal digits, a space and a name; give the rows of 'gpuimg hash'",
                           lines.number);
        }
        count += line.size > 0;
    }
    *list = (struct gi_hash_list){count, hashes, names};
    return GPUIMG_OK;
}
