/*
 * Finds the lowest run of members in a leaf's 512 page sets, in logarithmic time.
 *
 * It is a binary tree of summaries with a leaf for each set. A set that changes is only marked
 * stale; the next search pays for that.
 */
#ifndef HEAP_PAGE_RUN_INDEX_H
#define HEAP_PAGE_RUN_INDEX_H

#include "os/bits.h"

/* A set has a bit for each page of a segment, or for each segment of a leaf. */
enum { SET_SIZE = 512, SET_WORDS = SET_SIZE / 64 };

#define RUN_NOT_FOUND SIZE_MAX

struct run_index {
    uint64_t stale[SET_WORDS];
    uint64_t nodes[2 * SET_SIZE]; /* packed summaries; node n's children are 2n and 2n + 1 */
};

/* The sets are fields of an array's elements. */
struct page_sets {
    const uint64_t *first;
    size_t stride;
};

static inline void run_index_touch(struct run_index *index, size_t set)
{
    bits_put(index->stale, set, true);
}

/*
 * Both return a page number in the leaf. Pages may cross from one set to the next. Slices do not,
 * and are the last in the lowest set that has them: slabs and large spans then fill a segment from
 * opposite ends, and no gaps are left between them for the slabs' alignment.
 *
 * `alignment` is in pages. After some runs that it rules out, only those with room to spare count.
 */
size_t run_index_find_pages(struct run_index *index, struct page_sets sets, size_t pages,
                            size_t alignment);
size_t run_index_find_slices(struct run_index *index, struct page_sets sets, size_t slices);

/* Whether every summary that is not stale is right. */
bool run_index_is_sound(struct run_index *index, struct page_sets sets);

#endif
