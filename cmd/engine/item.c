#include "item.h"

#include "../report.h"

#include <stdlib.h>
#include <string.h>

void fail_item_with(struct item *item, int status, char *why)
{
    if (item->status) {
        free(why);
        return;
    }
    item->status = status;
    item->message = why;
}

void fail_item(struct item *item, int status, const char *why)
{
    fail_item_with(item, status, must(strdup(why)));
}

struct kept_text {
    struct kept_text *next;
    char *text;
};

const char *keep_text(struct item *item, char *text)
{
    struct kept_text *kept = must(malloc(sizeof *kept));
    kept->next = item->texts;
    item->texts = kept;
    return kept->text = text;
}

static void free_texts(struct item *item)
{
    for (struct kept_text *kept; (kept = item->texts); free(kept)) {
        item->texts = kept->next;
        free(kept->text);
    }
}

void add_product(struct item *item, struct product product)
{
    const size_t count = item->product_count++;
    const bool is_full = (count & (count - 1)) == 0; /* the room doubles */
    if (is_full)
        item->products = must(reallocarray(item->products, count ? 2 * count : 1, sizeof product));
    item->products[count] = product;
}

static void free_products(struct item *item)
{
    for (size_t i = 0; i < item->product_count; i++) {
        free(item->products[i].path);
        free(item->products[i].member);
        free(item->products[i].own);
    }
    free(item->products);
    item->products = NULL;
    item->product_count = item->delivered_count = 0;
}

/* One that has been delivered is written, copied, or held by its worker, who will free it. */
void drop_products(struct item *item, gpuimg_ctx *cx)
{
    for (size_t i = item->delivered_count; i < item->product_count; i++)
        gpuimg_free(cx, item->products[i].content.data);
    free_products(item);
}

void clear_results(struct item *item, gpuimg_ctx *cx)
{
    drop_products(item, cx);
    free_texts(item);
    free_notes(&item->notes);
    free(item->message);
    item->message = NULL;
    item->status = GPUIMG_OK;
}

void free_item(struct item *item)
{
    free_entry(&item->entry);
    free_products(item);
    free_texts(item);
    free_notes(&item->notes);
    free(item->payload);
    free(item->message);
}
