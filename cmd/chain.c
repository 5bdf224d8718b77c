#include "chain.h"

#include "names.h"
#include "read.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

/* Of several arguments for one member, the one that was given. */
static const struct argument *argument_for(const struct stage *stage, const char *member)
{
    const struct argument *found = NULL;
    for (const struct argument *argument = stage->arguments; argument < stage->arguments + stage->argument_count;
         argument++)
        if (member && strcmp(argument->option->member, member) == 0 && (!found || (!found->text && argument->text)))
            found = argument;
    return found;
}

/* The context's error, after the option or file that it is about. */
static char *explain(const struct stage *stage, gpuimg_ctx *cx)
{
    const char *member = gpuimg_error_parameter(cx);
    const struct argument *argument = argument_for(stage, member);
    if (argument && names_a_file(argument))
        return formatted("%s: %s", label_of(argument->text), gpuimg_error(cx));
    if (argument && argument->option->letter)
        return formatted("-%c: %s", argument->option->letter, gpuimg_error(cx));
    if (stage->turns && member && strcmp(member, "first") == 0)
        return formatted("does not go with %s: %s",
                         names_stdin(stage->turns->first.path) ? "the first image" : stage->turns->first.path,
                         gpuimg_error(cx));
    return formatted("%s: %s", stage->command->name, gpuimg_error(cx));
}

static int parse_table(struct argument *argument, gpuimg_ctx *cx, gpuimg_bytes file, void *member)
{
    if (argument->option->syntax == KERNEL)
        return gpuimg_parse_kernel(cx, file, member);
    if (argument->option->syntax == HOMOGRAPHY)
        return gpuimg_parse_homography(cx, file, member);
    *(const gpuimg_keypoints **)member = &argument->keypoints;
    return gpuimg_decode_keypoints(cx, file, &argument->keypoints);
}

static void load_tables(const struct stage *stage, gpuimg_ctx *cx)
{
    for (int i = 0; i < stage->argument_count; i++) {
        struct argument *argument = &stage->arguments[i];
        if (!names_a_table(argument))
            continue;
        gpuimg_bytes file;
        if (!load_file(cx, argument->text, ANY_CONTENT, &file))
            exit(EXIT_FAILURE);
        if (parse_table(argument, cx, file, (char *)stage->params + argument->option->offset)) {
            report("%s: %s", label_of(argument->text), gpuimg_error(cx));
            exit(EXIT_FAILURE);
        }
        gpuimg_free(cx, file.data);
    }
}

void check_chain(const struct chain *chain, gpuimg_ctx *cx)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++) {
        load_tables(stage, cx);
        if (stage->command->check && stage->command->check(cx, stage->params)) {
            char *why = explain(stage, cx);
            report("%s", why);
            free(why);
            const struct argument *blamed = argument_for(stage, gpuimg_error_parameter(cx));
            exit(blamed && names_a_table(blamed) ? EXIT_FAILURE : EXIT_USAGE);
        }
    }
}

static bool load_argument(struct argument *argument, gpuimg_ctx *cx)
{
    gpuimg_bytes file;
    gpuimg_image decoded;
    if (!load_file(cx, argument->text, PICTURE_OR_KEYPOINTS, &file) || !decode_file(cx, argument->text, file, &decoded))
        return false;
    int status = argument->option->syntax != IMAGE ? gpuimg_mask(cx, &decoded, &argument->image)
                                                   : gpuimg_copy(cx, &decoded, gpuimg_device(cx), &argument->image);
    /* The workers read it on streams of their own. */
    if (status || (status = gpuimg_wait(cx))) {
        report_failure(cx, status, argument->text);
        return false;
    }
    gpuimg_free(cx, decoded.data);
    gpuimg_trim(cx);
    return true;
}

bool prepare_chain(struct chain *chain, gpuimg_ctx *cx)
{
    for (struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++) {
        for (int i = 0; i < stage->argument_count; i++)
            if (names_an_image(&stage->arguments[i]) && !load_argument(&stage->arguments[i], cx))
                return false;
        if (stage->command->flags & ORDERED)
            stage->turns = open_turns(open_context(&chain->settings));
    }
    return true;
}

