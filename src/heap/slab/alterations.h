/*
 * What a program has done to the pages of its own large blocks: advice, a protection, a lock or
 * another mapping. glibc unmaps such a block when it is freed, and never copies one that shrinks.
 * We reuse the pages, and so must undo all that.
 */
#ifndef HEAP_SLAB_ALTERATIONS_H
#define HEAP_SLAB_ALTERATIONS_H

#include "heap/page/span.h"

/* The bits of a set. */
enum alteration {
    ALTERATION_OTHER = 1 << 0, /* in every set that is not empty */
    ALTERATION_DECLINES_HUGE_PAGES = 1 << 1,

    /* See attributes.h. */
    ALTERATION_EXECUTABLE = 1 << 2,
    ALTERATION_LOCKED = 1 << 3,
    ALTERATION_LOCKED_ON_FAULT = 1 << 4,
    ALTERATION_REACHES_END = 1 << 5, /* they do, and not just as far as the program asked */
    LOCKS = ALTERATION_LOCKED | ALTERATION_LOCKED_ON_FAULT,
    ATTRIBUTES = ALTERATION_EXECUTABLE | LOCKS,
};

struct altered_block {
    struct run run;
    unsigned set;
};

/* These two take any address, and never sleep: the holder of a lock may be waiting for them. */
void alterations_note(const void *address, enum alteration alteration);

/* Replaces those of `taken` with `given`, and returns the large block there, if it finds one. */
struct run alterations_change(const void *address, unsigned given, unsigned taken);

/* A note may come as its span goes, so it is kept in the segment, where it does no harm. */
static inline _Atomic uint8_t *alterations_of(const char *span_start)
{
    return &segment_of(span_start)->alterations[slice_number(span_start)];
}

static inline bool span_is_altered(const struct span *span)
{
    return atomic_load_explicit(alterations_of(span->start), memory_order_relaxed);
}

void alterations_forget(const struct span *span);

/* The large block that holds this address. The set is empty if there is none. */
struct altered_block alterations_find(const void *address);

/* For a large block that the caller holds. */
void alterations_set(struct altered_block block);

static inline unsigned alterations_at(const void *address)
{
    return alterations_find(address).set;
}

/* The rest is for pages whose contents no longer matter, under an outer lock or in a collection. */

/* For all of a span, or its tail. False if those pages are not fit for another block. */
bool alterations_undo(const struct span *span, struct run run);

/* For a part of an altered block that stays allocated: its whole pages become new ones. */
void alterations_renew(char *start, size_t bytes);

#endif
