/* What the fuzz targets share. A property that does not hold aborts, and libFuzzer saves the input. */
#ifndef FUZZ_H
#define FUZZ_H

#include "formats/formats.h"

#define REQUIRE(property) ((property) ? (void)0 : violated(__FILE__, __LINE__, #property))
_Noreturn void violated(const char *file, int line, const char *property);

/* Each target defines this. The context is fresh, and refuses images that would make a run slow. */
void fuzz(gpuimg_ctx *cx, gpuimg_bytes input);

gpuimg_format format_of(gpuimg_bytes file);
/* For choices that must be the same whenever the input is. */
uint32_t hash_of(gpuimg_bytes input);

bool same_bytes(gpuimg_bytes a, gpuimg_bytes b);
bool same_shape(const gpuimg_image *a, const gpuimg_image *b);
bool same_image(const gpuimg_image *a, const gpuimg_image *b);
/* Whether both were read, to the same image and profile. */
bool same_picture(const gpuimg_decoding *a, const gpuimg_decoding *b);
/* Whether the input is blamed, in one line that is safe to show on a terminal. */
bool is_refusal(int status, const char *message);

/* Decodes, and requires that the probe agrees, and that a failure is a refusal and leaves nothing allocated. */
gpuimg_decoding decode_checked(gpuimg_ctx *cx, gpuimg_bytes file);
void require_round_trip(gpuimg_ctx *cx, const gpuimg_image *image, gpuimg_format format);
/* A file that was read reads the same when it is cut where a stream would cut it. */
void require_measured(gpuimg_ctx *cx, const gpuimg_decoding *whole);

/* From 0 to count - 1. */
uint32_t draw(uint32_t *state, uint32_t count);

/* libFuzzer's own mutations, and the hook with which a target adds to them. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* starve.c. Reads a sound file and writes it again, with each allocation refused in turn, those inside libraries too.
 * Requires GPUIMG_NOMEM or the usual result. */
void starve(gpuimg_ctx *cx, const gpuimg_decoding *usual);

#endif
