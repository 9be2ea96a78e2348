#include "heap/pages.h"

#include "heap/address_space.h"
#include "heap/free_pages.h"
#include "heap/huge_pages.h"
#include "heap/purge.h"

static size_t padded_pages(struct page_request request)
{
    return request.pages + (request.is_for_block ? 0 : request.alignment / PAGE_BYTES - 1);
}

static char *find(struct page_request request, enum page_state state)
{
    if (request.is_for_block)
        return free_pages_find_units(state, request.pages / PAGES_PER_UNIT);
    return (char *)align_up((uintptr_t)free_pages_find(state, padded_pages(request)),
                            request.alignment);
}

/*
 * Clean gaps between spans cost only addresses, and can never be huge. So blocks pass them by
 * for an empty range, for as long as addresses stay in proportion to use.
 */
static char *find_empty_range(void)
{
    char *start = free_pages_find_units(PAGES_FREE, UNITS_PER_RANGE);
    if (!start && page_counts.free <= 2 * used_pages() + SPAN_MAX / PAGE_BYTES &&
        address_space_grow(PAGES_PER_RANGE))
        start = free_pages_find_units(PAGES_FREE, UNITS_PER_RANGE);
    return start;
}

static char *find_or_map(struct page_request request, bool wants_huge)
{
    char *start = wants_huge && request.is_for_block ? find_empty_range() : NULL;
    while (!start && !(start = find(request, PAGES_FREE)))
        if (!address_space_grow(padded_pages(request)))
            break;
    return start;
}

/*
 * The ranges that a dense run makes huge. A long run's short tail stays on small pages: it is
 * little of the run, and little of its range. What is left of a huge range counts as dirty, which
 * would make the next calloc write to it, so calloc gets only the ranges that it covers.
 */
static struct run ranges_for(struct run run, bool is_zeroed)
{
    uintptr_t start = (uintptr_t)run.start + (is_zeroed ? RANGE_BYTES - 1 : 0);
    uintptr_t end = (uintptr_t)run_end(run);
    if (!is_zeroed)
        end += run.pages > PAGES_PER_RANGE ? RANGE_BYTES / 2 - 1 : RANGE_BYTES - 1;
    start = align_down(start, RANGE_BYTES);
    return (struct run){(char *)start, excess(align_down(end, RANGE_BYTES), start) / PAGE_BYTES};
}

/* Makes huge those of the ranges that are wholly clean, which makes all their pages dirty. */
static size_t make_huge(struct run ranges)
{
    size_t pages = 0;
    for (char *at = ranges.start; at < run_end(ranges); at += RANGE_BYTES) {
        const struct range *range = range_of(at);
        struct run whole = {at, PAGES_PER_RANGE};
        if (range->free_count == PAGES_PER_RANGE && range->dirty_count == 0 &&
            huge_pages_advise(whole)) {
            free_pages_remove(whole);
            free_pages_add(whole, true);
            pages += PAGES_PER_RANGE;
        }
    }
    return pages;
}

static struct page_grant take_free(struct run run, bool wants_huge, bool is_zeroed)
{
    struct page_grant grant = {.start = run.start, .dirty = free_pages_dirty_part(run)};
    grant.growth = wants_huge ? make_huge(ranges_for(run, is_zeroed)) : 0;
    grant.growth += run.pages - free_pages_remove(run);
    if (grant.growth > 0)
        purge_for_growth(grant.growth, range_of(run_end(run) - 1)->was_purged);
    return grant;
}

/* Purging lowers the mark, so that a heap which comes back from a low is rising again. */
static size_t note_rise(size_t pages, size_t growth)
{
    static size_t most_used;
    size_t used = used_pages();
    most_used = min_size(most_used, excess(used + page_counts.dirty, growth));
    size_t rise = excess(used, most_used);
    most_used += rise;
    return min_size(rise, pages);
}

struct page_grant pages_take(struct page_request request)
{
    lock_acquire(&pages_lock);
    struct page_grant grant = {.start = find(request, PAGES_DIRTY)};
    if (grant.start) {
        grant.dirty = (struct run){grant.start, request.pages};
        free_pages_remove(grant.dirty);
    } else if (!request.only_if_dirty) {
        bool wants_huge = huge_pages_are_wanted(request.is_dense, request.pages);
        char *start = find_or_map(request, wants_huge);
        if (start)
            grant = take_free((struct run){start, request.pages}, wants_huge, request.is_zeroed);
    }
    if (grant.start)
        grant.rise = note_rise(request.pages, grant.growth);
    purge_note_reuse();
    lock_release(&pages_lock);
    return grant;
}

size_t pages_take_dirty_units(struct run *runs, size_t most)
{
    size_t count = 0;
    lock_acquire(&pages_lock);
    for (char *start; count < most && (start = free_pages_find_units(PAGES_DIRTY, 1));) {
        size_t page = page_number(start);
        size_t below = page - bitset_previous(&range_of(start)->dirty, page, false);
        size_t units = min_size(1 + below / PAGES_PER_UNIT, most - count);
        for (size_t i = 0; i < units; i++)
            runs[count++] = (struct run){start - i * UNIT_BYTES, PAGES_PER_UNIT};
        free_pages_remove((struct run){runs[count - 1].start, units * PAGES_PER_UNIT});
    }
    purge_note_reuse();
    lock_release(&pages_lock);
    return count;
}

static bool can_take(struct run run)
{
    size_t free = free_pages_at(run.start, PAGES_FREE, run.pages);
    if (free == run.pages)
        return true;
    return address_space_grow_at(run.start + free * PAGE_BYTES, run.pages - free) &&
           free_pages_at(run.start, PAGES_FREE, run.pages) == run.pages;
}

bool pages_extend(struct run run, size_t more)
{
    struct run added = {run_end(run), more};
    if ((uintptr_t)run.start % ZONE_BYTES + run_bytes(run) + run_bytes(added) > ZONE_BYTES)
        return false;
    lock_acquire(&pages_lock);
    bool is_free = can_take(added);
    /* A buffer that grows has been filled. */
    if (is_free)
        take_free(added, huge_pages_are_wanted(true, more), false);
    purge_note_reuse();
    lock_release(&pages_lock);
    return is_free;
}

void pages_give(const struct run *runs, size_t count)
{
    lock_acquire(&pages_lock);
    for (size_t i = 0; i < count; i++)
        free_pages_add(runs[i], true);
    purge_beyond_reserve();
    lock_release(&pages_lock);
}

void pages_note_outside(ptrdiff_t bytes)
{
    lock_acquire(&pages_lock);
    purge_note_outside(bytes / (ptrdiff_t)PAGE_BYTES);
    lock_release(&pages_lock);
}

void pages_decay(void)
{
    lock_acquire(&pages_lock);
    purge_decay();
    lock_release(&pages_lock);
}

size_t pages_trim(bool also_unmap)
{
    lock_acquire(&pages_lock);
    size_t pages = purge_all();
    if (also_unmap)
        purge_addresses();
    lock_release(&pages_lock);
    return pages * PAGE_BYTES;
}
