GI_INLINE real REAL(gi_neighbour_weight)(int taps, int k, real fraction)
{
    return taps == 1 ? 1 : taps == 4 ? REAL(gi_cubic_weight)(k, fraction) : k ? fraction : 1 - fraction;
}

/* A neighbour outside a constant border has no weight, and stands at 0. */
GI_INLINE void REAL(gi_bring_inside)(int *at, real *weight, int side, gpuimg_border border)
{
    const int index = gi_border_index(*at, side, border);
    *at = GI_MAX(index, 0);
    *weight = index < 0 ? 0 : *weight;
}

/* One axis's neighbours and their weights. */
GI_INLINE void REAL(gi_neighbours)(struct gi_footing footing, int taps, int side, gpuimg_border border, int *at,
                                   real *weights)
{
    const real fraction = (real)footing.fraction;
    GI_UNROLL
    for (int k = 0; k < taps; k++) {
        at[k] = footing.first + k;
        weights[k] = REAL(gi_neighbour_weight)(taps, k, fraction);
    }
    if (gi_is_inside(footing, taps, side))
        return;
    GI_UNROLL
    for (int k = 0; k < taps; k++)
        REAL(gi_bring_inside)(&at[k], &weights[k], side, border);
}

GI_INLINE real REAL(gi_add_weighted)(real sum, real weight, real x, bool is_finite)
{
    return is_finite || weight != 0 ? MATH(fma)(weight, x, sum) : sum;
}
