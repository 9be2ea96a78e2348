/*
 * The tables that lead from any address to what the heap knows of it, in constant time.
 *
 * Zones and their tables are never freed, so a lookup needs no lock. Changes are made under
 * pages_lock, except to the roles and descriptors of spans, which belong to the span's holder.
 */
#ifndef HEAP_ZONE_H
#define HEAP_ZONE_H

#include <stdatomic.h>

#include "heap/geometry.h"
#include "heap/run_index.h"

struct span_table;

/* Cache lines that hold a bit for each item of a range full of the smallest. */
enum { LINES_PER_RANGE = RANGE_BYTES / MIN_ALIGNMENT / 8 / CACHE_LINE };

struct range {
    /* What every lookup reads is kept off the lines that the page heap writes. */
    _Alignas(CACHE_LINE) _Atomic uint8_t roles[UNITS_PER_RANGE]; /* see span.h */
    struct span_table *table; /* const from the range's first mapping on */
    _Atomic bool is_mapped;

    _Alignas(CACHE_LINE) struct bitset free;
    struct bitset dirty; /* the free pages that may be resident or hold data */
    struct bitset blank; /* the dirty pages that are still zero: the unused rest of a huge page */
    uint16_t free_count, dirty_count;
    _Atomic bool may_be_huge; /* huge pages were asked for, and no purge has come since */
    _Atomic uint64_t lines_taken[LINES_PER_RANGE / 64];
};

struct zone {
    char *start;                           /* const */
    _Atomic(struct zone *) next_in_bucket; /* const */
    struct zone *next, *previous;          /* in order of creation */
    _Atomic(_Atomic uint64_t *) shadow;    /* for a mode to use */

    _Alignas(CACHE_LINE) struct bitset taken; /* ranges that we mapped, or cannot */
    struct bitset with_dirty;                 /* ranges that have a dirty page */
    struct bitset all_free;                   /* ranges whose pages are all free */
    struct run_index free_index, dirty_index;
    struct range ranges[RANGES_PER_ZONE];
};

enum { ZONE_BUCKETS = 256 };

struct zones {
    struct zone *first, *last;
    _Atomic(struct zone *) buckets[ZONE_BUCKETS];
};

extern INTERNAL struct zones zones;

/* NULL when out of memory. All of a new zone's ranges are `taken`. */
struct zone *zone_create(const void *address);

static inline _Atomic(struct zone *) *zone_bucket(const void *address)
{
    return &zones.buckets[(uintptr_t)address / ZONE_BYTES % ZONE_BUCKETS];
}

/* Takes any address. */
static inline struct zone *zone_find(const void *address)
{
    /* Acquire, pairs with zone_create(). */
    struct zone *zone = atomic_load_explicit(zone_bucket(address), memory_order_acquire);
    while (zone && unlikely((uintptr_t)address - (uintptr_t)zone->start >= ZONE_BYTES))
        zone = atomic_load_explicit(&zone->next_in_bucket, memory_order_relaxed);
    return zone;
}

/* These need an address in the heap. */
static inline struct zone *zone_of(const void *address)
{
    struct zone *zone = zone_find(address);
    if (!zone)
        __builtin_unreachable();
    return zone;
}

static inline size_t range_number(const void *address)
{
    return (uintptr_t)address / RANGE_BYTES % RANGES_PER_ZONE;
}

static inline struct range *range_of(const void *address)
{
    return &zone_of(address)->ranges[range_number(address)];
}

static inline size_t page_number(const void *address)
{
    return (uintptr_t)address / PAGE_BYTES % PAGES_PER_RANGE;
}

static inline char *range_start(const struct zone *zone, size_t number)
{
    /* As an integer, since the lowest zone starts at NULL. */
    return (char *)((uintptr_t)zone->start + number * RANGE_BYTES);
}

static inline bool range_is_mapped(const struct range *range)
{
    /* Acquire, pairs with address_space.c: a mapped range has its table. */
    return atomic_load_explicit(&range->is_mapped, memory_order_acquire);
}

/* Only a hint without pages_lock. */
static inline bool range_may_be_huge(const struct range *range)
{
    return atomic_load_explicit(&range->may_be_huge, memory_order_relaxed);
}

/* Takes any address; NULL unless it is in a mapped range. */
static inline struct range *range_find(const void *address)
{
    struct zone *zone = zone_find(address);
    struct range *range = zone ? &zone->ranges[range_number(address)] : NULL;
    return range && range_is_mapped(range) ? range : NULL;
}

#endif
