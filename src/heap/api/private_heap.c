#include "heap/api/private_heap.h"

#include <errno.h>
#include <string.h>

#include "heap/api/decay.h"
#include "heap/api/move.h"
#include "heap/api/slow_paths.h"
#include "heap/api/trim.h"
#include "heap/base/meta.h"
#include "heap/cache/takeover.h"
#include "heap/page/purge.h"
#include "heap/slab/large_resize.h"

#define BIN_BYTES (16 * KIB)

/* So a heap with few blocks costs no bins, and two that share a slot seldom take it in turns. */
enum { MISSES_BEFORE_BINS = 64, MOST_BLOCKS = 256 };

struct smm_heap *private_heap_create(void)
{
    heap_start();
    return private_list_take();
}

bool private_heap_prepare_with(struct smm_heap *heap, memory_preparer *prepare)
{
    struct arena *arena = prepare ? private_arena_take(prepare, heap->number) : NULL;
    if (prepare && !arena)
        return false;
    lock_acquire(&heap->heap.lock);
    struct arena *old = heap->heap.arena;
    heap->heap.arena = arena;
    lock_release(&heap->heap.lock);
    if (old) {
        private_arena_return(old);
        enter_for_pages();
        purge_returned_arenas();
        cache_leave(thread_cache);
    }
    return true;
}

/* Under the cache's lock. NULL if the thread is not to have bins for this heap yet. */
static struct private_bins *bins_for(struct cache *cache, struct smm_heap *heap)
{
    struct private_bins *bins = private_bins_of(cache, heap);
    if (bins || !cache || heap_mode || cache->counts.is_on)
        return bins;
    bins = cache->private_bins[heap->slot];
    if (++cache->private_misses[heap->slot] < MISSES_BEFORE_BINS ||
        (!bins && !(bins = meta_allocate(sizeof *bins))))
        return NULL;
    cache->private_misses[heap->slot] = 0;
    private_bins_close(bins, true);
    heap->is_cached = true;
    bins->heap = &heap->heap;
    cache->private_bins[heap->slot] = bins;
    return bins;
}

static struct bin *bin_for(struct cache *cache, struct smm_heap *heap, size_t class_id)
{
    struct private_bins *bins = bins_for(cache, heap);
    struct bin *bin = bins ? &bins->bins[class_id] : NULL;
    if (!bin || bin->bottom)
        return bin;
    size_t capacity = clamp_size(BIN_BYTES / class_size(class_id), 2, MOST_BLOCKS);
    void **array = meta_allocate(capacity * sizeof *array);
    if (!array)
        return NULL;
    bin->bottom = array;
    bin->limit = array + capacity;
    bin_set_top(bin, array);
    return bin;
}

/*
 * Growing the heap may open the outer lock, and the bins may then be closed or used. So the first
 * block comes by itself, and the others only from slabs that are there.
 */
static void *take_block(struct cache *cache, struct smm_heap *heap, size_t class_id)
{
    void *block = NULL;
    if (thread_heap_take(&heap->heap, class_id, &block, 1, true) == 0)
        return NULL;
    *mark_place(block) = 0;
    struct bin *bin = bin_for(cache, heap, class_id);
    if (bin && bin_count(bin) == 0)
        bin_set_top(bin, bin->bottom + thread_heap_take(&heap->heap, class_id, bin->bottom,
                                                        bin_capacity(bin) - 1, false));
    return block;
}

void private_free_miss(struct smm_heap *heap, size_t class_id, void *block)
{
    struct cache *cache = thread_cache;
    cache_enter(cache);
    struct bin *bin = bin_for(cache, heap, class_id);
    if (bin && bin_top(bin) == bin->limit) {
        void **half = bin->bottom + bin_capacity(bin) / 2;
        bin_set_top(bin, half);
        blocks_return(class_id, half, bin->limit - half);
    }
    if (bin)
        bin_push(bin, bin_top(bin), block);
    else
        blocks_return(class_id, &block, 1);
    cache_leave(cache);
}

static void *cached_block(struct smm_heap *heap, size_t class_id)
{
    struct private_bins *bins = private_bins_of(thread_cache, heap);
    struct bin *bin = bins ? &bins->bins[class_id] : NULL;
    return bin && bin_count(bin) > 0 ? bin_pop(bin, bin_top(bin)) : NULL;
}

static void *try_allocate(struct smm_heap *heap, size_t size, size_t alignment, bool zeroed)
{
    size_t class_id =
        size <= MEDIUM_MAX && alignment <= MEDIUM_MAX ? aligned_class_of(size, alignment) : 0;
    void *block = class_id ? cached_block(heap, class_id) : NULL;
    if (!block) {
        enter_for_pages();
        block = class_id ? take_block(thread_cache, heap, class_id)
                         : large_allocate(&heap->heap, size, alignment, zeroed, KIND_MALLOC);
        cache_leave(thread_cache);
        decay_if_risen(thread_cache);
    }
    return block && class_id && zeroed ? memset(block, 0, class_size(class_id)) : block;
}

/* In a heap that is marked, what a block's last user left there would keep others alive. */
void *private_allocate(struct smm_heap *heap, size_t size, size_t alignment, bool zeroed,
                       const void *caller)
{
    ASSERT(is_power_of_two(alignment));
    size_t padding = heap_padding();
    void *block = NULL;
    decay_if_counted_down();
    for (size_t tries = 0; tries < 3 && !block && size < PTRDIFF_MAX; tries++) {
        if (tries == 2 && !heap_on_exhaustion())
            break;
        if (tries > 0)
            heap_make_way();
        block = try_allocate(heap, size + padding, alignment, zeroed || padding);
    }
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    if (thread_cache && thread_cache->counts.is_on)
        count_allocated(&thread_cache->counts, plain_usable_size(block));
    if (heap_mode)
        heap_on_new_block(block, size, caller);
    return block;
}

static void *allocate_for_move(size_t size, const struct move *move)
{
    return private_allocate(move->heap, size, MIN_ALIGNMENT, false, NULL);
}

static void finish_move(void *to, void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    (heap_mode ? heap_mode->free : plain_free)(from);
}

/* The block stays in its heap. Under a mode `size` has no padding, and the caller samples. */
void *private_resize(void *block, struct allocation old, size_t size)
{
    size_t old_size = allocation_bytes(old) - heap_padding();
    if (block_suits(old_size, size))
        return block;
    void *moved = NULL;
    if (!old.class_id && size > MEDIUM_MAX && !heap_mode) {
        enter_for_pages();
        moved = large_resize(&old.heap->heap, old.large, size);
        cache_leave(thread_cache);
    }
    if (!moved && plain_renew_if_altered(block, size, old_size))
        return block;
    struct move move = {block, old_size, size, old_size + old_size / 4, KIND_MALLOC, old.heap};
    return moved ?: block_move(move, allocate_for_move, finish_move);
}

void private_heap_close_bins(struct smm_heap *heap, bool frees_blocks)
{
    if (!atomic_exchange(&heap->is_cached, false))
        return;
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        struct private_bins *bins = private_bins_of(cache, heap);
        if (!bins)
            continue;
        lock_acquire(&cache->lock);
        if (bins->heap == &heap->heap)
            private_bins_close(bins, frees_blocks);
        lock_release(&cache->lock);
    }
}
