/* Finds what a pointer from the program names, exactly, and stops the program if it is misuse. */
#ifndef HEAP_IDENTIFY_H
#define HEAP_IDENTIFY_H

#include "heap/large.h"

struct allocation {
    size_t class_id; /* 0 for a large one */
    struct large large;
    enum block_kind kind;
    bool is_among_holes; /* an item whose block has no use for more cached items */
};

/* With no lock held. `pointer` is not NULL. */
struct allocation identify(const void *pointer, enum heap_call call);

static inline size_t allocation_bytes(struct allocation allocation)
{
    return allocation.class_id ? class_size(allocation.class_id) : allocation.large.bytes;
}

/* With no lock held. True too if the item's block has gone. */
bool item_is_free_in_block(const void *item);

/* Takes any value. */
bool heap_owns(const void *address);

#endif
