/* The factors have a loop of their own, which fills whole vectors with divisions. */
GI_INLINE void REAL(scale_piece)(real *row, struct gi_weighting weighting, bool divides, size_t channels, size_t count)
{
    typedef real four __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real))));
    real factors[PIECE];
    GI_ROLLED
    for (size_t x = 0; x < count; x++) {
        const real alpha = row[x * channels + channels - 1];
        factors[x] = divides ? REAL(gi_inverse_opacity)(weighting, alpha) : REAL(gi_opacity)(alpha, weighting.white);
    }
    for (size_t x = 0; x < count; x++) {
        if (channels == 4)
            ((four *)row)[x] *= (four){factors[x], factors[x], factors[x], 1};
        else
            row[2 * x] *= factors[x];
    }
}

GI_INLINE void REAL(scale_colours)(real *row, struct gi_weighting weighting, bool divides, int count)
{
    for (int i = 0; i < count; i += PIECE * weighting.channels) {
        if (weighting.channels == 4)
            REAL(scale_piece)(row + i, weighting, divides, 4, GI_MIN((count - i) / 4, PIECE));
        else
            REAL(scale_piece)(row + i, weighting, divides, 2, GI_MIN((count - i) / 2, PIECE));
    }
}

GI_VECTORIZED static void REAL(scale_by_alpha)(real *row, struct gi_weighting weighting, bool divides, int count)
{
    if (divides)
        REAL(scale_colours)(row, weighting, true, count);
    else
        REAL(scale_colours)(row, weighting, false, count);
}

void REAL(gi_premultiply_row)(real *row, struct gi_weighting weighting, int count)
{
    REAL(scale_by_alpha)(row, weighting, false, count);
}

void REAL(gi_unpremultiply_row)(real *row, struct gi_weighting weighting, int count)
{
    REAL(scale_by_alpha)(row, weighting, true, count);
}

static void REAL(pass)(const void *argument, real *samples, int count)
{
    const struct gi_alpha_pass *plan = argument;
    REAL(scale_by_alpha)(samples, plan->weighting, plan->divides, count);
}