void link_image(const struct stage *stage, const struct argument *argument)
{
    if (argument->option->syntax != MASKS)
        *(const gpuimg_image **)((char *)stage->params + argument->option->offset) = &argument->image;
}

struct chain *copy_chain(const struct chain *chain)
{
    struct chain *copy = duplicate(chain, sizeof *chain);
    copy->stages = duplicate(chain->stages, (size_t)chain->length * sizeof *chain->stages);
    for (struct stage *stage = copy->stages; stage < copy->stages + copy->length; stage++) {
        stage->params = duplicate(stage->params, stage->command->params_size);
        stage->arguments = duplicate(stage->arguments, (size_t)stage->argument_count * sizeof *stage->arguments);
    }
    return copy;
}

static bool move_image(struct argument *argument, gpuimg_ctx *from, gpuimg_ctx *to)
{
    gpuimg_image on_host;
    gpuimg_ctx *cx = from;
    int status = gpuimg_copy(cx, &argument->image, GPUIMG_CPU, &on_host);
    if (!status)
        status = gpuimg_copy(cx = to, &on_host, gpuimg_device(to), &argument->image);
    if (status)
        report_failure(cx, status, argument->text);
    gpuimg_free(from, on_host.data);
    return !status;
}

bool move_images(struct chain *copy, gpuimg_ctx *from, gpuimg_ctx *to)
{
    for (struct stage *stage = copy->stages; stage < copy->stages + copy->length; stage++) {
        for (int i = 0; i < stage->argument_count; i++) {
            if (!names_an_image(&stage->arguments[i]))
                continue;
            link_image(stage, &stage->arguments[i]);
            if (!move_image(&stage->arguments[i], from, to))
                return false;
        }
    }
    return true;
}

/* Passes on `status`, and explains a failure. */
static int explained(int status, const struct stage *stage, gpuimg_ctx *cx, char **why)
{
    if (status)
        *why = status == GPUIMG_DEVICE ? formatted("%s", gpuimg_error(cx)) : explain(stage, cx);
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
        status = command->finish && flow->source.is_gathered ? command->finish(turns->cx, flow->state, &flow->out.image)
                                                             : command->run(turns->cx, stage->params, flow);
    explained(status, stage, turns->cx, why);
    if (flow->state && !turns->state) {
        turns->first = flow->source;
        turns->first.profile.data = duplicate(flow->source.profile.data, flow->source.profile.size);
    }
    turns->state = flow->state;
    int waited = gpuimg_wait(turns->cx); /* before the worker frees the image, or uses the result */
    return status ? status : explained(waited, stage, turns->cx, why);
}

static int run_in_turn(const struct stage *stage, gpuimg_ctx *cx, struct flow *flow, char **why)
{
    int status = gpuimg_wait(cx); /* the image goes to another stream */
    if (status)
        return explained(status, stage, cx, why);
    await_turn(stage->turns, flow->source.number);
    status = run_on_state(stage, gpuimg_device(cx), flow, why);
    pass_turn(stage->turns);
    if (status || !stage->command->apply)
        return status;
    return explained(stage->command->apply(cx, stage->params, flow), stage, cx, why);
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
                                  : explained(stage->command->run(cx, stage->params, &flow), stage, cx, why);
        if (!status && chain->settings.plot)
            status = explained(draw(chain, stage, cx, &flow, plot), stage, cx, why);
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

struct outlook foresee_chain(const struct chain *chain)
{
    struct outlook outlook = {0};
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (stage->command->foresee)
            stage->command->foresee(stage->params, &outlook);
    return outlook;
}

const struct stage *ordered_stage(const struct chain *chain)
{
    for (const struct stage *stage = chain->stages; stage < chain->stages + chain->length; stage++)
        if (stage->command->flags & ORDERED)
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

bool every_stage_is(const struct chain *chain, enum command_flags flag)
{
    for (int i = 0; i < chain->length; i++)
        if (!(chain->stages[i].command->flags & flag))
            return false;
    return true;
}
