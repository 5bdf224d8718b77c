/* A tracked box over its frame. */
#include "canvas.h"
#include "formats/formats.h"

/* Through the centres of the box's outermost pixels, so that a box as large as the frame still shows. */
static void draw_sides(const gpuimg_image *canvas, struct gi_pen pen, gpuimg_box box)
{
    const double left = rint(box.x), right = fmax(rint(box.x + box.width) - 1, left);
    const double top = rint(box.y), bottom = fmax(rint(box.y + box.height) - 1, top);
    const struct gi_position corners[] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    pen.width *= 2; /* a lone mark in a moving picture has to catch the eye */
    for (int i = 0; i < 4; i++)
        gi_draw_line(canvas, &pen, corners[i], corners[(i + 1) % 4]);
}

static int draw(gpuimg_ctx *cx, gpuimg_box box, const gpuimg_image *in, gpuimg_image *canvas)
{
    GI_TRY(gi_fit_rgb(cx, in, canvas));
    const struct gi_pens pens = gi_pens_for(canvas);
    draw_sides(canvas, pens.outline, box);
    draw_sides(canvas, pens.mark, box);
    return GPUIMG_OK;
}

int gpuimg_draw_box(gpuimg_ctx *cx, gpuimg_box box, const gpuimg_image *in, gpuimg_image *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, draw(cx, box, in, out), out);
}
