#include "heap/stash.h"

#include <string.h>

#define LARGEST_LIMIT (4 * MIB / PAGE_BYTES)

enum { UNITS_TAKEN_AHEAD = 8 };

static bool fits(struct run run, struct page_request request)
{
    if (!request.is_for_block)
        return run.pages - request.pages <= request.pages / 8 &&
               is_aligned(run.start, request.alignment);
    return run.pages == request.pages && is_aligned(run.start, UNIT_BYTES) &&
           (uintptr_t)run.start % RANGE_BYTES + run_bytes(run) <= RANGE_BYTES;
}

static void drop_runs(struct stash *stash, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        stash->pages -= stash->runs[i].pages;
    stash->count -= count;
    if (first < stash->count)
        memmove(&stash->runs[first], &stash->runs[first + count],
                (stash->count - first) * sizeof stash->runs[0]);
}

static struct run take_kept(struct stash *stash, struct page_request request)
{
    for (size_t i = stash->count; i-- > 0;) {
        struct run run = stash->runs[i];
        if (fits(run, request)) {
            drop_runs(stash, i, 1);
            return run;
        }
    }
    return (struct run){0};
}

/* The thread needs pages after giving some away, so room for them would have paid. */
static void earn_room(struct stash *stash, struct allowance *allowance, size_t pages)
{
    if (stash->spilled >= pages && stash->limit + pages <= LARGEST_LIMIT &&
        allowance_take(allowance, pages * PAGE_BYTES))
        stash->limit += pages;
    stash->spilled = excess(stash->spilled, pages);
}

/* One visit to the page heap then serves several blocks. */
static void stock_units(struct stash *stash)
{
    struct run units[UNITS_TAKEN_AHEAD];
    size_t room =
        min_size((stash->limit - stash->pages) / PAGES_PER_UNIT, STASH_RUNS - stash->count);
    size_t count = room > 1 ? pages_take_dirty_units(units, min_size(room, COUNT_OF(units))) : 0;
    stash->pages += count * PAGES_PER_UNIT;
    while (count > 0)
        stash->runs[stash->count++] = units[--count];
}

static struct page_grant take_from_page_heap(struct stash *stash, struct page_request request)
{
    if (stash->count > 0 && !request.only_if_dirty) {
        request.only_if_dirty = true;
        struct page_grant grant = pages_take(request);
        if (grant.start)
            return grant;
        /* Joined with their neighbours, the runs kept here may spare us growing. */
        stash_empty(stash);
        request.only_if_dirty = false;
    }
    return pages_take(request);
}

struct page_grant stash_take(struct stash *stash, struct allowance *allowance,
                             struct page_request request, size_t *pages)
{
    struct run run = take_kept(stash, request);
    if (!run.start) {
        earn_room(stash, allowance, request.pages);
        if (request.is_for_block && request.pages == PAGES_PER_UNIT) {
            stock_units(stash);
            run = take_kept(stash, request);
        }
    }
    *pages = run.start ? run.pages : request.pages;
    if (run.start)
        return (struct page_grant){.start = run.start, .written = run};
    struct page_grant grant = take_from_page_heap(stash, request);
    stash->rise += grant.rise;
    return grant;
}

bool stash_extend(struct stash *stash, struct run run, size_t more)
{
    for (size_t i = stash->count; i-- > 0;) {
        if ((uintptr_t)stash->runs[i].start - (uintptr_t)run_end(run) < more * PAGE_BYTES) {
            pages_give(&stash->runs[i], 1);
            drop_runs(stash, i, 1);
        }
    }
    return pages_extend(run, more);
}

static void spill(struct stash *stash, const struct run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stash->spilled += runs[i].pages;
    pages_give(runs, count);
}

void stash_give(struct stash *stash, struct run run)
{
    if (run.pages > stash->limit) {
        spill(stash, &run, 1);
        return;
    }
    while (stash->count == STASH_RUNS || stash->pages + run.pages > stash->limit) {
        size_t older_half = divide_up(stash->count, 2);
        spill(stash, stash->runs, older_half);
        drop_runs(stash, 0, older_half);
    }
    stash->runs[stash->count++] = run;
    stash->pages += run.pages;
}

void stash_empty(struct stash *stash)
{
    if (stash->count > 0)
        pages_give(stash->runs, stash->count);
    stash->count = 0;
    stash->pages = 0;
}

void stash_close(struct stash *stash, struct allowance *allowance)
{
    stash_empty(stash);
    allowance_return(allowance, stash->limit * PAGE_BYTES);
    stash->limit = 0;
    stash->spilled = 0;
}
