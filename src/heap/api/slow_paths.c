#include "heap/api/slow_paths.h"

#include <errno.h>
#include <string.h>

#include "heap/api/decay.h"
#include "heap/api/move.h"
#include "heap/api/trim.h"
#include "heap/cache/kinds.h"
#include "heap/cache/miss.h"
#include "heap/cache/takeover.h"
#include "heap/cache/threads.h"
#include "heap/slab/alterations.h"
#include "heap/slab/large_resize.h"
#include "heap/slab/watcher.h"

struct thread_heap *enter_for_pages(void)
{
    struct cache *cache = insist_on_cache();
    cache_enter(cache);
    return cache ? &cache->heap : shared_heap(0);
}

/* Only growing the heap needs an outer lock. */
static void *allocate_uncached(size_t class_id)
{
    void *block = NULL;
    if (thread_heap_take(shared_heap(class_id), class_id, &block, 1, false) == 0) {
        enter_for_pages();
        thread_heap_take(shared_heap(class_id), class_id, &block, 1, true);
        cache_leave(thread_cache);
    }
    if (block)
        *mark_place(block) = 0;
    return block;
}

static void *allocate_from_slab(struct cache *cache, size_t size, size_t alignment, bool zeroed)
{
    size_t class_id =
        alignment <= MIN_ALIGNMENT ? class_of(size) : aligned_class_of(size, alignment);
    void *block = cache ? cache_allocate(cache, class_id) : NULL;
    if (!block)
        block = allocate_uncached(class_id);
    return block && zeroed ? memset(block, 0, size) : block;
}

static void *allocate_kind_from_slab(struct cache *cache, size_t size, enum block_kind kind)
{
    void *block = kinds_allocate(cache, kind, class_of(size));
    return block ? memset(block, 0, class_size(class_of(size))) : NULL;
}

static ALWAYS_INLINE void *try_allocate(struct cache *cache, size_t size, size_t alignment,
                                        bool zeroed, enum block_kind kind)
{
    if (size <= MEDIUM_MAX && alignment <= MEDIUM_MAX)
        return kind == KIND_MALLOC ? allocate_from_slab(cache, size, alignment, zeroed)
                                   : allocate_kind_from_slab(cache, size, kind);
    struct thread_heap *heap = enter_for_pages();
    if (thread_cache)
        cache_note_active(thread_cache);
    void *block = large_allocate(heap, size, alignment, zeroed, kind);
    cache_leave(thread_cache);
    return block;
}

static COLD void *fail(void)
{
    errno = ENOMEM;
    return NULL;
}

static ALWAYS_INLINE void *allocate(size_t size, size_t alignment, bool zeroed,
                                    enum block_kind kind)
{
    if (unlikely(size > PTRDIFF_MAX))
        return fail();
    struct cache *cache = current_cache();
    void *block = try_allocate(cache, size, alignment, zeroed, kind);
    /* In time to lower the peak, since the program has yet to touch the block. */
    decay_if_risen(thread_cache);
    if (likely(block))
        return block;
    heap_make_way();
    block = try_allocate(cache, size, alignment, zeroed, kind);
    return block ? block : fail();
}

void *plain_allocate(size_t size, size_t alignment, bool zeroed)
{
    ASSERT(is_power_of_two(alignment));
    return allocate(size, alignment, zeroed, KIND_MALLOC);
}

void *plain_allocate_kind(size_t size, enum block_kind kind)
{
    ASSERT(kind != KIND_MALLOC);
    return allocate(size, MIN_ALIGNMENT, true, kind);
}

void plain_release(void *block, const struct allocation *allocation)
{
    size_t class_id = allocation->class_id;
    if (!class_id) {
        large_free(enter_for_pages(), &allocation->large);
        cache_leave(thread_cache);
        return;
    }
    struct cache *cache = current_cache();
    *mark_place(block) = block_mark(block, size_classes[class_id].multiplier);
    if (cache && !allocation->is_among_purged && !allocation->heap &&
        allocation->kind == KIND_MALLOC)
        cache_free(cache, class_id, block);
    else
        blocks_return(class_id, &block, 1);
    if (cache_has_purging_due())
        cache_settle(insist_on_cache());
}

void plain_free(void *block)
{
    struct allocation allocation = identify(block, CALL_FREE);
    watcher_note_free(block);
    if (likely(allocation.kind == KIND_MALLOC))
        plain_release(block, &allocation);
    else
        heap_on_free_of_kind(block, allocation);
}

static void *try_resize_large(struct large old, size_t size)
{
    void *block = large_resize(enter_for_pages(), old, size);
    cache_leave(thread_cache);
    decay_if_risen(thread_cache);
    return block;
}

static void *resize_large(struct large old, size_t size)
{
    void *block = try_resize_large(old, size);
    if (likely(block))
        return block;
    heap_make_way();
    block = try_resize_large(old, size);
    return block ? block : fail();
}

static void *allocate_for_move(size_t size, const struct move *move)
{
    return allocate(size, MIN_ALIGNMENT, false, move->kind);
}

static void finish_move(void *to, void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    plain_free(from);
}

void *plain_resize(void *block, size_t size)
{
    ASSERT(size > 0);
    struct allocation old = identify(block, CALL_REALLOC);
    size_t old_size = allocation_bytes(old);
    if (unlikely(size > PTRDIFF_MAX))
        return fail();
    if (unlikely(old.kind != KIND_MALLOC))
        return heap_on_resize_of_kind(block, old, size);
    if (unlikely(old.heap))
        return private_resize(block, old, size);
    if (!old.class_id && (size > MEDIUM_MAX || large_is_pinned(old.large)))
        return resize_large(old.large, size);
    if (old.class_id && block_suits(old_size, size))
        return block;
    return block_move(
        (struct move){block, old_size, size, block_growth(old_size, size), KIND_MALLOC, NULL},
        allocate_for_move, finish_move);
}

bool plain_resize_in_place(void *block, size_t size)
{
    struct allocation old = identify(block, CALL_REALLOC);
    if (old.class_id || old.kind != KIND_MALLOC)
        return false;
    struct thread_heap *own = enter_for_pages();
    bool is_resized =
        large_resize_in_place(old.heap ? &old.heap->heap : own, old.large, size + heap_padding());
    cache_leave(thread_cache);
    return is_resized;
}

bool plain_renew_if_altered(void *block, size_t kept, size_t bytes)
{
    if (likely(bytes <= PAGE_BYTES) || kept > bytes || likely(!alterations_at(block)))
        return false;
    enter_for_pages();
    alterations_renew((char *)block + kept, bytes - kept);
    cache_leave(thread_cache);
    return true;
}

size_t plain_usable_size(const void *block)
{
    struct allocation allocation = identify(block, CALL_USABLE_SIZE);
    return allocation_bytes(allocation) -
           (allocation.kind == KIND_MALLOC ? heap_padding() : PADDING);
}
