#include "heap/identify.h"

#include "heap/mappings.h"
#include "heap/threads.h"

static bool is_same(void *item, void *sought)
{
    return item == sought;
}

static bool is_in_a_bin(struct allocation found, const void *item)
{
    bool is_found = false;
    for (struct cache *cache = threads_first_cache(); cache && !is_found;
         cache = threads_next_cache(cache)) {
        lock_acquire(&cache->manager.lock);
        is_found = bin_visit(cache_bin(cache, found.kind, found.class_id), is_same, (void *)item);
        lock_release(&cache->manager.lock);
    }
    return is_found;
}

bool item_is_free_in_block(const void *item)
{
    for (;;) {
        struct span *block = block_of(item);
        if (!block)
            return true;
        struct manager *owner = block_owner(block);
        lock_acquire(&owner->lock);
        bool is_still_owner = block_owner(block) == owner;
        bool is_free = is_still_owner && block_item_is_free(block, block_item_index(block, item));
        lock_release(&owner->lock);
        if (is_still_owner)
            return is_free;
    }
}

/* A live item may hold its own mark by chance, so look in every place of B1, in items' order. */
static COLD bool is_really_free(struct allocation found, const void *item)
{
    if (is_in_a_bin(found, item))
        return true;
    threads_collect_parcels();
    return item_is_free_in_block(item);
}

static struct allocation identify_item(const struct span *block, const void *pointer,
                                       enum heap_call call)
{
    const struct size_class *layout = &size_classes[block->class_id];
    struct allocation found = {
        .class_id = block->class_id, .kind = block->kind, .is_among_holes = block_holes(block)};
    size_t index = block_item_index(block, pointer);
    if (pointer != block->start + index * layout->size || index >= layout->capacity)
        misuse_stop(call, pointer, MISUSE_INTERIOR);
    /* Purging wipes marks, and a sweep writes none into the other kinds. */
    if ((found.is_among_holes || found.kind != KIND_MALLOC) && item_is_free_in_block(pointer))
        misuse_stop(call, pointer, MISUSE_FREED);
    /* The program may be writing to a block whose size it asks for. */
    if (call != CALL_USABLE_SIZE &&
        *mark_place((void *)pointer) == item_mark(pointer, layout->multiplier) &&
        is_really_free(found, pointer))
        misuse_stop(call, pointer, MISUSE_FREED);
    return found;
}

static struct allocation identify_mapping(const void *pointer, enum heap_call call)
{
    if (range_find(pointer))
        misuse_stop(call, pointer,
                    is_aligned(pointer, MIN_ALIGNMENT) ? MISUSE_FREED : MISUSE_FOREIGN);
    struct mapping mapping = mapping_find(pointer);
    if (!mapping.start)
        misuse_stop(call, pointer, MISUSE_FOREIGN);
    return (struct allocation){.large = {mapping.start, mapping.bytes, NULL}, .kind = mapping.kind};
}

struct allocation identify(const void *pointer, enum heap_call call)
{
    struct span *span = span_find(pointer);
    if (span && span->class_id)
        return identify_item(span, pointer, call);
    struct allocation found =
        span ? (struct allocation){.large = {span->start, span->large_pages * PAGE_BYTES, span},
                                   .kind = span->kind}
             : identify_mapping(pointer, call);
    if (found.large.start != pointer)
        misuse_stop(call, pointer, MISUSE_INTERIOR);
    return found;
}

bool heap_owns(const void *address)
{
    return range_find(address) || mapping_find(address).start;
}
