#include "chain.h"

#include "../names.h"
#include "../report.h"

#include <string.h>

const struct argument *blamed_argument(const struct stage *stage, const gpuimg_ctx *cx)
{
    const char *member = gpuimg_error_parameter(cx);
    const struct argument *found = NULL;
    for (int i = 0; i < stage->argument_count; i++) {
        const struct argument *argument = &stage->arguments[i];
        if (member && strcmp(argument->option->member, member) == 0 && (!found || (!found->text && argument->text)))
            found = argument;
    }
    return found;
}

char *explain(const struct stage *stage, const gpuimg_ctx *cx)
{
    const struct argument *argument = blamed_argument(stage, cx);
    if (argument && names_a_file(argument))
        return formatted("%s: %s", label_of(argument->text), gpuimg_error(cx));
    if (argument && argument->option->letter)
        return formatted("-%c: %s", argument->option->letter, gpuimg_error(cx));
    return formatted("%s: %s", stage->command->name, gpuimg_error(cx));
}

void link_image(const struct stage *stage, const struct argument *argument)
{
    if (argument->option->syntax != MASKS)
        *(const gpuimg_image **)((char *)stage->params + argument->option->offset) = &argument->image;
}

struct forecast forecast_stages(const struct chain *chain, int length)
{
    struct forecast forecast = {0};
    for (const struct stage *stage = chain->stages; stage < chain->stages + length; stage++)
        if (stage->command->forecast)
            stage->command->forecast(stage->params, &forecast);
    return forecast;
}

struct forecast forecast_chain(const struct chain *chain)
{
    return forecast_stages(chain, chain->length);
}

gpuimg_image shape_after(const struct chain *chain, int length, gpuimg_image shape)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + length; stage++)
        if (stage->command->reshape)
            stage->command->reshape(stage->params, &shape);
    const gpuimg_type type = forecast_stages(chain, length).type;
    shape.type = type ? type : shape.type;
    return shape;
}

double count_after(const struct chain *chain, int length, gpuimg_image shape)
{
    double count = 1;
    for (int i = 0; i < length; i++) {
        const struct stage *stage = &chain->stages[i];
        if (stage->command->count_parts) {
            const gpuimg_image in = shape_after(chain, i, shape);
            count *= stage->command->count_parts(stage->params, &in);
        }
    }
    return count;
}

const struct stage *first_stage_that_is(const struct chain *chain, enum command_flags flag)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (stage->command->flags & flag)
            return stage;
    return NULL;
}

const struct stage *gathering_stage(const struct chain *chain)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (stage->command->finish)
            return stage;
    return NULL;
}

size_t lookahead_of(const struct stage *stage)
{
    return stage && stage->command->lookahead ? (size_t)stage->command->lookahead(stage->params) : 0;
}

const struct stage *stage_that_looks_ahead(const struct chain *chain)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (lookahead_of(stage))
            return stage;
    return NULL;
}

const struct stage *dividing_stage(const struct chain *chain)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (stage->command->count_parts)
            return stage;
    return NULL;
}

bool sums_up(const struct chain *chain)
{
    const struct stage *last = &chain->stages[chain->length - 1];
    return last->command->summing_up && last->command->summing_up->is_wanted(last->params);
}

const char *stored_records(const struct chain *chain)
{
    const struct stage *last = &chain->stages[chain->length - 1];
    for (int i = 0; i < last->argument_count; i++)
        if (last->arguments[i].option->syntax == RECORDS)
            return last->arguments[i].text;
    return NULL;
}

bool every_stage_is(const struct chain *chain, enum command_flags flag)
{
    for (int i = 0; i < chain->length; i++)
        if (!(chain->stages[i].command->flags & flag))
            return false;
    return true;
}

/* A plot is drawn on the colours, and `match` may resize them. */
static bool needs_only_grey(const struct chain *chain)
{
    const struct stage *first = chain->stages;
    if (chain->settings.plot || first->gives == VALUE_MATCHES)
        return false;
    return first->command->flags & DETECTS || (first->command->reads_grey && first->command->reads_grey(first->params));
}

struct gi_decoding decoding_for(const struct chain *chain)
{
    struct gi_decoding job = {.ignores_orientation = chain->settings.ignores_orientation,
                              .keeps_indices = chain->settings.are_labels,
                              .may_be_grey = needs_only_grey(chain),
                              .find_draft_factor = chain->stages->command->draft_factor,
                              .wanted_by = chain->stages->params,
                              .wanted_metadata = chain->settings.kept_metadata};
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (stage->command->flags & WRITES)
            job.wanted_metadata |= ((const struct settings *)stage->params)->kept_metadata;
    return job;
}
