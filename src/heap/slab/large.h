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

/* NULL when out of memory. Sizes are at most PTRDIFF_MAX. */
void *large_allocate(struct thread_heap *heap, size_t size, size_t alignment, bool zeroed,
                     enum block_kind kind);

void large_free(struct thread_heap *heap, const struct large *large);

/* The rest is for large_resize.c. */

/*
 * From this size on a buffer that outgrows its place gets a mapping, which mremap resizes without a
 * copy, as does a new block from SMALLEST_MAPPING on. But a span can be reused, so they get one if
 * that would be kept.
 */
#define SMALLEST_GROWING_MAPPING (4 * MIB)

static inline size_t large_span_pages(size_t size)
{
    return max_size(pages_for(size), PAGES_PER_SLICE);
}

/* `spans` is 1 for one that comes, -1 for one that goes, and 0 for one that changes its length. */
void large_count_span(struct thread_heap *heap, struct span *span, ptrdiff_t spans, size_t bytes);

/* A span or a mapping. `outgrown` is the length of the block that it replaces, or 0. */
char *large_place(struct thread_heap *heap, size_t size, size_t alignment, enum filling filling,
                  enum block_kind kind, size_t outgrown);

char *large_make_mapping(struct thread_heap *heap, size_t size, size_t alignment,
                         enum filling filling, enum block_kind kind, bool is_for_keeping);
bool large_mapping_may_be_huge(size_t size, size_t growth);

#endif
