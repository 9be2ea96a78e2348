/*
 * The heap's measures, each a multiple of the one before and aligned to its own size.
 *
 *   page   the grain of large spans; the kernel's pages may be bigger
 *   unit   the grain of blocks
 *   range  one huge page, and the grain in which addresses are mapped
 *   zone   the addresses that one table of ranges describes; no span leaves its zone
 */
#ifndef HEAP_GEOMETRY_H
#define HEAP_GEOMETRY_H

#include "os/compiler.h"

#define PAGE_BYTES (4 * KIB)
#define UNIT_BYTES (32 * KIB)
#define RANGE_BYTES (2 * MIB)
#define ZONE_BYTES (1024 * MIB)

#define PAGES_PER_UNIT (UNIT_BYTES / PAGE_BYTES)
#define PAGES_PER_RANGE (RANGE_BYTES / PAGE_BYTES)
#define UNITS_PER_RANGE (RANGE_BYTES / UNIT_BYTES)
#define RANGES_PER_ZONE (ZONE_BYTES / RANGE_BYTES)

/* Every block is aligned to this, and no item is smaller. */
#define MIN_ALIGNMENT ((size_t)16)

/* A block that is found by its address ends in this spare byte: one past its end is still in it. */
#define PADDING ((size_t)1)

/* The largest size of each tier. Anything above the last has a mapping of its own. */
#define MINI_MAX ((size_t)256)
#define SMALL_MAX (2 * KIB)
#define MEDIUM_MAX (32 * KIB)
#define SPAN_MAX (32 * MIB)

/* Consecutive pages. */
struct run {
    char *start;
    size_t pages;
};

static inline size_t run_bytes(struct run run)
{
    return run.pages * PAGE_BYTES;
}

static inline char *run_end(struct run run)
{
    return run.start + run_bytes(run);
}

static inline size_t pages_for(size_t bytes)
{
    return divide_up(bytes, PAGE_BYTES);
}

#endif
