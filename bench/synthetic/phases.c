/* Memory that one size class freed has to serve the next, though a few of its blocks live on. */
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/random.h"
#include "bench/support/scratch.h"
#include "shim.h"
#include "workloads.h"

enum { BLOCKS_PER_SURVIVOR = 4096 };

struct phases {
    void **blocks;
    void **survivors; /* of the last phase */
    size_t survivor_count;
};

static void free_survivors(struct phases *phases)
{
    while (phases->survivor_count > 0)
        free(phases->survivors[--phases->survivor_count]);
}

static void run_phase(struct phases *phases, size_t count, size_t size)
{
    void **blocks = phases->blocks;
    for (size_t i = 0; i < count; i++)
        blocks[i] = malloc_touched(size);
    free_survivors(phases);
    for (size_t i = 0; i < count; i++) {
        if (i % BLOCKS_PER_SURVIVOR == 0)
            phases->survivors[phases->survivor_count++] = blocks[i];
        else
            free(blocks[i]);
    }
}

void run_phases(const struct row *row)
{
    size_t most_blocks = row->bytes / row->sizes.min + 1;
    struct phases phases = {
        .blocks = scratch_array(most_blocks, sizeof(void *)),
        .survivors = scratch_array(most_blocks / BLOCKS_PER_SURVIVOR + 1, sizeof(void *)),
    };
    struct random random = random_seeded(0);
    timer_start();
    for (size_t left = row->operations; left > 0;) {
        size_t size = random_size(&random, row->sizes);
        size_t count = row->bytes / size + 1;
        if (count > left)
            count = left;
        run_phase(&phases, count, size);
        left -= count;
    }
    timer_stop();
    report_idle_rss();
    free_survivors(&phases);
}
