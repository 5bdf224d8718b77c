/* A place in a picture. Pixel centres are at whole coordinates. */
#ifndef GI_POSITION_H
#define GI_POSITION_H

struct gi_position {
    double x, y;
};

#endif
