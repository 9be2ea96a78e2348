/* Stretches of addresses, and lists of them in scratch memory. */
#ifndef OS_EXTENT_H
#define OS_EXTENT_H

#include "os/scratch.h"

struct extent {
    uintptr_t start, end;
};

typedef void extent_visitor(struct extent extent, void *context);

static inline struct extent extent_at(const void *start, size_t bytes)
{
    return (struct extent){(uintptr_t)start, (uintptr_t)start + bytes};
}

static inline size_t extent_bytes(struct extent extent)
{
    return extent.end - extent.start;
}

struct extent_list {
    struct scratch memory;
    size_t count;
    bool is_short; /* an addition failed for lack of memory */
};

static inline struct extent *extent_list_array(const struct extent_list *list)
{
    return list->memory.start;
}

void extent_list_clear(struct extent_list *list);

/* A visitor that adds to the list in `context`. */
void extent_list_add(struct extent extent, void *context);

/* Adds every area of scratch memory. */
void extent_list_add_scratch(struct extent_list *list);

/* Sorts the list, and joins extents that touch. */
void extent_list_merge(struct extent_list *list);

/* For a merged list. */
bool extent_list_covers(const struct extent_list *list, uintptr_t address);

/* Visits the parts of `extent` that a merged list does not cover. */
void extent_each_outside(struct extent extent, const struct extent_list *list,
                         extent_visitor *visit, void *context);

#endif
