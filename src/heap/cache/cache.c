#include "heap/cache/cache.h"

#include <string.h>

#include "heap/base/meta.h"
#include "heap/page/retention.h"
#include "heap/slab/slab_purge.h"

struct bin closed_kind_bins[OTHER_KINDS * CLASS_COUNT];
struct lock uncached_lock;

void cache_note_active(struct cache *cache)
{
    struct thread_heap *heap = &cache->heap;
    if (unlikely(thread_heap_owner_state(heap) != OWNER_ACTIVE)) {
        lock_acquire(&heap->lock);
        thread_heap_set_owner_state(heap, OWNER_ACTIVE);
        lock_release(&heap->lock);
    }
    if (!atomic_stack_seems_empty(&heap->remote_queue))
        remote_frees_collect(heap);
}

size_t cache_release(struct cache *cache, size_t class_id, void **blocks, size_t count)
{
    size_t slabs = 0;
    for (size_t done = 0; done < count; done += BATCH_BLOCKS)
        slabs += blocks_release(&cache->heap, &cache->batch_pool, class_id, blocks + done,
                                min_size(count - done, BATCH_BLOCKS));
    return slabs;
}

/* The bin is empty meanwhile, in case one of them turns out to be misuse. */
size_t cache_flush_bin(struct cache *cache, struct bin *bin, size_t class_id, size_t count)
{
    ASSERT(count <= bin_count(bin));
    size_t kept = bin_count(bin) - count;
    if (count == 0)
        return 0;
    bin_set_top(bin, bin->bottom);
    size_t slabs = cache_release(cache, class_id, bin->bottom, count);
    memmove(bin->bottom, bin->bottom + count, kept * sizeof *bin->bottom);
    bin_set_top(bin, bin->bottom + kept);
    return slabs;
}

static void flush(struct cache *cache, size_t class_id, size_t count)
{
    cache_flush_bin(cache, &cache->bins[class_id], class_id, count);
}

void private_bins_close(struct private_bins *bins, bool frees_blocks)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct bin *bin = &bins->bins[class_id];
        size_t count = bin_count(bin);
        bin_set_top(bin, bin->bottom);
        if (count > 0 && frees_blocks)
            blocks_return(class_id, bin->bottom, count);
    }
    atomic_store_explicit(&bins->heap, NULL, memory_order_relaxed);
}

static void flush_all(struct cache *cache)
{
    for (size_t slot = 0; slot < PRIVATE_SLOTS; slot++)
        if (cache->private_bins[slot])
            private_bins_close(cache->private_bins[slot], true);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        flush(cache, class_id, bin_count(&cache->bins[class_id]));
    for (size_t i = 0; cache->kind_bins != closed_kind_bins && i < COUNT_OF(closed_kind_bins); i++)
        cache_flush_bin(cache, &cache->kind_bins[i], i % CLASS_COUNT,
                        bin_count(&cache->kind_bins[i]));
}

void cache_flush(struct cache *cache)
{
    cache_enter(cache);
    flush_all(cache);
    cache_leave(cache);
}

void cache_unpin(struct cache *cache)
{
    bool has_one_slab[CLASS_COUNT];
    cache_enter(cache);
    lock_acquire(&cache->heap.lock);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        has_one_slab[class_id] = cache->heap.partial_lists[class_id].slabs == 1;
    lock_release(&cache->heap.lock);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        if (!has_one_slab[class_id])
            flush(cache, class_id, bin_count(&cache->bins[class_id]));
    cache_leave(cache);
}

void cache_restore_bins(struct cache *cache)
{
    if (likely(cache->eviction != EVICTION_BEGUN))
        return;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        if (cache->history[class_id].evicted > 0)
            bin_move_bottom(&cache->bins[class_id], -(ptrdiff_t)cache->history[class_id].evicted);
        cache->history[class_id].evicted = 0;
    }
    cache->eviction = EVICTION_NONE;
}

/* Empties the bins, and takes their room away. */
static NEVER_INLINE void start_afresh(struct cache *cache)
{
    cache_restore_bins(cache);
    flush_all(cache);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct bin *bin = &cache->bins[class_id];
        struct bin_history *history = &cache->history[class_id];
        if (bin->bottom)
            bin_set_top(bin, bin->limit = bin->bottom -= history->evicted);
        *history = (struct bin_history){.slots = history->slots, .borrowed = history->borrowed};
    }
    cache_budget_return(&cache->budget, cache->budget.bytes);
    cache->eviction = EVICTION_NONE;
}

void cache_enter(struct cache *cache)
{
    lock_acquire(outer_lock = cache ? &cache->lock : &uncached_lock);
    if (unlikely(!cache))
        return;
    relaxed_store(&cache->activity, relaxed_load(&cache->activity) + 1);
    if (unlikely(cache->eviction != EVICTION_NONE))
        (cache->eviction == EVICTION_DONE ? start_afresh : cache_restore_bins)(cache);
}

bool cache_has_purging_due(void)
{
    return unlikely(page_work.moved | slab_work.slabs);
}

/* A load that never misses a bin may be next, and has to look at the clock soon. */
static NEVER_INLINE void purge_what_is_due(void)
{
    if (slab_work.slabs > 0)
        slab_purge_settle();
    retention_settle();
    if (retention_has_surplus())
        fast_state.countdown = fast_state.countdown_start = SHORTEST_COUNTDOWN;
    if (cache_has_purging_due())
        fast_state.countdown = 0;
}

void cache_leave(struct cache *cache)
{
    if (cache_has_purging_due())
        purge_what_is_due();
    outer_lock = NULL;
    lock_release(cache ? &cache->lock : &uncached_lock);
}

void cache_settle(struct cache *cache)
{
    if (!cache_has_purging_due())
        return;
    cache_enter(cache);
    cache_leave(cache);
}

struct cache *cache_create(void)
{
    struct cache *cache = meta_allocate(sizeof *cache);
    if (!cache)
        return NULL;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        cache->bins[class_id].multiplier = size_classes[class_id].multiplier;
    cache->kind_bins = closed_kind_bins;
    return cache;
}

void cache_occupy(struct cache *cache, int thread_id)
{
    cache_enter(cache);
    cache->thread_id = thread_id;
    cache_note_active(cache);
    cache_leave(cache);
}

/* It purges nothing, since the registry may be locked. */
void cache_vacate(struct cache *cache)
{
    struct thread_heap *heap = &cache->heap;
    lock_acquire(visited_lock = &cache->lock);
    start_afresh(cache);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        cache->history[class_id].borrowed = 0;
    cache->thread_id = 0;
    cache->detour = NULL;
    cache->bound_heap = NULL;
    cache->counts = (struct byte_counts){0};
    cache->never_borrows = cache->is_inlined = false;
    lock_acquire(&heap->lock);
    thread_heap_set_owner_state(heap, OWNER_GONE);
    lock_release(&heap->lock);
    remote_frees_collect(heap);
    visited_lock = NULL;
    lock_release(&cache->lock);
}
