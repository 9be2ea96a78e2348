#include "heap/slab/alterations.h"

#include "heap/base/misuse.h"
#include "heap/page/huge_pages.h"
#include "heap/page/private_arena.h"
#include "heap/page/retention.h"
#include "os/memory.h"
#include "os/process.h"

/* Any mapping may have been altered, so they shrink in place until there are this many. */
enum { MOST_PINNED_MAPPINGS = 4096 };

/* Finding the mapping would take a lock. */
static _Atomic bool a_mapping_may_decline;

void alterations_note(const void *address, enum alteration alteration)
{
    bool declines = alteration == ALTERATION_DECLINES_HUGE_PAGES;
    const struct span *span = span_find(address);
    if (!span && declines && relaxed_load(&page_counts.mappings) > 0)
        atomic_store_explicit(&a_mapping_may_decline, true, memory_order_relaxed);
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

bool alterations_may_decline_huge_pages(const struct span *span)
{
    return span ? span_is_altered(span) && span_is_in(&segment_of(span->start)->declining, span)
                : atomic_load_explicit(&a_mapping_may_decline, memory_order_relaxed);
}

bool alterations_pin(const struct span *span)
{
    return span ? span_is_altered(span)
                : relaxed_load(&page_counts.mappings) <= MOST_PINNED_MAPPINGS;
}

static struct run inner_part(struct run run, size_t grain)
{
    uintptr_t start = align_up((uintptr_t)run.start, grain);
    uintptr_t end = align_down((uintptr_t)run_end(run), grain);
    return (struct run){(char *)start, excess(end, start) / PAGE_BYTES};
}

/* New pages lack what a private arena gave the old, and a collection cannot call out for that. */
static bool replace(struct run pages)
{
    const struct arena *arena = leaf_of(pages.start)->arena;
    if ((arena_needs_preparing(arena) && !outer_lock) || !os_replace(pages.start, run_bytes(pages)))
        return false;
    huge_pages_advise_again(pages);
    return arena_prepare(arena, pages);
}

/*
 * We do not hear of raw system calls. So of a very large block we also ask the kernel, which
 * refuses MADV_FREE for pages that are locked or mapped over. That would break up a huge page that
 * it covers in part.
 */
bool alterations_undo(const struct span *span, struct run run)
{
    struct run segments = inner_part(run, SEGMENT_BYTES), pages = inner_part(run, os_page_size());
    bool is_asked = run_bytes(run) >= SMALLEST_MAPPING && !retention_keeps_all();
    if (likely(!span_is_altered(span)) &&
        (!is_asked || os_discard_lazily(segments.start, run_bytes(segments))))
        return true;
    if (pages.pages == 0 || replace(pages))
        return true;
    os_discard(pages.start, run_bytes(pages));
    return false;
}

void alterations_renew(const struct span *span)
{
    ASSERT(outer_lock);
    if (span_is_altered(span) && alterations_undo(span, span_run(span)))
        alterations_forget(span);
}
