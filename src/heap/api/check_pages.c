#include "heap/api/check_parts.h"
#include "heap/page/footprint.h"
#include "heap/page/free_pages.h"
#include "heap/page/mappings.h"

bool check_is_taken(struct run run)
{
    if ((uintptr_t)run.start % LEAF_BYTES + run_bytes(run) > LEAF_BYTES)
        return false;
    for (char *at = run.start; at < run_end(run);) {
        const struct segment *segment = segment_find(at);
        size_t first = page_number(at);
        size_t count = min_size((run_end(run) - at) / PAGE_BYTES, PAGES_PER_SEGMENT - first);
        if (!segment || bits_count(segment->free, first, first + count) > 0)
            return false;
        at += count * PAGE_BYTES;
    }
    return true;
}

static void check_segment(struct check *check, const struct leaf *leaf, size_t number,
                          struct page_counts *sum)
{
    const struct segment *segment = &leaf->segments[number];
    const char *start = segment_start(leaf, number);
    size_t free = bits_count(segment->free, 0, PAGES_PER_SEGMENT);
    size_t dirty = bits_count(segment->dirty, 0, PAGES_PER_SEGMENT);
    uint64_t strays = 0;
    for (size_t i = 0; i < SET_WORDS; i++)
        strays |= segment->dirty[i] & ~segment->free[i];

    check_that(check, strays == 0, "F1: a page is in states that conflict", start);
    if (segment_is_mapped(segment))
        check_that(check, segment->table && bits_have(leaf->taken, number),
                   "F3: a mapped segment is not recorded as such", start);
    else
        check_that(check, free == 0, "F1: a free page is not mapped", start);
    check_that(check,
               segment->free_count == free && segment->dirty_count == dirty &&
                   bits_have(leaf->grades[GRADE_EMPTY], number) == (free == PAGES_PER_SEGMENT) &&
                   (dirty > 0 || !bits_have(leaf->grades[GRADE_DIRTY], number)),
               "F3: a segment's counts are wrong", start);
    sum->mapped += segment_is_mapped(segment) ? PAGES_PER_SEGMENT : 0;
    sum->huge += segment_is_huge(segment) ? PAGES_PER_SEGMENT : 0;
    sum->empty += free == PAGES_PER_SEGMENT ? free : 0;
    check->free_pages += free;
    sum->dirty += dirty;
}

static void check_mappings(struct check *check)
{
    size_t count = mapping_table.count;
    uintptr_t previous_end = 0;
    for (const struct mapping *mapping = mapping_table.array; count-- > 0; mapping++) {
        check_that(check,
                   (uintptr_t)mapping->start >= previous_end && !segment_find(mapping->start),
                   "D1: a mapping overlaps other memory", mapping->start);
        previous_end = (uintptr_t)mapping->start + mapping->bytes;
    }
}

void check_pages(struct check *check)
{
    struct page_counts sum = {0};
    for (struct leaf *leaf = page_map.newest; leaf; leaf = leaf->older) {
        for (size_t number = 0; number < SEGMENTS_PER_LEAF; number++)
            check_segment(check, leaf, number, &sum);
        check_that(check, leaf_find(leaf->start) == leaf && free_pages_index_is_sound(leaf),
                   "F3: a leaf's index is wrong", leaf->start);
    }
    check_that(check,
               sum.mapped == page_counts.mapped && sum.dirty == page_counts.dirty &&
                   sum.huge == page_counts.huge && sum.empty == page_counts.empty,
               "F3: the page heap's counts are wrong", NULL);
    check_mappings(check);
}
