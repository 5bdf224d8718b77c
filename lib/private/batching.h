/* What a program needs of a context to take many files through it quickly. It is not installed. */
#ifndef GI_PRIVATE_BATCHING_H
#define GI_PRIVATE_BATCHING_H

#include "gpuimg.h"

/* Host memory for a file's bytes, or NULL with the failure in the context. On a GPU it is pinned, and buffers taken one
 * after another are mostly adjacent, at multiples of 64 bytes, so that many cross the bus in one copy. gpuimg_free may
 * be called on one, but only gpuimg_reset is sure to release it. */
void *gi_file_buffer(gpuimg_ctx *cx, size_t size);
/* As gpuimg_free, for a whole buffer. A large one that has its pinned pages to itself is released at once. */
void gi_free_file_buffer(gpuimg_ctx *cx, const void *data);
/* Whether all of the bytes lie in one stretch of that pinned memory. */
bool gi_is_file_buffer(const gpuimg_ctx *cx, gpuimg_bytes bytes);

/* Pins a large block of host memory now, where gi_note_transfer would wait to see it cross the bus again. */
void gi_pin(gpuimg_ctx *cx, const void *data);

/* Keeps a block of host memory through gpuimg_reset, until gpuimg_free. False if `data` does not start such a block. */
bool gi_hold(gpuimg_ctx *cx, const void *data);
/* As gpuimg_trim, but the device's memory goes only as far as the other contexts, which costs no wait. */
void gi_share_idle_memory(gpuimg_ctx *cx);

/* Has the context call `listener` with true before it sleeps for the GPU, and with false afterwards. */
void gi_on_sleep(gpuimg_ctx *cx, void (*listener)(void *owner, bool is_asleep), void *owner);

/* False in a build without FFTW, where only a GPU takes Fourier transforms. */
bool gi_cpu_has_fft(void);

#endif
