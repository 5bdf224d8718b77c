/* A context's memory. Freed blocks are kept and handed out again. On a GPU that needs no wait, since all that
 * touches a block is queued on the context's one stream. */
#include "context.h"
#include "cuda/device.h"
#include "pixel.h"

#include <stdlib.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)

#ifdef __SANITIZE_ADDRESS__
static const bool recycles = false; /* it would hide overruns and uses after free */
#else
static const bool recycles = true;
#endif

static const size_t huge_page = 2 * MIB;
static const size_t idle_between_runs = 256 * MIB;
static const size_t largest_pinned = 128 * MIB;
static const int transfers_to_pin = 4; /* pinning costs what three pageable copies lose */

struct gi_block {
    struct gi_block *next;
    void *data;
    size_t size;
    gi_mark serial;
    int transfers;
    bool pinned, spared;
};

static bool is_on_gpu(const gpuimg_ctx *cx, const struct gi_pool *pool)
{
    return GI_IS_GPU(cx->device) && pool == &cx->gpu;
}

static struct gi_block *unlink_block(struct gi_block **link)
{
    struct gi_block *block = *link;
    *link = block->next;
    return block;
}

/* Keeps the most recently freed blocks that fit in `limit` bytes. */
static void shrink_idle(gpuimg_ctx *cx, struct gi_pool *pool, size_t limit)
{
    if (pool->idle_size <= limit)
        return;
    pool->idle_size = 0;
    for (struct gi_block **link = &pool->idle; *link;) {
        if (pool->idle_size + (*link)->size <= limit) {
            pool->idle_size += (*link)->size;
            link = &(*link)->next;
            continue;
        }
        struct gi_block *block = unlink_block(link);
        if (GI_IS_GPU(cx->device) && block->pinned)
            gi_cuda_unpin(cx, block->data);
        if (GI_IS_GPU(cx->device) && is_on_gpu(cx, pool))
            gi_cuda_free(cx, block->data);
        else
            free(block->data);
        free(block);
    }
}

static void retire(gpuimg_ctx *cx, struct gi_pool *pool, struct gi_block **link)
{
    struct gi_block *block = unlink_block(link);
    block->next = pool->idle;
    pool->idle = block;
    pool->live_size -= block->size;
    pool->idle_size += block->size;
    if (!recycles)
        shrink_idle(cx, pool, 0);
}

/* The smallest idle block that holds `size` without wasting over half of itself. */
static struct gi_block *reuse(struct gi_pool *pool, size_t size)
{
    struct gi_block **best = NULL;
    for (struct gi_block **link = &pool->idle; *link; link = &(*link)->next) {
        size_t found = (*link)->size;
        if (found >= size && found / 2 <= size && (!best || found < (*best)->size))
            best = link;
        if (found == size)
            break;
    }
    if (!best)
        return NULL;
    pool->idle_size -= (*best)->size;
    return unlink_block(best);
}

static void *host_alloc(gpuimg_ctx *cx, size_t size)
{
    void *data;
    if (posix_memalign(&data, size >= huge_page ? huge_page : GI_ALIGN, size)) {
        gi_fail(cx, GPUIMG_NOMEM, "no memory for %zu MiB more; free some, or use a smaller image",
                GI_DIV_UP(size, MIB));
        return NULL;
    }
    if (size >= huge_page)
        madvise(data, size, MADV_HUGEPAGE);
    return data;
}

static struct gi_block *create(gpuimg_ctx *cx, struct gi_pool *pool, size_t size)
{
    /* What is kept for reuse may add little to the most that has been in use at once. */
    size_t needed = pool->live_size + size, peak = GI_MAX(pool->peak, needed);
    shrink_idle(cx, pool, peak - needed + peak / 8 + 16 * MIB);

    struct gi_block *block = calloc(1, sizeof *block);
    if (!block) {
        gi_fail(cx, GPUIMG_NOMEM, "out of memory; free some");
        return NULL;
    }
    block->size = size;
    block->data = GI_IS_GPU(cx->device) && is_on_gpu(cx, pool) ? gi_cuda_alloc(cx, size) : host_alloc(cx, size);
    if (block->data)
        return block;
    free(block);
    return NULL;
}

