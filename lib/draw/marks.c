/* Keypoints over their picture: a small ring for a corner; for a point with an angle, a circle of its size with a
 * radius in its direction. */
#include "canvas.h"
#include "formats/formats.h"

static void draw_keypoint(const gpuimg_image *canvas, const struct gi_pen *pen, const gpuimg_keypoint *point,
                          double least_radius)
{
    struct gi_position centre = {point->x, point->y};
    bool directed = point->angle >= 0;
    double radius = directed ? fmax(point->size / 2.0, least_radius) : least_radius;
    gi_draw_ring(canvas, pen, centre, radius);
    if (directed) {
        double angle = point->angle * (M_PI / 180); /* clockwise, as y grows downwards */
        gi_draw_line(canvas, pen, centre,
                     (struct gi_position){centre.x + radius * cos(angle), centre.y + radius * sin(angle)});
    }
}

static int draw(gpuimg_ctx *cx, const gpuimg_keypoints *set, const gpuimg_image *in, gpuimg_image *canvas)
{
    GI_TRY(gi_fit_rgb(cx, in, canvas));
    struct gi_pens pens = gi_pens_for(canvas);
    double least_radius = 3 * pens.mark.width;
    /* The strongest come first in a set, and end up on top. */
    for (size_t i = set->count; i--;) {
        draw_keypoint(canvas, &pens.outline, &set->points[i], least_radius);
        draw_keypoint(canvas, &pens.mark, &set->points[i], least_radius);
    }
    return GPUIMG_OK;
}

int gpuimg_draw_keypoints(gpuimg_ctx *cx, const gpuimg_keypoints *keypoints, const gpuimg_image *in, gpuimg_image *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, draw(cx, keypoints, in, out), out);
}
