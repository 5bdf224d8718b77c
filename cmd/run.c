#include "run.h"

#include "names.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

static bool is_finishing(const struct stage *stage, const struct flow *flow)
{
    return stage->command->finish && flow->source.is_gathered;
}

static char *explain_failure(int status, const struct stage *stage, const struct flow *flow, const gpuimg_ctx *cx)
{
    /* A gathered item is reported under its stage's name already. */
    if (status == GPUIMG_DEVICE || is_finishing(stage, flow))
        return formatted("%s", gpuimg_error(cx));
    const char *member = gpuimg_error_parameter(cx);
    if (stage->turns && member && strcmp(member, "first") == 0) {
        const char *first = stage->turns->first.path;
        return formatted("does not go with %s: %s", names_stdin(first) ? "the first image" : first, gpuimg_error(cx));
    }
    return explain(stage, cx);
}

/* Passes on `status`, and explains a failure. */
static int explained(int status, const struct stage *stage, const struct flow *flow, const gpuimg_ctx *cx, char **why)
{
    if (status)
        *why = explain_failure(status, stage, flow, cx);
    return status;
}

static int run_on_state(const struct stage *stage, int device, struct flow *flow, char **why)
{
    struct turns *turns = stage->turns;
    const struct command *command = stage->command;
    if (flow->source.number && !turns->state && !command->finish) {
        *why = formatted("the first frame has failed");
        return GPUIMG_INPUT;
    }
    int status = device == gpuimg_device(turns->cx) ? GPUIMG_OK : gpuimg_use_gpu(turns->cx, device);
    flow->state = turns->state;
    if (!status)
        status = is_finishing(stage, flow) ? command->finish(turns->cx, flow->state, &flow->out.image)
                                           : command->run(turns->cx, stage->params, flow);
    explained(status, stage, flow, turns->cx, why);
    if (flow->state && !turns->state) {
        turns->first = flow->source;
        turns->first.profile.data = duplicate(flow->source.profile.data, flow->source.profile.size);
    }
    turns->state = flow->state;
    int waited = gpuimg_wait(turns->cx); /* before the worker frees the image, or uses the result */
    return status ? status : explained(waited, stage, flow, turns->cx, why);
}

static int run_in_turn(const struct stage *stage, gpuimg_ctx *cx, struct flow *flow, char **why)
{
    int status = gpuimg_wait(cx); /* the image goes to another stream */
    if (status)
        return explained(status, stage, flow, cx, why);
    await_turn(stage->turns, flow->source.number);
    status = run_on_state(stage, gpuimg_device(cx), flow, why);
    pass_turn(stage->turns);
    if (status || !stage->command->apply)
        return status;
    return explained(stage->command->apply(cx, stage->params, flow), stage, flow, cx, why);
}

static int draw(const struct chain *chain, const struct stage *stage, gpuimg_ctx *cx, const struct flow *flow,
                gpuimg_image *plot)
{
    if (stage->gives == VALUE_KEYPOINTS && chain_gives(chain) == VALUE_KEYPOINTS)
        return gpuimg_draw_keypoints(cx, &flow->out.keypoints, &flow->in.image, plot);
    return stage->command->draw ? stage->command->draw(cx, flow, plot) : GPUIMG_OK;
}

/* Samples on an unusual scale come out as a blank picture, which would pass for one without features. */
static char *note_on(const struct stage *stage, const struct flow *flow)
{
    if (!(stage->command->flags & WORKS_ON_U8) || flow->in.image.type == GPUIMG_U8 || flow->out.keypoints.count)
        return NULL;
    return formatted("no keypoints; if its white is not the type's largest value, or 1 for floats, scale it to 255 "
                     "first with `convert -a FACTOR -t u8`");
}

int run_chain(const struct chain *chain, gpuimg_ctx *cx, struct source *source, struct value *value, gpuimg_image *plot,
              char **why)
{
    const struct stage *stage = source->is_gathered ? gathering_stage(chain) : chain->stages;
    if (source->is_gathered) {
        source->format = stage->turns->first.format;
        source->profile = stage->turns->first.profile;
    }
    for (; stage < chain->stages + chain->length && value->kind != VALUE_NONE; stage++) {
        if (stage->gives == VALUE_MATCHES && value->kind != VALUE_IMAGE)
            break; /* it has its features */
        struct flow flow = {.source = *source, .in = *value, .out.kind = stage->gives};
        if (stage->command->finish && !source->is_gathered)
            flow.out.kind = VALUE_NONE;
        int status = stage->turns ? run_in_turn(stage, cx, &flow, why)
                                  : explained(stage->command->run(cx, stage->params, &flow), stage, &flow, cx, why);
        if (!status && chain->settings.plot)
            status = explained(draw(chain, stage, cx, &flow, plot), stage, &flow, cx, why);
        if (status || flow.out.kind != VALUE_IMAGE || flow.out.image.data != value->image.data)
            gpuimg_free(cx, value->image.data);
        if (status) {
            if (flow.out.kind == VALUE_TEXT)
                free(flow.out.text);
            return status;
        }
        if (!*why)
            *why = note_on(stage, &flow);
        *value = flow.out;
    }
    return GPUIMG_OK;
}
