#include "heap/cache/eviction.h"

#include "heap/cache/threads.h"
#include "heap/page/retention.h"
#include "os/clock.h"

/* A look costs a cache miss, and a try a few system calls. A huge page costs far more than these.
 */
enum { LOOKS_BEFORE_GROWTH = 256, TRIES_BEFORE_GROWTH = 2 };

/* Many times as long as a running CPU holds a store back. */
#define STORES_SETTLE (MILLISECOND / 50)

/* Inlined code may keep a bottom in a register, and tests only for equality. */
static void raise_bottoms(struct cache *cache)
{
    for (size_t class_id = cache->is_inlined ? class_of(MINI_MAX) + 1 : 1; class_id < CLASS_COUNT;
         class_id++) {
        struct bin *bin = &cache->bins[class_id];
        /* Acquire, pairs with bin_set_top(). */
        size_t count = atomic_load_explicit(&bin->top, memory_order_acquire) - bin->bottom;
        cache->history[class_id].evicted = excess(count, 1);
        if (count > 1)
            bin_move_bottom(bin, (ptrdiff_t)count - 1);
    }
}

static bool bins_keep_a_block(const struct cache *cache)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        const struct bin *bin = &cache->bins[class_id];
        /* Acquire, pairs with bin_set_top(). */
        if (cache->history[class_id].evicted > 0 &&
            atomic_load_explicit(&bin->top, memory_order_acquire) <= bin->bottom)
            return false;
    }
    return true;
}

static void take_memory(struct cache *cache)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        size_t count = cache->history[class_id].evicted;
        if (count > 0)
            cache_release(cache, class_id, cache->bins[class_id].bottom - count, count);
    }
    cache_budget_return(&cache->budget, cache->budget.bytes);
    lock_acquire(&cache->heap.lock);
    thread_heap_set_owner_state(&cache->heap, OWNER_GONE);
    lock_release(&cache->heap.lock);
    remote_frees_collect(&cache->heap);
}

/* Another evictor may have begun, and then have found the lock taken. */
static bool begin(struct cache *cache, int thread_id, const void *evictor)
{
    if (!lock_try(&cache->lock))
        return false;
    cache_restore_bins(cache);
    bool begins = cache->thread_id == thread_id && cache->eviction == EVICTION_NONE;
    if (begins) {
        cache->eviction = EVICTION_BEGUN;
        cache->evictor = evictor;
        raise_bottoms(cache);
    }
    lock_release(&cache->lock);
    return begins;
}

static bool finish(struct cache *cache, const void *evictor, bool has_slept)
{
    if (!lock_try(&cache->lock))
        return false;
    bool is_ours = cache->eviction == EVICTION_BEGUN && cache->evictor == evictor;
    bool evicts = is_ours && has_slept && bins_keep_a_block(cache);
    if (evicts) {
        cache->eviction = EVICTION_DONE;
        visited_lock = &cache->lock;
        take_memory(cache);
        visited_lock = NULL;
    } else if (is_ours) {
        cache_restore_bins(cache);
    }
    lock_release(&cache->lock);
    return evicts;
}

bool cache_evict(struct cache *cache)
{
    int id = cache->thread_id;
    if (!id || !locks_are_needed() || cache->eviction == EVICTION_DONE)
        return false;
    uint64_t its_time = os_thread_nanoseconds(id);
    if (!its_time || os_thread_nanoseconds(id) != its_time || !begin(cache, id, &its_time))
        return false;
    full_barrier();
    for (uint64_t end = os_nanoseconds() + STORES_SETTLE; os_nanoseconds() < end;)
        ;
    return finish(cache, &its_time, os_thread_nanoseconds(id) == its_time);
}

void heap_before_growth(void)
{
    size_t tries = retention_keeps_all() ? 0 : TRIES_BEFORE_GROWTH;
    for (size_t left = min_size(threads_cache_count(), LOOKS_BEFORE_GROWTH); left > 0 && tries > 0;
         left--) {
        struct cache *cache = threads_cache_in_turn();
        if (cache != thread_cache && thread_heap_is_mostly_free(&cache->heap))
            tries = cache_evict(cache) ? 0 : tries - 1;
    }
}
