#include "check/damage.h"

#include "check/errors.h"
#include "check/filling.h"
#include "check/zone_layout.h"
#include "heap/api/identify.h"
#include "profile/samples.h"
#include "unwind/readable.h"

static bool holds_memory(const struct record *record)
{
    return record && record->state != RECORD_GONE;
}

/* The live or held block for which the heap's block around `address` was taken, or NULL. */
static char *block_around(uintptr_t address)
{
    struct extent outer = heap_block_around((const void *)address);
    for (size_t lead = MIN_ALIGNMENT; lead < extent_bytes(outer); lead *= 2) {
        char *block = (char *)outer.start + lead;
        const struct record *record = record_find(block);
        if (holds_memory(record) && heap_block_of(block, record) == (char *)outer.start)
            return block;
    }
    return NULL;
}

void damage_describe(const void *block, struct suspect *suspect)
{
    const struct record *record = record_find(block);
    if (!suspect)
        return;
    suspect->start = (char *)block;
    suspect->size = record->size;
    suspect->family = record->family;
    suspect->is_freed = record->state != RECORD_LIVE;
    frames_from_stack(&suspect->allocated, record->allocated);
    frames_from_stack(&suspect->freed, record->freed);
}

bool damage_describe_around(const void *address, struct suspect *suspect)
{
    const void *block = block_around((uintptr_t)address) ?: record_find(address) ? address : NULL;
    if (block)
        damage_describe(block, suspect);
    return block;
}

static COLD const char *change_in_wiped(const char *block, size_t size)
{
    struct layout layout = layout_of(block, size);
    struct extent pages = whole_pages_of(layout);
    return first_change(layout.start, (char *)pages.start, FREED_BYTE)
               ?: first_change((char *)pages.start, (char *)pages.end, 0)
                  ?: first_change((char *)pages.end, layout.end, FREED_BYTE);
}

static const char *change_in_held(const char *block, const struct record *record)
{
    return record->is_wiped ? change_in_wiped(block, record->size)
                            : first_change(block, block + record->size, FREED_BYTE);
}

static const char *change_in(const char *block, const struct record *record)
{
    ASSERT(block);
    struct layout layout = layout_of(block, record->size);
    const char *change = first_change(layout.before, layout.start, ZONE_BYTE);
    if (!change && record->state == RECORD_HELD)
        change = change_in_held(block, record);
    if (change || (was_aligned_to_page(record) && !is_readable((uintptr_t)layout.end, 1)))
        return change;
    return first_change(layout.end, layout.after, ZONE_BYTE);
}

static bool is_changed(const char *zone_byte)
{
    return is_readable((uintptr_t)zone_byte, 1) && (uint8_t)*zone_byte != ZONE_BYTE;
}

static struct layout recorded_layout(const char *block)
{
    return layout_of(block, record_find(block)->size);
}

/* These give the neighbour whose write has run all through one of the block's zones, or NULL. */
static const char *culprit_below(const char *block)
{
    const char *below = block_around(heap_block_around(block).start - 1);
    return below && is_changed(recorded_layout(block).before) &&
                   is_changed(recorded_layout(below).end)
               ? below
               : NULL;
}

static const char *culprit_above(const char *block)
{
    const char *above = block_around(heap_block_around(block).end);
    return above && is_changed(recorded_layout(block).after - 1) && is_changed(above - 1) ? above
                                                                                          : NULL;
}

/* A write that runs on from one block damages its neighbours too, whose turn may come first. */
static COLD void note_write(const char *block, const char *change)
{
    const char *above = change > recorded_layout(block).end ? culprit_above(block) : NULL;
    if (above) {
        block = above;
        change = change_in(above, record_find(above)) ?: above - 1;
    }
    for (const char *below; !above && (below = culprit_below(block)); block = below)
        change = recorded_layout(below).end;
    bool is_freed = record_find(block)->state == RECORD_HELD;
    damage_describe(
        block, error_note(error_kind_of_access(change, block, is_freed), change, ACCESS_WRITE));
}

bool damage_note(char *block, const struct record *record)
{
    ASSERT(lock_is_held(&profile_lock));
    const char *change = change_in(block, record);
    if (unlikely(change))
        note_write(block, change);
    return change;
}

bool damage_note_if_recorded(const void *block)
{
    const struct record *record = record_find(block);
    return holds_memory(record) && damage_note((char *)block, record);
}

bool damage_note_any(void)
{
    return records_each(damage_note);
}
