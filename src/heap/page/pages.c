#include "heap/page/pages.h"

#include <string.h>

#include "heap/page/address_limits.h"
#include "heap/page/address_space.h"
#include "heap/page/density.h"
#include "heap/page/free_pages.h"
#include "heap/page/huge_pages.h"
#include "heap/page/purge.h"
#include "heap/page/retention.h"
#include "os/memory.h"
#include "os/process.h"

/* Clearing less than this by hand costs too little to ask whether it will be used. */
#define SMALLEST_LEFT_SPARSE PAGES_PER_MIB

/* Discarding keeps a sparse table sparse. */
static void clear(struct run run, bool is_dense)
{
    bool discards = !is_dense && run.pages >= SMALLEST_LEFT_SPARSE && os_page_size() == PAGE_BYTES;
    for (char *at = run.start; discards && at < run_end(run);
         at += SEGMENT_BYTES - (uintptr_t)at % SEGMENT_BYTES)
        purge_prepare_part(at);
    if (!discards || !os_discard(run.start, run_bytes(run)))
        memset(run.start, 0, run_bytes(run));
}

void pages_clear(struct run run)
{
    if (run.pages < SMALLEST_LEFT_SPARSE) {
        clear(run, true);
        return;
    }
    struct guess guess = density_guess(run.pages, true);
    clear(run, guess.is_dense);
    density_watch(guess, run.start, run);
}

/* Slices come from the top of a run, so the spare ones are below. A rest that is less than
 * the request might never be used. */
static struct run take_dirty_from(struct arena *arena, const struct page_request *request)
{
    lock_acquire(&arena->lock);
    struct run run = {free_pages_find(arena, PAGES_DIRTY, request->pages, request->alignment),
                      request->pages};
    if (run.start && request->spare > 0) {
        size_t page = page_number(run.start);
        size_t below = page - bits_find_back(segment_of(run.start)->dirty, page, false);
        size_t spare = min_size(below, request->spare) / request->pages * request->pages;
        if (spare > 0 && footprint_charge(spare))
            run = (struct run){run.start - spare * PAGE_BYTES, run.pages + spare};
    }
    if (run.start)
        free_pages_remove(run);
    lock_release(&arena->lock);
    return run;
}

/* From the thread's own arena, or else from another of its node. */
static struct run take_dirty(struct arena *own, const struct page_request *request)
{
    if (dirty_pages() < request->pages)
        return (struct run){0};
    struct run run = take_dirty_from(own, request);
    if (request->arena)
        return run;
    size_t node = bit_run(align_down(own - arenas, ARENAS_PER_NODE), ARENAS_PER_NODE);
    size_t others = relaxed_load(&arenas_in_use) & node & ~((size_t)1 << (own - arenas));
    for (; others && !run.start; others &= others - 1)
        run = take_dirty_from(&arenas[lowest_bit(others)], request);
    return run;
}

/* The segments to ask huge pages for: those that `run` covers, and clean ones that it touches. */
static struct run segments_to_ask_for(struct run run)
{
    const struct leaf *leaf = leaf_of(run.start);
    size_t first = segment_number(run.start), last = segment_number(run_end(run) - 1);
    first += !segment_is_clean(&leaf->segments[first]) && !is_aligned(run.start, SEGMENT_BYTES);
    size_t end =
        last + (segment_is_clean(&leaf->segments[last]) || is_aligned(run_end(run), SEGMENT_BYTES));
    return first < end && huge_pages_fit(leaf, first, end) ? segments_run(leaf, first, end)
                                                           : (struct run){run.start, 0};
}

/* Others may take the rest of a new huge page at once, or they would each begin one. */
static void open_rest(struct run rest)
{
    if (rest.pages == 0)
        return;
    struct segment *segment = segment_of(rest.start);
    leaf_of(rest.start)->arena->frontier = segment;
    atomic_store_explicit(&segment->awaits_request, true, memory_order_relaxed);
    free_pages_remove(rest);
    free_pages_add(rest, true);
}

static bool ask_for(struct run segments, size_t objections)
{
    struct leaf *leaf = leaf_of(segments.start);
    size_t first = segment_number(segments.start), end = first + segments.pages / PAGES_PER_SEGMENT;
    bool is_huge = huge_pages_ask(segments, objections);
    lock_acquire(&leaf->arena->lock);
    huge_pages_note(leaf, first, end, is_huge);
    free_pages_grade(leaf, first);
    free_pages_grade(leaf, end - 1);
    lock_release(&leaf->arena->lock);
    return is_huge;
}

/* A touch before the request would make the page small. Asking too is quicker than waiting. */
static void help_to_ask(struct run run)
{
    size_t objections = atomic_load(&huge_page_objections); /* before the look at a segment */
    for (size_t i = segment_number(run.start); i <= segment_number(run_end(run) - 1); i++)
        if (unlikely(segment_awaits_request(&leaf_of(run.start)->segments[i])))
            ask_for(segments_run(leaf_of(run.start), i, i + 1), objections);
}

/* Releases the arena's lock, and returns whether the pages are huge. */
static bool take_free(struct run run, bool wants_huge)
{
    struct leaf *leaf = leaf_of(run.start);
    struct run huge = wants_huge ? segments_to_ask_for(run) : (struct run){run.start, 0};
    struct run head = {huge.start,
                       excess((uintptr_t)run.start, (uintptr_t)huge.start) / PAGE_BYTES};
    struct run tail = {run_end(run),
                       excess((uintptr_t)run_end(huge), (uintptr_t)run_end(run)) / PAGE_BYTES};
    size_t ahead = head.pages + tail.pages;
    size_t growth = ahead + run.pages - free_pages_remove(run);
    size_t objections = atomic_load(&huge_page_objections);
    open_rest(head);
    open_rest(tail);
    lock_release(&leaf->arena->lock);
    retention_note_reused();
    retention_note_growth(growth, ahead);
    bool is_huge = growth > 0 && huge.pages > 0 && ask_for(huge, objections);
    help_to_ask(run);
    return is_huge;
}