/* Sixteen sizes to each doubling, so that files of similar sizes share blocks. */
static size_t size_class(size_t size)
{
    if (!recycles || size > SIZE_MAX / 2)
        return GI_MAX(size, 1);
    size_t step = (size_t)1 << (59 - __builtin_clzll(size | 4096));
    return GI_ROUND_UP(GI_MAX(size, 1), step);
}

void *gi_alloc(gpuimg_ctx *cx, int device, size_t size)
{
    struct gi_pool *pool = GI_IS_GPU(device) ? &cx->gpu : &cx->host;
    size = size_class(size);
    struct gi_block *block = reuse(pool, size);
    if (!block)
        block = create(cx, pool, size);
    if (!block && cx->status == GPUIMG_NOMEM && pool->idle) {
        shrink_idle(cx, pool, 0);
        block = create(cx, pool, size);
    }
    if (!block) {
        gpuimg_wait(cx); /* the caller gives up, and what it has queued must not outlive its host memory */
        return NULL;
    }
    block->serial = cx->allocations++;
    block->next = pool->live;
    pool->live = block;
    pool->live_size += block->size;
    pool->peak = GI_MAX(pool->peak, pool->live_size);
    return block->data;
}

void *gpuimg_malloc(gpuimg_ctx *cx, size_t size)
{
    return gi_alloc(cx, GPUIMG_CPU, size);
}

static struct gi_block **find_live(struct gi_pool *pool, const void *data)
{
    struct gi_block **link = &pool->live;
    while (*link && (*link)->data != data)
        link = &(*link)->next;
    return link;
}

void gpuimg_free(gpuimg_ctx *cx, const void *data)
{
    struct gi_block **link;
    if (!data)
        return;
    if (*(link = find_live(&cx->host, data)))
        retire(cx, &cx->host, link);
    else if (*(link = find_live(&cx->gpu, data)))
        retire(cx, &cx->gpu, link);
}

void gi_note_transfer(gpuimg_ctx *cx, const void *data)
{
    if (!GI_IS_GPU(cx->device))
        return;
    struct gi_block *block = *find_live(&cx->host, data);
    /* Only whole pages can be pinned, and a small block shares its pages with others. */
    if (!block || block->size < huge_page || block->size > largest_pinned)
        return;
    if (block->transfers < transfers_to_pin && ++block->transfers == transfers_to_pin)
        block->pinned = gi_cuda_pin(cx, block->data, block->size);
}

gi_mark gi_begin(gpuimg_ctx *cx)
{
    return cx->allocations;
}

void gi_keep(gpuimg_ctx *cx, gi_mark mark, const void *data)
{
    struct gi_block **link = find_live(&cx->host, data);
    if (*link && (*link)->serial >= mark)
        (*link)->spared = true;
}

static void release_pool(gpuimg_ctx *cx, struct gi_pool *pool, gi_mark mark, const void *keep)
{
    for (struct gi_block **link = &pool->live; *link && (*link)->serial >= mark;) {
        const bool stays = (*link)->data == keep || (*link)->spared;
        (*link)->spared = false;
        if (stays)
            link = &(*link)->next;
        else
            retire(cx, pool, link);
    }
}

int gi_release(gpuimg_ctx *cx, gi_mark mark, int status, const void *keep)
{
    release_pool(cx, &cx->host, mark, status ? NULL : keep);
    release_pool(cx, &cx->gpu, mark, status ? NULL : keep);
    return status;
}

static void limit_idle(gpuimg_ctx *cx, struct gi_pool *pool, size_t limit)
{
    shrink_idle(cx, pool, limit);
    pool->peak = GI_MIN(pool->peak, pool->live_size + limit);
}

void gpuimg_reset(gpuimg_ctx *cx)
{
    gi_release(cx, 0, GPUIMG_OK, NULL);
    limit_idle(cx, &cx->host, idle_between_runs);
    limit_idle(cx, &cx->gpu, idle_between_runs);
}

void gpuimg_trim(gpuimg_ctx *cx)
{
    gi_drop_tables(cx);
    limit_idle(cx, &cx->host, 0);
    limit_idle(cx, &cx->gpu, 0);
    if (GI_IS_GPU(cx->device))
        gi_cuda_trim(cx);
}
