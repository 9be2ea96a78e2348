/* How much memory an allocator holds beyond what the program needs. */
#include "workloads.h"

static const struct row rows[] = {
    {"idle-threads", run_idle_threads, .threads = 1000},
    {"asleep/owner", run_asleep, {128, 128}, .bytes = GIB, .threads = 1},
    {"asleep/other", run_asleep, {128, 128}, .bytes = GIB, .threads = 2},
    {"survivors/owner", run_asleep_with_survivors, {128, 128}, .bytes = GIB, .threads = 1},
    {"survivors/other", run_asleep_with_survivors, {128, 128}, .bytes = GIB, .threads = 2},
    {"realloc-1g", run_huge_realloc, .bytes = GIB},
    {"calloc-1g", run_untouched_calloc, .bytes = GIB},
    {0},
};

int main(int argc, char **argv)
{
    return row_main(argc, argv, rows);
}
