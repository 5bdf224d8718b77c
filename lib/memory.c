/* A context's memory. Freed blocks are kept and handed out again. On a GPU that needs no wait, since all that
 * touches a block is queued on the context's one stream. */
#include "context.h"
#include "cuda/device.h"
#include "pixel.h"
#include "private/batching.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)

#ifdef __SANITIZE_ADDRESS__
static const bool recycles = false; /* it would hide overruns and uses after free */
#else
static const bool recycles = true;
#endif

static const size_t idle_between_resets = 256 * MIB;
static const size_t largest_pinned = 256 * MIB;
static const size_t file_chunk = 4 * MIB, largest_file_buffer = 32 * MIB;
static const int transfers_to_pin = 2; /* a block that crosses twice is likely to go on doing so */
static const int blocks_searched = 512;

struct gi_block {
    void *data; /* first, as the key of the pool's index */
    size_t size;
    struct gi_block_list *list;
    struct gi_block *newer, *older;
    gi_mark serial;
    int transfers;
    bool pinned, spared;
    bool has_one_file; /* of a file chunk */
};

/* Finding blocks */

static void leave_list(struct gi_block *block)
{
    *(block->newer ? &block->newer->older : &block->list->newest) = block->older;
    *(block->older ? &block->older->newer : &block->list->oldest) = block->newer;
}

static void move_to(struct gi_block_list *list, struct gi_block *block)
{
    if (block->list)
        leave_list(block);
    block->list = list;
    block->newer = NULL;
    block->older = list->newest;
    *(list->newest ? &list->newest->newer : &list->oldest) = block;
    list->newest = block;
}

static int by_address(const void *first, const void *second)
{
    const uintptr_t a = (uintptr_t) * (void *const *)first, b = (uintptr_t) * (void *const *)second;
    return (a > b) - (a < b);
}

/* The block in use that starts at `data`, or NULL. */
static struct gi_block *find(struct gi_pool *pool, const void *data)
{
    struct gi_block **found = tfind(&data, &pool->index, by_address);
    return found && ((*found)->list == &pool->live || (*found)->list == &pool->held) ? *found : NULL;
}

/* Making and ending them */

static bool is_on_gpu(const gpuimg_ctx *cx, const struct gi_pool *pool)
{
    return GI_IS_GPU(cx->device) && pool == &cx->gpu;
}

static void destroy(gpuimg_ctx *cx, struct gi_pool *pool, struct gi_block *block)
{
    if (GI_IS_GPU(cx->device) && block->pinned)
        gi_cuda_unpin(cx, block->data);
    if (GI_IS_GPU(cx->device) && is_on_gpu(cx, pool))
        gi_cuda_free(cx, block->data);
    else
        free(block->data);
    free(block);
}

/* Keeps the most recently freed blocks, as far as they fit in `limit` bytes. */
static void shrink_idle(gpuimg_ctx *cx, struct gi_pool *pool, size_t limit)
{
    for (struct gi_block *block = pool->idle.oldest, *newer; block && pool->idle_size > limit; block = newer) {
        newer = block->newer;
        leave_list(block);
        tdelete(block, &pool->index, by_address);
        pool->idle_size -= block->size;
        destroy(cx, pool, block);
    }
}

static void retire(gpuimg_ctx *cx, struct gi_pool *pool, struct gi_block *block)
{
    move_to(&pool->idle, block);
    pool->live_size -= block->size;
    pool->idle_size += block->size;
    if (!recycles)
        shrink_idle(cx, pool, 0);
}

/* The smallest of the recently freed blocks that holds `size` without wasting over half of itself. */
static struct gi_block *reuse(struct gi_pool *pool, size_t size)
{
    struct gi_block *best = NULL, *block = pool->idle.newest;
    for (int i = 0; block && i < blocks_searched && !(best && best->size == size); i++, block = block->older)
        if (block->size >= size && block->size / 2 <= size && (!best || block->size < best->size))
            best = block;
    if (best)
        pool->idle_size -= best->size;
    return best;
}

