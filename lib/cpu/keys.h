/* Instantiates the file named by GI_TEMPLATE for each type of key of ops/rank.h. There KEY is the type, UNSIGNED_KEY
 * its unsigned twin, and KEYED(name) has its size as a suffix. */

#define KEY uint8_t
#define UNSIGNED_KEY uint8_t
#define KEYED(name) name##_8
#include GI_TEMPLATE
#undef KEY
#undef UNSIGNED_KEY
#undef KEYED

#define KEY uint16_t
#define UNSIGNED_KEY uint16_t
#define KEYED(name) name##_16
#include GI_TEMPLATE
#undef KEY
#undef UNSIGNED_KEY
#undef KEYED

#define KEY int32_t
#define UNSIGNED_KEY uint32_t
#define KEYED(name) name##_32
#include GI_TEMPLATE
#undef KEY
#undef UNSIGNED_KEY
#undef KEYED

#define KEY int64_t
#define UNSIGNED_KEY uint64_t
#define KEYED(name) name##_64
#include GI_TEMPLATE
#undef KEY
#undef UNSIGNED_KEY
#undef KEYED

#undef GI_TEMPLATE

/* The instance of a function for an image of keys. */
#define FOR_KEYS(image, name)                                                                                          \
    ((image)->type == GPUIMG_U8    ? name##_8                                                                          \
     : (image)->type == GPUIMG_U16 ? name##_16                                                                         \
     : (image)->type == GPUIMG_S32 ? name##_32                                                                         \
                                   : name##_64)
