/*
 * A block is a span of equal items, owned by one manager at a time. Its descriptor is read and
 * changed under the owner's lock, and `owner` changes only under the old and the new owner's.
 *
 *   B1  An item is in one place: the program, a bin, a parcel or other batch, or `free_bits`.
 *   B2  used == capacity - popcount(free_bits), and `words_with_free` names the nonzero words.
 *   B3  A block is taken apart only when used == 0, so holding an item keeps it alive.
 *   B4  `holes` has a bit for each page that was purged; only free items overlap those. Purging
 *       wipes marks, so a block with holes has no entry in the item table.
 */
#ifndef HEAP_BLOCK_H
#define HEAP_BLOCK_H

#include "heap/size_class.h"
#include "heap/span.h"

struct span *block_create(char *start, size_t class_id, enum block_kind kind,
                          struct manager *owner);
struct run block_destroy(struct span *block);

static inline size_t bitmap_words(size_t class_id)
{
    return divide_up(size_classes[class_id].capacity, 64);
}

static inline size_t block_free_count(const struct span *block)
{
    return size_classes[block->class_id].capacity - block->used;
}

static inline struct manager *block_owner(const struct span *block)
{
    /* Relaxed: it is only a hint until that manager's lock is held. */
    return atomic_load_explicit(&block->owner, memory_order_relaxed);
}

static inline uint64_t block_holes(const struct span *block)
{
    return atomic_load_explicit(&block->holes, memory_order_relaxed);
}

static inline size_t block_item_index(const struct span *block, const void *item)
{
    uint64_t offset = (const char *)item - block->start;
    return offset * size_classes[block->class_id].reciprocal >> 32;
}

static inline bool block_item_is_free(const struct span *block, size_t index)
{
    return block->free_bits[index / 64] >> index % 64 & 1;
}

/* Takes the lowest `count` free items, which must exist. The lowest goes last in `items`. */
void block_take(struct span *block, void **items, size_t count);

/*
 * Frees the item at `*next`, and those after it that are in the same block, and moves `*next` past
 * them. False if it stopped at one that was free already.
 */
static ALWAYS_INLINE bool block_put(struct span *block, const struct size_class *layout,
                                    void ***next, void **end)
{
    const char *start = block->start;
    uint64_t *free_bits = block->free_bits;
    uint32_t words_with_free = block->words_with_free;
    void **item = *next;
    uint64_t offset = (char *)*item - start;
    bool was_used = true;
    do {
        size_t index = offset * layout->reciprocal >> 32;
        uint64_t word = free_bits[index / 64];
        if (unlikely(word >> index % 64 & 1)) {
            was_used = false;
            break;
        }
        free_bits[index / 64] = word | (uint64_t)1 << index % 64;
        words_with_free |= (uint32_t)1 << index / 64;
    } while (++item < end && (offset = (char *)*item - start) < layout->block_bytes);
    block->words_with_free = words_with_free;
    block->used -= item - *next;
    *next = item;
    return was_used;
}

#endif
