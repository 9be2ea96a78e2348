/*
 * A chain follows pointers within one region at once: depth first, and nearest object first. That
 * takes a list, or a graph that lies in the order of its allocation, through memory in sequence.
 */
#ifndef MARK_CHAIN_H
#define MARK_CHAIN_H

#include "mark/marker.h"

/* So many objects in chains earn a round that is one chain, with all its misses in turn. */
enum { ORDERLY_ROUND_COST = 64 };

/*
 * From one object of less than a page, when the work list has room for a round. The words that
 * leave the region follow the `count` that the round has picked. Returns the new count.
 */
size_t chain_follow(struct marker *marker, uintptr_t start, size_t count);

#endif
