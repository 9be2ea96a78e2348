/*
 * The heap's measures, each a multiple of the one before and aligned to its own size.
 *
 *   page     the grain of large spans; the kernel's pages may be bigger
 *   slice    the grain of slabs
 *   segment  one huge page, and the grain in which addresses are mapped
 *   leaf     the addresses that one leaf of the page map describes; no span leaves its leaf
 */
#ifndef HEAP_BASE_GEOMETRY_H
#define HEAP_BASE_GEOMETRY_H

#include "os/assertion.h"

#define PAGE_BYTES (4 * KIB)
#define SLICE_BYTES (32 * KIB)
#define SEGMENT_BYTES (2 * MIB)
#define LEAF_BYTES (1024 * MIB)

#define PAGES_PER_SLICE (SLICE_BYTES / PAGE_BYTES)
#define PAGES_PER_SEGMENT (SEGMENT_BYTES / PAGE_BYTES)
#define SLICES_PER_SEGMENT (SEGMENT_BYTES / SLICE_BYTES)
#define PAGES_PER_MIB (MIB / PAGE_BYTES)
#define SEGMENTS_PER_LEAF (LEAF_BYTES / SEGMENT_BYTES)

/* Every block is aligned to this, and none is smaller. */
#define MIN_ALIGNMENT ((size_t)16)

/* A block that is found by its address ends in this spare byte: one past its end is still in it. */
#define PADDING ((size_t)1)

/* The largest size of each tier. Anything above the last has a mapping of its own. */
#define MINI_MAX ((size_t)256)
#define SMALL_MAX (2 * KIB)
#define MEDIUM_MAX (32 * KIB)
#define SPAN_MAX (512 * MIB)

/* From this size on, a block may have a mapping too, as it always does on glibc. */
#define SMALLEST_MAPPING (32 * MIB + 1)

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
