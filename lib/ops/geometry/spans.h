/* Which pixels of a line each resized pixel is made of, and their weights. Either device may work these out. */
#ifndef GI_SPANS_H
#define GI_SPANS_H

#include "cubic.h"
#include "private/operations.h"

enum { GI_CUBIC_TAPS = 4 };

/* The `count` outputs from `first` on, of a line resized from `from` pixels to `to`. */
struct gi_resized_line {
    int from, to, first, count;
    int offset; /* of the line's first pixel in the image that is read; negative if that starts further in */
    /* In a draft, `from` counts pixels of the whole picture. One that is read covers `scale` of those, and the line
     * starts `phase` of them into its first. Elsewhere these are 1 and 0. */
    int scale, phase;
    gpuimg_interpolation method;
    gpuimg_type work; /* of the weights */
    int exponent;     /* weights of f32 are multiplied by 2 to this power */
};

struct gi_span {
    int first, count;
};

/* That are read. */
GI_INLINE int gi_line_pixels(const struct gi_resized_line *line)
{
    return GI_DIV_UP(line->phase + line->from, line->scale);
}

/* From one output to the next, in those pixels. */
GI_INLINE double gi_line_step(const struct gi_resized_line *line)
{
    return line->from / ((double)line->to * line->scale);
}

/* How far one of Pillow's filters reaches to each side. It widens as it shrinks. */
GI_INLINE double gi_filter_reach(const struct gi_resized_line *line)
{
    return (line->method == GI_LANCZOS ? 3 : line->method == GI_CATROM ? 2 : 1) * fmax(gi_line_step(line), 1.0);
}

/* The most pixels in a span. */
GI_INLINE int gi_span_pitch(const struct gi_resized_line *line)
{
    if (line->method >= GI_TRIANGLE)
        return (int)fmin(ceil(2 * gi_filter_reach(line)) + 1, (double)gi_line_pixels(line));
    if (line->method == GPUIMG_AREA)
        return (int)GI_DIV_UP(line->from, (int64_t)line->to * line->scale) + 1;
    return line->method == GPUIMG_CUBIC ? GI_CUBIC_TAPS : line->method == GPUIMG_LINEAR ? 2 : 1;
}

/* `weights` are one output's, or NULL where only the span is wanted. */
GI_INLINE void gi_set_weight(const struct gi_resized_line *line, void *weights, int k, double weight)
{
    if (weights && line->work == GPUIMG_F32)
        ((float *)weights)[k] = ldexpf((float)weight, line->exponent);
    else if (weights)
        ((double *)weights)[k] = weight;
}

/* Positions are counted in 1/to of a pixel of the whole picture, which makes them whole numbers. */
GI_INLINE struct gi_span gi_area_span(const struct gi_resized_line *line, int64_t i, void *weights)
{
    const int64_t pixel = (int64_t)line->to * line->scale;
    const int64_t begin = i * line->from + (int64_t)line->phase * line->to, end = begin + line->from;
    struct gi_span span = {(int)(begin / pixel), 0};
    for (int64_t left = span.first * pixel; left < end; left += pixel) {
        int64_t covered = GI_MIN(left + pixel, end) - GI_MAX(left, begin);
        gi_set_weight(line, weights, span.count++, (double)covered / line->from);
    }
    return span;
}

