GI_INLINE void REAL(blend_piece)(enum gi_blend_op op, real amount, real *restrict a, const real *restrict b, int count)
{
    for (int i = 0; i < count; i++)
        a[i] = REAL(gi_blend_samples)(op, amount, a[i], b[i]);
}

GI_VECTORIZED static void REAL(blend_rows)(const void *argument, int begin, int end, void *scratch)
{
    (void)scratch;
    const struct job *job = argument;
    const real amount = (real)job->plan.amount;
    real a[PIECE], b[PIECE];
    for (int y = begin; y < end; y++) {
        for (int i = 0; i < gi_row_samples(job->a); i += PIECE) {
            const int count = GI_MIN(PIECE, gi_row_samples(job->a) - i);
            REAL(gi_load_row)(a, gi_sample(job->a, i, y), job->a->type, count);
            REAL(gi_load_row)(b, gi_sample(job->b, i, y), job->b->type, count);
            if (job->plan.op == GI_SUM)
                REAL(blend_piece)(GI_SUM, amount, a, b, count);
            else if (job->plan.op == GI_PRODUCT)
                REAL(blend_piece)(GI_PRODUCT, amount, a, b, count);
            else if (job->plan.op == GI_MAGNITUDE)
                REAL(blend_piece)(GI_MAGNITUDE, amount, a, b, count);
            else
                REAL(blend_piece)(GI_SHARPEN, amount, a, b, count);
            REAL(gi_store_row)(gi_sample(job->out, i, y), job->out->type, a, count);
        }
    }
}
