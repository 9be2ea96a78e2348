#include "heap/slab/large.h"

#include <string.h>

#include "heap/page/density.h"
#include "heap/page/huge_pages.h"
#include "heap/page/mappings.h"
#include "heap/page/private_arena.h"
#include "heap/page/retention.h"
#include "heap/slab/alterations.h"
#include "os/memory.h"
#include "os/process.h"

/*
 * From this size on a buffer that outgrows its place gets a mapping, which mremap resizes without a
 * copy, as does a new block from SMALLEST_MAPPING on. But a span can be reused, so they get one if
 * that would be kept.
 */
#define SMALLEST_GROWING_MAPPING (4 * MIB)

/* From here on, the last huge page of a mapping is a small part of it. */
#define SMALLEST_HUGE_MAPPING (16 * MIB)

static size_t span_pages_for(size_t size)
{
    return max_size(pages_for(size), PAGES_PER_SLICE);
}

/* `spans` is 1 for one that comes, -1 for one that goes, and 0 for one that changes its length. */
static void count_span(struct thread_heap *heap, struct span *span, ptrdiff_t spans, size_t bytes)
{
    if (likely(!span->is_private)) {
        heap->large_spans += spans;
        heap->large_bytes += bytes;
        return;
    }
    struct thread_heap *owner = slab_owner(span);
    lock_acquire(&owner->lock);
    if (spans != 0)
        (spans > 0 ? ring_append : ring_remove)(&owner->large_ring, span);
    owner->large_spans += spans;
    owner->large_bytes += bytes;
    lock_release(&owner->lock);
}

static char *make_span(struct thread_heap *heap, struct page_request *request, enum block_kind kind)
{
    struct run run = thread_heap_take_pages(heap, request).run;
    if (!run.start)
        return NULL;
    struct span *span = span_slot(run.start);
    span->start = run.start;
    span->large_pages = run.pages;
    alterations_forget(span);
    span->class_id = 0;
    span->kind = kind;
    span->is_private = heap->is_private;
    atomic_store_explicit(&span->owner, heap, memory_order_relaxed);
    span_enter(span);
    count_span(heap, span, 1, run_bytes(run));
    return run.start;
}

static bool mapping_may_be_huge(size_t size, size_t growth)
{
    return size >= SMALLEST_HUGE_MAPPING && growth > 0 &&
           huge_pages_are_possible(pages_for(growth)) &&
           limits_room_above(pages_footprint() + growth) >= SEGMENT_BYTES;
}

static char *make_mapping(struct thread_heap *heap, size_t size, size_t alignment,
                          enum filling filling, enum block_kind kind, bool is_for_keeping)
{
    bool is_huge = filling != FILLING_LITTLE && mapping_may_be_huge(size, size);
    bool is_guessed = is_huge && filling != FILLING_SURE && !huge_pages_are_forced();
    struct guess guess = is_guessed ? density_guess(pages_for(size), filling == FILLING_ZEROED)
                                    : (struct guess){.is_dense = is_huge};
    struct mapping mapping = is_for_keeping
                                 ? mapping_create_for_keeping(size, alignment, kind, guess.is_dense,
                                                              filling == FILLING_ZEROED)
                                 : mapping_create(size, alignment, kind, guess.is_dense);
    if (!mapping.start && (guess.is_dense || is_for_keeping))
        mapping = mapping_create(size, alignment, kind, false);
    if (mapping.start &&
        !arena_prepare(heap->arena, (struct run){mapping.start, pages_for(mapping.bytes)})) {
        mapping_destroy(mapping.start);
        return NULL;
    }
    if (mapping.start && heap->is_private)
        mapping_set_owner(mapping.start, heap);
    if (mapping.start && is_guessed)
        density_watch(guess, mapping.start, (struct run){mapping.start, pages_for(size)});
    retention_settle(); /* before the pages are touched, so that the peak holds */
    return mapping.start;
}

/* `outgrown` is the length of the block that it replaces, or 0. */
static char *allocate(struct thread_heap *heap, size_t size, size_t alignment, enum filling filling,
                      enum block_kind kind, size_t outgrown)
{
    struct page_request request = {span_pages_for(size), max_size(alignment, PAGE_BYTES),
                                   .filling = filling};
    bool may_map = size >= (outgrown ? SMALLEST_GROWING_MAPPING : SMALLEST_MAPPING);
    request.only_if_dirty =
        may_map && !retention_would_keep(request.pages, excess(used_pages(), pages_for(outgrown)));
    if (size > SPAN_MAX || alignment > SEGMENT_BYTES)
        return make_mapping(heap, size, alignment, filling, kind,
                            retention_keeps_all() && !heap->arena);
    /* A limit that has no room for another segment may still have room for this block alone. */
    return make_span(heap, &request, kind)
               ?: make_mapping(heap, size, alignment, filling, kind, false);
}

