#include "heap/slab/large.h"

#include "heap/page/address_limits.h"
#include "heap/page/density.h"
#include "heap/page/huge_pages.h"
#include "heap/page/mappings.h"
#include "heap/page/private_arena.h"
#include "heap/page/retention.h"
#include "heap/slab/alterations.h"

/* From here on, the last huge page of a mapping is a small part of it. */
#define SMALLEST_HUGE_MAPPING (16 * MIB)

void large_count_span(struct thread_heap *heap, struct span *span, ptrdiff_t spans, size_t bytes)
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
    struct run run = thread_heap_take_pages(heap, request);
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
    large_count_span(heap, span, 1, run_bytes(run));
    return run.start;
}

bool large_mapping_may_be_huge(size_t size, size_t growth)
{
    return size >= SMALLEST_HUGE_MAPPING && growth > 0 &&
           huge_pages_are_possible(pages_for(growth)) &&
           limits_room_above(pages_footprint() + growth) >= SEGMENT_BYTES;
}

char *large_make_mapping(struct thread_heap *heap, size_t size, size_t alignment,
                         enum filling filling, enum block_kind kind, bool is_for_keeping)
{
    bool is_huge = filling != FILLING_LITTLE && large_mapping_may_be_huge(size, size);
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

char *large_place(struct thread_heap *heap, size_t size, size_t alignment, enum filling filling,
                  enum block_kind kind, size_t outgrown)
{
    struct page_request request = {large_span_pages(size), max_size(alignment, PAGE_BYTES),
                                   .filling = filling};
    bool may_map = size >= (outgrown ? SMALLEST_GROWING_MAPPING : SMALLEST_MAPPING) ||
                   request.pages > spare_pages_allowed();
    request.only_if_dirty =
        may_map && !retention_would_keep(request.pages, excess(used_pages(), pages_for(outgrown)));
    if (size > SPAN_MAX || alignment > SEGMENT_BYTES)
        return large_make_mapping(heap, size, alignment, filling, kind,
                                  retention_keeps_all() && !heap->arena);
    /* A limit that has no room for another segment may still have room for this block alone. */
    return make_span(heap, &request, kind)
               ?: large_make_mapping(heap, size, alignment, filling, kind, false);
}

void *large_allocate(struct thread_heap *heap, size_t size, size_t alignment, bool zeroed,
                     enum block_kind kind)
{
    ASSERT(outer_lock && size <= PTRDIFF_MAX && is_power_of_two(alignment));
    return large_place(heap, size, alignment, zeroed ? FILLING_ZEROED : FILLING_UNKNOWN, kind, 0);
}

/* An altered span that cannot be replaced keeps its addresses for good, in no private heap. */
static COLD void disown(struct large large)
{
    struct thread_heap *keeper = shared_heap(1); /* it has no other large spans */
    if (!large.span->is_private)
        return;
    large_count_span(NULL, large.span, -1, -large.bytes);
    lock_acquire(&keeper->lock);
    large.span->is_private = false;
    large_count_span(keeper, large.span, 1, large.bytes);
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
    large_count_span(heap, large->span, -1, -large->bytes);
    heap = large->span->is_private ? slab_owner(large->span) : heap; /* it keeps no run */
    span_leave(large->span);
    lock_acquire(&heap->lock);
    span_cache_give(&heap->span_cache, (struct run){large->start, large->bytes / PAGE_BYTES});
    lock_release(&heap->lock);
}
