/*
 * Threads write to tiny blocks of their own, which is slow if two of them share a cache line. An
 * allocator causes that actively by carving one line for two threads, and passively by letting a
 * thread reuse a block that it freed and that lies beside another thread's.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/live_set.h"
#include "bench/support/team.h"
#include "shim.h"
#include "workloads.h"

enum { WRITES_PER_BLOCK = 1000 };

struct writers {
    const struct row *row;
    void **gifts; /* a block for each thread to free first, or NULL */
};

/* Atomic increments, since a store buffer hides most of what plain stores to a shared line cost. */
static void write_often(atomic_uint *counter)
{
    atomic_init(counter, 0);
    for (size_t i = 0; i < WRITES_PER_BLOCK; i++)
        atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
    escape(counter);
}

static void write_own_blocks(struct team *team, size_t member, void *context)
{
    const struct writers *writers = context;
    const struct row *row = writers->row;
    if (writers->gifts)
        free(writers->gifts[member]);
    team_meet(team);
    for (size_t done = 0; done < row->operations; done += row->threads) {
        atomic_uint *counter = checked(malloc(row->sizes.min));
        write_often(counter);
        free(counter);
    }
}

static void time_writers(const struct row *row, void **gifts)
{
    struct writers writers = {row, gifts};
    timer_start();
    team_run(row->threads, write_own_blocks, &writers);
    timer_stop();
}

void run_active_false_sharing(const struct row *row)
{
    time_writers(row, NULL);
}

void run_passive_false_sharing(const struct row *row)
{
    struct live_set neighbours = live_set_create(row->threads, row->sizes, 0);
    live_set_fill(&neighbours);
    time_writers(row, neighbours.blocks);
}
