/*
 * The counts of the whole heap's pages, and the limits on them. Needs no lock.
 *
 * The footprint is the pages in spans, span caches and direct mappings, touched or not, less those
 * that were purged within slabs. The hard limit is a soft one too.
 */
#ifndef HEAP_PAGE_FOOTPRINT_H
#define HEAP_PAGE_FOOTPRINT_H

#include "heap/base/geometry.h"
#include "os/relaxed.h"

struct page_counts {
    _Alignas(CACHE_LINE) _Atomic size_t used; /* the footprint */
    _Atomic size_t dirty, purged_in_slabs;
    _Alignas(CACHE_LINE) _Atomic size_t mapped, huge, empty; /* of segments */
    _Atomic size_t mappings, in_mappings, in_huge_mappings;
};

/* In bytes, and 0 for none. Constant after limits_start(). */
struct limits {
    size_t soft, hard;
};

extern INTERNAL struct page_counts page_counts;
extern INTERNAL struct limits limits;

void limits_start(void);

/* Before pages join the footprint. False if the hard limit forbids that. */
bool footprint_charge(size_t pages);

static inline void footprint_release(size_t pages)
{
    relaxed_add(&page_counts.used, -pages);
}

static inline size_t used_pages(void)
{
    return relaxed_load(&page_counts.used);
}

static inline size_t dirty_pages(void)
{
    return relaxed_load(&page_counts.dirty);
}

static inline size_t pages_footprint(void)
{
    return used_pages() * PAGE_BYTES;
}

/* What a footprint leaves under the soft limit, in bytes. */
static inline size_t limits_room_above(size_t footprint)
{
    return unlikely(limits.soft) ? excess(limits.soft, footprint) : SIZE_MAX;
}

static inline bool limits_are_near(void)
{
    return unlikely(limits.soft) && limits_room_above(pages_footprint()) < limits.soft / 8;
}

#endif
