#include "heap/slab/span_cache.h"

#include <string.h>

#define LARGEST_LIMIT (12 * MIB / PAGE_BYTES)

/* One visit to the arena then serves eight small slabs. */
#define PAGES_TAKEN_AHEAD (8 * PAGES_PER_SLICE)

/* More would save visits to the arena, but lengthen the slowest calls of free. */
enum { RUNS_SPILLED_AT_ONCE = 4 };

static bool fits(struct run run, struct page_request request)
{
    if (request.alignment)
        return run.pages - request.pages <= request.pages / 8 &&
               is_aligned(run.start, request.alignment);
    return run.pages >= request.pages && run.pages <= PAGES_TAKEN_AHEAD &&
           ((uintptr_t)run.start | run_bytes(run)) % SLICE_BYTES == 0 &&
           (uintptr_t)run.start % SEGMENT_BYTES + run_bytes(run) <= SEGMENT_BYTES;
}

static void drop_runs(struct span_cache *cache, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        cache->pages -= cache->runs[i].pages;
    cache->count -= count;
    if (first < cache->count)
        memmove(&cache->runs[first], &cache->runs[first + count],
                (cache->count - first) * sizeof cache->runs[0]);
}

static struct run take_kept(struct span_cache *cache, struct page_request request)
{
    for (size_t i = cache->count; i-- > 0;) {
        struct run run = cache->runs[i];
        if (!fits(run, request))
            continue;
        if (request.alignment || run.pages == request.pages) {
            drop_runs(cache, i, 1);
            return run;
        }
        /* From its start, so that a CPU's prefetcher can follow from one slab to the next. */
        cache->runs[i] =
            (struct run){run.start + request.pages * PAGE_BYTES, run.pages - request.pages};
        cache->pages -= request.pages;
        return (struct run){run.start, request.pages};
    }
    return (struct run){0};
}

static void add_room(struct span_cache *cache, size_t pages)
{
    if (cache->limit + pages <= LARGEST_LIMIT &&
        cache_budget_take(&cache->budget, pages * PAGE_BYTES))
        cache->limit += pages;
}

struct run span_cache_take(struct span_cache *cache, struct page_request *request, bool is_busy)
{
    struct run run = take_kept(cache, *request);
    if (run.start)
        return run;
    /* The thread needs pages after giving some away, so room for them would have paid. */
    if (cache->spilled >= request->pages)
        add_room(cache, request->pages);
    cache->spilled = excess(cache->spilled, request->pages);
    if (is_busy && cache->limit < PAGES_TAKEN_AHEAD)
        add_room(cache, PAGES_TAKEN_AHEAD);
    if (!request->alignment)
        request->spare = min_size(cache->limit - cache->pages, PAGES_TAKEN_AHEAD);
    return run;
}

void span_cache_clear_way(struct span_cache *cache, struct run run)
{
    for (size_t i = cache->count; i-- > 0;) {
        if ((uintptr_t)cache->runs[i].start - (uintptr_t)run.start < run_bytes(run)) {
            pages_give(&cache->runs[i], 1);
            drop_runs(cache, i, 1);
        }
    }
}

static void spill(struct span_cache *cache, const struct run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cache->spilled += runs[i].pages;
    pages_give(runs, count);
}

static void shrink(struct span_cache *cache, size_t limit)
{
    span_cache_empty(cache);
    cache_budget_return(&cache->budget, (cache->limit - limit) * PAGE_BYTES);
    cache->limit = limit;
    cache->spilled = 0;
}

void span_cache_give(struct span_cache *cache, struct run run)
{
    /* Far more frees in a row than it could hold: the thread may be about to sleep on the rest. */
    if (cache->spilled > 4 * LARGEST_LIMIT && cache->limit > PAGES_PER_MIB)
        shrink(cache, PAGES_PER_MIB);
    if (run.pages > cache->limit) {
        spill(cache, &(struct run){run.start, run.pages}, 1); /* so `run` stays in registers */
        return;
    }
    while (cache->count == SPAN_CACHE_RUNS || cache->pages + run.pages > cache->limit) {
        size_t oldest = min_size(cache->count, RUNS_SPILLED_AT_ONCE);
        spill(cache, cache->runs, oldest);
        drop_runs(cache, 0, oldest);
    }
    cache->runs[cache->count++] = run;
    cache->pages += run.pages;
}

void span_cache_empty(struct span_cache *cache)
{
    if (cache->count > 0)
        pages_give(cache->runs, cache->count);
    cache->count = 0;
    cache->pages = 0;
}

void span_cache_close(struct span_cache *cache)
{
    shrink(cache, 0);
}
