#include "heap/free_pages.h"

struct lock pages_lock;
struct page_counts page_counts;

static void note_change(struct zone *zone, size_t number, bool dirty_changed)
{
    const struct range *range = &zone->ranges[number];
    bitset_put(&zone->all_free, number, range->free_count == PAGES_PER_RANGE);
    run_index_touch(&zone->free_index, number);
    if (dirty_changed) {
        bitset_put(&zone->with_dirty, number, range->dirty_count > 0);
        run_index_touch(&zone->dirty_index, number);
    }
}

void free_pages_add(struct run run, bool are_dirty)
{
    struct zone *zone = zone_of(run.start);
    size_t first = page_number(run.start);
    for (size_t number = range_number(run.start), left = run.pages; left > 0; number++) {
        struct range *range = &zone->ranges[number];
        size_t count = min_size(left, PAGES_PER_RANGE - first);
        bitset_add(&range->free, first, first + count);
        range->free_count += count;
        if (are_dirty) {
            bitset_add(&range->dirty, first, first + count);
            range->dirty_count += count;
        }
        note_change(zone, number, are_dirty);
        left -= count;
        first = 0;
    }
    page_counts.free += run.pages;
    page_counts.dirty += are_dirty ? run.pages : 0;
}

void free_pages_note_huge(char *start)
{
    struct run whole = {start, PAGES_PER_RANGE};
    free_pages_remove(whole);
    free_pages_add(whole, true);
    bitset_add(&range_of(start)->blank, 0, PAGES_PER_RANGE);
}

size_t free_pages_remove(struct run run)
{
    struct zone *zone = zone_of(run.start);
    size_t first = page_number(run.start);
    size_t all_dirty = 0;
    for (size_t number = range_number(run.start), left = run.pages; left > 0; number++) {
        struct range *range = &zone->ranges[number];
        size_t count = min_size(left, PAGES_PER_RANGE - first);
        size_t dirty = bitset_count(&range->dirty, first, first + count);
        bitset_remove(&range->free, first, first + count);
        bitset_remove(&range->dirty, first, first + count);
        bitset_remove(&range->blank, first, first + count);
        range->free_count -= count;
        range->dirty_count -= dirty;
        note_change(zone, number, dirty > 0);
        all_dirty += dirty;
        left -= count;
        first = 0;
    }
    page_counts.free -= run.pages;
    page_counts.dirty -= all_dirty;
    return all_dirty;
}

static const struct bitset *set_of(const struct range *range, enum page_state state)
{
    return state == PAGES_DIRTY ? &range->dirty : &range->free;
}

size_t free_pages_at(const char *start, enum page_state state, size_t most)
{
    const struct zone *zone = zone_of(start);
    size_t first = page_number(start);
    size_t count = 0;
    for (size_t number = range_number(start); number < RANGES_PER_ZONE && count < most; number++) {
        size_t end = bitset_next(set_of(&zone->ranges[number], state), first, false);
        count += end - first;
        if (end < PAGES_PER_RANGE)
            break;
        first = 0;
    }
    return min_size(count, most);
}

struct run free_pages_written_part(struct run run)
{
    struct run part = {run.start, 0};
    for (char *at = run.start; at < run_end(run);) {
        const struct range *range = range_of(at);
        struct bitset written;
        for (size_t i = 0; i < BITSET_WORDS; i++)
            written.words[i] = range->dirty.words[i] & ~range->blank.words[i];
        size_t first = page_number(at);
        size_t end = min_size(first + (run_end(run) - at) / PAGE_BYTES, PAGES_PER_RANGE);
        char *base = at - first * PAGE_BYTES;
        size_t first_written = bitset_next(&written, first, true);
        if (first_written < end) {
            if (part.pages == 0)
                part.start = base + first_written * PAGE_BYTES;
            char *written_end = base + bitset_previous(&written, end, true) * PAGE_BYTES;
            part.pages = (written_end - part.start) / PAGE_BYTES;
        }
        at = base + end * PAGE_BYTES;
    }
    return part;
}

static struct run_index *index_of(struct zone *zone, enum page_state state)
{
    return state == PAGES_DIRTY ? &zone->dirty_index : &zone->free_index;
}

static struct page_sets sets_of(const struct zone *zone, enum page_state state)
{
    return (struct page_sets){set_of(zone->ranges, state), sizeof zone->ranges[0]};
}

static char *find(enum page_state state, size_t count,
                  size_t (*search)(struct run_index *, struct page_sets, size_t))
{
    for (struct zone *zone = zones.first; zone; zone = zone->next) {
        size_t page = search(index_of(zone, state), sets_of(zone, state), count);
        if (page != RUN_NOT_FOUND)
            return range_start(zone, page / PAGES_PER_RANGE) + page % PAGES_PER_RANGE * PAGE_BYTES;
    }
    return NULL;
}

char *free_pages_find(enum page_state state, size_t pages)
{
    if (state == PAGES_DIRTY && page_counts.dirty < pages)
        return NULL;
    return find(state, pages, run_index_find_pages);
}

char *free_pages_find_units(enum page_state state, size_t units)
{
    if (state == PAGES_DIRTY && page_counts.dirty < units * PAGES_PER_UNIT)
        return NULL;
    return find(state, units, run_index_find_units);
}

bool free_pages_index_is_sound(struct zone *zone)
{
    return run_index_is_sound(&zone->free_index, sets_of(zone, PAGES_FREE)) &&
           run_index_is_sound(&zone->dirty_index, sets_of(zone, PAGES_DIRTY));
}
