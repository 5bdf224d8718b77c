#pragma once

#include "common.cuh"

/* A new image with rows and columns exchanged. Filters too wide for a tile run down columns, twice, around this.
 * `in` is scratch, and is freed. */
int transpose(gpuimg_ctx *cx, const gpuimg_image &in, gpuimg_image &out);
