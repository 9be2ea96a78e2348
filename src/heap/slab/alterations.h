/*
 * What a program has done to the pages of its own large blocks: advice, a protection, a lock or
 * another mapping. glibc unmaps such a block when it is freed, and never copies one that shrinks.
 * We reuse the pages, and so must undo all that.
 */
#ifndef HEAP_SLAB_ALTERATIONS_H
#define HEAP_SLAB_ALTERATIONS_H

#include "heap/page/span.h"

/* As sets of bits, the second includes the first. */
enum alteration { ALTERATION_NONE, ALTERATION_OTHER = 1, ALTERATION_DECLINES_HUGE_PAGES = 3 };

/* Takes any address, and never sleeps: the holder of a lock may be waiting for this caller. */
void alterations_note(const void *address, enum alteration alteration);

/* A note may come as its span goes, so it is kept in the segment, where it does no harm. */
static inline bool span_is_in(const _Atomic uint64_t *slices, const struct span *span)
{
    return atomic_load_explicit(slices, memory_order_relaxed) >> slice_number(span->start) & 1;
}

static inline bool span_is_altered(const struct span *span)
{
    return span_is_in(&segment_of(span->start)->altered, span);
}

void alterations_forget(const struct span *span);

/* Of the large block that holds this address, if one does. */
enum alteration alterations_at(const void *address);

/* The rest is for pages whose contents no longer matter, under an outer lock or in a collection. */

/* For all of a span, or its tail. False if those pages are not fit for another block. */
bool alterations_undo(const struct span *span, struct run run);

/* For a part of an altered block that stays allocated: its whole pages become new ones. */
void alterations_renew(char *start, size_t bytes);

#endif
