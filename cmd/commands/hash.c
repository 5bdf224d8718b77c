#include "../chain/command.h"
#include "../report.h"
#include "private/hashes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct hash_params {
    int bits; /* NO_PAIRS without -r */
};

enum { NO_PAIRS = -1 };

#define PARAM(name) MEMBER(struct hash_params, name)

static const struct option_spec options[] = {
    {'r', INTEGER, "BITS", PARAM(bits), "list the pairs whose hashes differ in at most BITS; try 6", .min = 0,
     .max = 64},
    {'l', RECORDS, "FILE", .member = "list",
     "with -r, read the hashes that an earlier run wrote, and no images (- is stdin)"},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(struct hash_params *)params = (struct hash_params){.bits = NO_PAIRS};
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 2.5;
}

static int process_many(gpuimg_ctx *cx, UNUSED const void *params, struct flow *flows, size_t count)
{
    gpuimg_image *images = images_of(flows, count);
    uint64_t *hashes = must(calloc(count, sizeof *hashes));
    const int status = gi_hash_images(cx, images, count, hashes);
    for (size_t i = 0; !status && i < count; i++)
        flows[i].out.text = row_about(flows[i].origin.path, "%016" PRIx64, hashes[i]);
    free(hashes);
    free(images);
    return status;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    return process_many(cx, params, flow, 1);
}

/* The pairs. An image's record is its row, and the state is all the rows so far. */

struct rows {
    uint8_t *text;
    size_t size, capacity, count;
};

static bool finds_pairs(const void *params)
{
    return ((const struct hash_params *)params)->bits != NO_PAIRS;
}

static void add_rows(void *state, gpuimg_bytes text)
{
    struct rows *rows = state;
    if (rows->size + text.size >= rows->capacity) {
        rows->capacity = 2 * rows->size + text.size + 1;
        rows->text = must(realloc(rows->text, rows->capacity));
    }
    memcpy(rows->text + rows->size, text.data, text.size);
    rows->size += text.size;
    for (size_t i = 0; i < text.size; i++)
        rows->count += text.data[i] == '\n';
}

static double core_seconds(const void *state)
{
    const double count = (double)((const struct rows *)state)->count, each_pair = 2e-9;
    return count * count / 2 * each_pair;
}

struct printer {
    const gpuimg_bytes *names;
    FILE *table;
};

static bool print_pair(void *owner, size_t first, size_t second, int distance)
{
    const struct printer *printer = owner;
    const gpuimg_bytes a = printer->names[first], b = printer->names[second];
    return fprintf(printer->table, "%d\t%.*s\t%.*s\n", distance, (int)a.size, a.data, (int)b.size, b.data) >= 0 &&
           !ferror(printer->table);
}

static int print_pairs(gpuimg_ctx *cx, const void *params, void *state, FILE *table)
{
    const struct rows *rows = state;
    struct gi_hash_list list;
    int status = gi_parse_hashes(cx, (gpuimg_bytes){rows->text, rows->size}, &list);
    if (!status)
        status = gi_pair_hashes(cx, list.hashes, list.count, ((const struct hash_params *)params)->bits, print_pair,
                                &(struct printer){list.names, table});
    gpuimg_free(cx, list.hashes);
    return status;
}

const struct command hash_command = {
    .name = "hash",
    .summary = "print each image's perceptual hash, or find duplicates",
    .description = "Prints a row 'hash file' for each image. The hash is ImageHash's phash, in 16\n"
                   "hexadecimal digits, and pictures that look alike differ in few of its bits.\n"
                   "With -r, prints each such pair instead, with tabs between the fields:\n"
                   "  distance first second\n",
    .examples = "  gpuimg hash -r 6 -R photos\n"
                "  gpuimg hash shards/*.tar -o hashes.txt && gpuimg hash -r 4 -l hashes.txt\n",
    .options = options,
    .params_size = sizeof(struct hash_params),
    .defaults = defaults,
    .gives = VALUE_TEXT,
    .flags = EXACT,
    .forecast = forecast,
    .process = process,
    .process_many = process_many,
    .summing_up = &(const struct summing_up){.is_wanted = finds_pairs,
                                             .state_size = sizeof(struct rows),
                                             .add = add_rows,
                                             .core_seconds = core_seconds,
                                             .write = print_pairs},
};
