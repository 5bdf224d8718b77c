/* What the CPU back end is built from: vector clones, threads, and rows of any type. */
#ifndef GI_CPU_H
#define GI_CPU_H

#include "ops/filter/window.h"
#include "ops/point/alpha.h"

/* Compiles a loop for AVX2 and AVX-512 too; the loader picks. It does so before a sanitizer's runtime is ready, and a
 * sanitizer's checks leave no loop to vectorize. The function must be static, with a name that no other such has:
 * clang 14 gives it no symbol that another file could call, and makes the one that picks for it global. */
#if !defined(__x86_64__) || defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define GI_VECTORIZED
#elif __GNUC__ >= 12 || __clang_major__ >= 19
#define GI_VECTORIZED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else /* which cannot pick by those levels */
#define GI_VECTORIZED __attribute__((target_clones("default", "fma", "avx512f")))
#endif

/* No step of the next loop reads what an earlier one wrote, so the compiler need not prove it. */
#ifdef __clang__
#define GI_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GI_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* The next loop is short, and is to become vector instructions. Unrolled first, it would stay scalar. */
#define GI_ROLLED _Pragma("GCC unroll 1")

/* Does items `begin` to `end - 1`. `scratch` is the calling thread's own. */
typedef void gi_task(const void *job, int begin, int end, void *scratch);

/* Shares `count` items among the context's threads, unless they are too few to pay for starting one.
 * `cost` is about the number of samples that an item touches. */
int gi_parallel(gpuimg_ctx *cx, gi_task *task, const void *job, int count, size_t cost, size_t scratch_size);

/* `count` samples of any type but c64 to and from floats. Storing rounds and saturates, and makes NaNs canonical. */
void gi_load_row_f32(float *to, const void *from, gpuimg_type type, int count);
void gi_load_row_f64(double *to, const void *from, gpuimg_type type, int count);
void gi_store_row_f32(void *to, gpuimg_type type, const float *from, int count);
void gi_store_row_f64(void *to, gpuimg_type type, const double *from, int count);

/* to[i] = the sum of weights[k] * rows[k][i], by fused multiply-adds in the order of k, from zero or from to[i]. */
void gi_weigh_rows_f32(float *to, const void *const *rows, gpuimg_type type, const float *weights, int taps, int count,
                       bool adds);
void gi_weigh_rows_f64(double *to, const void *const *rows, gpuimg_type type, const double *weights, int taps,
                       int count, bool adds);

/* The same sums from zero, over rows of `image`, with each colour times its opacity if it has alpha. Returns whether
 * that changed any. */
bool gi_weigh_pixel_rows_f32(float *to, const void *const *rows, const gpuimg_image *image, const float *weights,
                             int taps);
bool gi_weigh_pixel_rows_f64(double *to, const void *const *rows, const gpuimg_image *image, const double *weights,
                             int taps);

/* In place, for `count` samples. */
void gi_premultiply_row_f32(float *row, struct gi_weighting weighting, int count);
void gi_premultiply_row_f64(double *row, struct gi_weighting weighting, int count);
void gi_unpremultiply_row_f32(float *row, struct gi_weighting weighting, int count);
void gi_unpremultiply_row_f64(double *row, struct gi_weighting weighting, int count);

/* Channel `c` of pixel `x` of an image with alpha. Inlined with a constant layout, pixels are read as whole words, so
 * that a loop over them needs few shuffles. */
GI_INLINE int32_t gi_channel_at(const void *row, gpuimg_type type, int channels, size_t x, int c)
{
    typedef uint16_t __attribute__((may_alias)) half_word;
    typedef uint32_t __attribute__((may_alias)) word;
    const int size = gi_type_size(type), words = size * channels / 4;
    const uint32_t bits = words ? ((const word *)row)[x * words + c * size / 4] : ((const half_word *)row)[x];
    return (int32_t)(bits >> c * size % 4 * 8 & ((1U << 8 * size) - 1));
}

/* Fills in `before` pixels ahead of a row of `width` and `after` behind it, by the border rule. */
void gi_extend_row(void *row, int width, size_t pixel_size, int before, int after, gpuimg_border border);

/* Points at `count` rows from `first` on, by the border rule. `zeros` stands for a row outside a constant border. */
void gi_window_rows(const void **rows, const gpuimg_image *image, int first, int count, gpuimg_border border,
                    const void *zeros);
/* One such row, counted from the top of the window of output row 0. */
const void *gi_window_row(const gpuimg_image *image, struct gi_window window, int p, const void *zeros);
/* `size` bytes of zeros, or NULL with the failure in cx->status. */
void *gi_zeros(gpuimg_ctx *cx, size_t size);

/* Takes the next `size` bytes of a task's scratch. Each piece may add GI_ALIGN to the size that the task asks for. */
GI_INLINE void *gi_carve(void **scratch, size_t size)
{
    char *piece = *scratch;
    *scratch = piece + GI_ROUND_UP(size, GI_ALIGN);
    return piece;
}

#endif
