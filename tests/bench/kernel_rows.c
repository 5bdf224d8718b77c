/* Each row's call of gpuimg.h, its peers and its target. */
#include "kernel_rows.h"
#include "private/montage.h"
#include "private/operations.h"

#include <string.h>

#ifdef HAVE_NPP
#define NPP(peers) peers
#else
#define NPP(peers) NULL
#endif

static int invert(const struct work *w, gpuimg_image *out)
{
    gpuimg_bitwise_params p = gpuimg_bitwise_defaults();
    p.op = GPUIMG_NOT;
    return gpuimg_bitwise(w->cx, &p, &w->in, out);
}

static int and_images(const struct work *w, gpuimg_image *out)
{
    gpuimg_bitwise_params p = gpuimg_bitwise_defaults();
    p.op = GPUIMG_AND;
    p.operand = &w->operand;
    return gpuimg_bitwise(w->cx, &p, &w->in, out);
}

static int power(const struct work *w, gpuimg_image *out)
{
    gpuimg_pow_params p = gpuimg_pow_defaults();
    p.power = 0.8;
    p.normalize = w->in.type == GPUIMG_U8;
    return gpuimg_pow(w->cx, &p, &w->in, out);
}

static int gaussian(const struct work *w, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_GAUSSIAN);
    p.window = (gpuimg_size){w->window, w->window};
    p.sigma[0] = p.sigma[1] = w->sigma;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int filter_square(const struct work *w, gpuimg_filter_kind kind, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(kind);
    p.window = (gpuimg_size){w->window, w->window};
    p.aperture = w->window;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int box(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_BOX, out);
}

static int median(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_MEDIAN, out);
}

static int erode(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_ERODE, out);
}

static int magnitude(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_SOBEL, out);
}

/* To s16, since NPP has no Sobel from u8 to f32. */
static int sobel(const struct work *w, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_SOBEL);
    p.aperture = w->window;
    p.order = (gpuimg_point){0, 1};
    p.type = GPUIMG_S16;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int kernel(const struct work *w, gpuimg_image *out)
{
    double taps[KERNEL_AREA];
    for (int i = 0; i < KERNEL_AREA; i++)
        taps[i] = (double)whole_tap(i) / KERNEL_DIVISOR;
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_KERNEL);
    p.kernel = (gpuimg_matrix){taps, KERNEL_SIDE, KERNEL_SIDE};
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int canny(const struct work *w, gpuimg_image *out)
{
    gpuimg_filter_params p = gpuimg_filter_defaults(GPUIMG_CANNY);
    p.low = CANNY_LOW;
    p.high = CANNY_HIGH;
    return gpuimg_filter(w->cx, &p, &w->in, out);
}

static int equalize(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_EQUALIZE, out);
}

static int clahe(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_CLAHE, out);
}

static int adaptive(const struct work *w, gpuimg_image *out)
{
    return filter_square(w, GPUIMG_ADAPTIVE, out);
}

static int label(const struct work *w, gpuimg_image *out)
{
    const gpuimg_label_params p = gpuimg_label_defaults();
    return gpuimg_label_image(w->cx, &p, &w->in, out);
}

static int find(const struct work *w, gpuimg_image *out)
{
    const gpuimg_image pattern = pattern_of(w);
    gpuimg_find_params p = gpuimg_find_defaults();
    p.pattern = &pattern;
    return gpuimg_find_scores(w->cx, &p, &w->in, out);
}

static int harris(const struct work *w, gpuimg_image *out)
{
    gpuimg_harris_params p = gpuimg_harris_defaults();
    return gpuimg_harris_response(w->cx, &p, &w->in, out);
}

static int add_images(const struct work *w, gpuimg_image *out)
{
    gpuimg_arith_params p = gpuimg_arith_defaults();
    p.op = GPUIMG_ADD;
    p.operand = &w->operand;
    return gpuimg_arith(w->cx, &p, &w->in, out);
}

/* Not by a whole number, so that it rounds as well as saturates. */
static int multiply_by_constant(const struct work *w, gpuimg_image *out)
{
    const double gain = 1.3;
    gpuimg_arith_params p = gpuimg_arith_defaults();
    p.op = GPUIMG_MUL;
    p.constant = (gpuimg_numbers){&gain, 1};
    return gpuimg_arith(w->cx, &p, &w->in, out);
}

static int stats(const struct work *w, gpuimg_image *out)
{
    gpuimg_stats_params p = gpuimg_stats_defaults();
    gpuimg_statistics statistics;
    out->data = NULL;
    return gpuimg_stats(w->cx, &p, &w->in, &statistics);
}

static int warp(const struct work *w, gpuimg_image *out)
{
    double matrix[9];
    memcpy(matrix, warp_backwards, sizeof matrix);
    gpuimg_warp_params p = gpuimg_warp_defaults();
    p.matrix = (gpuimg_numbers){matrix, 9};
    p.inverse = true;
    p.interpolation = w->resampling.interpolation;
    return gpuimg_warp(w->cx, &p, &w->in, out);
}

