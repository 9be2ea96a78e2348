#include "heap/upkeep.h"

#include "heap/purge.h"
#include "heap/threads.h"
#include "os/clock.h"

void upkeep_after_rise(struct cache *cache)
{
    cache->manager.stash.rise = 0;
    cache_unpin(cache);
    threads_reap_some();
}

void upkeep_by_clock(struct cache *cache)
{
    uint64_t now = os_milliseconds();
    if (now <= cache->next_decay)
        return;
    cache->next_decay = now + DECAY_MILLISECONDS;
    cache_unpin(cache);
    lock_acquire(&cache->manager.lock);
    stash_empty(&cache->manager.stash);
    if (purge_decay_is_due(now))
        pages_decay();
    lock_release(&cache->manager.lock);
}
