/* Anti-aliased strokes on a canvas, which is an RGB image of u8 on the host. Pixel centres are at whole coordinates.
 * A stroke costs as much as the pixels that it covers, and may lie anywhere. */
#ifndef GI_CANVAS_H
#define GI_CANVAS_H

#include "image.h"
#include "position.h"

struct gi_pen {
    double width, opacity;
    uint8_t colour[3];
};

/* A bright stroke over a wider dark one shows on any ground, other marks included. */
struct gi_pens {
    struct gi_pen outline, mark;
};

/* Pens that look alike at any size of canvas once it is scaled to fit a screen. */
struct gi_pens gi_pens_for(const gpuimg_image *canvas);

void gi_draw_line(const gpuimg_image *canvas, const struct gi_pen *pen, struct gi_position from, struct gi_position to);
void gi_draw_ring(const gpuimg_image *canvas, const struct gi_pen *pen, struct gi_position centre, double radius);

#endif
