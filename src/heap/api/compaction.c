#include "heap/api/compaction.h"

#include "heap/api/detour.h"
#include "heap/api/fast_paths.h"
#include "heap/api/slow_paths.h"
#include "heap/slab/watcher.h"

static struct thread_heap *lock_owner(const struct span *slab)
{
    for (;;) {
        struct thread_heap *owner = slab_owner(slab);
        lock_acquire(&owner->lock);
        if (slab_owner(slab) == owner)
            return owner;
        lock_release(&owner->lock);
    }
}

struct slab_usage slab_usage_of(const void *block)
{
    struct allocation allocation = identify(block, CALL_USABLE_SIZE);
    if (!allocation.class_id)
        return (struct slab_usage){.blocks = 1, .bytes = allocation.large.bytes, .start = block};
    const struct size_class *layout = &size_classes[allocation.class_id];
    const struct span *slab = slab_of(block);
    struct thread_heap *owner = lock_owner(slab);
    const struct partial_list *list = &owner->partial_lists[allocation.class_id];
    const struct span *next = partial_list_first(list);
    size_t class_blocks = (size_t)list->slabs * layout->capacity;
    struct slab_usage usage = {slab_free_count(slab),     layout->capacity, layout->slab_bytes,
                               class_blocks - list->used, class_blocks,     slab->start,
                               next ? next->start : NULL};
    lock_release(&owner->lock);
    return usage;
}

/* A little above the mean counts too, or equally sparse slabs would all stay as they are. */
bool block_should_move(const void *block)
{
    struct slab_usage usage = slab_usage_of(block);
    size_t used = usage.blocks - usage.free_blocks,
           class_used = usage.class_blocks - usage.class_free_blocks;
    return usage.free_blocks > 0 && usage.next_slab && usage.next_slab != usage.start &&
           used * (usage.class_blocks / usage.blocks) <= class_used + class_used / 8;
}

static void *take_from(struct thread_heap *heap, size_t class_id, bool may_grow, const void *caller)
{
    void *block = NULL;
    cache_enter(insist_on_cache());
    thread_heap_take(heap, class_id, &block, 1, may_grow);
    cache_leave(thread_cache);
    if (!block)
        return NULL;
    *mark_place(block) = 0;
    if (heap_mode) {
        memset(block, 0, class_size(class_id));
        heap_on_new_block(block, class_size(class_id) - heap_padding(), caller);
    }
    return block;
}

void *block_compact(void *block, const void *caller)
{
    struct allocation old = identify(block, CALL_REALLOC);
    void *moved = old.kind == KIND_MALLOC && block_should_move(block)
                      ? take_from(slab_owner(slab_of(block)), old.class_id, false, caller)
                      : NULL;
    if (!moved)
        return block;
    memcpy(moved, block, class_size(old.class_id));
    free_past_bins(block);
    detour_count_resize(0, class_size(old.class_id) - heap_padding());
    return moved;
}

void *allocate_past_bins(size_t size, size_t alignment, const void *caller)
{
    struct cache *cache = current_cache();
    bool can_pass = cache && !current_paths() && size <= MEDIUM_MAX && alignment <= MEDIUM_MAX;
    void *block =
        can_pass ? take_from(&cache->heap, aligned_class_of(size, alignment), true, caller) : NULL;
    return block ?: heap_memalign(alignment, size, caller);
}

void free_past_bins(void *block)
{
    struct allocation allocation =
        current_paths() || heap_watcher ? (struct allocation){0} : identify(block, CALL_FREE);
    if (!allocation.class_id || allocation.kind != KIND_MALLOC) {
        heap_free(block);
        return;
    }
    *mark_place(block) = block_mark(block, size_classes[allocation.class_id].multiplier);
    blocks_return(allocation.class_id, &block, 1);
    cache_settle(thread_cache);
}
