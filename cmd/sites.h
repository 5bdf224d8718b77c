/* The devices that share a run: one, or with -D gpu:all every GPU that can be used. */
#ifndef SITES_H
#define SITES_H

#include "matcher.h"

/* A device, with its own copy of what the workers read there. */
struct site {
    int gpu; /* its number, even while -D auto stays on the CPU */
    gpuimg_ctx *cx;
    struct chain *chain;
    struct matcher matcher; /* for the items that are shares */
    size_t items;           /* that its workers have had, once they are dismissed */
};

struct sites {
    struct site *list;
    int count;
};

/* Both make `cx` the first site's. The second moves it to a GPU, opens at most `wanted`, and reports a failure. */
struct sites one_site(struct chain *chain, gpuimg_ctx *cx, int gpu);
bool open_all_gpus(struct sites *sites, struct chain *chain, gpuimg_ctx *cx, int wanted);
/* Loads masks and operands onto each. Reports a failure. */
bool prepare_sites(const struct sites *sites);

/* The bytes on the site's GPU, or 0 if that is not known. */
size_t memory_of(const struct site *site);
/* "gpu:0 (NAME), gpu:1 (NAME)", to free. */
char *name_gpus(const struct sites *sites);

#endif
