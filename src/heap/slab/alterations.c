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
    if (alteration == ALTERATION_DECLINES_HUGE_PAGES && span_find(address))
        atomic_fetch_add(&huge_page_objections, 1);
    alterations_change(address, ALTERATION_OTHER | alteration, 0);
}

struct run alterations_change(const void *address, unsigned given, unsigned taken)
{
    const struct span *span = span_find(address);
    if (!span)
        return mapping_change_alterations(address, given, taken);
    char *start = span->class_id ? NULL : *(char *const volatile *)&span->start;
    if (!start || !segment_find(start))
        return (struct run){0};
    if (taken)
        atomic_fetch_and_explicit(alterations_of(start), ~taken, memory_order_relaxed);
    atomic_fetch_or_explicit(alterations_of(start), given, memory_order_relaxed);
    return (struct run){start, span->large_pages};
}

void alterations_forget(const struct span *span)
{
    if (unlikely(span_is_altered(span)))
        atomic_store_explicit(alterations_of(span->start), 0, memory_order_relaxed);
}

struct altered_block alterations_find(const void *address)
{
    const struct span *span = span_find(address);
    if (span && span->class_id)
        return (struct altered_block){0};
    if (span)
        return (struct altered_block){
            span_run(span),
            atomic_load_explicit(alterations_of(span->start), memory_order_relaxed)};
    struct mapping mapping = mapping_find(address);
    return (struct altered_block){{mapping.start, pages_for(mapping.bytes)}, mapping.alterations};
}

void alterations_set(struct altered_block block)
{
    if (span_find(block.run.start))
        atomic_store_explicit(alterations_of(block.run.start), block.set, memory_order_relaxed);
    else
        mapping_set_alterations(block.run.start, block.set);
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

/* The part of a range that is whole multiples of `grain`. */
static struct run pages_within(const char *start, size_t bytes, size_t grain)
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
    struct run segments = pages_within(run.start, run_bytes(run), SEGMENT_BYTES);
    struct run pages = pages_within(run.start, run_bytes(run), os_page_size());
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
    struct run pages = pages_within(start, bytes, os_page_size());
    if (pages.pages == 0 || !replace(pages, span))
        return;
    struct altered_block block = alterations_find(start);
    block.set &= span && bytes == run_bytes(block.run) ? 0 : ~ALTERATION_REACHES_END;
    alterations_set(block);
}