static int resize(const struct work *w, gpuimg_image *out)
{
    gpuimg_convert_params p = gpuimg_convert_defaults();
    p.size = (gpuimg_size){w->resampling.side, w->resampling.side};
    p.interpolation = w->resampling.interpolation;
    return gpuimg_convert(w->cx, &p, &w->in, out);
}

static int convert(const struct work *w, struct gi_convert_params p, gpuimg_image *out)
{
    struct gi_image_job job = {.in = w->in};
    p.base = gpuimg_convert_defaults();
    gi_convert_many(w->cx, &p, &job, 1);
    *out = job.out;
    return job.status;
}

static int turn(const struct work *w, gpuimg_image *out)
{
    return convert(w, (struct gi_convert_params){.degrees = 90}, out);
}

static int mirror(const struct work *w, gpuimg_image *out)
{
    return convert(w, (struct gi_convert_params){.mirror = GI_LEFT_TO_RIGHT}, out);
}

/* The operand's bytes serve as RGBA, three quarters as wide as the picture. */
static int lay_over(const struct work *w, gpuimg_image *out)
{
    gpuimg_image overlay = w->operand;
    overlay.width = SIDE / 4 * 3;
    overlay.channels = 4;
    overlay.alpha = true;
    return gi_over(w->cx, &(struct gi_over_params){.overlay = &overlay, .opacity = 0.6}, &w->in, out);
}

/* warp_backwards reads 92% of the input. */
#define WARP_TRAFFIC(pixel_size) ((pixel_size) * (0.92 + 1))
/* Of u8x3. No row shrinks so far that it could leave pixels unread. */
#define RESIZE_TRAFFIC(side) (3 + 3.0 * (side) * (side) / SIDE / SIDE)

#define TWO_ROWS(name, ...)                                                                                            \
    {name, __VA_ARGS__},                                                                                               \
    {                                                                                                                  \
        name "-photo", __VA_ARGS__, .is_photograph = true                                                              \
    }

