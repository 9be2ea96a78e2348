#include "heap/upkeep.h"

#include "heap/limits.h"
#include "heap/purge.h"
#include "heap/slack.h"
#include "heap/threads.h"
#include "heap/trim.h"
#include "os/clock.h"

#define SMALLEST_SWEPT_SLACK (2 * MIB)

/* A sweep visits every partial block, so a leap has to be in proportion to pay for it. */
static void make_holes_for_rise(struct manager *manager, size_t pages)
{
    lock_acquire(&manager->lock);
    slack_note_rise(manager);
    size_t slack = manager_slack(manager);
    if (pages >= LEAP_PAGES && slack >= SMALLEST_SWEPT_SLACK && slack <= 2 * pages * PAGE_BYTES)
        manager_make_holes(manager, SPLIT_NEVER);
    lock_release(&manager->lock);
}

void upkeep_after_rise(struct cache *cache)
{
    size_t rise = cache->manager.stash.rise;
    cache->manager.stash.rise = 0;
    cache_unpin(cache);
    make_holes_for_rise(&cache->manager, rise);
    threads_reap_some();
    if (limits_are_near())
        heap_squeeze();
}

static void decay(struct manager *manager)
{
    lock_acquire(&manager->lock);
    slack_decay(manager);
    lock_release(&manager->lock);
}

void upkeep_by_clock(struct cache *cache)
{
    uint64_t now = os_milliseconds();
    if (now <= cache->next_decay)
        return;
    cache->next_decay = now + DECAY_MILLISECONDS;
    cache_unpin(cache);
    decay(&cache->manager);
    if (!purge_decay_is_due(now))
        return;
    for (size_t i = 0; i < SHARED_MANAGERS; i++)
        decay(&shared_managers[i]);
    lock_acquire(&cache->manager.lock);
    pages_decay();
    lock_release(&cache->manager.lock);
}
