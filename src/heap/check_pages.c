#include "heap/check_parts.h"
#include "heap/free_pages.h"
#include "heap/mappings.h"

bool check_is_taken(struct run run)
{
    if ((uintptr_t)run.start % ZONE_BYTES + run_bytes(run) > ZONE_BYTES)
        return false;
    for (char *at = run.start; at < run_end(run);) {
        const struct range *range = range_find(at);
        size_t first = page_number(at);
        size_t count = min_size((run_end(run) - at) / PAGE_BYTES, PAGES_PER_RANGE - first);
        if (!range || bitset_count(&range->free, first, first + count) > 0)
            return false;
        at += count * PAGE_BYTES;
    }
    return true;
}

static void check_range(struct check *check, const struct zone *zone, size_t number,
                        struct page_counts *sum)
{
    const struct range *range = &zone->ranges[number];
    const char *start = range_start(zone, number);
    size_t free = bitset_count(&range->free, 0, PAGES_PER_RANGE);
    size_t dirty = bitset_count(&range->dirty, 0, PAGES_PER_RANGE);
    uint64_t strays = 0;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        strays |= (range->dirty.words[i] & ~range->free.words[i]) |
                  (range->blank.words[i] & ~range->dirty.words[i]);

    check_that(check, strays == 0, "F1: a page is in states that conflict", start);
    if (range_is_mapped(range))
        check_that(check, range->table && bitset_has(&zone->taken, number),
                   "F3: a mapped range is not recorded as such", start);
    else
        check_that(check, free == 0, "F1: a free page is not mapped", start);
    check_that(check,
               range->free_count == free && range->dirty_count == dirty &&
                   bitset_has(&zone->all_free, number) == (free == PAGES_PER_RANGE) &&
                   bitset_has(&zone->with_dirty, number) == (dirty > 0),
               "F3: a range's counts are wrong", start);
    sum->mapped += range_is_mapped(range) ? PAGES_PER_RANGE : 0;
    sum->huge += range_may_be_huge(range) ? PAGES_PER_RANGE : 0;
    sum->free += free;
    sum->dirty += dirty;
}

static void check_mappings(struct check *check)
{
    size_t count = mapping_table.count;
    uintptr_t previous_end = 0;
    for (const struct mapping *mapping = mapping_table.array; count-- > 0; mapping++) {
        check_that(check, (uintptr_t)mapping->start >= previous_end && !range_find(mapping->start),
                   "D1: a mapping overlaps other memory", mapping->start);
        previous_end = (uintptr_t)mapping->start + mapping->bytes;
    }
}

void check_pages(struct check *check)
{
    struct page_counts sum = {0};
    for (struct zone *zone = zones.first; zone; zone = zone->next) {
        for (size_t number = 0; number < RANGES_PER_ZONE; number++)
            check_range(check, zone, number, &sum);
        check_that(check, zone_find(zone->start) == zone && free_pages_index_is_sound(zone),
                   "F3: a zone's index is wrong", zone->start);
    }
    check_that(check,
               sum.mapped == page_counts.mapped && sum.free == page_counts.free &&
                   sum.dirty == page_counts.dirty && sum.huge == page_counts.huge,
               "F3: the page heap's counts are wrong", NULL);
    check_mappings(check);
}
