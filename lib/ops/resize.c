#include "resize.h"

enum method { AREA, LINEAR };

struct axis_key {
    int from, to;
    enum method method;
    gpuimg_type work;
};

static int pitch_of(const struct axis_key *key)
{
    return key->method == AREA ? GI_DIV_UP(key->from, key->to) + 1 : 2;
}

static void set_weight(const struct axis_key *key, void *weights, size_t i, int k, double weight)
{
    size_t at = i * pitch_of(key) + k;
    if (key->work == GPUIMG_F32)
        ((float *)weights)[at] = (float)weight;
    else
        ((double *)weights)[at] = weight;
}

/* Positions are counted in 1/to of a source pixel, which makes them whole numbers. */
static struct gi_span area_span(const struct axis_key *key, int64_t i, void *weights)
{
    int64_t begin = i * key->from, end = begin + key->from;
    struct gi_span span = {(int)(begin / key->to), 0};
    for (int64_t left = (int64_t)span.first * key->to; left < end; left += key->to) {
        int64_t covered = GI_MIN(left + key->to, end) - GI_MAX(left, begin);
        set_weight(key, weights, i, span.count++, (double)covered / key->from);
    }
    return span;
}

static struct gi_span linear_span(const struct axis_key *key, int64_t i, void *weights)
{
    int64_t pixel = 2 * (int64_t)key->to;
    int64_t position = GI_MIN(GI_MAX((2 * i + 1) * key->from - key->to, 0), (key->from - 1) * pixel);
    double fraction = (double)(position % pixel) / (double)pixel;
    set_weight(key, weights, i, 0, 1 - fraction);
    set_weight(key, weights, i, 1, fraction);
    return (struct gi_span){(int)(position / pixel), fraction > 0 ? 2 : 1};
}

static void fill_axis(const void *argument, void *table)
{
    const struct axis_key *key = argument;
    struct gi_span *spans = table;
    for (int i = 0; i < key->to; i++)
        spans[i] = (key->method == AREA ? area_span : linear_span)(key, i, spans + key->to);
}

static int plan_axis(gpuimg_ctx *cx, struct axis_key key, struct gi_resize_axis *axis)
{
    axis->pitch = pitch_of(&key);
    size_t size = key.to * (sizeof *axis->spans + (size_t)axis->pitch * gi_type_size(key.work));
    axis->spans = gi_table(cx, fill_axis, &key, sizeof key, size);
    if (!axis->spans)
        return cx->status;
    axis->weights = axis->spans + key.to;
    return GPUIMG_OK;
}

int gi_resize(gpuimg_ctx *cx, const gpuimg_image *in, gpuimg_size size, gpuimg_image *out)
{
    *out = *in;
    out->width = size.width;
    out->height = size.height;
    GI_TRY(gpuimg_alloc(cx, out));

    enum method method = size.width <= in->width && size.height <= in->height ? AREA : LINEAR;
    gpuimg_type work = gi_work_type(in->type, in->type);
    struct gi_resizing plan;
    GI_TRY(plan_axis(cx, (struct axis_key){in->width, size.width, method, work}, &plan.x));
    GI_TRY(plan_axis(cx, (struct axis_key){in->height, size.height, method, work}, &plan.y));
    return GI_PICK(cx, gi_resize_cpu, gi_resize_gpu)(cx, &plan, in, out);
}