void *large_allocate(struct thread_heap *heap, size_t size, size_t alignment, bool zeroed,
                     enum block_kind kind)
{
    ASSERT(outer_lock && size <= PTRDIFF_MAX && is_power_of_two(alignment));
    return allocate(heap, size, alignment, zeroed ? FILLING_ZEROED : FILLING_UNKNOWN, kind, 0);
}

/* An altered span that cannot be replaced keeps its addresses for good, in no private heap. */
static COLD void disown(struct large large)
{
    struct thread_heap *keeper = shared_heap(1); /* it has no other large spans */
    if (!large.span->is_private)
        return;
    count_span(NULL, large.span, -1, -large.bytes);
    lock_acquire(&keeper->lock);
    large.span->is_private = false;
    count_span(keeper, large.span, 1, large.bytes);
    lock_release(&keeper->lock);
}

void large_free(struct thread_heap *heap, const struct large *large)
{
    ASSERT(outer_lock || all_locks_are_held());
    density_note_end(large->start);
    if (!large->span) {
        if (mapping_destroy(large->start) == 0)
            misuse_stop(CALL_FREE, large->start, MISUSE_FREED);
        page_work.moved += pages_for(large->bytes); /* the allowance has shrunk */
        return;
    }
    if (unlikely(span_is_altered(large->span) || large->bytes >= SMALLEST_MAPPING) &&
        !alterations_undo(large->span, span_run(large->span))) {
        disown(*large);
        return;
    }
    count_span(heap, large->span, -1, -large->bytes);
    heap = large->span->is_private ? slab_owner(large->span) : heap; /* it keeps no run */
    span_leave(large->span);
    lock_acquire(&heap->lock);
    span_cache_give(&heap->span_cache, (struct run){large->start, large->bytes / PAGE_BYTES});
    lock_release(&heap->lock);
}

static bool resize_span_in_place(struct thread_heap *heap, struct span *span, size_t pages)
{
    struct run run = span_run(span);
    if (pages > run.pages) {
        if (heap->arena && heap->arena != leaf_of(run.start)->arena)
            return false;
        lock_acquire(&heap->lock);
        span_cache_clear_way(&heap->span_cache, (struct run){run_end(run), pages - run.pages});
        lock_release(&heap->lock);
        if (!pages_extend(run, pages - run.pages))
            return false;
    }
    span->large_pages = pages;
    count_span(heap, span, 0, (pages - run.pages) * PAGE_BYTES);
    if (pages < run.pages)
        pages_give(&(struct run){run.start + pages * PAGE_BYTES, run.pages - pages}, 1);
    return true;
}

static void *move(struct thread_heap *heap, struct large old, size_t size, size_t outgrown)
{
    char *start = allocate(heap, size, PAGE_BYTES, outgrown ? FILLING_SURE : FILLING_UNKNOWN,
                           KIND_MALLOC, outgrown);
    if (start) {
        memcpy(start, old.start, min_size(old.bytes, size));
        large_free(heap, &old);
    }
    return start;
}

/*
 * On glibc, mremap would grow such a block. As that does, we leave a sparse one sparse, never have
 * it in memory twice, and keep huge pages out if the program has done so.
 */
static void *move_to_mapping(struct thread_heap *heap, struct large old, size_t size, bool declines)
{
    static const char zeros[MIN_ALIGNMENT];
    char *start = make_mapping(heap, size, PAGE_BYTES, declines ? FILLING_LITTLE : FILLING_UNKNOWN,
                               KIND_MALLOC, false);
    if (start && declines) {
        mapping_set_alterations(start, ALTERATION_DECLINES_HUGE_PAGES);
        os_use_huge_pages(start, align_up(size, os_page_size()), false);
    }
    for (size_t at = 0; start && at < old.bytes; at += PAGE_BYTES) {
        const char *page = old.start + at;
        if (memcmp(page, zeros, sizeof zeros) != 0 ||
            memcmp(page, page + sizeof zeros, PAGE_BYTES - sizeof zeros) != 0)
            memcpy(start + at, page, PAGE_BYTES);
        size_t copied = at + PAGE_BYTES;
        if (copied >= SEGMENT_BYTES && (uintptr_t)(old.start + copied) % SEGMENT_BYTES == 0 &&
            !retention_keeps_all())
            os_discard(old.start + copied - SEGMENT_BYTES, SEGMENT_BYTES);
    }
    if (start)
        large_free(heap, &old);
    return start;
}

