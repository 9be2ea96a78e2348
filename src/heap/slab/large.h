/*
 * The large tier: spans from the page heap, or mappings of their own. A large block has no owner;
 * its private heap, or else the calling thread's heap, does the work, under its outer lock and no
 * other.
 */
#ifndef HEAP_SLAB_LARGE_H
#define HEAP_SLAB_LARGE_H

#include "heap/slab/transfer.h"

/* A live large allocation. */
struct large {
    char *start;
    size_t bytes;
    struct span *span; /* NULL for a mapping */
};

/* These return NULL when out of memory. Sizes are at most PTRDIFF_MAX. */
void *large_allocate(struct thread_heap *heap, size_t size, size_t alignment, bool zeroed,
                     enum block_kind kind);

/* For malloc's kind. The block stays a large one, and a failure leaves it as it was. */
void *large_resize(struct thread_heap *heap, struct large old, size_t size);

/* Whether it has to stay where it is as it shrinks, however far. */
bool large_is_pinned(struct large large);

/* To exactly the pages that `size` needs. False if it would have to move. */
bool large_resize_in_place(struct thread_heap *heap, struct large large, size_t size);

void large_free(struct thread_heap *heap, const struct large *large);

#endif
