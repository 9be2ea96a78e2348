#include "heap/page/mappings.h"

#include <string.h>

#include "heap/base/meta.h"
#include "heap/page/address_space.h"
#include "heap/page/huge_pages.h"
#include "heap/page/retention.h"
#include "os/memory.h"
#include "os/process.h"

struct lock mappings_lock;

struct mapping_table mapping_table;

static _Atomic unsigned given_to_all, taken_from_all; /* alterations */

/* Odd while the table's entries move. */
static _Atomic size_t changes;

/* Before and after that. The barriers pair with those of surely_has_none(). */
static void note_change(void)
{
    full_barrier();
    changes++;
    full_barrier();
}

/* How many mappings start at or below `address`. */
static size_t rank_of(const void *address)
{
    size_t low = 0;
    for (size_t high = mapping_table.count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)mapping_table.array[middle].start <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct mapping *find(const void *address)
{
    size_t rank = rank_of(address);
    struct mapping *below = rank > 0 ? &mapping_table.array[rank - 1] : NULL;
    return below && (uintptr_t)address - (uintptr_t)below->start < below->bytes ? below : NULL;
}

/* The lock is open while a larger array is fetched. */
static bool make_room(void)
{
    while ((mapping_table.count + mapping_table.away + 1) * sizeof *mapping_table.array >
           mapping_table.array_bytes) {
        struct mapping_table spare = {.array_bytes =
                                          max_size(2 * mapping_table.array_bytes, 4 * CACHE_LINE)};
        lock_release(&mappings_lock);
        spare.array = meta_borrow(spare.array_bytes);
        lock_acquire(&mappings_lock);
        if (!spare.array)
            return false;
        if (spare.array_bytes > mapping_table.array_bytes) {
            struct mapping_table old = mapping_table;
            for (size_t i = 0; i < old.count; i++)
                spare.array[i] = old.array[i];
            note_change();
            mapping_table.array = spare.array;
            mapping_table.array_bytes = spare.array_bytes;
            note_change();
            spare = old;
        }
        if (spare.array)
            meta_return(spare.array, spare.array_bytes);
    }
    return true;
}

static void count_mapping(struct mapping mapping, size_t sign)
{
    relaxed_add(&page_counts.mappings, sign);
    relaxed_add(&page_counts.in_mappings, sign * pages_for(mapping.bytes));
    relaxed_add(&page_counts.in_huge_mappings,
                mapping.is_huge ? sign * pages_for(mapping.bytes) : 0);
}

static void insert(struct mapping mapping)
{
    ASSERT(lock_is_held(&mappings_lock));
    size_t rank = rank_of(mapping.start);
    note_change();
    memmove(&mapping_table.array[rank + 1], &mapping_table.array[rank],
            (mapping_table.count++ - rank) * sizeof mapping);
    mapping_table.array[rank] = mapping;
    note_change();
    count_mapping(mapping, 1);
}

static void erase(struct mapping *mapping)
{
    ASSERT(lock_is_held(&mappings_lock));
    count_mapping(*mapping, -1);
    note_change();
    memmove(mapping, mapping + 1,
            (&mapping_table.array[--mapping_table.count] - mapping) * sizeof *mapping);
    note_change();
}

/* The kernel aligns a mapping for huge pages, on mremap too, if its length is so aligned. */
static size_t length_for(size_t size, bool is_huge)
{
    return align_up(max_size(size, 1), is_huge ? SEGMENT_BYTES : os_page_size());
}

/* Only a hard limit needs room held ahead. An absurd size must not count as use even briefly. */
static size_t charged_ahead(size_t pages)
{
    return limits.hard ? pages : 0;
}

static void note_mapped(size_t pages)
{
    footprint_charge(pages - charged_ahead(pages));
    retention_note_growth(pages, 0);
}

static struct mapping create(struct mapping mapping, size_t alignment, bool is_zeroed)
{
    ASSERT(is_power_of_two(alignment));
    if (!footprint_charge(charged_ahead(pages_for(mapping.bytes))))
        return (struct mapping){0};
    alignment = max_size(alignment, mapping.is_huge || mapping.is_for_keeping ? SEGMENT_BYTES : 1);
    char *kept = mapping.is_for_keeping ? address_space_cede(mapping.bytes, alignment) : NULL;
    mapping.start = kept ?: os_map_aligned(mapping.bytes, alignment);
    if (kept && is_zeroed)
        memset(kept, 0, mapping.bytes);
    mapping.is_huge =
        mapping.start && mapping.is_huge && os_use_huge_pages(mapping.start, mapping.bytes, true);
    lock_acquire(&mappings_lock);
    bool is_made = mapping.start && make_room();
    if (is_made)
        insert(mapping);
    lock_release(&mappings_lock);
    if (is_made) {
        huge_pages_keep_out_if_told((struct run){mapping.start, pages_for(mapping.bytes)});
        note_mapped(pages_for(mapping.bytes));
        return mapping;
    }
    if (mapping.start)
        os_give_back(mapping.start, mapping.bytes);
    footprint_release(charged_ahead(pages_for(mapping.bytes)));
    return (struct mapping){0};
}

struct mapping mapping_create(size_t size, size_t alignment, enum block_kind kind, bool is_huge)
{
    ASSERT(size <= PTRDIFF_MAX);
    return create((struct mapping){NULL, length_for(size, is_huge), kind, .is_huge = is_huge},
                  alignment, true);
}

struct mapping mapping_create_for_keeping(size_t size, size_t alignment, enum block_kind kind,
                                          bool is_huge, bool is_zeroed)
{
    return create(
        (struct mapping){NULL, length_for(size, true), kind, is_huge, .is_for_keeping = true},
        alignment, is_zeroed);
}

struct mapping mapping_create_from(struct run run, size_t size)
{
    struct mapping mapping = {.bytes = length_for(size, false)};
    size_t growth = pages_for(mapping.bytes) - run.pages;
    if (!footprint_charge(charged_ahead(growth)))
        return mapping;
    lock_acquire(&mappings_lock);
    bool has_room = make_room();
    mapping_table.away += has_room;
    lock_release(&mappings_lock);
    mapping.start = has_room ? address_space_remap(run, mapping.bytes) : NULL;
    lock_acquire(&mappings_lock);
    mapping_table.away -= has_room;
    if (mapping.start)
        insert(mapping);
    lock_release(&mappings_lock);
    if (mapping.start)
        note_mapped(growth);
    else
        footprint_release(charged_ahead(growth));
    return mapping;
}

/* It leaves the table first: once the old addresses are vacant, another thread may get them. */
static struct mapping take_out(char *start, size_t keeps_room)
{
    lock_acquire(&mappings_lock);
    struct mapping *found = find(start);
    struct mapping mapping = found && found->start == start ? *found : (struct mapping){0};
    if (mapping.start) {
        erase(found);
        mapping_table.away += keeps_room;
    }
    lock_release(&mappings_lock);
    return mapping;
}

static void note_unmapped(size_t pages)
{
    footprint_release(pages);
    retention_note_unmapped(pages);
}

static struct mapping remap(struct mapping old, size_t bytes, bool is_huge, bool may_move)
{
    size_t growth = pages_for(excess(bytes, old.bytes));
    if (!footprint_charge(charged_ahead(growth)))
        return (struct mapping){0};
    char *start = bytes == old.bytes ? old.start
                  : may_move         ? os_remap(old.start, old.bytes, bytes)
                  : os_remap_in_place(old.start, old.bytes, bytes) ? old.start
                                                                   : NULL;
    if (!start) {
        footprint_release(charged_ahead(growth));
        return (struct mapping){0};
    }
    note_unmapped(pages_for(excess(old.bytes, bytes)));
    note_mapped(growth);
    old.is_for_keeping &= bytes == old.bytes;
    old.start = start;
    old.bytes = bytes;
    old.is_huge = old.is_huge || (is_huge && os_use_huge_pages(start, bytes, true));
    return old;
}

struct mapping mapping_resize(char *start, size_t size, bool is_huge, bool may_move)
{
    struct mapping old = take_out(start, 1);
    if (!old.start)
        return old;
    struct mapping mapping = remap(old, length_for(size, is_huge), is_huge, may_move);
    lock_acquire(&mappings_lock);
    mapping_table.away--;
    insert(mapping.start ? mapping : old);
    lock_release(&mappings_lock);
    return mapping;
}

/* A collection must not add to the page map. */
static void give_back(struct mapping mapping)
{
    if (mapping.is_for_keeping && retention_keeps_all() && !(mapping.alterations | given_to_all) &&
        !all_locks_are_held())
        address_space_adopt((struct run){mapping.start, pages_for(mapping.bytes)}, mapping.is_huge);
    else
        os_give_back(mapping.start, mapping.bytes);
}

size_t mapping_destroy(char *start)
{
    struct mapping mapping = take_out(start, 0);
    if (mapping.start)
        give_back(mapping);
    note_unmapped(pages_for(mapping.bytes));
    return mapping.bytes;
}

/* With no lock. An array that has been replaced can still be read. */
RACY static bool surely_has_none(const void *address)
{
    size_t before = changes;
    const volatile struct mapping_table *table = &mapping_table;
    const volatile struct mapping *array = table->array;
    size_t low = 0, high = table->count;
    full_barrier();
    for (bool is_steady = before % 2 == 0 && changes == before; is_steady && low < high;) {
        size_t middle = (low + high) / 2;
        uintptr_t start = (uintptr_t)array[middle].start;
        if ((uintptr_t)address < start)
            high = middle;
        else if ((uintptr_t)address - start >= array[middle].bytes)
            low = middle + 1;
        else
            return false;
    }
    full_barrier();
    return before % 2 == 0 && changes == before;
}

struct run mapping_change_alterations(const void *address, unsigned given, unsigned taken)
{
    struct run run = {0};
    if (surely_has_none(address))
        return run;
    if (locks_held > 0 || !lock_acquire_soon(&mappings_lock)) {
        taken_from_all |= taken;
        given_to_all |= given;
        return run;
    }
    struct mapping *mapping = find(address);
    if (mapping) {
        mapping->alterations = (mapping->alterations & ~taken) | given;
        run = (struct run){mapping->start, pages_for(mapping->bytes)};
    }
    lock_release(&mappings_lock);
    return run;
}

void mapping_set_alterations(const char *start, unsigned alterations)
{
    lock_acquire(&mappings_lock);
    find(start)->alterations = alterations;
    lock_release(&mappings_lock);
}

void mapping_set_owner(const char *start, struct thread_heap *owner)
{
    lock_acquire(&mappings_lock);
    find(start)->owner = owner;
    lock_release(&mappings_lock);
}

struct mapping mapping_next_of(const struct thread_heap *owner, const void *address)
{
    lock_acquire(&mappings_lock);
    size_t rank = rank_of(address);
    while (rank < mapping_table.count && mapping_table.array[rank].owner != owner)
        rank++;
    struct mapping mapping =
        rank < mapping_table.count ? mapping_table.array[rank] : (struct mapping){0};
    lock_release(&mappings_lock);
    return mapping;
}

struct mapping mapping_find(const void *address)
{
    lock_acquire(&mappings_lock);
    const struct mapping *found = find(address);
    struct mapping mapping = found ? *found : (struct mapping){0};
    lock_release(&mappings_lock);
    mapping.alterations |= mapping.start ? given_to_all : 0;
    mapping.alterations &= ~taken_from_all;
    return mapping;
}
