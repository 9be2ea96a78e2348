/*
 * The blocks that a program holds, read from the heap's tables in its image, and numbered in the
 * order of their addresses.
 *
 * A slot is the place for a block, in use or not. Slots are numbered in that order too.
 */
#ifndef CLI_HEAP_BLOCKS_H
#define CLI_HEAP_BLOCKS_H

#include "cli/heap/image.h"

#define NO_BLOCK UINT32_MAX

/* A slab or a large block. */
struct region {
    struct extent extent;
    size_t block_bytes;
    size_t first_slot;
    bool is_leaf, is_private; /* it has no pointers; it is a private heap's */
    bool is_uncollectable;    /* libgc's kind that is a root */
};

struct blocks {
    struct region *regions;
    size_t region_count;
    uint32_t *guesses; /* the region last found, by a slice's number modulo `guess_count` */
    size_t guess_count;
    struct extent reach; /* of all regions */
    uint64_t *live;      /* a bit for each slot */
    uint32_t *ranks;     /* for each word of those, how many blocks come before */
    uint32_t count;
    bool is_damaged; /* some tables made no sense, and their blocks are left out */
};

struct blocks blocks_find(const struct image *image);

enum { LOOKUP_BATCH = 128 };

/* The block that contains each of up to LOOKUP_BATCH addresses, or NO_BLOCK. */
void blocks_at(const struct blocks *blocks, const uintptr_t *addresses, size_t count,
               uint32_t *found);

/* The number of the region's first block, or of the next region's if it has none. */
uint32_t region_first_block(const struct blocks *blocks, const struct region *region);

/* By a binary search. */
const struct region *region_of(const struct blocks *blocks, uint32_t block);

static inline size_t region_slots(const struct region *region)
{
    return extent_bytes(region->extent) / region->block_bytes;
}

#endif
