#include "claims.h"

#include "names.h"
#include "report.h"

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

static void claim_by_name(struct output *output, const struct inputs *inputs)
{
    struct input *sorted = duplicate(inputs->list, inputs->count * sizeof *sorted);
    sort_inputs(sorted, inputs->count);
    for (const struct input *input = sorted; input < sorted + inputs->count; input++) {
        if (input->is_contested && !input->is_stream) {
            char *expected = expected_output_path(output, input_name(input));
            claim_output(output, expected, input->path);
            free(expected);
        }
    }
    free(sorted);
}

/* The first by name wins, in whatever order a list gave them. Where that order shows, on stdout, in a shared file
 * or in a sequence of frames, it must stay, so the names are given out beforehand. */
static void favour_first_by_name(struct outputs *outputs, struct inputs *inputs)
{
    if (count_outputs(outputs, TO_DIRECTORY) == outputs->count && !ordered_stage(outputs->list->chain))
        sort_inputs(inputs->list, inputs->count);
    else
        claim_by_name(&outputs->list[outputs->list[RESULT].destination == TO_DIRECTORY ? RESULT : PLOT], inputs);
}

void mark_contested(struct outputs *outputs, struct inputs *inputs)
{
    if (!count_outputs(outputs, TO_DIRECTORY) || inputs->count < 2 || gathering_stage(outputs->list->chain))
        return;
    struct stem *stems = must(calloc(inputs->count, sizeof *stems));
    for (size_t i = 0; i < inputs->count; i++) {
        stems[i] = (struct stem){&inputs->list[i], stem_length(input_name(&inputs->list[i]))};
        inputs->list[i].is_contested = inputs->has_stream; /* whose names are still to come */
    }
    qsort(stems, inputs->count, sizeof *stems, by_stem);
    bool has_rivals = false;
    for (size_t i = 1; i < inputs->count; i++)
        if (by_stem(&stems[i - 1], &stems[i]) == 0)
            has_rivals = stems[i - 1].input->is_contested = stems[i].input->is_contested = true;
    free(stems);
    if (has_rivals)
        favour_first_by_name(outputs, inputs);
}

struct claim {
    char *output;
    const char *input;
};

static int by_output(const void *a, const void *b)
{
    return strcmp(((const struct claim *)a)->output, ((const struct claim *)b)->output);
}

const char *claim_output(struct output *output, const char *path, const char *input)
{
    struct claim **earlier = tfind(&(struct claim){.output = (char *)path}, &output->claims, by_output);
    if (earlier)
        return (*earlier)->input == input ? NULL : (*earlier)->input;
    struct claim *claim = must(malloc(sizeof *claim));
    *claim = (struct claim){must(strdup(path)), input};
    must(tsearch(claim, &output->claims, by_output));
    return NULL;
}
