#include "heap/stats.h"

#include "heap/meta.h"
#include "heap/sums.h"
#include "heap/threads.h"

static void add_manager(struct manager *manager, void *stats)
{
    sums_add_manager(stats, manager);
}

static size_t cached_items(const struct cache *cache, size_t class_id)
{
    size_t count = 0;
    for (enum block_kind kind = 0; kind < KIND_COUNT; kind++)
        count += bin_count(cache_bin(cache, kind, class_id));
    return count;
}

static void subtract_bins(struct heap_stats *stats, const struct cache *cache)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        sums_note_cached(stats, class_id, cached_items(cache, class_id));
    stats->totals.threads += cache->is_occupied;
}

static void add_bookkeeping(struct extent area, void *stats)
{
    ((struct heap_stats *)stats)->bookkeeping_bytes += extent_bytes(area);
}

void heap_stats_read(struct heap_stats *stats)
{
    *stats = (struct heap_stats){0};
    heap_start();
    threads_reap_all();
    threads_collect_parcels();
    heap_freeze();
    threads_each_manager(add_manager, stats);
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        subtract_bins(stats, cache);
    sums_add_mappings(stats, mapping_table.array, mapping_table.count);
    meta_each_area(add_bookkeeping, stats);
    sums_finish(stats, &page_counts);
    heap_thaw();
}

static void add_blocks_of(struct thread_stats *thread, const struct manager *manager)
{
    thread->resident_bytes += manager->block_bytes - manager->hole_bytes;
    thread->used_bytes += manager->used_bytes;
    thread->cached_bytes += manager->stash.pages * PAGE_BYTES;
}

void heap_stats_each_thread(void (*visit)(const struct thread_stats *thread, void *context),
                            void *context)
{
    struct thread_stats unowned = {0};
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        struct thread_stats thread = {.id = threads_id_of(cache)};
        lock_acquire(&cache->manager.lock);
        add_blocks_of(thread.id ? &thread : &unowned, &cache->manager);
        for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
            thread.cached_bytes += cached_items(cache, class_id) * class_size(class_id);
        lock_release(&cache->manager.lock);
        if (thread.id)
            visit(&thread, context);
    }
    for (size_t i = 0; i < SHARED_MANAGERS; i++) {
        lock_acquire(&shared_managers[i].lock);
        add_blocks_of(&unowned, &shared_managers[i]);
        lock_release(&shared_managers[i].lock);
    }
    visit(&unowned, context);
}
