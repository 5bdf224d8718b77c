/* The tables that a JPEG's header announces, in the form that a coder of its scan wants. */
#ifndef GI_JPEG_TABLES_H
#define GI_JPEG_TABLES_H

#include <stdint.h>

/* Each pass of the DCT is an exact product with libjpeg's 13-bit cosines, rounded once. These are each frequency's
 * weights of the first four samples; the others mirror them, with the sign changed for an odd frequency. */
#define GI_JPEG_COSINES                                                                                                \
    {                                                                                                                  \
        {8192, 8192, 8192, 8192}, {11363, 9633, 6437, 2260}, {10703, 4433, -4433, -10703},                             \
            {9633, -2259, -11362, -6436}, {8192, -8192, -8192, 8192}, {6437, -11362, 2261, 9633},                      \
            {4433, -10704, 10704, -4433},                                                                              \
        {                                                                                                              \
            2260, -6436, 9633, -11363                                                                                  \
        }                                                                                                              \
    }

/* For 8 times the table's entry, since the DCT leaves its results that much too large. */
struct gi_jpeg_divisor {
    uint32_t half, reciprocal; /* the second is 2^32 over the divisor, rounded up */
};

/* A symbol's entry is its code, then zeros in place of the bits of its value, then the length of both in 5 bits. */
enum { GI_JPEG_LENGTH_BITS = 5 };

struct gi_jpeg_component_tables {
    struct gi_jpeg_divisor divisors[64]; /* in zigzag order */
    uint32_t dc[16], ac[256];
};

struct gi_jpeg_coding_tables {
    struct gi_jpeg_component_tables luma, chroma;
};

#endif
