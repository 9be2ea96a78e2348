#include "heap/holes.h"

#include "heap/free_pages.h"
#include "heap/item_table.h"
#include "heap/purge.h"
#include "os/process.h"

_Static_assert(64 >= PAGES_PER_UNIT * MAX_BLOCK_UNITS, "a block's pages fit in one word");

static bool are_free(const struct span *block, size_t first, size_t end)
{
    for (; first < end; first = (first | 63) + 1) {
        uint64_t mask = bit_run(first % 64, min_size(end - first, 64 - first % 64));
        if ((block->free_bits[first / 64] & mask) != mask)
            return false;
    }
    return true;
}

uint64_t holes_possible(const struct span *block)
{
    const struct size_class *layout = &size_classes[block->class_id];
    size_t grain = os_page_size();
    size_t offset = align_up((uintptr_t)block->start, grain) - (uintptr_t)block->start;
    uint64_t pages = 0;
    for (; offset + grain <= layout->block_bytes; offset += grain) {
        size_t end = min_size(divide_up(offset + grain, layout->size), layout->capacity);
        if (are_free(block, offset / layout->size, end))
            pages |= bit_run(offset / PAGE_BYTES, grain / PAGE_BYTES);
    }
    return pages;
}

size_t holes_make(struct span *block)
{
    size_t made = 0;
    for (uint64_t wanted = holes_possible(block) & ~block_holes(block); wanted;) {
        size_t first = lowest_bit(wanted);
        uint64_t rest = wanted & (wanted + ((uint64_t)1 << first));
        uint64_t hole = wanted & ~rest;
        struct run run = {block->start + first * PAGE_BYTES, count_bits(hole)};
        item_table_remove(block);
        /* Even a purge that fails may have wiped some marks, so it counts as a hole. */
        atomic_store_explicit(&block->holes, block_holes(block) | hole, memory_order_relaxed);
        purge_held(run);
        made += run.pages;
        wanted = rest;
    }
    if (made > 0)
        atomic_fetch_add_explicit(&page_counts.holes, made, memory_order_relaxed);
    return made;
}

size_t holes_forget(struct span *block)
{
    size_t pages = count_bits(block_holes(block));
    atomic_store_explicit(&block->holes, 0, memory_order_relaxed);
    atomic_fetch_sub_explicit(&page_counts.holes, pages, memory_order_relaxed);
    return pages;
}

size_t holes_fill(struct span *block)
{
    const struct size_class *layout = &size_classes[block->class_id];
    for (size_t index = 0; index < layout->capacity; index++) {
        char *item = block->start + index * layout->size;
        if (block_item_is_free(block, index))
            *mark_place(item) = item_mark(item, layout->multiplier);
    }
    item_table_add(block);
    return holes_forget(block);
}