void *gi_host_pages(gpuimg_ctx *cx, size_t size)
{
    void *data;
    if (posix_memalign(&data, size >= GI_HUGE_PAGE ? GI_HUGE_PAGE : GI_ALIGN, size)) {
        gi_fail(cx, GPUIMG_NOMEM, "no memory for %zu MiB more; free some, or use a smaller image",
                GI_DIV_UP(size, MIB));
        return NULL;
    }
    if (size >= GI_HUGE_PAGE)
        madvise(data, size, MADV_HUGEPAGE);
    return data;
}

static struct gi_block *create(gpuimg_ctx *cx, struct gi_pool *pool, size_t size)
{
    /* What is kept for reuse may add little to the most that has been in use at once. */
    size_t needed = pool->live_size + size, peak = GI_MAX(pool->peak, needed);
    shrink_idle(cx, pool, peak - needed + peak / 8 + 16 * MIB);

    struct gi_block *block = calloc(1, sizeof *block);
    if (block) {
        block->size = size;
        block->data = GI_IS_GPU(cx->device) && is_on_gpu(cx, pool) ? gi_cuda_alloc(cx, size) : gi_host_pages(cx, size);
        if (!block->data) {
            free(block);
            return NULL;
        }
        if (tsearch(block, &pool->index, by_address))
            return block;
        destroy(cx, pool, block);
    }
    gi_fail(cx, GPUIMG_NOMEM, "out of memory; free some");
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

static struct gi_block *take_block(gpuimg_ctx *cx, struct gi_pool *pool, size_t size)
{
    size = size_class(size);
    struct gi_block *block = reuse(pool, size);
    if (!block)
        block = create(cx, pool, size);
    if (!block && cx->status == GPUIMG_NOMEM && pool->idle_size) {
        shrink_idle(cx, pool, 0);
        block = create(cx, pool, size);
    }
    if (!block) {
        gpuimg_wait(cx); /* the caller gives up, and what it has queued must not outlive its host memory */
        return NULL;
    }
    block->serial = cx->allocations++;
    block->spared = false;
    move_to(&pool->live, block);
    pool->live_size += block->size;
    pool->peak = GI_MAX(pool->peak, pool->live_size);
    return block;
}

void *gi_alloc(gpuimg_ctx *cx, int device, size_t size)
{
    const struct gi_block *block = take_block(cx, GI_IS_GPU(device) ? &cx->gpu : &cx->host, size);
    return block ? block->data : NULL;
}

void *gpuimg_malloc(gpuimg_ctx *cx, size_t size)
{
    return gi_alloc(cx, GPUIMG_CPU, size);
}

void gpuimg_free(gpuimg_ctx *cx, const void *data)
{
    struct gi_block *block;
    if (!data)
        return;
    if ((block = find(&cx->host, data)))
        retire(cx, &cx->host, block);
    else if ((block = find(&cx->gpu, data)))
        retire(cx, &cx->gpu, block);
}

/* Pinned memory */

/* Only whole pages can be pinned, and a small block shares its pages with others. */
static void pin(gpuimg_ctx *cx, struct gi_block *block)
{
    if (GI_IS_GPU(cx->device) && !block->pinned && block->size >= GI_HUGE_PAGE && block->size <= largest_pinned)
        block->pinned = gi_cuda_pin(cx, block->data, block->size);
}

void gi_pin(gpuimg_ctx *cx, const void *data)
{
    struct gi_block *block = find(&cx->host, data);
    if (block)
        pin(cx, block);
}

void gi_note_transfer(gpuimg_ctx *cx, const void *data)
{
    struct gi_block *block = GI_IS_GPU(cx->device) ? find(&cx->host, data) : NULL;
    if (block && block->transfers < transfers_to_pin && ++block->transfers == transfers_to_pin)
        pin(cx, block);
}

void *gi_file_buffer(gpuimg_ctx *cx, size_t size)
{
    if (!GI_IS_GPU(cx->device) || size > largest_file_buffer)
        return gpuimg_malloc(cx, size);
    size = GI_ROUND_UP(GI_MAX(size, 1), GI_ALIGN);
    struct gi_block *chunk = cx->file_chunks.newest;
    if (!chunk || chunk->size - cx->file_chunk_used < size) {
        if (!(chunk = take_block(cx, &cx->host, GI_ROUND_UP(size, file_chunk))))
            return NULL;
        pin(cx, chunk);
        move_to(&cx->file_chunks, chunk);
        cx->file_chunk_used = 0;
    }
    chunk->has_one_file = cx->file_chunk_used == 0 && size > chunk->size / 2;
    cx->file_chunk_used += size;
    return (char *)chunk->data + cx->file_chunk_used - size;
}

void gi_free_file_buffer(gpuimg_ctx *cx, const void *data)
{
    struct gi_block **found = tfind(&data, &cx->host.index, by_address);
    struct gi_block *chunk = found && (*found)->list == &cx->file_chunks ? *found : NULL;
    if (!chunk) {
        gpuimg_free(cx, data);
    } else if (chunk->has_one_file) {
        if (chunk == cx->file_chunks.newest && chunk->older) /* whose free part is no longer known */
            cx->file_chunk_used = chunk->older->size;
        retire(cx, &cx->host, chunk);
    }
}

bool gi_is_file_buffer(const gpuimg_ctx *cx, gpuimg_bytes bytes)
{
    for (const struct gi_block *chunk = cx->file_chunks.newest; chunk; chunk = chunk->older) {
        const size_t offset = (uintptr_t)bytes.data - (uintptr_t)chunk->data;
        if (offset < chunk->size)
            return chunk->pinned && bytes.size <= chunk->size - offset;
    }
    return false;
}

/* Releasing many blocks */

gi_mark gi_begin(gpuimg_ctx *cx)
{
    return cx->allocations;
}

void gi_keep(gpuimg_ctx *cx, gi_mark mark, const void *data)
{
    struct gi_block *block = find(&cx->host, data);
    if (!block)
        block = find(&cx->gpu, data);
    if (block && block->serial >= mark)
        block->spared = true;
}

bool gi_hold(gpuimg_ctx *cx, const void *data)
{
    struct gi_block *block = find(&cx->host, data);
    if (block)
        move_to(&cx->host.held, block);
    return block;
}

static void release_pool(gpuimg_ctx *cx, struct gi_pool *pool, gi_mark mark, const void *keep)
{
    for (struct gi_block *block = pool->live.newest, *older; block && block->serial >= mark; block = older) {
        older = block->older;
        const bool stays = block->data == keep || block->spared;
        block->spared = false;
        if (!stays)
            retire(cx, pool, block);
    }
}

int gi_release(gpuimg_ctx *cx, gi_mark mark, int status, const void *keep)
{
    release_pool(cx, &cx->host, mark, status ? NULL : keep);
    release_pool(cx, &cx->gpu, mark, status ? NULL : keep);
    return status;
}

static void retire_all(gpuimg_ctx *cx, const struct gi_block_list *list)
{
    for (struct gi_block *block = list->newest, *older; block; block = older) {
        older = block->older;
        retire(cx, &cx->host, block);
    }
}

static void limit_idle(gpuimg_ctx *cx, struct gi_pool *pool, size_t limit)
{
    shrink_idle(cx, pool, limit);
    pool->peak = GI_MIN(pool->peak, pool->live_size + limit);
}

void gpuimg_reset(gpuimg_ctx *cx)
{
    gi_release(cx, 0, GPUIMG_OK, NULL);
    retire_all(cx, &cx->file_chunks);
    limit_idle(cx, &cx->host, idle_between_resets);
    limit_idle(cx, &cx->gpu, idle_between_resets);
}

void gi_share_idle_memory(gpuimg_ctx *cx)
{
    limit_idle(cx, &cx->host, GI_IS_GPU(cx->device) ? largest_file_buffer : 0); /* unpinning waits */
    limit_idle(cx, &cx->gpu, 0);
}

void gpuimg_trim(gpuimg_ctx *cx)
{
    gi_drop_tables(cx);
    limit_idle(cx, &cx->host, 0);
    limit_idle(cx, &cx->gpu, 0);
    if (GI_IS_GPU(cx->device))
        gi_cuda_trim(cx);
}

void gi_drop_memory(gpuimg_ctx *cx)
{
    retire_all(cx, &cx->host.held);
    gpuimg_reset(cx);
    gpuimg_trim(cx);
}
