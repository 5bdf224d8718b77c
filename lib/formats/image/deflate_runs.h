/* A zlib stream whose only matches are runs of one byte. A picture's filtered rows have few longer ones to find. */
#ifndef GI_DEFLATE_RUNS_H
#define GI_DEFLATE_RUNS_H

#include "formats/formats.h"

struct gi_run_deflater;

/* NULL if memory is short. */
struct gi_run_deflater *gi_start_deflating(gpuimg_ctx *cx, struct gi_output *out);
/* Appends whole bytes to `out`, and keeps the rest back, so the caller may put others between two calls.
 * GI_DEFLATE_OVERREAD bytes after `data` can be read. */
enum { GI_DEFLATE_OVERREAD = 8 };
int gi_deflate_runs(struct gi_run_deflater *deflater, gpuimg_bytes data);
/* After at least one byte. */
int gi_finish_deflating(struct gi_run_deflater *deflater);

#endif
