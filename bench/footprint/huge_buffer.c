/* One huge buffer should cost what the program writes to it, and no more. */
#include <stdint.h>
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/clock.h"
#include "bench/support/memory.h"
#include "workloads.h"

static void report_milliseconds(uint64_t nanoseconds)
{
    report_figure("time", (double)nanoseconds / (double)MILLION, "ms");
}

/* Grows by a quarter each time. The time reported is that inside realloc. */
void run_huge_realloc(const struct row *row)
{
    double resident_before = resident_bytes();
    uint64_t realloc_ns = 0;
    char *buffer = NULL;
    for (size_t size = 0; size < row->bytes;) {
        size_t grown = size + size / 4 + 4 * KIB;
        if (grown > row->bytes)
            grown = row->bytes;
        uint64_t start = wall_ns();
        buffer = checked(realloc(buffer, grown));
        realloc_ns += wall_ns() - start;
        touch(buffer + size, grown - size);
        size = grown;
    }
    double peak = peak_resident_bytes() - resident_before;
    report_figure("peak", peak / (double)row->bytes, "buffers");
    report_milliseconds(realloc_ns);
    free(buffer);
}

void run_untouched_calloc(const struct row *row)
{
    free(malloc_touched(1)); /* keeps the allocator's start-up out of the figures */
    double resident_before = resident_anonymous_bytes();
    uint64_t start = wall_ns();
    void *buffer = checked(calloc(1, row->bytes));
    escape(buffer);
    uint64_t calloc_ns = wall_ns() - start;
    report_mib("touched", resident_anonymous_bytes() - resident_before);
    report_milliseconds(calloc_ns);
    free(buffer);
}
