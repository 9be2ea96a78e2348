/* Where a block's red zones lie, within the larger block that it has from the heap. */
#ifndef CHECK_ZONE_LAYOUT_H
#define CHECK_ZONE_LAYOUT_H

#include "check/records.h"
#include "heap/base/geometry.h"
#include "os/extent.h"
#include "os/process.h"

#define WIDEST_ZONE (2 * KIB)

/* The zones are from `before` to `start`, and from `end` to `after`. */
struct layout {
    char *before, *start, *end, *after;
};

static inline size_t zone_bytes(size_t size)
{
    return size <= 8 * MIN_ALIGNMENT ? MIN_ALIGNMENT
                                     : min_size(power_of_two_above(size / 8), WIDEST_ZONE);
}

/* With the next block's first zone, the least of these keeps C1. */
static inline size_t bytes_to_zones_end(size_t size)
{
    return max_size(align_up(size, MIN_ALIGNMENT) + zone_bytes(size), RECORD_GRAIN - MIN_ALIGNMENT);
}

static ALWAYS_INLINE struct layout layout_of(const void *block, size_t size)
{
    char *start = (char *)block;
    size_t zone = zone_bytes(size);
    return (struct layout){start - zone, start, start + size, start + bytes_to_zones_end(size)};
}

static inline char *heap_block_of(const void *block, const struct record *record)
{
    return (char *)block - ((size_t)1 << record->lead_bits);
}

static inline bool was_aligned_to_page(const struct record *record)
{
    return unlikely(record->lead_bits >= lowest_bit(PAGE_BYTES)) &&
           record->lead_bits >= lowest_bit(os_page_size());
}

static inline struct extent whole_pages_of(struct layout layout)
{
    uintptr_t start = align_up((uintptr_t)layout.start, os_page_size());
    return (struct extent){start,
                           max_size(start, align_down((uintptr_t)layout.end, os_page_size()))};
}

#endif
