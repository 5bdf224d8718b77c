/* Small files pass at 100,000 a second, so the lock is taken only to sleep, or to wake a thread that does. */
#include "budget.h"

#include "pass.h"

#include <sys/param.h>

enum { RECOVERY_DIVISOR = 1024 };

static const size_t enough_for_a_gpu = (size_t)4 << 30;
static const size_t most_waiting = (size_t)256 << 20; /* to run further ahead of a slow reader gains nothing */

void init_budget(struct budget *budget, size_t limit)
{
    *budget = (struct budget){
        .lock = PTHREAD_MUTEX_INITIALIZER, .has_changed = PTHREAD_COND_INITIALIZER, .ceiling = limit, .limit = limit};
}

void lower_limit(struct budget *budget, size_t bytes)
{
    for (size_t limit = budget->limit; bytes < limit && !atomic_compare_exchange_weak(&budget->limit, &limit, bytes);)
        continue;
}

void lower_ceiling(struct budget *budget, size_t bytes)
{
    budget->ceiling = MIN(budget->ceiling, bytes);
    lower_limit(budget, bytes);
}

size_t limit_for(const struct budget *budget, struct charge charge)
{
    const size_t limit = budget->limit;
    return charge.is_decoded_on_gpu ? MIN(limit, enough_for_a_gpu) : limit;
}

bool try_to_charge(struct budget *budget, struct item *item, struct charge charge)
{
    /* The oldest item cannot end before those that it looks ahead to have begun. */
    const bool is_never_refused = item->number <= budget->oldest + item->pass->lookahead;
    size_t charged = budget->charged;
    do {
        if (!is_never_refused && (charged + charge.bytes > limit_for(budget, charge) || budget->waiting > most_waiting))
            return false;
    } while (!atomic_compare_exchange_weak(&budget->charged, &charged, charged + charge.bytes));
    item->charged += charge.bytes;
    return true;
}

void wait_to_charge(struct budget *budget, struct item *item, struct charge charge)
{
    pthread_mutex_lock(&budget->lock);
    budget->sleepers++;
    while (!try_to_charge(budget, item, charge))
        pthread_cond_wait(&budget->has_changed, &budget->lock);
    budget->sleepers--;
    pthread_mutex_unlock(&budget->lock);
}

static void wake_sleepers(struct budget *budget)
{
    if (!budget->sleepers)
        return;
    pthread_mutex_lock(&budget->lock);
    pthread_cond_broadcast(&budget->has_changed);
    pthread_mutex_unlock(&budget->lock);
}

void refund_work(struct budget *budget, struct item *item)
{
    size_t kept = bytes_held(&item->entry);
    for (size_t i = 0; i < item->product_count; i++)
        kept += item->products[i].content.size;
    budget->waiting += kept - item->waiting;
    budget->charged += kept - item->charged;
    item->charged = item->waiting = kept;
    wake_sleepers(budget);
}

void refund_products(struct budget *budget, const struct item *item)
{
    budget->waiting -= item->waiting;
    budget->charged -= item->charged;
    size_t limit = budget->limit;
    if (limit < budget->ceiling)
        atomic_compare_exchange_strong(&budget->limit, &limit,
                                       MIN(budget->ceiling, limit + limit / RECOVERY_DIVISOR + 1));
    budget->oldest = item->number + 1;
    wake_sleepers(budget);
}
