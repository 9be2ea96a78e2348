#include "heap/item_table.h"

#include "heap/size_class.h"

_Atomic uint64_t item_table[ITEM_TABLE_SLOTS];

uint64_t item_table_entry_for(const struct span *block)
{
    const struct size_class *layout = &size_classes[block->class_id];
    uint64_t entry =
        -item_mark(block->start + (size_t)layout->capacity * layout->size, layout->multiplier);
    entry += (uint16_t)(block->class_id * CLASS_SCALE - entry);
    /* This one in billions would accept NULL, and anything where the multiplier is 0. */
    return entry_accepts(entry, 0) ? 0 : entry;
}

void item_table_add(const struct span *block)
{
    if (block->kind != KIND_MALLOC)
        return;
    uint64_t entry = item_table_entry_for(block);
    const char *end = block->start + size_classes[block->class_id].block_bytes;
    for (const char *unit = block->start; unit < end; unit += UNIT_BYTES)
        atomic_store_explicit(item_slot(unit), entry, memory_order_relaxed);
}

/* A race with another block that shares the slot can lose that block's entry, which is safe. */
void item_table_remove(const struct span *block)
{
    uint64_t entry = item_table_entry_for(block);
    const char *end = block->start + size_classes[block->class_id].block_bytes;
    for (const char *unit = block->start; unit < end; unit += UNIT_BYTES)
        if (item_entry(unit) == entry)
            atomic_store_explicit(item_slot(unit), 0, memory_order_relaxed);
}
