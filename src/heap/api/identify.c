#include "heap/api/identify.h"

#include "heap/api/checker.h"
#include "heap/cache/threads.h"
#include "heap/page/mappings.h"

static bool is_same(void *block, void *sought)
{
    return block == sought;
}

static bool is_in_a_bin(struct allocation found, const void *block)
{
    bool is_found = false;
    for (struct cache *cache = threads_first_cache(); cache && !is_found;
         cache = threads_next_cache(cache)) {
        lock_acquire(&cache->lock);
        cache_restore_bins(cache);
        is_found =
            bin_visit(&cache_bins(cache, found.kind)[found.class_id], is_same, (void *)block);
        struct private_bins *private = found.heap ? cache->private_bins[found.heap->slot] : NULL;
        is_found = is_found ||
                   (private && bin_visit(&private->bins[found.class_id], is_same, (void *)block));
        lock_release(&cache->lock);
    }
    return is_found;
}

bool block_is_free_in_slab(const void *block)
{
    ASSERT(no_lock_is_held());
    for (;;) {
        struct span *slab = slab_of(block);
        if (!slab)
            return true;
        struct thread_heap *owner = slab_owner(slab);
        lock_acquire(&owner->lock);
        bool is_still_owner = slab_owner(slab) == owner;
        bool is_free = is_still_owner && slab_block_is_free(slab, slab_block_index(slab, block));
        lock_release(&owner->lock);
        if (is_still_owner)
            return is_free;
    }
}

/* A live block may hold its own mark by chance, so look in every place of B1, in blocks' order. */
static COLD bool is_really_free(struct allocation found, const void *block)
{
    if (is_in_a_bin(found, block))
        return true;
    threads_collect_remote_frees();
    return block_is_free_in_slab(block);
}

/* Like any block of another kind, it has padding. */
static COLD struct allocation checked_or_stop(const void *pointer, enum heap_call call,
                                              enum misuse misuse)
{
    size_t size;
    if (!heap_checker || !heap_checker->measure(pointer, &size))
        misuse_stop(call, pointer, misuse);
    return (struct allocation){.large = {(char *)pointer, size + PADDING, NULL},
                               .kind = KIND_CHECKED};
}

static struct allocation identify_in_slab(struct span *slab, const void *pointer,
                                          enum heap_call call)
{
    const struct size_class *layout = &size_classes[slab->class_id];
    struct allocation found = {
        .class_id = slab->class_id, .kind = slab->kind, .is_among_purged = slab_purged_pages(slab)};
    found.heap = slab->is_private ? private_heap_around(slab_owner(slab)) : NULL;
    size_t index = slab_block_index(slab, pointer);
    if (pointer != slab->start + index * layout->size || index >= layout->capacity)
        return checked_or_stop(pointer, call, MISUSE_INTERIOR);
    /* Purging wipes marks, and a sweep writes none into the other kinds. */
    if ((found.is_among_purged || found.kind != KIND_MALLOC) && block_is_free_in_slab(pointer))
        misuse_stop(call, pointer, MISUSE_FREED);
    /* The program may be writing to a block whose size it asks for. */
    if (call != CALL_USABLE_SIZE &&
        *mark_place((void *)pointer) == block_mark(pointer, layout->multiplier) &&
        is_really_free(found, pointer))
        misuse_stop(call, pointer, MISUSE_FREED);
    /* In a heap that spans more than the table, slabs take each other's entries. */
    if (!found.is_among_purged && !found.heap && found.kind == KIND_MALLOC && call == CALL_FREE &&
        block_entry(pointer) != block_table_entry_for(slab))
        block_table_restore(slab);
    return found;
}

static struct allocation identify_mapping(const void *pointer, enum heap_call call)
{
    if (segment_find(pointer))
        misuse_stop(call, pointer,
                    is_aligned(pointer, MIN_ALIGNMENT) ? MISUSE_FREED : MISUSE_FOREIGN);
    struct mapping mapping = mapping_find(pointer);
    if (mapping.start != pointer)
        return checked_or_stop(pointer, call, mapping.start ? MISUSE_INTERIOR : MISUSE_FOREIGN);
    return (struct allocation){.large = {mapping.start, mapping.bytes, NULL},
                               .kind = mapping.kind,
                               .heap = private_heap_around(mapping.owner)};
}

struct allocation identify(const void *pointer, enum heap_call call)
{
    ASSERT(pointer);
    struct span *span = span_find(pointer);
    if (span && span->class_id)
        return identify_in_slab(span, pointer, call);
    if (!span)
        return identify_mapping(pointer, call);
    if (span->start != pointer)
        return checked_or_stop(pointer, call, MISUSE_INTERIOR);
    return (struct allocation){.large = {span->start, span->large_pages * PAGE_BYTES, span},
                               .kind = span->kind,
                               .heap =
                                   span->is_private ? private_heap_around(slab_owner(span)) : NULL};
}

bool heap_owns(const void *address)
{
    return segment_find(address) || mapping_find(address).start ||
           (heap_checker && heap_checker->owns(address));
}

struct extent heap_block_around(const void *address)
{
    const struct span *span = span_find(address);
    if (!span) {
        struct mapping mapping = mapping_find(address);
        return extent_at(mapping.start, mapping.bytes);
    }
    const struct size_class *layout = &size_classes[span->class_id];
    if (layout->size == 0)
        return extent_at(span->start, span->large_pages * PAGE_BYTES);
    size_t index = ((const char *)address - span->start) / layout->size;
    return index < layout->capacity ? extent_at(span->start + index * layout->size, layout->size)
                                    : (struct extent){0};
}