/* Returns with the run's arena locked, or else NULL. */
static char *find_or_map(struct arena *arena, size_t pages, size_t alignment, bool may_map)
{
    while (arena) {
        lock_acquire(&arena->lock);
        char *start = free_pages_find(arena, PAGES_FREE, pages, alignment);
        if (start)
            return start;
        lock_release(&arena->lock);
        arena = may_map ? address_space_grow(arena, pages) : NULL;
    }
    return NULL;
}

/*
 * Clean gaps between spans cost only addresses, and can never be huge. So slabs pass them by for an
 * empty segment, for as long as the addresses stay in proportion to the use.
 */
static char *find_fresh(struct arena *arena, const struct page_request *request, bool wants_huge)
{
    size_t spare = min_size(2 * used_pages() + 32 * PAGES_PER_MIB, spare_pages_allowed());
    bool may_map = relaxed_load(&page_counts.mapped) <= used_pages() + spare;
    char *start = wants_huge && !request->alignment
                      ? find_or_map(arena, PAGES_PER_SEGMENT, 0, may_map)
                      : NULL;
    if (start) /* another thread may have begun a huge page meanwhile */
        return free_pages_find(leaf_of(start)->arena, PAGES_DIRTY, request->pages, 0)
                   ?: start + SEGMENT_BYTES - request->pages * PAGE_BYTES;
    start = find_or_map(arena, request->pages, request->alignment, true);
    for (size_t rest = relaxed_load(&arenas_in_use); rest && !start && !request->arena;
         rest &= rest - 1)
        start = find_or_map(&arenas[lowest_bit(rest)], request->pages, request->alignment, false);
    return start;
}

static struct run take_fresh(struct arena *arena, const struct page_request *request)
{
    /* The gaps between blocks that are aligned beyond their size would be resident too. */
    size_t gap = request->alignment ? -request->pages % (request->alignment / PAGE_BYTES) : 0;
    bool is_possible = request->filling != FILLING_LITTLE && gap <= request->pages / 8 &&
                       huge_pages_are_possible(request->pages);
    bool is_zeroed = request->filling == FILLING_ZEROED;
    bool is_guessed = request->filling >= FILLING_UNKNOWN &&
                      (is_possible || (is_zeroed && request->pages >= SMALLEST_LEFT_SPARSE));
    struct guess guess =
        is_guessed ? density_guess(request->pages, is_zeroed) : (struct guess){.is_dense = true};
    bool wants_huge = is_possible && (guess.is_dense || huge_pages_are_forced());
    struct run run = {find_fresh(arena, request, wants_huge), request->pages};
    if (!run.start)
        return (struct run){0};
    struct run dirty = free_pages_dirty_part(run);
    bool is_huge = take_free(run, wants_huge);
    retention_settle(); /* before the pages are touched, so that the peak holds */
    if (is_zeroed)
        clear(dirty, guess.is_dense);
    char *zeros = is_zeroed ? run.start : run_end(dirty);
    guess.stake = is_huge || is_zeroed ? guess.stake : 0;
    if (is_guessed)
        density_watch(guess, run.start, (struct run){zeros, (run_end(run) - zeros) / PAGE_BYTES});
    if (request->populates && !is_huge && dirty.pages == 0)
        os_populate(run.start, run_bytes(run));
    return run;
}

struct run pages_take(const struct page_request *request)
{
    ASSERT(request->pages > 0 && request->alignment <= SEGMENT_BYTES);
    if (!footprint_charge(request->pages))
        return (struct run){0};
    struct arena *arena = request->arena ?: arena_current();
    struct run run = take_dirty(arena, request);
    if (run.start) {
        help_to_ask(run);
        retention_note_reused();
        if (request->filling == FILLING_ZEROED)
            pages_clear(run);
    } else if (request->only_if_dirty || !(run = take_fresh(arena, request)).start) {
        footprint_release(request->pages);
    }
    return run;
}

bool pages_extend(struct run run, size_t more)
{
    struct run added = {run_end(run), more};
    struct arena *arena = leaf_of(run.start)->arena;
    if ((uintptr_t)run.start % LEAF_BYTES + run_bytes(run) + run_bytes(added) > LEAF_BYTES ||
        !footprint_charge(more))
        return false;
    for (size_t tries = 0; tries < 2; tries++) {
        lock_acquire(&arena->lock);
        size_t free = free_pages_at(added.start, PAGES_FREE, more);
        if (free == more) {
            take_free(added, huge_pages_are_possible(more));
            return true;
        }
        lock_release(&arena->lock);
        char *obstacle = added.start + free * PAGE_BYTES;
        if (tries > 0 || segment_find(obstacle) || !address_space_grow_at(obstacle, more - free))
            break;
    }
    footprint_release(more);
    return false;
}

void pages_give(const struct run *runs, size_t count)
{
    size_t pages = 0;
    for (size_t i = 0; i < count;) {
        struct arena *arena = leaf_of(runs[i].start)->arena;
        lock_acquire(&arena->lock);
        for (; i < count && leaf_of(runs[i].start)->arena == arena; pages += runs[i++].pages)
            free_pages_add(runs[i], true);
        lock_release(&arena->lock);
    }
    footprint_release(pages);
    retention_note_freed(pages);
}