/* Here they are counted in half of that. Neighbours past the edge add their weight to the edge's pixel. */
GI_INLINE struct gi_span gi_interpolated_span(const struct gi_resized_line *line, int64_t i, void *weights)
{
    const int64_t pixel = 2 * (int64_t)line->to * line->scale;
    const int64_t centre = (2 * i + 1) * line->from + 2 * (int64_t)line->phase * line->to;
    const int pixels = gi_line_pixels(line);
    int64_t position = centre - pixel / 2;
    if (line->method == GPUIMG_NEAREST)
        position = centre / pixel * pixel;
    else if (line->method == GPUIMG_LINEAR)
        position = GI_MIN(GI_MAX(position, 0), (pixels - 1) * pixel);
    const int before = (int)((position + pixel) / pixel) - 1;
    const double fraction = (double)(position - before * pixel) / (double)pixel;

    const int taps = fraction == 0 ? 1 : gi_span_pitch(line), first = taps == GI_CUBIC_TAPS ? before - 1 : before;
    struct gi_span span = {GI_MAX(first, 0), 0};
    double merged[GI_CUBIC_TAPS] = {0};
    for (int k = 0; k < taps; k++) {
        span.count = gi_border_index(first + k, pixels, GPUIMG_REPLICATE) - span.first + 1;
        merged[span.count - 1] += taps == GI_CUBIC_TAPS ? gi_cubic_weight_f64(k, fraction)
                                  : k                   ? fraction
                                                        : 1 - fraction;
    }
    for (int k = 0; k < span.count; k++)
        gi_set_weight(line, weights, k, merged[k]);
    return span;
}

/* sinc(x) sinc(x / 3), for x within 3. With s = sin(pi x / 3), sin(pi x) is s (3 - 4 s^2), so one series serves. */
GI_INLINE double gi_lanczos(double x)
{
    const double angle = x * (M_PI / 3), square = angle * angle;
    double sinc = 1;
    GI_UNROLL
    for (int n = 26; n > 0; n -= 2)
        sinc = fma(square * (-1.0 / (n * (n + 1))), sinc, 1.0);
    return sinc * sinc * fma(square * (-4.0 / 3), sinc * sinc, 1.0);
}

GI_INLINE double gi_filter_weight(gpuimg_interpolation method, double distance)
{
    const double x = fabs(distance);
    if (method == GI_LANCZOS)
        return x < 3 ? gi_lanczos(x) : 0;
    if (method == GI_CATROM)
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? -0.5 * (x - 1) * (x - 2) * (x - 2) : 0;
    return x < 1 ? 1 - x : 0;
}

/* Pillow's filters. Neighbours past the edge are left out, and the others' weights made to add up to 1. */
GI_INLINE struct gi_span gi_filtered_span(const struct gi_resized_line *line, int i, void *weights)
{
    const double step = gi_line_step(line), reach = gi_filter_reach(line), narrowing = 1 / fmax(step, 1.0);
    const double centre = (double)line->phase / line->scale + (i + 0.5) * step;
    const bool copies = step == 1 && !line->phase;
    const int first = copies ? i : (int)fmax(centre - reach + 0.5, 0.0);
    const int end = copies ? i + 1 : (int)fmin(centre + reach + 0.5, (double)gi_line_pixels(line));
    const struct gi_span span = {first, end - first};
    if (!weights)
        return span;
    double sum = 0;
    for (int k = first; k < end; k++)
        sum += gi_filter_weight(line->method, (k + 0.5 - centre) * narrowing);
    const double share = 1 / sum;
    for (int k = first; k < end; k++)
        gi_set_weight(line, weights, k - first, gi_filter_weight(line->method, (k + 0.5 - centre) * narrowing) * share);
    return span;
}

GI_INLINE struct gi_span gi_span_of(const struct gi_resized_line *line, int i, void *weights)
{
    struct gi_span span = line->method >= GI_TRIANGLE   ? gi_filtered_span(line, line->first + i, weights)
                          : line->method == GPUIMG_AREA ? gi_area_span(line, line->first + i, weights)
                                                        : gi_interpolated_span(line, line->first + i, weights);
    span.first += line->offset;
    return span;
}

GI_INLINE size_t gi_weights_size(const struct gi_resized_line *line)
{
    return (size_t)gi_span_pitch(line) * gi_type_size(line->work);
}

/* A table holds every output's span, and then every output's weights. */
GI_INLINE size_t gi_span_table_size(const struct gi_resized_line *line)
{
    return line->count * (sizeof(struct gi_span) + gi_weights_size(line));
}

GI_INLINE void gi_fill_span(const struct gi_resized_line *line, int i, void *table)
{
    struct gi_span *spans = (struct gi_span *)table;
    spans[i] = gi_span_of(line, i, (char *)(spans + line->count) + i * gi_weights_size(line));
}

#endif
