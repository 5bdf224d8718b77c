/* Pictures with edges and corners, which noise lacks: long contours, flat areas and exact ties. */
#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct canvas {
    uint8_t *levels;
    int width, height;
};

static void fill(struct canvas c, int left, int top, int right, int bottom, int level)
{
    right = right < c.width ? right : c.width;
    for (int y = top; y < bottom && y < c.height && left < right; y++)
        memset(c.levels + (size_t)y * c.width + left, level, right - left);
}

static void add_grain(struct trial *t, struct canvas c, int amplitude)
{
    for (size_t i = 0; i < (size_t)c.width * c.height; i++)
        c.levels[i] += draw_int(t, 0, amplitude);
}

/* Overlapping rectangles, some of them slanted. */
static void paint_patches(struct trial *t, struct canvas c)
{
    for (int n = 2 + c.width * c.height / 500; n > 0; n--) {
        int x = draw_int(t, 0, c.width - 1), y = draw_int(t, 0, c.height - 1), level = draw_int(t, 0, 235);
        int width = draw_int(t, 1, 50), height = draw_int(t, 1, 50);
        double slant = one_in(t, 2) ? draw_real(t, -2, 2) : 0;
        for (int row = 0; row < height; row++) {
            int left = x + (int)(slant * row);
            fill(c, left < 0 ? 0 : left, y + row, left + width, y + row + 1, level);
        }
    }
    if (one_in(t, 2))
        add_grain(t, c, draw_int(t, 1, 20));
}

/* Winding stripes whose contrast fades and returns, so that weak edges hang on strong ones far away. */
static void paint_waves(struct trial *t, struct canvas c)
{
    float pace = (float)draw_real(t, 0.1, 0.9), bend = (float)draw_real(t, 0.01, 0.1);
    for (int y = 0; y < c.height; y++) {
        float shift = 40 * sinf(bend * (float)y);
        for (int x = 0; x < c.width; x++) {
            int contrast = 8 + abs((x + y) % 440 - 220) / 2;
            c.levels[(size_t)y * c.width + x] = (uint8_t)(128 + (float)contrast * sinf(pace * ((float)x + shift)));
        }
    }
}

static void paint_chessboard(struct trial *t, struct canvas c)
{
    int side = draw_int(t, 1, 20);
    for (int y = 0; y < c.height; y++)
        for (int x = 0; x < c.width; x++)
            c.levels[(size_t)y * c.width + x] = (x / side + y / side) % 2 * 255;
}

/* One faint band that winds from the top left corner to the centre, and is bright only where it starts. */
static void paint_spiral(struct trial *t, struct canvas c)
{
    enum { BAND = 4, PITCH = 2 * BAND, FAINT = 20, BRIGHT = 80 };
    (void)t;
    int left = BAND, top = BAND, right = c.width - BAND, bottom = c.height - BAND, start = BAND;
    for (; right - left >= 3 * PITCH && bottom - top >= 3 * PITCH; right -= PITCH, bottom -= PITCH) {
        fill(c, start, top, right, top + BAND, FAINT);
        fill(c, right - BAND, top, right, bottom, FAINT);
        fill(c, left, bottom - BAND, right, bottom, FAINT);
        top += PITCH;
        fill(c, left, top, left + BAND, bottom, FAINT);
        start = left;
        left += PITCH;
    }
    for (int i = 0; i < BRIGHT - FAINT; i++)
        fill(c, BAND + i, BAND, BAND + i + 1, 2 * BAND, BRIGHT - i);
}

static void paint_grain(struct trial *t, struct canvas c)
{
    add_grain(t, c, 255);
}

static void paint_blank(struct trial *t, struct canvas c)
{
    fill(c, 0, 0, c.width, c.height, one_in(t, 2) ? 0 : draw_int(t, 1, 255));
}

static const struct {
    const char *name;
    void (*paint)(struct trial *t, struct canvas c);
} scenes[] = {
    [PATCHES] = {"patches", paint_patches},
    [WAVES] = {"waves", paint_waves},
    [CHESSBOARD] = {"chessboard", paint_chessboard},
    [SPIRAL] = {"spiral", paint_spiral},
    [GRAIN] = {"grain", paint_grain},
    [BLANK] = {"blank", paint_blank},
};

gpuimg_image draw_scene(struct trial *t, gpuimg_image shape, enum scene scene)
{
    struct canvas c = {calloc(shape.width, shape.height), shape.width, shape.height};
    if (!c.levels)
        abort();
    scenes[scene].paint(t, c);
    describe(t, " %s", scenes[scene].name);
    gpuimg_image image = draw_levels(t, shape, c.levels);
    free(c.levels);
    return image;
}

gpuimg_image draw_picture(struct trial *t, gpuimg_image shape)
{
    static const enum scene usual[] = {PATCHES, PATCHES,    PATCHES,    PATCHES, WAVES,
                                       WAVES,   CHESSBOARD, CHESSBOARD, SPIRAL,  BLANK};
    return one_in(t, 4) ? draw_image(t, shape) : draw_scene(t, shape, DRAW_FROM(t, usual));
}
