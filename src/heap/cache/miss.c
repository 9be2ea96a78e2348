#include "heap/cache/miss.h"

#include <string.h>

#include "heap/base/meta.h"

#define BASE_BIN_BYTES (16 * KIB)
#define LARGEST_BIN_BYTES (4 * MIB)

/* Of each class. Threads that need less would each leave a slab partly unused. */
#define BORROWED_BYTES (64 * KIB)

enum {
    FEWEST_SLOTS = CACHE_LINE / sizeof(void *),
    MOST_BASE_BLOCKS = 128,
    /* So many blocks of any size end on a cache line, so two borrowers seldom share one. */
    LINE_GROUP = CACHE_LINE / MIN_ALIGNMENT,
    /* A bin that opened at once would keep reusing a neighbour of another thread's data. */
    FREES_BEFORE_OPENING = 4,
    /* After so many refills or flushes in a row, a whole bin moves at a time, and not half. */
    STREAK = 4,
    /* Each slab costs a flush some cache misses, so scattered blocks go a few at a time. */
    SCATTERED_FLUSH = 6,
};

static size_t base_capacity(size_t class_id)
{
    return clamp_size(BASE_BIN_BYTES * size_classes[class_id].reciprocal >> 32, 2,
                      MOST_BASE_BLOCKS);
}

static size_t largest_capacity(size_t class_id)
{
    return min_size(LARGEST_BIN_BYTES * size_classes[class_id].reciprocal >> 32,
                    MOST_BLOCKS_IN_BIN);
}

static size_t bytes_beyond_base(size_t class_id, size_t capacity)
{
    return excess(capacity, base_capacity(class_id)) * class_size(class_id);
}

/*
 * Arrays come under one lock for all threads, so a bin that outgrows its first gets room for its
 * base capacity at once. The first is small since an idle thread needs no more.
 */
static size_t slots_for(size_t class_id, size_t capacity)
{
    return capacity <= FEWEST_SLOTS
               ? FEWEST_SLOTS
               : power_of_two_above(max_size(capacity, base_capacity(class_id)));
}

static bool move_to_larger_array(struct cache *cache, size_t class_id, size_t capacity)
{
    struct bin *bin = &cache->bins[class_id];
    size_t slots = slots_for(class_id, capacity);
    void **array = meta_borrow(slots * sizeof *array);
    if (!array)
        return false;
    size_t count = bin_count(bin);
    if (bin->bottom) {
        memcpy(array, bin->bottom, count * sizeof *array);
        meta_return(bin->bottom, cache->history[class_id].slots * sizeof *array);
    }
    cache->history[class_id].slots = slots;
    bin->limit = array + bin_capacity(bin);
    bin->bottom = array;
    bin_set_top(bin, array + count);
    return true;
}

/* The bin's blocks fit. It stays as it is if it may not grow. */
static void set_capacity(struct cache *cache, size_t class_id, size_t capacity)
{
    ASSERT(lock_is_held(&cache->lock));
    ASSERT(bin_count(&cache->bins[class_id]) <= capacity);
    struct bin *bin = &cache->bins[class_id];
    struct cache_budget *budget = &cache->budget;
    size_t charged = bytes_beyond_base(class_id, bin_capacity(bin));
    size_t due = bytes_beyond_base(class_id, capacity);
    if (due > charged && !cache_budget_take(budget, due - charged))
        return;
    if (capacity > cache->history[class_id].slots &&
        !move_to_larger_array(cache, class_id, capacity)) {
        cache_budget_return(budget, excess(due, charged));
        return;
    }
    cache_budget_return(budget, excess(charged, due));
    if (bin->bottom)
        bin->limit = bin->bottom + capacity;
}

static size_t next_step_to_base(const struct bin *bin, size_t class_id)
{
    return min_size(max_size(2 * bin_capacity(bin), FEWEST_SLOTS), base_capacity(class_id));
}

static void grow_for_refill(struct cache *cache, size_t class_id)
{
    size_t capacity = bin_capacity(&cache->bins[class_id]);
    size_t flushed = cache->history[class_id].flushed;
    cache->history[class_id].flushed = 0;
    if (capacity < base_capacity(class_id))
        set_capacity(cache, class_id, next_step_to_base(&cache->bins[class_id], class_id));
    else if (flushed > 0 && flushed <= largest_capacity(class_id) &&
             capacity < largest_capacity(class_id))
        set_capacity(cache, class_id, min_size(2 * capacity, largest_capacity(class_id)));
}

