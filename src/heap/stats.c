#include "heap/stats.h"

#include "heap/free_pages.h"
#include "heap/mappings.h"
#include "heap/meta.h"
#include "heap/threads.h"

enum tier tier_of_class(size_t class_id)
{
    size_t size = class_size(class_id);
    return size <= MINI_MAX ? TIER_MINI : size <= SMALL_MAX ? TIER_SMALL : TIER_MEDIUM;
}

const char *tier_name(enum tier tier)
{
    static const char names[TIER_COUNT][8] = {"mini", "small", "medium", "large"};
    return names[tier];
}

static void add_usage(struct usage *sum, struct usage part)
{
    sum->live_blocks += part.live_blocks;
    sum->live_bytes += part.live_bytes;
    sum->resident_bytes += part.resident_bytes;
}

static void add_manager(struct manager *manager, void *context)
{
    struct heap_stats *stats = context;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        const struct shelf *shelf = &manager->shelves[class_id];
        stats->classes[class_id].live_blocks += shelf->used;
        stats->classes[class_id].resident_bytes +=
            (size_t)shelf->blocks * size_classes[class_id].block_bytes -
            shelf->hole_pages * PAGE_BYTES;
    }
    add_usage(&stats->tiers[TIER_LARGE],
              (struct usage){manager->large_spans, manager->large_bytes, manager->large_bytes});
    stats->free_page_bytes += manager->stash.pages * PAGE_BYTES;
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
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        /* An item that changes bins meanwhile may be seen in both. */
        size_t count =
            min_size(cached_items(cache, class_id), stats->classes[class_id].live_blocks);
        stats->classes[class_id].live_blocks -= count;
        stats->totals.cached_bytes += count * class_size(class_id);
    }
    stats->totals.threads += cache->is_occupied;
}

static void add_mappings(struct heap_stats *stats)
{
    const struct mapping *mappings = mappings_list(&stats->mappings);
    for (size_t i = 0; i < stats->mappings; i++) {
        stats->mapping_bytes += mappings[i].bytes;
        stats->totals.huge_page_bytes += mappings[i].is_huge ? mappings[i].bytes : 0;
    }
    add_usage(&stats->tiers[TIER_LARGE],
              (struct usage){stats->mappings, stats->mapping_bytes, stats->mapping_bytes});
}

static void add_bookkeeping(struct extent area, void *stats)
{
    ((struct heap_stats *)stats)->bookkeeping_bytes += extent_bytes(area);
}

static void sum_up(struct heap_stats *stats)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        stats->classes[class_id].live_bytes =
            stats->classes[class_id].live_blocks * class_size(class_id);
        add_usage(&stats->tiers[tier_of_class(class_id)], stats->classes[class_id]);
    }
    struct usage all = {0};
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        add_usage(&all, stats->tiers[tier]);
    stats->totals.live_blocks = all.live_blocks;
    stats->totals.live_bytes = all.live_bytes;
    stats->totals.resident_bytes = all.resident_bytes + stats->free_page_bytes;
    stats->totals.cached_bytes += stats->free_page_bytes;
    stats->totals.mapped_bytes += stats->mapping_bytes + stats->bookkeeping_bytes;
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
    add_mappings(stats);
    stats->free_page_bytes += page_counts.dirty * PAGE_BYTES;
    meta_each_area(add_bookkeeping, stats);
    stats->totals.mapped_bytes = page_counts.mapped * PAGE_BYTES;
    stats->totals.huge_page_bytes += page_counts.huge * PAGE_BYTES;
    heap_thaw();
    sum_up(stats);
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
