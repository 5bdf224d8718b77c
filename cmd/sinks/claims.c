#include "claims.h"

#include "../names.h"
#include "../report.h"
#include "naming.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct stem {
    struct input *input;
    size_t length;
};

static int by_stem(const void *first, const void *second)
{
    const struct stem *a = first, *b = second;
    int order = memcmp(input_name(a->input), input_name(b->input), MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void claim_by_name(struct sink *sink, const struct inputs *inputs)
{
    struct input *sorted = duplicate(inputs->list, inputs->count * sizeof *sorted);
    sort_inputs(sorted, inputs->count);
    for (const struct input *input = sorted; input < sorted + inputs->count; input++) {
        if (input->is_contested && !input->is_stream && !input->is_archive) {
            char *expected = expected_output_path(sink, input_name(input));
            claim_output(sink, expected, input->path);
            free(expected);
        }
    }
    free(sorted);
}

bool yields_its_output(const char *path)
{
    return format_of_name(path) && gi_format(format_of_name(path))->yields;
}

/* Among inputs of one stem, those that do not yield get their names before any that does. */
static void claim_before_yielding(struct sinks *sinks, const struct stem *stems, size_t count)
{
    struct input *firm = must(calloc(count, sizeof *firm));
    size_t firm_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!yields_its_output(stems[i].input->path))
            firm[firm_count++] = *stems[i].input;
    const bool has_both = firm_count > 0 && firm_count < count;
    for (struct sink *sink = sinks->list; has_both && sink < sinks->list + sinks->count; sink++)
        if (names_its_products(sink))
            claim_by_name(sink, &(struct inputs){.list = firm, .count = firm_count});
    free(firm);
}

/* Of archives with one name, an output directory takes the first by path. */
static void refuse_later_archives(const struct sinks *sinks, const struct stem *stems, size_t count)
{
    struct input *first = NULL;
    for (size_t i = 0; i < count && count_sinks(sinks, TO_DIRECTORY); i++) {
        struct input *input = stems[i].input;
        if (!input->is_archive || input->refusal)
            continue;
        const bool is_earlier = !first || strcmp(input->path, first->path) < 0;
        if (first)
            (is_earlier ? first : input)->refusal = NAME_IS_TAKEN;
        first = is_earlier ? input : first;
    }
}

/* The pages of NAME.gif become NAME-0000.png and so on, which another input may be called. `stems` are sorted. */
static bool mark_rivals_of_pages(const struct stem *stems, size_t count)
{
    enum { LEAST_DIGITS = 4 };
    bool has_rivals = false;
    for (const struct stem *numbered = stems; numbered < stems + count; numbered++) {
        const char *name = input_name(numbered->input), *dash = memrchr(name, '-', numbered->length);
        const size_t digits = dash ? (size_t)(name + numbered->length - dash - 1) : 0;
        if (digits < LEAST_DIGITS || strspn(dash + 1, "0123456789") < digits)
            continue;
        const struct stem *paged =
            bsearch(&(struct stem){numbered->input, (size_t)(dash - name)}, stems, count, sizeof *stems, by_stem);
        if (paged)
            has_rivals = paged->input->is_contested = numbered->input->is_contested = true;
    }
    return has_rivals;
}

/* The first by name wins, in whatever order a list gave them. Where that order shows, on stdout, in a shared file,
 * in a manifest or in a sequence of frames, it must stay, so the names are given out beforehand. */
static void favour_first_by_name(struct sinks *sinks, struct inputs *inputs)
{
    if (count_sinks(sinks, TO_DIRECTORY) == sinks->count && !ordered_stage(sinks->chain) && !sinks->manifest) {
        sort_inputs(inputs->list, inputs->count);
        return;
    }
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (names_its_products(sink))
            claim_by_name(sink, inputs);
}

static bool names_products_after_inputs(const struct sinks *sinks)
{
    for (const struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++)
        if (names_its_products(sink) && !follows_gathering(sink))
            return true;
    return false;
}

void mark_contested(struct sinks *sinks, struct inputs *inputs)
{
    if (inputs->count < 2 || !names_products_after_inputs(sinks))
        return;
    struct stem *stems = must(calloc(inputs->count, sizeof *stems));
    for (size_t i = 0; i < inputs->count; i++) {
        stems[i] = (struct stem){&inputs->list[i], stem_length(input_name(&inputs->list[i]))};
        inputs->list[i].is_contested = inputs->has_stream; /* whose names are still to come */
    }
    qsort(stems, inputs->count, sizeof *stems, by_stem);
    bool has_rivals = takes_every_picture(sinks->chain) && mark_rivals_of_pages(stems, inputs->count);
    for (size_t first = 0, end = 1; first < inputs->count; first = end++) {
        for (; end < inputs->count && by_stem(&stems[first], &stems[end]) == 0; end++)
            has_rivals = stems[first].input->is_contested = stems[end].input->is_contested = true;
        if (end - first > 1) {
            claim_before_yielding(sinks, stems + first, end - first);
            refuse_later_archives(sinks, stems + first, end - first);
        }
    }
    free(stems);
    if (has_rivals)
        favour_first_by_name(sinks, inputs);
}

struct claim {
    char *output;
    const char *input;
};

static int by_output(const void *a, const void *b)
{
    return strcmp(((const struct claim *)a)->output, ((const struct claim *)b)->output);
}

const char *claim_output(struct sink *sink, const char *path, const char *input)
{
    struct claim **earlier = tfind(&(struct claim){.output = (char *)path}, &sink->claims, by_output);
    if (earlier)
        return (*earlier)->input == input ? NULL : (*earlier)->input;
    struct claim *claim = must(malloc(sizeof *claim));
    *claim = (struct claim){must(strdup(path)), input};
    must(tsearch(claim, &sink->claims, by_output));
    return NULL;
}
