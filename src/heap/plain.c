#include "heap/plain.h"

#include <errno.h>
#include <string.h>

#include "heap/identify.h"
#include "heap/threads.h"
#include "heap/trim.h"
#include "heap/upkeep.h"

static struct manager *manager_for_large(struct cache *cache)
{
    return cache ? &cache->manager : shared_manager(0);
}

static void *allocate_uncached(size_t class_id)
{
    struct manager *manager = shared_manager(class_id);
    void *item = NULL;
    lock_acquire(&manager->lock);
    manager_take(manager, class_id, &item, 1);
    lock_release(&manager->lock);
    if (item)
        *mark_place(item) = 0;
    return item;
}

static void *allocate_item(struct cache *cache, size_t size, size_t alignment, bool zeroed)
{
    size_t class_id =
        alignment <= MIN_ALIGNMENT ? class_of(size) : aligned_class_of(size, alignment);
    void *item = cache ? cache_allocate(cache, class_id) : NULL;
    if (!item)
        item = allocate_uncached(class_id);
    return item && zeroed ? memset(item, 0, size) : item;
}

static void *try_allocate(struct cache *cache, size_t size, size_t alignment, bool zeroed)
{
    if (size <= MEDIUM_MAX && alignment <= MEDIUM_MAX)
        return allocate_item(cache, size, alignment, zeroed);
    if (cache)
        cache_attend(cache);
    return large_allocate(manager_for_large(cache), size, alignment, zeroed);
}

static COLD void *fail(void)
{
    errno = ENOMEM;
    return NULL;
}

void *plain_allocate(size_t size, size_t alignment, bool zeroed)
{
    if (unlikely(size > PTRDIFF_MAX))
        return fail();
    struct cache *cache = current_cache();
    void *block = try_allocate(cache, size, alignment, zeroed);
    /* In time to lower the peak, since the program has yet to touch the block. */
    if (cache)
        upkeep(cache);
    if (likely(block))
        return block;
    heap_make_way();
    block = try_allocate(cache, size, alignment, zeroed);
    return block ? block : fail();
}

static void release(void *block, struct allocation allocation)
{
    struct cache *cache = current_cache();
    if (!allocation.class_id) {
        large_free(manager_for_large(cache), allocation.large);
        return;
    }
    *mark_place(block) = item_mark(block, size_classes[allocation.class_id].multiplier);
    if (cache && !allocation.is_among_holes)
        cache_free(cache, allocation.class_id, block);
    else
        items_return(allocation.class_id, &block, 1);
}

void plain_free(void *block)
{
    release(block, identify(block, CALL_FREE));
}

static void *resize_large(struct large old, size_t size)
{
    struct manager *manager = manager_for_large(current_cache());
    void *block = large_resize(manager, old, size);
    if (likely(block))
        return block;
    heap_make_way();
    block = large_resize(manager, old, size);
    return block ? block : fail();
}

void *plain_resize(void *block, size_t size)
{
    struct allocation old = identify(block, CALL_REALLOC);
    size_t old_size = allocation_bytes(old);
    if (unlikely(size > PTRDIFF_MAX))
        return fail();
    if (!old.class_id && size > MEDIUM_MAX)
        return resize_large(old.large, size);
    if (old.class_id && item_suits(old_size, size))
        return block;
    int saved_errno = errno;
    void *moved = plain_allocate(item_growth(old_size, size), MIN_ALIGNMENT, false);
    if (!moved && size <= old_size) {
        errno = saved_errno; /* shrinking never fails */
        return block;
    }
    if (moved) {
        memcpy(moved, block, min_size(old_size, size));
        release(block, old);
    }
    return moved;
}

size_t plain_usable_size(const void *block)
{
    return allocation_bytes(identify(block, CALL_USABLE_SIZE));
}
