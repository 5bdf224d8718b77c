/* No branch depends on the sample, so that loops over these functions vectorise. */
#if REAL_BITS == 32
#define INTEGER int32_t
#define FRACTION_BITS 23
#define BIAS 127
#define LOG_TERMS 5
#define EXP_TERMS 8
#else
#define INTEGER int64_t
#define FRACTION_BITS 52
#define BIAS 1023
#define LOG_TERMS 11
#define EXP_TERMS 14
#endif

GI_INLINE real REAL(gi_two_to)(int n)
{
    return REAL(gi_from_bits)((INTEGER)(n + BIAS) << FRACTION_BITS);
}

/* Splits a positive x into 2^exponent * m, with m within a factor sqrt(2) of 1, and returns
 * log2 m = 2 atanh(s) / ln 2 for s = (m - 1) / (m + 1), by its series. */
GI_INLINE real REAL(gi_split_log2)(real x, real *exponent)
{
    const bool subnormal = x < REAL(gi_two_to)(1 - BIAS);
    const INTEGER bits = (INTEGER)REAL(gi_bits)(subnormal ? x * REAL(gi_two_to)(64) : x);
    const INTEGER whole = (bits - (INTEGER)REAL(gi_bits)((real)M_SQRT1_2)) >> FRACTION_BITS;
    const real m = REAL(gi_from_bits)(bits - whole * ((INTEGER)1 << FRACTION_BITS));
    *exponent = (real)(int)whole - (subnormal ? 64 : 0);

    const real s = (m - 1) / (m + 1);
    real sum = 0;
    for (int k = LOG_TERMS - 1; k >= 0; k--)
        sum = MATH(fma)(sum, s * s, (real)(2 / M_LN2 / (2 * k + 1)));
    return s * sum;
}

/* 2^f for f near 0, by Taylor's series. */
GI_INLINE real REAL(gi_small_exp2)(real f)
{
    const double factorials[] = {1,    1,     2,      6,       24,       120,       720,
                                 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800};
    real sum = 0;
    for (int k = EXP_TERMS - 1; k >= 0; k--)
        sum = MATH(fma)(sum, f * (real)M_LN2, (real)(1 / factorials[k]));
    return sum;
}

GI_INLINE real REAL(gi_clamp)(real x, real limit)
{
    x = x > -limit ? x : -limit;
    return x < limit ? x : limit;
}

/* The whole part of power * log2 x is taken out before the rest is rounded, so the error is about 1 + |power| units
 * in the last place whatever the size of x. */
GI_INLINE real REAL(gi_power_by_logarithm)(real x, real power, real power_tail)
{
    real exponent;
    const real rest = REAL(gi_split_log2)(x, &exponent);
    const real whole = MATH(rint)(REAL(gi_clamp)(power * (exponent + rest), 2 * (BIAS - 1)));
    const real f = MATH(fma)(power_tail, exponent, MATH(fma)(power, rest, MATH(fma)(power, exponent, -whole)));
    const int half = (int)whole >> 1; /* two factors reach past both ends of the range */
    const real y =
        REAL(gi_small_exp2)(REAL(gi_clamp)(f, 1)) * REAL(gi_two_to)(half) * REAL(gi_two_to)((int)whole - half);
    const real extreme = (x == 0) == (power > 0) ? 0 : (real)INFINITY;
    return x != x ? x : (x == 0) | (x == (real)INFINITY) ? extreme : y;
}

GI_INLINE real REAL(gi_raise)(struct gi_power plan, enum gi_power_method method, real x)
{
    real y = 1;
    if (REAL_BITS == 64)
        x /= (real)plan.white;
    if (method == GI_SQUARING) {
        for (int bit = GI_SQUARING_BITS - 1; bit >= 0; bit--)
            y = y * y * (plan.whole >> bit & 1 ? x : 1);
        y = plan.power < 0 ? 1 / y : y;
    } else if (method == GI_SQUARE_ROOT) {
        y = MATH(sqrt)(MATH(fabs)(x));
    } else {
        y = REAL(gi_power_by_logarithm)(MATH(fabs)(x), (real)plan.power, REAL_BITS == 32 ? plan.power_tail : 0);
        y = MATH(copysign)(y, plan.odd ? x : 1);
    }
    return REAL_BITS == 64 ? y * (real)plan.white : y;
}

#undef INTEGER
#undef FRACTION_BITS
#undef BIAS
#undef LOG_TERMS
#undef EXP_TERMS
