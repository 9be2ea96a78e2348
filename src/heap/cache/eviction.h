/*
 * Takes the memory of a thread that is asleep: the blocks in its bins, its runs and its partly used
 * slabs. The thread pays nothing for that on its fast paths, and starts afresh at its next miss.
 *
 * It may have been stopped anywhere in a push or a pop, which touch only the slots at the top. So
 * we leave one block, and raise the bottom to it. If the thread's CPU clock has not moved
 * meanwhile, it did not run, and the switch back to it shows it the new bottom. But a child of
 * vfork runs on the same bins, and a virtual machine's clock can stand still. So we also wait for
 * any stores to arrive, and see that each bin still has its block. The cache's lock is open while
 * we wait and read clocks. Whoever takes it meanwhile puts the bottoms back, as we do if in doubt.
 */
#ifndef HEAP_CACHE_EVICTION_H
#define HEAP_CACHE_EVICTION_H

#include "heap/cache/cache.h"

/* For another thread's cache, with no lock held but an outer one. It never waits, and does nothing
 * if in doubt. */
bool cache_evict(struct cache *cache);

#endif
