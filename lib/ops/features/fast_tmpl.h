/* The ring of FAST, for a type KEY with LOW(a, b) and HIGH(a, b). There are no branches: testing a few pixels first
 * saves nothing in a vector, where some lane always passes. */

/* Pixel k of the ring is at (gi_ring(k), gi_ring(k + 4)). */
GI_INLINE int gi_ring(int k)
{
    const int from_axis = GI_MIN(k % 8, 8 - k % 8), offset = GI_MIN(from_axis, 3); /* 0, 1, 2, 3, 3, 3, 2, 1 */
    return k / 8 % 2 ? -offset : offset;
}

/* The highest level that nine pixels in a row all reach, or with `dark` the lowest that they all stay under.
 * Two neighbouring arcs have eight pixels in common, and those are built up from runs of two and four. */
KEY_FUNCTION KEY gi_best_arc(const KEY ring[16], bool dark)
{
#define ALL(a, b) (dark ? HIGH(a, b) : LOW(a, b))
#define ANY(a, b) (dark ? LOW(a, b) : HIGH(a, b))
    KEY twos[8], fours[8], best = ring[0];
    GI_UNROLL
    for (int k = 0; k < 8; k++)
        twos[k] = ALL(ring[2 * k + 1], ring[(2 * k + 2) % 16]);
    GI_UNROLL
    for (int k = 0; k < 8; k++)
        fours[k] = ALL(twos[k], twos[(k + 1) % 8]);
    GI_UNROLL
    for (int k = 0; k < 8; k++) {
        const KEY eight = ALL(fours[k], fours[(k + 2) % 8]), ninth = ANY(ring[2 * k], ring[(2 * k + 9) % 16]);
        const KEY arc = ALL(eight, ninth);
        best = k ? ANY(best, arc) : arc;
    }
    return best;
#undef ALL
#undef ANY
}
