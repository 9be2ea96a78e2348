/*
 * Finds the lowest run of members in a zone's 512 page sets, in logarithmic time.
 *
 * It is a binary tree of summaries with a leaf for each set. A set that changes is only marked
 * stale; the next search pays for that.
 */
#ifndef HEAP_RUN_INDEX_H
#define HEAP_RUN_INDEX_H

#include "heap/bitset.h"

#define RUN_NOT_FOUND SIZE_MAX

/* Lengths of runs. Page counts stop at UINT16_MAX, which is more than any search asks for. */
struct run_summary {
    uint16_t leading, trailing, longest;
    uint16_t units; /* most consecutive whole units within one set */
};

struct run_index {
    struct bitset stale;
    struct run_summary nodes[2 * BITSET_SIZE]; /* node n's children are 2n and 2n + 1 */
};

/* The sets are fields of an array's elements. */
struct page_sets {
    const struct bitset *first;
    size_t stride;
};

static inline void run_index_touch(struct run_index *index, size_t set)
{
    bitset_put(&index->stale, set, true);
}

/*
 * Both return a page number in the zone. Pages may cross from one set to the next. Units do not,
 * and are the last in the lowest set that has them: blocks and large spans then fill a range from
 * opposite ends, and no gaps are left between them for the blocks' alignment.
 */
size_t run_index_find_pages(struct run_index *index, struct page_sets sets, size_t pages);
size_t run_index_find_units(struct run_index *index, struct page_sets sets, size_t units);

/* Whether every summary that is not stale is right. */
bool run_index_is_sound(struct run_index *index, struct page_sets sets);

#endif
