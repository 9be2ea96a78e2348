/*
 * Times single calls while the heap swells and shrinks, since slow paths run when it does. Every
 * sample includes one reading of the clock. Writing to the block is left out of it.
 */
#include <stdint.h>
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/clock.h"
#include "bench/support/live_set.h"
#include "bench/support/quantile.h"
#include "bench/support/scratch.h"
#include "shim.h"
#include "workloads.h"

static const double tail_fraction = 0.999;

enum call { MALLOC, FREE, REALLOC, CALLOC };

struct probe {
    enum call timed; /* the call under study */
    uint64_t *samples;
    size_t count;
    size_t capacity;
};

static inline uint64_t probe_start(const struct probe *probe, enum call call)
{
    return probe->timed == call ? wall_ns() : 0;
}

static inline void probe_stop(struct probe *probe, enum call call, uint64_t start)
{
    if (probe->timed != call || probe->count == probe->capacity)
        return;
    uint64_t elapsed = wall_ns() - start;
    probe->samples[probe->count++] = elapsed;
}

/* Allocates a block for an empty place, or resizes the one that is there. */
static void occupy(struct probe *probe, void **place, size_t size)
{
    void *old = *place;
    enum call call = old ? REALLOC : probe->timed == CALLOC ? CALLOC : MALLOC;
    uint64_t start = probe_start(probe, call);
    void *block = old ? realloc(old, size) : call == CALLOC ? calloc(1, size) : malloc(size);
    probe_stop(probe, call, start);
    touch(checked(block), size);
    *place = block;
}

static void vacate(struct probe *probe, void **place)
{
    void *block = *place;
    *place = NULL;
    uint64_t start = probe_start(probe, FREE);
    free(block);
    probe_stop(probe, FREE, start);
}

/* Fills the set, resizing the blocks that it finds if realloc is timed, and frees a random 3/4. */
static void swell_and_shrink(struct probe *probe, struct live_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->blocks[i] == NULL || probe->timed == REALLOC)
            occupy(probe, &set->blocks[i], random_size(&set->random, set->sizes));
    for (size_t left = set->count - set->count / 4; left > 0;) {
        void **place = &set->blocks[random_below(&set->random, set->count)];
        if (*place) {
            vacate(probe, place);
            left--;
        }
    }
}

static void measure_tail(const struct row *row, enum call timed)
{
    struct live_set set = live_set_create(row->blocks, row->sizes, 0);
    struct probe probe = {
        .timed = timed,
        .samples = scratch_array(row->operations, sizeof(uint64_t)),
        .capacity = row->operations,
    };
    /* Otherwise the tail would be the page faults of the first fill, however long we ran. */
    swell_and_shrink(&probe, &set);
    probe.count = 0;
    timer_start();
    while (probe.count < probe.capacity)
        swell_and_shrink(&probe, &set);
    timer_stop_with((double)quantile(probe.samples, probe.count, tail_fraction));
    live_set_drain(&set);
}

void run_malloc_latency(const struct row *row)
{
    measure_tail(row, MALLOC);
}

void run_free_latency(const struct row *row)
{
    measure_tail(row, FREE);
}

void run_realloc_latency(const struct row *row)
{
    measure_tail(row, REALLOC);
}

void run_calloc_latency(const struct row *row)
{
    measure_tail(row, CALLOC);
}
