/*
 * The tables that lead from any address to what the heap knows of it, in constant time.
 *
 * Leaves and their tables are never freed, so a lookup needs no lock. A leaf belongs to one arena,
 * under whose lock it changes; but a span's roles and descriptor belong to the span's holder.
 */
#ifndef HEAP_PAGE_PAGE_MAP_H
#define HEAP_PAGE_PAGE_MAP_H

#include <stdatomic.h>

#include "heap/base/geometry.h"
#include "heap/page/run_index.h"
#include "os/lock.h"

struct arena;
struct span_table;

/* Cache lines that hold a bit for each block of a segment full of the smallest. */
enum { LINES_PER_SEGMENT = SEGMENT_BYTES / MIN_ALIGNMENT / 8 / CACHE_LINE };

struct segment {
    /* What every lookup reads is kept off the lines that the page heap writes. */
    _Alignas(CACHE_LINE) _Atomic uint8_t roles[SLICES_PER_SEGMENT]; /* see span.h */
    struct span_table *table; /* const from the segment's first mapping on */
    _Atomic bool is_mapped;
    _Atomic uint8_t alterations[SLICES_PER_SEGMENT]; /* see slab/alterations.h */

    _Alignas(CACHE_LINE) uint64_t free[SET_WORDS];
    uint64_t dirty[SET_WORDS]; /* the free pages that may be resident or hold data */
    uint16_t free_count, dirty_count;
    _Atomic bool is_huge;        /* our request for a huge page stands */
    _Atomic bool awaits_request; /* a thread is about to make it, and nothing may be touched yet */
    _Atomic uint64_t lines_taken[LINES_PER_SEGMENT / 64];
};

/* What a purge may do with a segment. Each grade is a set of segments in its leaf. */
enum grade {
    GRADE_FULL_OF_DIRTY, /* and the kernel has not been told that it may take them */
    GRADE_EMPTY_DIRTY,   /* all pages are free, and some dirty */
    GRADE_WORTH_PURGING, /* it has dirty pages: enough to break up its huge page for, if it has one
                          */
    GRADE_DIRTY,
    GRADE_EMPTY,
    GRADE_COUNT
};

struct leaf {
    struct leaf *next_in_arena;
    size_t huge_edges;         /* neighbouring segments of which just one is huge */
    uint64_t taken[SET_WORDS]; /* segments that we mapped, are mapping, or cannot map */
    uint64_t grades[GRADE_COUNT][SET_WORDS];

    /* What every lookup reads. At a page's start, it would share a cache set with every buffer. */
    _Alignas(CACHE_LINE) char *start;    /* const */
    struct arena *arena;                 /* const */
    struct leaf *next_in_bucket, *older; /* const */
    _Atomic(_Atomic uint64_t *) shadow;  /* for a mode to use */

    _Alignas(CACHE_LINE) struct run_index free_index;
    struct run_index dirty_index;
    struct segment segments[SEGMENTS_PER_LEAF];
};

enum { LEAF_BUCKETS = 256 };

struct page_map {
    struct lock lock; /* for adding a leaf */
    struct leaf *newest;
    _Atomic(struct leaf *) buckets[LEAF_BUCKETS];
};

extern INTERNAL struct page_map page_map;

/* Makes a leaf visible to lookups, unless its addresses have one already. */
bool page_map_add(struct leaf *leaf);

static inline _Atomic(struct leaf *) *leaf_bucket(const void *address)
{
    return &page_map.buckets[(uintptr_t)address / LEAF_BYTES % LEAF_BUCKETS];
}

/* Takes any address. */
static inline struct leaf *leaf_find(const void *address)
{
    /* Acquire, pairs with page_map_add(). */
    struct leaf *leaf = atomic_load_explicit(leaf_bucket(address), memory_order_acquire);
    while (leaf && unlikely((uintptr_t)address - (uintptr_t)leaf->start >= LEAF_BYTES))
        leaf = leaf->next_in_bucket;
    return leaf;
}

/* These need an address in the heap. */
static inline struct leaf *leaf_of(const void *address)
{
    struct leaf *leaf = leaf_find(address);
    if (!leaf)
        __builtin_unreachable();
    return leaf;
}

static inline size_t segment_number(const void *address)
{
    return (uintptr_t)address / SEGMENT_BYTES % SEGMENTS_PER_LEAF;
}

static inline struct segment *segment_of(const void *address)
{
    return &leaf_of(address)->segments[segment_number(address)];
}

static inline size_t page_number(const void *address)
{
    return (uintptr_t)address / PAGE_BYTES % PAGES_PER_SEGMENT;
}

static inline char *segment_start(const struct leaf *leaf, size_t number)
{
    /* As an integer, since the lowest leaf starts at NULL. */
    return (char *)((uintptr_t)leaf->start + number * SEGMENT_BYTES);
}

static inline struct run segments_run(const struct leaf *leaf, size_t first, size_t end)
{
    return (struct run){segment_start(leaf, first), (end - first) * PAGES_PER_SEGMENT};
}

static inline bool segment_is_mapped(const struct segment *segment)
{
    /* Acquire, pairs with address_space.c: a mapped segment has its table. */
    return atomic_load_explicit(&segment->is_mapped, memory_order_acquire);
}

/* Only a hint without the arena's lock. */
static inline bool segment_is_huge(const struct segment *segment)
{
    return atomic_load_explicit(&segment->is_huge, memory_order_relaxed);
}

/* For one who has taken pages there. Relaxed: it is set under the lock, before they were taken. */
static inline bool segment_awaits_request(const struct segment *segment)
{
    return atomic_load_explicit(&segment->awaits_request, memory_order_relaxed);
}

/* Takes any address; NULL unless it is in a mapped segment. */
static inline struct segment *segment_find(const void *address)
{
    struct leaf *leaf = leaf_find(address);
    struct segment *segment = leaf ? &leaf->segments[segment_number(address)] : NULL;
    return segment && segment_is_mapped(segment) ? segment : NULL;
}

#endif
