#include "lookahead.h"

#include "../report.h"
#include "engine.h"
#include "sequence.h"
#include "stages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The copy is in plain memory, since another worker's context will take it up. */
int set_aside(gpuimg_ctx *cx, struct flow *flow)
{
    gpuimg_image image;
    const int status = gpuimg_copy(cx, &flow->in.image, GPUIMG_CPU, &image);
    if (status)
        return status;
    struct flow *kept = flow->item->set_aside = duplicate(flow, sizeof *flow);
    kept->origin.metadata = duplicate(flow->origin.metadata, gi_metadata_size(flow->origin.metadata));
    kept->in.image = image;
    kept->in.image.data = malloc(image.stride * (size_t)image.height);
    if (kept->in.image.data)
        memcpy(kept->in.image.data, image.data, image.stride * (size_t)image.height);
    gpuimg_free(cx, image.data);
    flow->finding = NULL;
    return GPUIMG_OK;
}

struct item_range items_released_by(const struct item *item)
{
    const size_t lookahead = item->pass->lookahead, first = item->number - MIN(item->number, lookahead);
    if (item->ends_lookahead)
        return (struct item_range){first, item->number};
    return (struct item_range){first, first + (lookahead && item->number >= lookahead)};
}

void look_back_from(const struct stage *stage, const struct item *item)
{
    const struct item_range released = items_released_by(item);
    for (size_t number = released.first; lookahead_of(stage) && number < released.end; number++) {
        const struct flow *flow = queue_item(&item->pass->engine->queue, number)->set_aside;
        if (flow)
            stage->command->look_back(stage->params, stage->sequence->state, flow->finding);
    }
}

/* Nothing comes after the item that ends the inputs. It still stops at the stage until it has released the last ones,
 * since they must pass any later ORDERED stage before it does. */
static int arrivals_needed(const struct item *item)
{
    return item->ends_lookahead ? 1 : 2;
}

bool waits_for_later_items(const struct item *item)
{
    return item->pass->lookahead && item->arrivals < arrivals_needed(item);
}

bool arrive_at(struct item *item)
{
    return ++item->arrivals == arrivals_needed(item);
}

void resume_item(struct worker *worker, struct item *item)
{
    struct flows flows = {item->set_aside, 1};
    if (!flows.list)
        return;
    const struct chain *chain = worker->engine->chain;
    const struct gi_metadata *metadata = flows.list->origin.metadata;
    void *pixels = flows.list->in.image.data;
    if (!pixels)
        fail_item(item, GPUIMG_NOMEM, "there is no memory for the frames ahead; steady over fewer");
    const int first = (int)(stage_that_looks_ahead(chain) - chain->stages);
    run_stages(worker, (struct stage_range){first, chain->length, .resumes = true, .makes_products = true}, &flows);
    free_flows(worker->cx, &flows);
    free(pixels);
    free((void *)metadata);
}
