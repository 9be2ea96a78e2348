/*
 * Housekeeping that threads do in passing, on allocations that miss their bins, since the heap has
 * no thread of its own. A few cached items can pin many blocks, so a thread empties its bins when
 * it takes the heap to a new height, and once in each period of decay.
 */
#ifndef HEAP_UPKEEP_H
#define HEAP_UPKEEP_H

#include "heap/cache.h"

#define RISE_BETWEEN_FLUSHES (512 * KIB / PAGE_BYTES)

enum { MISSES_PER_CLOCK_READING = 256 };

void upkeep_after_rise(struct cache *cache);
void upkeep_by_clock(struct cache *cache);

/* By the cache's thread, with no lock held. Only its own calls add to `rise`. */
static inline void upkeep(struct cache *cache)
{
    if (unlikely(cache->manager.stash.rise >= RISE_BETWEEN_FLUSHES))
        upkeep_after_rise(cache);
    if (unlikely(++cache->misses % MISSES_PER_CLOCK_READING == 0))
        upkeep_by_clock(cache);
}

#endif