static size_t refill_from(struct thread_heap *heap, struct bin *bin, size_t class_id, size_t most)
{
    ASSERT(bin_count(bin) == 0 && most <= bin_capacity(bin));
    size_t count = thread_heap_take(heap, class_id, bin->bottom, most, true);
    bin_set_top(bin, bin->bottom + count);
    return count;
}

static void refill(struct cache *cache, size_t class_id)
{
    struct bin *bin = &cache->bins[class_id];
    struct bin_history *history = &cache->history[class_id];
    size_t size = class_size(class_id);
    history->refills += history->refills < STREAK;
    size_t most = history->refills == STREAK ? bin_capacity(bin) : divide_up(bin_capacity(bin), 2);
    most = min_size(most, MOST_BASE_BLOCKS);
    if (cache->never_borrows || history->borrowed * size >= BORROWED_BYTES) {
        refill_from(&cache->heap, bin, class_id, most);
        return;
    }
    size_t fewest = size <= MINI_MAX && size % CACHE_LINE != 0 ? LINE_GROUP : 1;
    most = min_size(align_up(max_size(history->borrowed, 1), fewest), most);
    history->borrowed += refill_from(shared_heap(class_id), bin, class_id, most);
}

void *cache_allocate(struct cache *cache, size_t class_id)
{
    ASSERT(no_lock_is_held());
    ASSERT(class_id > 0 && class_id < CLASS_COUNT);
    struct bin *bin = &cache->bins[class_id];
    cache_enter(cache);
    if (bin_count(bin) == 0) {
        cache_note_active(cache);
        grow_for_refill(cache, class_id);
        if (bin_capacity(bin) > 0)
            refill(cache, class_id);
    }
    void *block = bin_count(bin) > 0 ? bin_pop(bin, bin_top(bin)) : NULL;
    cache_leave(cache);
    return block;
}

static void make_room(struct cache *cache, size_t class_id)
{
    struct bin *bin = &cache->bins[class_id];
    struct bin_history *history = &cache->history[class_id];
    size_t capacity = bin_capacity(bin);
    if (capacity < base_capacity(class_id)) {
        set_capacity(cache, class_id, next_step_to_base(bin, class_id));
        return;
    }
    size_t count = history->flushed >= STREAK * capacity / 2 ? capacity : divide_up(capacity, 2);
    history->refills = 0;
    /* More frees in a row than any bin could hold: a large one only pins slabs. */
    bool should_shrink =
        history->flushed > largest_capacity(class_id) && capacity > base_capacity(class_id);
    size_t smaller = max_size(capacity / 2, base_capacity(class_id));
    size_t slabs;
    if (history->is_scattered && !should_shrink) {
        count = min_size(count, SCATTERED_FLUSH);
        bin_set_top(bin, bin_top(bin) - count);
        slabs = cache_release(cache, class_id, bin_top(bin), count);
    } else {
        slabs = cache_flush_bin(cache, bin, class_id, count = should_shrink ? capacity : count);
    }
    history->is_scattered = 2 * slabs > count;
    history->flushed = min_size(history->flushed + count, UINT32_MAX);
    if (should_shrink)
        set_capacity(cache, class_id, smaller);
}

void cache_free(struct cache *cache, size_t class_id, void *block)
{
    ASSERT(no_lock_is_held());
    ASSERT(class_id > 0 && class_id < CLASS_COUNT);
    struct bin *bin = &cache->bins[class_id];
    struct bin_history *history = &cache->history[class_id];
    cache_enter(cache);
    if (bin_capacity(bin) == 0 && history->borrowed < FREES_BEFORE_OPENING)
        history->borrowed++;
    else if (bin_top(bin) == bin->limit)
        make_room(cache, class_id);
    if (bin_top(bin) == bin->limit)
        blocks_return(class_id, &block, 1);
    else
        bin_push(bin, bin_top(bin), block);
    cache_leave(cache);
}
