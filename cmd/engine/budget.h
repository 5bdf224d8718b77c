/* The memory that the items under way may take. An item is charged before it takes some. The oldest is never refused,
 * so a thread that holds no earlier item can wait without deadlock, and memory stays within the limit plus one item. */
#ifndef BUDGET_H
#define BUDGET_H

#include "item.h"

struct charge {
    size_t bytes;
    bool is_decoded_on_gpu; /* more of those at once than fill the GPU would gain nothing */
    bool crosses_bus;       /* as pixels, which then take the host's memory too */
};

struct budget {
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    atomic_int sleepers;
    atomic_size_t ceiling, limit, charged;
    atomic_size_t waiting; /* of those bytes, what finished items hold until their turn comes */
    atomic_size_t oldest;  /* the first item that is not yet committed */
};

void init_budget(struct budget *budget, size_t limit);
/* Lower the limit for good, or for a while: it then doubles about every 700 items, in case memory has come free. */
void lower_ceiling(struct budget *budget, size_t bytes);
void lower_limit(struct budget *budget, size_t bytes);
/* The limit that such a charge meets. */
size_t limit_for(const struct budget *budget, struct charge charge);

bool try_to_charge(struct budget *budget, struct item *item, struct charge charge);
void wait_to_charge(struct budget *budget, struct item *item, struct charge charge);
/* Once the work is done, the item is charged only for its unwritten products and what its entry still holds. */
void refund_work(struct budget *budget, struct item *item);
/* In the items' order, as each is committed. */
void refund_products(struct budget *budget, const struct item *item);

#endif
