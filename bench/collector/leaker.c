/* A program that knows of no collector, and leaks all but the last few blocks that it fills. */
#include <string.h>

#include "bench/support/blocks.h"
#include "bench/support/clock.h"
#include "bench/support/memory.h"
#include "bench/support/random.h"

enum { KEPT = 64 };

static void leak(const struct row *row)
{
    static void *volatile kept[KEPT];
    struct random random = random_seeded(0);
    uint64_t start = wall_ns();
    for (size_t leaked = 0, size; leaked < row->bytes; leaked += size) {
        size = random_size(&random, row->sizes);
        kept[random_below(&random, KEPT)] = memset(checked(malloc(size)), 1, size);
    }
    escape(kept[0]);
    report_figure("time", (double)(wall_ns() - start) / (double)MILLION, "ms");
    report_mib("peak-rss", peak_resident_bytes());
}

static const struct row rows[] = {
    {"leak/16-256", leak, .sizes = {16, 256}, .bytes = 4 * GIB},
    {"leak/16-1m", leak, .sizes = {16, MIB}, .bytes = 4 * GIB},
    {0},
};

int main(int argc, char **argv)
{
    return row_main(argc, argv, rows);
}
