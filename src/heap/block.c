#include "heap/block.h"

#include "heap/bitmap_lines.h"
#include "heap/item_table.h"

struct span *block_create(char *start, size_t class_id, enum block_kind kind, struct manager *owner)
{
    struct span *block = span_slot(start);
    size_t capacity = size_classes[class_id].capacity;
    size_t words = bitmap_words(class_id);

    block->start = start;
    block->class_id = class_id;
    block->kind = kind;
    block->used = 0;
    atomic_store_explicit(&block->owner, owner, memory_order_relaxed);
    atomic_store_explicit(&block->holes, 0, memory_order_relaxed);
    block->free_bits = words == 1 ? &block->only_word : bitmap_lines_take(range_of(start), words);
    block->words_with_free = bit_run(0, words);
    for (size_t word = 0; word < words; word++)
        block->free_bits[word] = bit_run(0, min_size(capacity - word * 64, 64));

    span_enter(block);
    item_table_add(block);
    return block;
}

struct run block_destroy(struct span *block)
{
    item_table_remove(block);
    span_leave(block);
    if (block->free_bits != &block->only_word)
        bitmap_lines_give(range_of(block->start), block->free_bits, bitmap_words(block->class_id));
    return span_run(block);
}

/* Two at a time, since a fresh or swept block is mostly such words. */
static void **take_whole_word(void **end, const char *first, size_t size)
{
    typedef uintptr_t __attribute__((vector_size(2 * sizeof(uintptr_t)))) two_items;
    two_items pair = {(uintptr_t)first + size, (uintptr_t)first};
#pragma GCC unroll 4
    for (size_t taken = 2; taken <= 64; taken += 2, pair += 2 * size)
        __builtin_memcpy(end - taken, &pair, sizeof pair);
    return end - 64;
}

void block_take(struct span *block, void **items, size_t count)
{
    size_t size = class_size(block->class_id);
    block->used += count;
    for (void **next = items + count; next > items;) {
        size_t word = lowest_bit(block->words_with_free);
        char *first = block->start + word * 64 * size;
        uint64_t bits = block->free_bits[word];
        if (bits == UINT64_MAX && next - items >= 64) {
            next = take_whole_word(next, first, size);
            bits = 0;
        }
        for (; bits && next > items; bits &= bits - 1)
            *--next = first + lowest_bit(bits) * size;
        block->free_bits[word] = bits;
        block->words_with_free &= ~((uint32_t)(bits == 0) << word);
    }
}
