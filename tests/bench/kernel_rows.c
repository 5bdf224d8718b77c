/* Each row's call of gpuimg.h, its peers and its target. */
#include "kernel_rows.h"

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

static int harris(const struct work *w, gpuimg_image *out)
{
    gpuimg_harris_params p = gpuimg_harris_defaults();
    return gpuimg_harris_response(w->cx, &p, &w->in, out);
}

const struct row rows[] = {
    {"not", invert, GPUIMG_U8, 3, 0, 6, NPP(npp_not), OF_COPY, 0.9},
    {"and", and_images, GPUIMG_U8, 3, 0, 9, NPP(npp_and), OF_COPY, 0.9},
    {"gamma", power, GPUIMG_U8, 3, 0, 6, NPP(npp_gamma), OF_COPY, 0.8},
    {"power-f32", power, GPUIMG_F32, 1, 0, 8, NULL, OF_COPY, 0.8},
    {"gaussian5", gaussian, GPUIMG_U8, 3, 5, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, 3},
    {"gaussian13", gaussian, GPUIMG_U8, 3, 13, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, 5},
    {"gaussian31", gaussian, GPUIMG_U8, 3, 31, 6, NPP(npp_gaussian_u8x3), TIMES_NPP, 4},
    {"gaussian13-f32", gaussian, GPUIMG_F32, 1, 13, 8, NPP(npp_gaussian_f32), TIMES_NPP, 5},
    {"box15", box, GPUIMG_U8, 1, 15, 2, NPP(npp_box), TIMES_NPP, 30},
    {"box255", box, GPUIMG_U8, 1, 255, 2, NULL, OF_COPY, 0},
    {"harris", harris, GPUIMG_U8, 1, 3, 5, NPP(npp_harris), TIMES_NPP, 4},
    {"sobel3", sobel, GPUIMG_U8, 1, 3, 3, NPP(npp_sobel), TIMES_NPP, 1.3},
    {"magnitude", magnitude, GPUIMG_U8, 1, 3, 5, NULL, OF_COPY, 0},
    {"kernel7", kernel, GPUIMG_U8, 1, KERNEL_SIDE, 2, NPP(npp_kernel), TIMES_NPP, 5},
    {"median3", median, GPUIMG_U8, 1, 3, 2, NPP(npp_median), TIMES_NPP, 3},
    {"median5", median, GPUIMG_U8, 1, 5, 2, NPP(npp_median), TIMES_NPP, 2},
    {"median19", median, GPUIMG_U8, 1, 19, 2, NULL, OF_COPY, 0},
    {"erode15", erode, GPUIMG_U8, 1, 15, 2, NPP(npp_erode), TIMES_NPP, 15},
    {"erode255", erode, GPUIMG_U8, 1, 255, 2, NULL, OF_COPY, 0},
    {"canny", canny, GPUIMG_U8, 1, 3, 2, NPP(npp_canny), TIMES_NPP, 0},
};
const size_t row_count = sizeof rows / sizeof *rows;
