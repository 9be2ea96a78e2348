/*
 * The sizes that slabs are cut into. Class 0 is none: it has no size and its bin no room.
 * The compiler fills the tables, so that no process has to at its start.
 */
#ifndef HEAP_BASE_SIZE_CLASS_H
#define HEAP_BASE_SIZE_CLASS_H

#include "heap/base/geometry.h"

enum { CLASS_COUNT = 74, MAX_SLAB_SLICES = 8 };

struct size_class {
    uint64_t multiplier; /* see block_table.h */
    uint32_t size;
    uint32_t reciprocal; /* offset * reciprocal >> 32 == offset / size, for a block's offset */
    uint32_t slab_bytes;
    uint32_t capacity; /* blocks in a slab */
};

extern INTERNAL const struct size_class size_classes[CLASS_COUNT];

/* Holds a class times CLASS_SCALE, which is the offset of its bin; 0 above MEDIUM_MAX. */
enum { CLASS_SCALE = 32 };
#define LARGEST_LOOKED_UP MIB
extern INTERNAL const uint16_t scaled_class_by_size[LARGEST_LOOKED_UP / MIN_ALIGNMENT + 1];

/* For a size up to LARGEST_LOOKED_UP. */
static inline size_t scaled_class_of(size_t size)
{
    return scaled_class_by_size[divide_up(size, MIN_ALIGNMENT)];
}

static inline size_t class_of(size_t size)
{
    return scaled_class_of(size) / CLASS_SCALE;
}

/* The first class that holds `size` and whose blocks are all aligned; both up to MEDIUM_MAX. */
size_t aligned_class_of(size_t size, size_t alignment);

static inline size_t class_size(size_t class_id)
{
    return size_classes[class_id].size;
}

/* Whether realloc leaves a block where it is: it fits, and a move would free too little. */
static inline bool block_suits(size_t block_size, size_t size)
{
    return size <= block_size && block_size - size < MIN_ALIGNMENT + block_size / 3;
}

/* A block that grows by a little is being appended to, and skips a class. The result suits. */
static inline size_t block_growth(size_t block_size, size_t size)
{
    return size > block_size ? max_size(size, min_size(block_size + block_size / 4, MEDIUM_MAX))
                             : size;
}

#endif
