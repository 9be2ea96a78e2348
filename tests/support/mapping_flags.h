/* What the kernel says about the mapping of an address, which must have one. It allocates. */
#ifndef TESTS_SUPPORT_MAPPING_FLAGS_H
#define TESTS_SUPPORT_MAPPING_FLAGS_H

#include <stdbool.h>

/* `flag` is one of the VmFlags of proc(5), between spaces. */
bool mapping_has_flag(const void *address, const char *flag);

/* Whether it would be in a core file. */
static inline bool is_dumped(const void *address)
{
    return !mapping_has_flag(address, " dd ");
}

#endif
