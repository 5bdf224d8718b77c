/* A pixel's share of a stroke follows from the distance between its centre and the middle of the stroke. */
#include "canvas.h"

struct gi_pens gi_pens_for(const gpuimg_image *canvas)
{
    double width = fmax(1, sqrt((double)canvas->width * canvas->height) / 520);
    return (struct gi_pens){.outline = {.width = 2.2 * width, .opacity = 0.8, .colour = {0, 0, 0}},
                            .mark = {.width = width, .opacity = 1, .colour = {80, 255, 60}}};
}

/* How far from the middle of its stroke a pen leaves a trace. */
static double reach_of(const struct gi_pen *pen)
{
    return pen->width / 2 + 0.5;
}

static void paint(const gpuimg_image *canvas, const struct gi_pen *pen, int x, int y, double distance)
{
    double cover = reach_of(pen) - distance;
    if (!(cover > 0))
        return;
    int weight = (int)(GI_MIN(cover, 1) * pen->opacity * 256 + 0.5);
    uint8_t *pixel = (uint8_t *)gi_row(canvas, y) + (size_t)3 * x;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)((pen->colour[c] * weight + pixel[c] * (256 - weight) + 128) >> 8);
}

struct span {
    int begin, end;
};

/* The pixels of a line of `size` that lie above `low` and up to `high`; none if either is NaN. */
static struct span clip(double low, double high, int size)
{
    if (!(low < size && high >= 0))
        return (struct span){0, 0};
    return (struct span){low < 0 ? 0 : (int)low + 1, high < size ? (int)high + 1 : size};
}

void gi_draw_line(const gpuimg_image *canvas, const struct gi_pen *pen, struct gi_position from, struct gi_position to)
{
    double reach = reach_of(pen), dx = to.x - from.x, dy = to.y - from.y, length_squared = dx * dx + dy * dy;
    struct span rows = clip(fmin(from.y, to.y) - reach, fmax(from.y, to.y) + reach, canvas->height);
    for (int y = rows.begin; y < rows.end; y++) {
        /* Where the line comes within reach of this row, and where it leaves. */
        double enters = dy ? from.x + dx * fmin(fmax((y - reach - from.y) / dy, 0), 1) : from.x;
        double leaves = dy ? from.x + dx * fmin(fmax((y + reach - from.y) / dy, 0), 1) : to.x;
        struct span span = clip(fmin(enters, leaves) - reach, fmax(enters, leaves) + reach, canvas->width);
        for (int x = span.begin; x < span.end; x++) {
            double u = x - from.x, v = y - from.y, along = (u * dx + v * dy) / length_squared;
            along = along > 0 ? GI_MIN(along, 1) : 0;
            u -= along * dx;
            v -= along * dy;
            paint(canvas, pen, x, y, sqrt(u * u + v * v));
        }
    }
}

static double half_chord(double radius, double offset)
{
    return radius > fabs(offset) ? sqrt(radius * radius - offset * offset) : 0;
}

void gi_draw_ring(const gpuimg_image *canvas, const struct gi_pen *pen, struct gi_position centre, double radius)
{
    double outer = radius + reach_of(pen), inner = radius - reach_of(pen);
    struct span rows = clip(centre.y - outer, centre.y + outer, canvas->height);
    for (int y = rows.begin; y < rows.end; y++) {
        double v = y - centre.y, far = half_chord(outer, v), near = half_chord(inner, v);
        const struct span sides[] = {clip(centre.x - far, centre.x - near, canvas->width),
                                     clip(centre.x + near, centre.x + far, canvas->width)};
        for (int side = 0; side < 2; side++)
            for (int x = sides[side].begin; x < sides[side].end; x++)
                paint(canvas, pen, x, y, fabs(sqrt((x - centre.x) * (x - centre.x) + v * v) - radius));
    }
}
