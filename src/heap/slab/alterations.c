#include "heap/slab/alterations.h"

#include "heap/page/huge_pages.h"
#include "heap/page/private_arena.h"
#include "heap/page/retention.h"
#include "os/memory.h"
#include "os/process.h"

/* Finding the mapping would take a lock. */
static _Atomic bool a_mapping_may_decline;

void alterations_note(const void *address, enum alteration alteration)
{
    struct span *span = span_find(address);
    if (span && !span->class_id)
        atomic_fetch_or_explicit(&span->large_alterations, alteration, memory_order_relaxed);
    if (!span && alteration == ALTERATION_DECLINES_HUGE_PAGES &&
        relaxed_load(&page_counts.mappings) > 0)
        atomic_store_explicit(&a_mapping_may_decline, true, memory_order_relaxed);
}

bool alterations_may_decline_huge_pages(struct large large)
{
    return large.span ? atomic_load_explicit(&large.span->large_alterations, memory_order_relaxed) &
                            ALTERATION_DECLINES_HUGE_PAGES
                      : atomic_load_explicit(&a_mapping_may_decline, memory_order_relaxed);
}

bool alterations_pin(struct large large, size_t size)
{
    if (large.span)
        return span_is_altered(large.span);
    for (size_t at = 0; at < min_size(size, large.bytes); at += os_page_size())
        if (os_word_is_forbidden(large.start + at))
            return true;
    return alterations_may_decline_huge_pages(large);
}

static struct run inner_part(struct large large, size_t grain)
{
    uintptr_t start = align_up((uintptr_t)large.start, grain);
    uintptr_t end = align_down((uintptr_t)large.start + large.bytes, grain);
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
bool alterations_undo(struct large large)
{
    struct run segments = inner_part(large, SEGMENT_BYTES),
               pages = inner_part(large, os_page_size());
    bool is_asked = large.bytes >= SMALLEST_MAPPING && !retention_keeps_all();
    if (likely(!span_is_altered(large.span)) &&
        (!is_asked || os_discard_lazily(segments.start, run_bytes(segments))))
        return true;
    if (pages.pages == 0 || replace(pages))
        return true;
    os_discard(pages.start, run_bytes(pages));
    return false;
}

void alterations_renew(struct large large)
{
    ASSERT(outer_lock);
    if (large.span && span_is_altered(large.span) && alterations_undo(large))
        alterations_forget(large.span);
}
