#include "gc/quarantine/held_blocks.h"

#include "gc/core/collector.h"
#include "gc/quarantine/quarantine_pacing.h"
#include "heap/api/slow_paths.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/table.h"

/* From here on, faulting the pages in again costs less than holding them. */
#define SMALLEST_DISCARDED (1 * MIB)

static struct table mappings = {.entry_bytes = sizeof(uintptr_t)};

bool quarantine_has_mapping(uintptr_t start)
{
    return table_find(&mappings, start);
}

void quarantine_forget_mapping(uintptr_t start)
{
    ASSERT(lock_is_held(&collector_lock) && quarantine_has_mapping(start));
    table_remove(&mappings, table_find(&mappings, start));
}

bool quarantine_holds(const void *block, bool is_a_mapping)
{
    if (!is_a_mapping)
        return shadow_has((uintptr_t)block);
    lock_acquire(&collector_lock);
    bool is_held = quarantine_has_mapping((uintptr_t)block);
    lock_release(&collector_lock);
    return is_held;
}

/* With no memory for the record, the block is never reused. */
static bool record(uintptr_t block, struct allocation allocation)
{
    if (!allocation_is_mapping(allocation)) {
        shadow_word *word = shadow_find(block) ?: shadow_create(block);
        return !word || shadow_set(word, block, allocation_bytes(allocation));
    }
    lock_acquire(&collector_lock);
    bool is_new = !quarantine_has_mapping(block);
    table_add(&mappings, block);
    lock_release(&collector_lock);
    return is_new;
}

static void zero(char *block, size_t bytes)
{
    size_t head = -(uintptr_t)block % os_page_size();
    size_t middle = align_down(excess(bytes, head), os_page_size());
    if (bytes < SMALLEST_DISCARDED || !os_discard(block + head, middle)) {
        memset(block, 0, bytes);
        return;
    }
    memset(block, 0, head);
    memset(block + head + middle, 0, bytes - head - middle);
}

void quarantine_move(void *to, void *block, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += SEGMENT_BYTES) {
        memcpy((char *)to + done, (char *)block + done, min_size(bytes - done, SEGMENT_BYTES));
        if (bytes - done > SEGMENT_BYTES)
            zero((char *)block + done, SEGMENT_BYTES);
    }
}

void quarantine_count(size_t bytes)
{
    if (quarantine_pacing_count(bytes))
        collector_collect(QUARANTINE_FILLED);
}

void quarantine_end_batch(struct cache *cache)
{
    size_t bytes = cache->quarantined;
    cache->quarantined = 0;
    quarantine_count(bytes);
}

void quarantine_admit(void *block, struct allocation allocation)
{
    ASSERT(allocation.kind == KIND_MALLOC);
    if (!record((uintptr_t)block, allocation))
        misuse_stop(CALL_FREE, block, MISUSE_FREED);
    if (!allocation.class_id)
        plain_renew_if_altered(block, 0, allocation_bytes(allocation));
    zero(block, allocation_bytes(allocation));
    __asm__ volatile("" : : "r"(block) : "memory"); /* as in quarantine_admit_small() */
    current_cache(); /* so that a thread that only frees takes the quick way next time */
    quarantine_count(allocation_bytes(allocation));
}
