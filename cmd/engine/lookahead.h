/* An ORDERED stage that looks ahead can finish an item only when some later ones have passed it. No worker waits for
 * that. The item's image is set aside there, and the item goes on when two have arrived: its own worker, done with the
 * first part, and the worker of the item that releases it. Whichever is last takes it through the rest of the chain. */
#ifndef LOOKAHEAD_H
#define LOOKAHEAD_H

#include "worker.h"

struct item_range {
    size_t first, end;
};

/* These two are for an item that is passing the stage. The first takes over the flow's finding. */
int set_aside(gpuimg_ctx *cx, struct flow *flow);
void look_back_from(const struct stage *stage, const struct item *item);

struct item_range items_released_by(const struct item *item);
/* Whether the item may not yet go past the stage. */
bool waits_for_later_items(const struct item *item);
/* True for the last to arrive, who must then call resume_item. */
bool arrive_at(struct item *item);
void resume_item(struct worker *worker, struct item *item);

#endif
