/* Medians of 3x3 and 5x5 by networks of comparisons, for a type KEY with LOW(a, b) and HIGH(a, b). Each line of the
 * window is sorted beforehand, once for all the windows that hold it. The compiler drops the half of an exchange
 * that goes unused. */

KEY_FUNCTION void KEYED(gi_order)(KEY *a, KEY *b)
{
    const KEY low = LOW(*a, *b);
    *b = HIGH(*a, *b);
    *a = low;
}

/* `count` is 3 or 5. */
KEY_FUNCTION void KEYED(gi_sort_line)(KEY *v, int count)
{
    const int three[][2] = {{0, 1}, {1, 2}, {0, 1}};
    const int five[][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {1, 4}, {0, 3}, {0, 2}, {1, 3}, {1, 2}};
    const int exchanges = count == 3 ? 3 : 9;
    GI_UNROLL
    for (int i = 0; i < exchanges; i++)
        KEYED(gi_order)(v + (count == 3 ? three[i][0] : five[i][0]), v + (count == 3 ? three[i][1] : five[i][1]));
}

/* With the square sorted both ways, the median is the middle one of: the greatest of the antidiagonal before the main
 * one, the median of the main one, and the least of the one after. For 3x3 the main one's median is enough. */
KEY_FUNCTION KEY KEYED(gi_median_of_lines)(KEY lines[5][5], int side)
{
    KEY square[5][5], diagonal[5];
    GI_UNROLL
    for (int rank = 0; rank < side; rank++) {
        GI_UNROLL
        for (int line = 0; line < side; line++)
            square[rank][line] = lines[line][rank];
        KEYED(gi_sort_line)(square[rank], side);
        diagonal[rank] = square[rank][side - 1 - rank];
    }
    KEYED(gi_sort_line)(diagonal, side);
    if (side == 3)
        return diagonal[1];
    KEY three[] = {square[0][3], diagonal[2], square[4][1]};
    GI_UNROLL
    for (int k = 1; k < 4; k++) {
        three[0] = HIGH(three[0], square[k][3 - k]);
        three[2] = LOW(three[2], square[4 - k][1 + k]);
    }
    KEYED(gi_sort_line)(three, 3);
    return three[1];
}
