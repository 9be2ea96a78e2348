#include "heap/slab/alterations.h"

#include "heap/base/misuse.h"
#include "heap/page/huge_pages.h"
#include "heap/page/mappings.h"
#include "heap/page/private_arena.h"
#include "heap/page/retention.h"
#include "heap/slab/thread_heap.h"
#include "os/memory.h"
#include "os/process.h"

void alterations_note(const void *address, enum alteration alteration)
{
    bool declines = alteration == ALTERATION_DECLINES_HUGE_PAGES;
    const struct span *span = span_find(address);
    if (!span)
        mapping_note_alterations(address, alteration);
    else if (declines)
        atomic_fetch_add(&huge_page_objections, 1);
    const char *start = span && !span->class_id ? *(char *const volatile *)&span->start : NULL;
    struct segment *segment = start ? segment_find(start) : NULL;
    if (!segment)
        return;
    uint64_t bit = (uint64_t)1 << slice_number(start);
    atomic_fetch_or_explicit(&segment->altered, bit, memory_order_relaxed);
    atomic_fetch_or_explicit(&segment->declining, declines ? bit : 0, memory_order_relaxed);
}

void alterations_forget(const struct span *span)
{
    if (likely(!span_is_altered(span)))
        return;
    struct segment *segment = segment_of(span->start);
    uint64_t others = ~((uint64_t)1 << slice_number(span->start));
    atomic_fetch_and_explicit(&segment->altered, others, memory_order_relaxed);
    atomic_fetch_and_explicit(&segment->declining, others, memory_order_relaxed);
}

enum alteration alterations_at(const void *address)
{
    const struct span *span = span_find(address);
    if (!span)
        return mapping_find(address).alterations;
    if (span->class_id || !span_is_altered(span))
        return ALTERATION_NONE;
    return span_is_in(&segment_of(span->start)->declining, span) ? ALTERATION_DECLINES_HUGE_PAGES
                                                                 : ALTERATION_OTHER;
}

/* New pages lack what a private arena gave the old, and a collection cannot call out for that. */
static bool replace(struct run pages, const struct span *span)
{
    const struct thread_heap *owner = span ? NULL : mapping_find(pages.start).owner;
    const struct arena *arena = span ? leaf_of(pages.start)->arena : owner ? owner->arena : NULL;
    if ((arena_needs_preparing(arena) && !outer_lock) || !os_replace(pages.start, run_bytes(pages)))
        return false;
    (span ? huge_pages_advise_again : huge_pages_keep_out_if_told)(pages);
    return arena_prepare(arena, pages);
}

static struct run inner_part(char *start, size_t bytes, size_t grain)
{
    uintptr_t first = align_up((uintptr_t)start, grain);
    uintptr_t end = align_down((uintptr_t)start + bytes, grain);
    return (struct run){(char *)first, excess(end, first) / PAGE_BYTES};
}

/*
 * We do not hear of raw system calls. So of a very large block we also ask the kernel, which
 * refuses MADV_FREE for pages that are locked or mapped over. That would break up a huge page that
 * it covers in part.
 */
bool alterations_undo(const struct span *span, struct run run)
{
    struct run segments = inner_part(run.start, run_bytes(run), SEGMENT_BYTES);
    struct run pages = inner_part(run.start, run_bytes(run), os_page_size());
    bool is_asked = run_bytes(run) >= SMALLEST_MAPPING && !retention_keeps_all();
    if (likely(!span_is_altered(span)) &&
        (!is_asked || os_discard_lazily(segments.start, run_bytes(segments))))
        return true;
    if (pages.pages == 0 || replace(pages, span))
        return true;
    os_discard(pages.start, run_bytes(pages));
    return false;
}

void alterations_renew(char *start, size_t bytes)
{
    ASSERT(outer_lock);
    const struct span *span = span_find(start);
    struct run pages = inner_part(start, bytes, os_page_size());
    if (pages.pages > 0 && replace(pages, span) && span && bytes == run_bytes(span_run(span)))
        alterations_forget(span);
}