static void *copy_to_grow(struct thread_heap *heap, struct large old, size_t size, bool declines)
{
    return declines ? move_to_mapping(heap, old, size, true) : move(heap, old, size, old.bytes);
}

/* Where all memory is kept, mremap would pass it by. The room bounds the sum of the old copies. */
static void *grow_within_kept(struct thread_heap *heap, struct large old, size_t size)
{
    size_t roomy = max_size(size, old.bytes + old.bytes / 2);
    return retention_keeps_all() && size > old.bytes ? move(heap, old, roomy, old.bytes) : NULL;
}

/* Its tail is of use to others only with new pages. */
static void shrink_altered_span(struct thread_heap *heap, struct large old, size_t size)
{
    uintptr_t start = (uintptr_t)old.start;
    size_t kept = align_up(start + span_pages_for(size) * PAGE_BYTES, os_page_size()) - start;
    struct run tail = {old.start + kept, excess(old.bytes, kept) / PAGE_BYTES};
    if (tail.pages > 0 && alterations_undo(old.span, tail))
        resize_span_in_place(heap, old.span, kept / PAGE_BYTES);
}

/* A move leaves room for the next few steps, so that growing by a little is not quadratic. */
static void *resize_span(struct thread_heap *heap, struct large old, size_t size)
{
    if (size <= old.bytes && size >= old.bytes - old.bytes / 4)
        return old.start;
    if (size < old.bytes && span_is_altered(old.span)) {
        shrink_altered_span(heap, old, size);
        return old.start;
    }
    bool declines =
        span_is_altered(old.span) && alterations_at(old.start) == ALTERATION_DECLINES_HUGE_PAGES;
    if (size <= SPAN_MAX && !declines && resize_span_in_place(heap, old.span, span_pages_for(size)))
        return old.start;
    if (old.bytes >= SMALLEST_MAPPING)
        return (declines ? NULL : grow_within_kept(heap, old, size))
                   ?: move_to_mapping(heap, old, size, declines);
    size_t roomy = min_size(old.bytes + old.bytes / 8, SMALLEST_MAPPING - 1);
    return copy_to_grow(heap, old, max_size(size, roomy), declines);
}

/* A raw system call may have altered any mapping, so they all stay until they are many. */
bool large_is_pinned(struct large large)
{
    enum { MOST_PINNED_MAPPINGS = 4096 };
    return (!large.span && relaxed_load(&page_counts.mappings) <= MOST_PINNED_MAPPINGS) ||
           alterations_at(large.start);
}

static void *resize_mapping(struct thread_heap *heap, struct large old, size_t size)
{
    if (size <= old.bytes &&
        (old.bytes - size < min_size(SEGMENT_BYTES, old.bytes / 4) || retention_keeps_all()))
        return old.start;
    if (size < old.bytes && size < SMALLEST_GROWING_MAPPING / 2 && !large_is_pinned(old))
        return move(heap, old, size, 0) ?: old.start;
    bool declines = alterations_at(old.start) == ALTERATION_DECLINES_HUGE_PAGES;
    char *start = declines ? NULL : grow_within_kept(heap, old, size);
    if (start)
        return start;
    /* What mremap adds would not be prepared. */
    if (size > old.bytes && heap->arena)
        return copy_to_grow(heap, old, max_size(size, old.bytes + old.bytes / 8), declines);
    density_note_end(old.start);
    bool is_huge = !declines && mapping_may_be_huge(size, excess(size, old.bytes));
    start = mapping_resize(old.start, size, is_huge, true).start;
    if (!start && is_huge)
        start = mapping_resize(old.start, size, false, true).start;
    if (start || size <= old.bytes)
        return start ?: old.start;
    /* mremap also fails on a mapping that the program has split, with madvise or mlock. */
    return copy_to_grow(heap, old, size, declines);
}

bool large_resize_in_place(struct thread_heap *heap, struct large large, size_t size)
{
    ASSERT(outer_lock);
    if (size < large.bytes)
        density_note_end(large.start);
    if (!large.span)
        return (size <= large.bytes || !heap->arena) &&
               mapping_resize(large.start, size, false, false).start;
    return size <= SPAN_MAX && !span_is_altered(large.span) &&
           resize_span_in_place(heap, large.span, span_pages_for(size));
}

void *large_resize(struct thread_heap *heap, struct large old, size_t size)
{
    ASSERT(outer_lock && size <= PTRDIFF_MAX);
    return old.span ? resize_span(heap, old, size) : resize_mapping(heap, old, size);
}
