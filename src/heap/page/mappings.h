/*
 * The largest allocations, each a mapping of its own, which mremap resizes without a copy.
 *
 * mremap may put one anywhere, and cannot be undone if a table for that address is then not to be
 * had. So they are kept in one sorted array; there are few, each being megabytes.
 *
 *   D1  The array is sorted by address, and its mappings do not overlap.
 */
#ifndef HEAP_PAGE_MAPPINGS_H
#define HEAP_PAGE_MAPPINGS_H

#include "heap/page/span.h"
#include "os/lock.h"

struct mapping {
    char *start; /* NULL for none */
    size_t bytes;
    enum block_kind kind;
    bool is_huge, is_for_keeping;
    uint8_t alterations;       /* see slab/alterations.h */
    struct thread_heap *owner; /* a private heap, or NULL */
};

struct mapping_table {
    struct mapping *array;
    size_t count, array_bytes;
    size_t away; /* mappings that are being resized, and keep their room */
};

/* Other modules read the table only while the heap is frozen. */
extern INTERNAL struct lock mappings_lock;
extern INTERNAL struct mapping_table mapping_table;

/* These five make system calls, and so need the outer lock and no other. */

/* Zeroed. Both return a mapping with no start when out of memory, and change nothing then. */
struct mapping mapping_create(size_t size, size_t alignment, enum block_kind kind, bool is_huge);
struct mapping mapping_resize(char *start, size_t size, bool is_huge, bool may_move);

/*
 * For a program that has us keep all memory. It comes from the arenas' dirty segments if it can,
 * and goes back there unless it has been resized.
 */
struct mapping mapping_create_for_keeping(size_t size, size_t alignment, enum block_kind kind,
                                          bool is_huge, bool is_zeroed);

/* Of malloc's kind. It begins with these whole segments of the caller's, which leave their arena.
 */
struct mapping mapping_create_from(struct run run, size_t size);

/* Returns its length; 0 if no mapping starts there. */
size_t mapping_destroy(char *start);

/*
 * Replaces those of `taken` with `given`, and returns the mapping's pages. It takes any address,
 * and never sleeps. If it would have to, it returns none, and all mappings change for good: they
 * get `given`, and then lose `taken`.
 */
struct run mapping_change_alterations(const void *address, unsigned given, unsigned taken);

void mapping_set_alterations(const char *start, unsigned alterations);
void mapping_set_owner(const char *start, struct thread_heap *owner);

/* The owner's first mapping above `address`. */
struct mapping mapping_next_of(const struct thread_heap *owner, const void *address);

/* The mapping that contains `address`, which may be any value. */
struct mapping mapping_find(const void *address);

#endif
