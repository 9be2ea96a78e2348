#include "heap/slab/large_resize.h"

#include <string.h>

#include "heap/page/density.h"
#include "heap/page/mappings.h"
#include "heap/page/retention.h"
#include "heap/slab/alterations.h"
#include "os/memory.h"
#include "os/process.h"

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
    large_count_span(heap, span, 0, (pages - run.pages) * PAGE_BYTES);
    if (pages < run.pages)
        pages_give(&(struct run){run.start + pages * PAGE_BYTES, run.pages - pages}, 1);
    return true;
}

static void *move(struct thread_heap *heap, struct large old, size_t size, size_t outgrown)
{
    char *start = large_place(heap, size, PAGE_BYTES, outgrown ? FILLING_SURE : FILLING_UNKNOWN,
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
    char *start = large_make_mapping(
        heap, size, PAGE_BYTES, declines ? FILLING_LITTLE : FILLING_UNKNOWN, KIND_MALLOC, false);
    if (start && declines) {
        mapping_set_alterations(start, ALTERATION_OTHER | ALTERATION_DECLINES_HUGE_PAGES);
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

/* For a limit that has no room for two copies. Its ends share their segments, and are copied. */
static COLD void *remap_span(struct thread_heap *heap, struct large old, size_t size)
{
    size_t head = -(uintptr_t)old.start % SEGMENT_BYTES;
    size_t middle = align_down(excess(old.bytes, head), SEGMENT_BYTES), end = head + middle;
    if (middle == 0 || size <= old.bytes || old.span->is_private || span_is_altered(old.span))
        return NULL;
    density_note_end(old.start);
    large_count_span(heap, old.span, -1, -old.bytes);
    span_leave(old.span);
    char *start =
        mapping_create_from((struct run){old.start + head, middle / PAGE_BYTES}, size).start;
    if (!start) {
        span_enter(old.span);
        large_count_span(heap, old.span, 1, old.bytes);
        return NULL;
    }
    memmove(start + head, start, middle);
    memcpy(start, old.start, head); /* NOLINT(clang-analyzer-core.NonNull*): it is a live block */
    memcpy(start + end, old.start + end, old.bytes - end);
    struct run ends[] = {{old.start, head / PAGE_BYTES},
                         {old.start + end, (old.bytes - end) / PAGE_BYTES}};
    pages_give(ends + (head == 0), (head > 0) + (end < old.bytes));
    return start;
}

/* Its tail is of use to others only with new pages. */
static void shrink_altered_span(struct thread_heap *heap, struct large old, size_t size)
{
    uintptr_t start = (uintptr_t)old.start;
    size_t kept = align_up(start + large_span_pages(size) * PAGE_BYTES, os_page_size()) - start;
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
        span_is_altered(old.span) && alterations_at(old.start) & ALTERATION_DECLINES_HUGE_PAGES;
    if (size <= SPAN_MAX && !declines &&
        resize_span_in_place(heap, old.span, large_span_pages(size)))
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
    bool declines = alterations_at(old.start) & ALTERATION_DECLINES_HUGE_PAGES;
    char *start = declines ? NULL : grow_within_kept(heap, old, size);
    if (start)
        return start;
    /* What mremap adds would not be prepared. */
    if (size > old.bytes && heap->arena)
        return copy_to_grow(heap, old, max_size(size, old.bytes + old.bytes / 8), declines);
    density_note_end(old.start);
    bool is_huge = !declines && large_mapping_may_be_huge(size, excess(size, old.bytes));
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
           resize_span_in_place(heap, large.span, large_span_pages(size));
}

void *large_resize(struct thread_heap *heap, struct large old, size_t size)
{
    ASSERT(outer_lock && size <= PTRDIFF_MAX);
    if (!old.span)
        return resize_mapping(heap, old, size);
    return resize_span(heap, old, size) ?: remap_span(heap, old, size);
}
