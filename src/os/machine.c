#include "os/machine.h"

#include <string.h>

#if defined(__x86_64__)

#include <sys/platform/x86.h>

void os_write_jump_stub(char *buffer, uintptr_t at, uintptr_t slot)
{
    static const uint8_t start[] = {0xf3, 0x0f, 0x1e, 0xfa, 0xff, 0x25}; /* endbr64; jmp *N(%rip) */
    int32_t distance = (int32_t)(slot - (at + sizeof start + sizeof distance));
    memset(buffer, 0xcc, JUMP_STUB_BYTES);
    memcpy(buffer, start, sizeof start);
    memcpy(buffer + sizeof start, &distance, sizeof distance);
}

/* glibc's answer allows for what the kernel saves, and for GLIBC_TUNABLES. */
#define FEATURE(name)                                                                              \
    {                                                                                              \
#name, x86_cpu_##name                                                                      \
    }
#define IS_PRESENT(number) x86_cpu_active(number)
#define FEATURES                                                                                   \
    FEATURE(SSE2), FEATURE(SSE3), {"pni", x86_cpu_SSE3}, FEATURE(SSSE3), FEATURE(SSE4_1),          \
        FEATURE(SSE4_2), FEATURE(POPCNT), FEATURE(LZCNT), {"abm", x86_cpu_LZCNT}, FEATURE(BMI1),   \
        FEATURE(BMI2), FEATURE(MOVBE), FEATURE(ADX), {"cx16", x86_cpu_CMPXCHG16B}, FEATURE(AES),   \
        FEATURE(PCLMULQDQ), {"sha_ni", x86_cpu_SHA}, FEATURE(GFNI), FEATURE(VAES),                 \
        FEATURE(VPCLMULQDQ), FEATURE(F16C), FEATURE(FMA), FEATURE(AVX), FEATURE(AVX2),             \
        FEATURE(AVX_VNNI), FEATURE(AVX512F), FEATURE(AVX512BW), FEATURE(AVX512CD),                 \
        FEATURE(AVX512DQ), FEATURE(AVX512VL), {"avx512vbmi", x86_cpu_AVX512_VBMI},                 \
        FEATURE(AVX512_VBMI2), FEATURE(AVX512_VNNI), FEATURE(AVX512_BF16)

#else

#include <sys/auxv.h>

void os_write_jump_stub(char *buffer, uintptr_t at, uintptr_t slot)
{
    uint32_t pages = (uint32_t)((slot >> 12) - (at >> 12));
    uint32_t code[JUMP_STUB_BYTES / 4] = {
        0x90000010 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5, /* adrp x16, slot */
        0xf9400210 | (slot & 0xfff) / 8 << 10, /* ldr x16, [x16, :lo12:slot] */
        0xd61f0200,                            /* br x16 */
    };
    memcpy(buffer, code, sizeof code);
}

#define FEATURE(name)                                                                              \
    {                                                                                              \
#name, HWCAP_##name                                                                        \
    }
#define IS_PRESENT(number) (getauxval(AT_HWCAP) & (number))
#define FEATURES                                                                                   \
    FEATURE(FP), FEATURE(ASIMD), FEATURE(AES), FEATURE(PMULL), FEATURE(SHA1), FEATURE(SHA2),       \
        FEATURE(SHA3), FEATURE(SHA512), FEATURE(CRC32), FEATURE(ATOMICS), FEATURE(FPHP),           \
        FEATURE(ASIMDHP), FEATURE(ASIMDRDM), FEATURE(ASIMDDP), FEATURE(JSCVT), FEATURE(FCMA),      \
        FEATURE(LRCPC), FEATURE(SVE)

#endif

enum cpu_feature os_cpu_feature(const char *name)
{
    static const struct {
        const char *name;
        unsigned number;
    } features[] = {FEATURES};
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (strcasecmp(name, features[i].name) == 0)
            return IS_PRESENT(features[i].number) ? FEATURE_PRESENT : FEATURE_ABSENT;
    return FEATURE_UNKNOWN;
}
