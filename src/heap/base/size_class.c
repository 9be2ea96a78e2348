#include "heap/base/size_class.h"

/*
 * Sizes above the mini tier are chosen to fill a slab of few slices nearly to its end, so that a
 * class which is little used holds little memory. Every power of two is here, for alignment, and
 * the size after it leaves room for a header.
 */
/* clang-format off */
#define EACH_SIZE(X) \
    /* mini */ \
    X(16) X(32) X(48) X(64) X(80) X(96) X(112) X(128) X(144) X(160) X(176) X(192) X(208) X(224) \
    X(240) X(256) \
    /* small */ \
    X(272) X(288) X(320) X(352) X(384) X(416) X(448) X(480) X(512) X(528) X(576) X(640) X(704) \
    X(768) X(832) X(896) X(960) X(1024) X(1056) X(1168) X(1296) X(1424) X(1552) X(1712) X(1920) \
    X(2048) \
    /* medium */ \
    X(2176) X(2336) X(2496) X(2720) X(2976) X(3264) X(3632) X(4096) X(4368) X(4672) X(5040) \
    X(5440) X(5952) X(6528) X(7280) X(8192) X(8736) X(9344) X(9824) X(10912) X(12288) X(13104) \
    X(14560) X(16384) X(18192) X(19648) X(21840) X(24576) X(27296) X(29120) X(32768)
/* clang-format on */

#define CLASS_ID(bytes) CLASS_OF_##bytes,
enum { NO_CLASS, EACH_SIZE(CLASS_ID) END_OF_CLASSES };
_Static_assert((size_t)END_OF_CLASSES == CLASS_COUNT, "the header counts them");

/* The fewest slices that leave at most 1/32 over. */
#define SUIT(slices, bytes) ((slices)*SLICE_BYTES % (bytes) <= (slices)*SLICE_BYTES / 32)
#define SLAB_SLICES(bytes)                                                                         \
    (SUIT(1, bytes)   ? 1                                                                          \
     : SUIT(2, bytes) ? 2                                                                          \
     : SUIT(3, bytes) ? 3                                                                          \
     : SUIT(4, bytes) ? 4                                                                          \
     : SUIT(5, bytes) ? 5                                                                          \
     : SUIT(6, bytes) ? 6                                                                          \
     : SUIT(7, bytes) ? 7                                                                          \
                      : MAX_SLAB_SLICES)

/* The least odd m with size * m > 2^64 + 2^16. An even one would lose a pointer's top bit. */
#define MULTIPLIER(bytes)                                                                          \
    ((UINT64_MAX / (bytes) + (UINT64_MAX % (bytes) + 1 + (1 << 16)) / (bytes) + 1) | 1)

#define LAYOUT(bytes)                                                                              \
    {.multiplier = MULTIPLIER(bytes),                                                              \
     .size = (bytes),                                                                              \
     .reciprocal = UINT32_MAX / (bytes) + 1,                                                       \
     .slab_bytes = SLAB_SLICES(bytes) * SLICE_BYTES,                                               \
     .capacity = SLAB_SLICES(bytes) * SLICE_BYTES / (bytes)},

const struct size_class size_classes[CLASS_COUNT] = {{0}, EACH_SIZE(LAYOUT)};

/* Each size passes all those above it on to the next class, which overrides what stood there. */
#define STEP_BEYOND (MEDIUM_MAX / MIN_ALIGNMENT + 1)
#define PASS_ON(bytes)                                                                             \
    [(bytes) / MIN_ALIGNMENT + 1 ... STEP_BEYOND] =                                                \
        (CLASS_OF_##bytes + 1) % CLASS_COUNT * CLASS_SCALE,

/* Its section follows the other constants, which its many zeros would otherwise part. */
#pragma GCC diagnostic ignored "-Woverride-init"
__attribute__((section(".rodata1")))
const uint16_t scaled_class_by_size[LARGEST_LOOKED_UP / MIN_ALIGNMENT + 1] = {
    [0 ... STEP_BEYOND] = CLASS_SCALE, EACH_SIZE(PASS_ON)};

size_t aligned_class_of(size_t size, size_t alignment)
{
    ASSERT(size <= MEDIUM_MAX && alignment <= MEDIUM_MAX && is_power_of_two(alignment));
    size_t class_id = class_of(align_up(size, alignment));
    while ((class_size(class_id) & (alignment - 1)) != 0)
        class_id++;
    return class_id;
}
