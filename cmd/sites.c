#include "sites.h"

#include "prepare.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

struct sites one_site(struct chain *chain, gpuimg_ctx *cx, int gpu)
{
    return (struct sites){duplicate(&(struct site){.gpu = gpu, .cx = cx, .chain = chain}, sizeof(struct site)), 1};
}

static gpuimg_gpu describe(gpuimg_ctx *cx, int device)
{
    gpuimg_gpu gpu;
    return gpuimg_describe_gpu(cx, device, &gpu) == GPUIMG_OK ? gpu : (gpuimg_gpu){0};
}

/* cuFFT's last digits depend on the model, and which GPU gets an item must not show. */
static bool gives_same_bytes(const struct site *first, int device)
{
    return !foresee_chain(first->chain).plans ||
           strcmp(describe(first->cx, first->gpu).name, describe(first->cx, device).name) == 0;
}

bool open_all_gpus(struct sites *sites, struct chain *chain, gpuimg_ctx *cx, int wanted)
{
    int present;
    if (gpuimg_count_gpus(cx, &present)) {
        report("gpu:all: %s", gpuimg_error(cx));
        return false;
    }
    *sites = (struct sites){must(calloc((size_t)present, sizeof *sites->list)), 0};
    for (int device = 0; device < present && sites->count < wanted; device++) {
        if (sites->count && !gives_same_bytes(sites->list, device))
            continue;
        gpuimg_ctx *next = sites->count ? open_context(&chain->settings) : cx;
        if (gpuimg_use_gpu(next, device) == GPUIMG_OK) {
            sites->list[sites->count++] = (struct site){.gpu = device, .cx = next, .chain = chain};
            continue;
        }
        report("gpu:%d: passed over: %s", device, gpuimg_error(next));
        if (next != cx)
            gpuimg_close(next);
    }
    return sites->count;
}

bool prepare_sites(const struct sites *sites)
{
    const struct site *first = sites->list;
    if (!prepare_chain(first->chain, first->cx))
        return false;
    for (struct site *site = sites->list + 1; site < sites->list + sites->count; site++) {
        site->chain = copy_chain(first->chain);
        if (!move_images(site->chain, first->cx, site->cx))
            return false;
    }
    return true;
}

size_t memory_of(const struct site *site)
{
    return describe(site->cx, site->gpu).memory;
}

char *name_gpus(const struct sites *sites)
{
    char *names = NULL;
    for (const struct site *site = sites->list; site < sites->list + sites->count; site++) {
        char *longer = formatted("%s%sgpu:%d (%s)", names ? names : "", names ? ", " : "", site->gpu,
                                 describe(site->cx, site->gpu).name);
        free(names);
        names = longer;
    }
    return names;
}
