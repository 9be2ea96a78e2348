/*
 * Maps and unmaps segments, with no arena's lock held.
 *
 * Nothing is reserved ahead, since reservations count against RLIMIT_AS and mlockall's limit.
 * The heap starts well below the kernel's other mappings and asks for the addresses after its own,
 * so it is normally one mapping. Where a wish is refused, it takes the address that it is given.
 */
#ifndef HEAP_PAGE_ADDRESS_SPACE_H
#define HEAP_PAGE_ADDRESS_SPACE_H

#include "heap/page/arena.h"

/* The heap may lie anywhere, but its ends are never further apart; block_table.h relies on that. */
#define MAX_HEAP_EXTENT ((uintptr_t)1 << 47)

/*
 * Adds at least this many consecutive clean pages, which a leaf's edge may cut in two. Returns the
 * arena that got them, which is another only if the kernel chose their place; or NULL.
 */
struct arena *address_space_grow(struct arena *arena, size_t pages);

/* The same, if the addresses from `wish` on are vacant as far as we know; it is in a leaf. */
struct arena *address_space_grow_at(char *wish, size_t pages);

/* For segments that the caller has taken out of the free set. */
bool address_space_shrink(struct leaf *leaf, size_t first, size_t end);

/* Whole segments that the caller holds become the start of a longer mapping, or else stay: NULL. */
char *address_space_remap(struct run run, size_t bytes);

/* A direct mapping's whole segments become dirty pages. If that fails, they are unmapped. */
void address_space_adopt(struct run run, bool is_huge);

/* The other way: returns dirty segments that are no longer an arena's, or NULL. Both sizes are
 * whole segments. */
char *address_space_cede(size_t bytes, size_t alignment);

#endif
