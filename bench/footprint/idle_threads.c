/* RSS while many threads sleep, each holding one block of each of a few sizes. */
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/memory.h"
#include "bench/support/team.h"
#include "workloads.h"

static const size_t sizes[] = {16,  32,  48,  64,  96,  128,  160,  192,
                               256, 320, 384, 512, 768, 1024, 1536, 2048};

enum { SIZE_COUNT = sizeof sizes / sizeof *sizes };

static void hold_blocks(struct team *team, size_t member, void *context)
{
    double *resident = context;
    void *blocks[SIZE_COUNT];
    for (size_t i = 0; i < SIZE_COUNT; i++)
        blocks[i] = malloc_touched(sizes[i]);
    team_meet(team);
    if (member == 0)
        *resident = resident_bytes();
    team_meet(team);
    for (size_t i = 0; i < SIZE_COUNT; i++)
        free(blocks[i]);
}

void run_idle_threads(const struct row *row)
{
    double resident = 0;
    team_run(row->threads, hold_blocks, &resident);
    report_mib("rss", resident);
}
