#include "tests/support/mapping_flags.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/require.h"

bool mapping_has_flag(const void *address, const char *flag)
{
    char line[4096], *rest;
    bool is_there = false;
    FILE *file = fopen("/proc/self/smaps", "re");
    REQUIRE(file);
    while (!is_there || strncmp(line, "VmFlags:", strlen("VmFlags:")) != 0) {
        REQUIRE(fgets(line, sizeof line, file));
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            is_there =
                start <= (uintptr_t)address && (uintptr_t)address < strtoull(rest + 1, NULL, 16);
    }
    fclose(file);
    return strstr(line, flag);
}
