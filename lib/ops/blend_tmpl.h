GI_INLINE real REAL(gi_blend_samples)(enum gi_blend_op op, real amount, real a, real b)
{
    switch (op) {
    case GI_SUM:
        return a + b;
    case GI_PRODUCT:
        return a * b;
    case GI_MAGNITUDE:
        return MATH(sqrt)(MATH(fma)(a, a, b * b));
    default:
        return MATH(fma)(amount, a - b, a);
    }
}
