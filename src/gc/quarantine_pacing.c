#include "gc/quarantine_pacing.h"

#include <stdatomic.h>

#include "heap/options.h"
#include "heap/pages.h"

/* A scan has a fixed cost of about a millisecond. */
#define SMALLEST_BUDGET (4 * MIB)

/* The quarantine is a fifth of the rest, or under an earlier peak at most twice the rest. */
enum { SHARE = 5, MOST_MULTIPLE = 2 };

static struct {
    _Atomic size_t freed_bytes; /* since the last scan */
    _Atomic size_t root_bytes, peak_bytes;
} pacing;

static size_t get(const _Atomic size_t *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

bool quarantine_pacing_is_due(void)
{
    size_t freed = get(&pacing.freed_bytes);
    if (options.collect_every)
        return freed >= options.collect_every;
    size_t all = pages_footprint() + get(&pacing.root_bytes);
    size_t rest = excess(all, freed);
    size_t peak = get(&pacing.peak_bytes);
    return freed >= max_size(SMALLEST_BUDGET, rest / SHARE) &&
           (all >= peak + peak / SHARE || freed >= MOST_MULTIPLE * rest);
}

bool quarantine_pacing_count(size_t freed_bytes)
{
    atomic_fetch_add_explicit(&pacing.freed_bytes, freed_bytes, memory_order_relaxed);
    return quarantine_pacing_is_due();
}

void quarantine_pacing_restart(size_t live_bytes, size_t root_bytes)
{
    size_t peak = max_size(get(&pacing.peak_bytes), live_bytes + root_bytes);
    atomic_store_explicit(&pacing.peak_bytes, peak, memory_order_relaxed);
    atomic_store_explicit(&pacing.root_bytes, root_bytes, memory_order_relaxed);
    atomic_store_explicit(&pacing.freed_bytes, 0, memory_order_relaxed);
}
