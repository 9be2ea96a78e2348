#include "tests/heap/page/usage/usage.h"

#include <stdio.h>
#include <sys/resource.h>

#include "tests/support/insider.h"

void require_at_most(const char *file, int line, const char *name, size_t figure, size_t most)
{
    if (figure > most)
        exit_failed(file, line, "%s is %zu, above %zu", name, figure, most);
    if (getenv("VERBOSE"))
        dprintf(2, "%s is %zu, of at most %zu\n", name, figure, most);
}

__attribute__((constructor)) static void stop_the_clock(void)
{
    insider_advance_clock(0);
}

size_t faults(void)
{
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_minflt;
}

void *touched(void *block, size_t size)
{
    REQUIRE(block);
    for (size_t offset = 0; offset < size; offset += 4 * KIB)
        ((volatile char *)block)[offset] = 1;
    return block;
}

void *filled(size_t size)
{
    return touched(malloc(size), size);
}
