/* Taps and look-up tables, made once and kept on the context's device while they stay in use. */
#include "context.h"
#include "cuda/device.h"
#include "pixel.h"

#include <stdlib.h>

struct gi_table {
    gi_table_fill *fill;
    void *data;
    size_t key_size;
    char key[];
};

static void destroy(gpuimg_ctx *cx, struct gi_table *table)
{
    if (!table)
        return;
    if (GI_IS_GPU(cx->device))
        gi_cuda_free(cx, table->data);
    else
        free(table->data);
    free(table);
}

/* Takes over `host`. */
static void *move_to_device(gpuimg_ctx *cx, void *host, size_t size)
{
    if (!GI_IS_GPU(cx->device))
        return host;
    void *data = gi_cuda_alloc(cx, size);
    if (data && gi_cuda_copy_bytes(cx, data, host, size, true)) {
        gi_cuda_free(cx, data);
        data = NULL;
    }
    free(host);
    return data;
}

static struct gi_table *create(gpuimg_ctx *cx, gi_table_fill *fill, const void *key, size_t key_size, size_t size)
{
    struct gi_table *table = malloc(sizeof *table + key_size);
    void *host = aligned_alloc(GI_ALIGN, GI_ROUND_UP(size, GI_ALIGN));
    if (!table || !host) {
        free(table);
        free(host);
        gi_fail(cx, GPUIMG_NOMEM, "no memory for a table of %zu bytes; free some", size);
        return NULL;
    }
    if (fill)
        fill(key, host);
    else
        memcpy(host, key, size);
    table->fill = fill;
    table->key_size = key_size;
    memcpy(table->key, key, key_size);
    table->data = move_to_device(cx, host, size);
    if (table->data)
        return table;
    free(table);
    return NULL;
}

static bool matches(const struct gi_table *table, gi_table_fill *fill, const void *key, size_t key_size)
{
    return table && table->fill == fill && table->key_size == key_size && !memcmp(table->key, key, key_size);
}

const void *gi_table(gpuimg_ctx *cx, gi_table_fill *fill, const void *key, size_t key_size, size_t size)
{
    int slot = 0;
    while (slot < GI_TABLE_SLOTS - 1 && !matches(cx->tables[slot], fill, key, key_size))
        slot++;
    struct gi_table *table = cx->tables[slot];
    if (!matches(table, fill, key, key_size)) {
        table = create(cx, fill, key, key_size, size);
        if (!table)
            return NULL;
        destroy(cx, cx->tables[slot]);
    }
    for (; slot > 0; slot--)
        cx->tables[slot] = cx->tables[slot - 1];
    cx->tables[0] = table;
    return table->data;
}

void gi_drop_tables(gpuimg_ctx *cx)
{
    for (int slot = 0; slot < GI_TABLE_SLOTS; slot++) {
        destroy(cx, cx->tables[slot]);
        cx->tables[slot] = NULL;
    }
}
