/*
 * What a program has done to the pages of its own large blocks: advice, a protection, a lock or
 * another mapping. glibc unmaps such a block when it is freed, and never copies one that shrinks.
 * We reuse the pages, and so must undo all that.
 */
#ifndef HEAP_SLAB_ALTERATIONS_H
#define HEAP_SLAB_ALTERATIONS_H

#include "heap/slab/large.h"

enum alteration { ALTERATION_OTHER = 1, ALTERATION_DECLINES_HUGE_PAGES = 2 };

/* Takes any address, and no lock: the thread that holds one may be waiting for this caller. */
void alterations_note(const void *address, enum alteration alteration);

static inline bool span_is_altered(const struct span *span)
{
    return atomic_load_explicit(&span->large_alterations, memory_order_relaxed);
}

static inline void alterations_forget(struct span *span)
{
    atomic_store_explicit(&span->large_alterations, 0, memory_order_relaxed);
}

/* Of mappings we know only whether any has. */
bool alterations_may_decline_huge_pages(struct large large);

/* Whether a block that shrinks to this size has to stay where it is. */
bool alterations_pin(struct large large, size_t size);

/* The rest is for spans whose contents no longer matter, under an outer lock or in a collection. */

/* For all of one, or its tail. False if those pages are not fit for another block. */
bool alterations_undo(struct large large);

/* For any block that stays allocated: if it was altered, it gets new pages now. */
void alterations_renew(struct large large);

#endif
