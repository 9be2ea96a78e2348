#include "heap/trim.h"

#include "heap/limits.h"
#include "heap/slack.h"
#include "heap/threads.h"

static void trim_manager(struct manager *manager, void *purged_bytes)
{
    lock_acquire(&manager->lock);
    stash_empty(&manager->stash);
    if (purged_bytes)
        *(size_t *)purged_bytes += manager_make_holes(manager, SPLIT_ALWAYS);
    lock_release(&manager->lock);
}

static void gather_free_pages(size_t *hole_bytes)
{
    heap_start();
    if (thread_cache)
        cache_flush(thread_cache);
    threads_reap_all();
    threads_collect_parcels();
    threads_each_manager(trim_manager, hole_bytes);
}

static size_t trim_pages(bool also_unmap)
{
    struct manager *manager = thread_cache ? &thread_cache->manager : shared_manager(0);
    lock_acquire(&manager->lock);
    size_t bytes = pages_trim(also_unmap);
    lock_release(&manager->lock);
    return bytes;
}

size_t heap_trim(void)
{
    size_t hole_bytes = 0;
    gather_free_pages(&hole_bytes);
    return hole_bytes + trim_pages(false);
}

static void squeeze(struct manager *manager, void *unused)
{
    (void)unused;
    lock_acquire(&manager->lock);
    stash_empty(&manager->stash);
    slack_squeeze(manager);
    lock_release(&manager->lock);
}

void heap_squeeze(void)
{
    threads_each_manager(squeeze, NULL);
}

/* Holes help only under our own limit: the system's count addresses. */
void heap_make_way(void)
{
    gather_free_pages(NULL);
    if (limits.hard)
        heap_squeeze();
    trim_pages(true);
}
