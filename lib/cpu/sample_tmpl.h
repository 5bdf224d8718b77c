/* Inlined with a constant `type`, the switch goes. */
GI_INLINE real REAL(gi_sample_at)(const void *row, gpuimg_type type, int i)
{
    switch (type) {
#define SAMPLE(name, T, low, high)                                                                                     \
    case name:                                                                                                         \
        return (real)((const T *)row)[i];
        GI_SAMPLE_TYPES(SAMPLE)
#undef SAMPLE
    default:
        return 0;
    }
}
