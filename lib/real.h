/* Instantiates the file named by GI_TEMPLATE for f32 and for f64. There `real` is the type, REAL(name) is name_f32 or
 * name_f64, REAL_BITS is its size, and MATH(name) is the matching function of <math.h>. */

#define real float
#define REAL(name) name##_f32
#define REAL_BITS 32
#define MATH(name) name##f
#include GI_TEMPLATE
#undef real
#undef REAL
#undef REAL_BITS
#undef MATH

#define real double
#define REAL(name) name##_f64
#define REAL_BITS 64
#define MATH(name) name
#include GI_TEMPLATE
#undef real
#undef REAL
#undef REAL_BITS
#undef MATH

#undef GI_TEMPLATE