const struct row rows[] = {
    {"not", invert, GPUIMG_U8, 3, 0, 6, NPP(npp_not), OF_COPY, .target = 0.9},
    {"and", and_images, GPUIMG_U8, 3, 0, 9, NPP(npp_and), OF_COPY, .target = 0.9},
    {"gamma", power, GPUIMG_U8, 3, 0, 6, NPP(npp_gamma), OF_COPY, .target = 0.8},
    {"power-f32", power, GPUIMG_F32, 1, 0, 8, NULL, OF_COPY, .target = 0.8},
    {"gaussian5", gaussian, GPUIMG_U8, 3, 5, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, .target = 3},
    {"gaussian13", gaussian, GPUIMG_U8, 3, 13, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, .target = 5},
    {"gaussian31", gaussian, GPUIMG_U8, 3, 31, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, .target = 4},
    {"gaussian13-f32", gaussian, GPUIMG_F32, 1, 13, 8, NPP(npp_gaussian_f32), TIMES_NPP, .target = 5},
    {"box15", box, GPUIMG_U8, 1, 15, 2, NPP(npp_box), TIMES_NPP, .target = 30},
    {"box255", box, GPUIMG_U8, 1, 255, 2, NULL, OF_COPY, .target = 0},
    {"harris", harris, GPUIMG_U8, 1, 3, 5, NPP(npp_harris), TIMES_NPP, .target = 4},
    {"sobel3", sobel, GPUIMG_U8, 1, 3, 3, NPP(npp_sobel), TIMES_NPP, .target = 1.3},
    {"magnitude", magnitude, GPUIMG_U8, 1, 3, 5, NULL, OF_COPY, .target = 0},
    {"kernel7", kernel, GPUIMG_U8, 1, KERNEL_SIDE, 2, NPP(npp_kernel), TIMES_NPP, .target = 5},
    {"median3", median, GPUIMG_U8, 1, 3, 2, NPP(npp_median), TIMES_NPP, .target = 3},
    {"median5", median, GPUIMG_U8, 1, 5, 2, NPP(npp_median), TIMES_NPP, .target = 2},
    {"median19", median, GPUIMG_U8, 1, 19, 2, NULL, OF_COPY, .target = 0},
    {"erode15", erode, GPUIMG_U8, 1, 15, 2, NPP(npp_erode), TIMES_NPP, .target = 15},
    {"erode255", erode, GPUIMG_U8, 1, 255, 2, NULL, OF_COPY, .target = 0},
    TWO_ROWS("canny", canny, GPUIMG_U8, 1, 3, 2, NPP(npp_canny), TIMES_NPP, .target = 1.5),
    TWO_ROWS("label", label, GPUIMG_U8, 1, 0, 5, NPP(npp_label), TIMES_NPP, .target = 3, .is_mask = true),
    TWO_ROWS("find", find, GPUIMG_U8, 1, 64, 5, NPP(npp_find), TIMES_NPP, .target = 3),
    TWO_ROWS("equalize", equalize, GPUIMG_U8, 1, 0, 3, NULL, OF_COPY, .target = 0.5),
    TWO_ROWS("clahe", clahe, GPUIMG_U8, 1, 8, 3, NULL, OF_COPY, .target = 0.5),
    TWO_ROWS("adaptive", adaptive, GPUIMG_U8, 1, 15, 2, NULL, OF_COPY, .target = 0.5),
    {"alpha-gaussian13", gaussian, GPUIMG_U8, 4, 13, 8, NULL, TIMES_UNWEIGHTED, .target = 0.75},
    {"alpha-gaussian13-opaque", gaussian, GPUIMG_U8, 4, 13, 8, NULL, TIMES_UNWEIGHTED, .target = 0.95,
     .is_opaque = true},
    {"alpha-box15", box, GPUIMG_U8, 4, 15, 8, NULL, TIMES_UNWEIGHTED, .target = 0.75},
    {"alpha-warp", warp, GPUIMG_U8, 4, 0, WARP_TRAFFIC(4), NULL, TIMES_UNWEIGHTED, .target = 0.75,
     .resampling.interpolation = GPUIMG_LINEAR},
    {"alpha-area", resize, GPUIMG_U8, 4, 0, RESIZE_TRAFFIC(3000) * 4 / 3, NULL, TIMES_UNWEIGHTED, .target = 0.75,
     .resampling = {GPUIMG_AREA, 3000}},
    {"alpha-area-opaque", resize, GPUIMG_U8, 4, 0, RESIZE_TRAFFIC(3000) * 4 / 3, NULL, TIMES_UNWEIGHTED, .target = 0.95,
     .resampling = {GPUIMG_AREA, 3000}, .is_opaque = true},
    {"alpha-lanczos", resize, GPUIMG_U8, 4, 0, RESIZE_TRAFFIC(2048) * 4 / 3, NULL, TIMES_UNWEIGHTED, .target = 0.75,
     .resampling = {GI_LANCZOS, 2048}},
    {"arith", add_images, GPUIMG_U8, 3, 0, 9, NULL, OF_COPY, .target = 0.8},
    {"arith-constant", multiply_by_constant, GPUIMG_U8, 3, 0, 6, NULL, OF_COPY, .target = 0.8},
    {"arith-f32", add_images, GPUIMG_F32, 1, 0, 12, NULL, OF_COPY, .target = 0.8},
    {"stats", stats, GPUIMG_U8, 3, 0, 3, NULL, OF_COPY, .target = 0.8, .waits = true},
    {"stats-f32", stats, GPUIMG_F32, 1, 0, 4, NULL, OF_COPY, .target = 0.8, .waits = true},
    {"warp", warp, GPUIMG_U8, 3, 0, WARP_TRAFFIC(3), NPP(npp_warp), TIMES_NPP, .target = 1,
     .resampling.interpolation = GPUIMG_LINEAR},
    {"warp-f32", warp, GPUIMG_F32, 1, 0, WARP_TRAFFIC(4), NPP(npp_warp), TIMES_NPP, .target = 1,
     .resampling.interpolation = GPUIMG_LINEAR},
    {"warp-cubic", warp, GPUIMG_U8, 3, 0, WARP_TRAFFIC(3), NPP(npp_warp), TIMES_NPP, .target = 1,
     .resampling.interpolation = GPUIMG_CUBIC},
    {"resize-area-half", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(4096), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GPUIMG_AREA, 4096}},
    {"resize-area", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(3000), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GPUIMG_AREA, 3000}},
    {"resize-linear-down", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(5000), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GPUIMG_LINEAR, 5000}},
    {"resize-linear-up", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(12000), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GPUIMG_LINEAR, 12000}},
    {"resize-cubic", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(12000), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GPUIMG_CUBIC, 12000}},
    {"lanczos-down", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(6500), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GI_LANCZOS, 6500}},
    {"lanczos-quarter", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(2048), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GI_LANCZOS, 2048}},
    {"lanczos-hundredth", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(82), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GI_LANCZOS, 82}},
    {"lanczos-up", resize, GPUIMG_U8, 3, 0, RESIZE_TRAFFIC(12000), NPP(npp_resize), TIMES_NPP, .target = 1,
     .resampling = {GI_LANCZOS, 12000}},
    {"turn", turn, GPUIMG_U8, 3, 0, 6, NULL, OF_COPY, .target = 0},
    {"mirror", mirror, GPUIMG_U8, 3, 0, 6, NULL, OF_COPY, .target = 0},
    {"over", lay_over, GPUIMG_U8, 3, 0, 9, NULL, OF_COPY, .target = 0},
};
const size_t row_count = sizeof rows / sizeof *rows;
