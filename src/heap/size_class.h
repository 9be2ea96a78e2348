/*
 * The sizes that blocks are cut into. Class 0 is none: it has no size and its bin no room.
 * The tables are zero until size_classes_start(), and constant after it.
 */
#ifndef HEAP_SIZE_CLASS_H
#define HEAP_SIZE_CLASS_H

#include "heap/geometry.h"

enum { CLASS_COUNT = 74, MAX_BLOCK_UNITS = 8 };

struct size_class {
    uint64_t multiplier; /* see item_table.h */
    uint32_t size;
    uint32_t reciprocal; /* offset * reciprocal >> 32 == offset / size, for an item's offset */
    uint32_t block_bytes;
    uint32_t capacity; /* items in a block */
};

extern INTERNAL struct size_class size_classes[CLASS_COUNT];

/* Holds a class times CLASS_SCALE, which is the offset of its bin. */
enum { CLASS_SCALE = 32 };
extern INTERNAL uint16_t scaled_class_by_size[MEDIUM_MAX / MIN_ALIGNMENT + 1];

void size_classes_start(void);

/* For a size up to MEDIUM_MAX. */
static inline size_t scaled_class_of(size_t size)
{
    return scaled_class_by_size[divide_up(size, MIN_ALIGNMENT)];
}

static inline size_t class_of(size_t size)
{
    return scaled_class_of(size) / CLASS_SCALE;
}

/* The first class that holds `size` and whose items are all aligned; both up to MEDIUM_MAX. */
size_t aligned_class_of(size_t size, size_t alignment);

static inline size_t class_size(size_t class_id)
{
    return size_classes[class_id].size;
}

/* Whether realloc leaves an item where it is: it fits, and a move would free too little. */
static inline bool item_suits(size_t item_size, size_t size)
{
    return size <= item_size && item_size - size < MIN_ALIGNMENT + item_size / 3;
}

/* An item that grows by a little is being appended to, and skips a class. The result suits. */
static inline size_t item_growth(size_t item_size, size_t size)
{
    return size > item_size ? max_size(size, min_size(item_size + item_size / 4, MEDIUM_MAX))
                            : size;
}

#endif
