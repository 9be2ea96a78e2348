/*
 * An arena is the page heap of a few neighbouring CPUs. It owns whole leaves, and so whole huge
 * pages, and a freed run goes back to the arena of its address.
 *
 * No system call is made under its lock, and no thread holds the locks of two arenas.
 */
#ifndef HEAP_PAGE_ARENA_H
#define HEAP_PAGE_ARENA_H

#include "heap/page/page_map.h"

enum { ARENAS_PER_NODE = 8, ARENA_COUNT = 8 * ARENAS_PER_NODE };

struct arena {
    _Alignas(CACHE_LINE) struct lock lock;
    struct leaf *first_leaf; /* and the others in order of creation */

    /* The last huge page that was begun; its rest is next in line. */
    const struct segment *frontier;
};

extern INTERNAL struct arena arenas[ARENA_COUNT];

/* A bit for each arena that has a leaf. */
extern INTERNAL _Atomic size_t arenas_in_use;

/* See private_arena.h. */
static inline bool arena_is_private(const struct arena *arena)
{
    return (uintptr_t)arena - (uintptr_t)arenas >= sizeof arenas;
}

/* Only tests change it, so that few CPUs use many arenas. */
extern INTERNAL struct arena_grain {
    size_t cpus, footprint_bytes;
} arena_grain;

/* For the calling thread's next pages. */
struct arena *arena_current(void);

/* With no lock held. Makes a leaf for the arena, unless the address has one; NULL without memory.
 */
struct leaf *arena_cover(struct arena *arena, const void *address, bool is_vacant_from_there);

#endif
