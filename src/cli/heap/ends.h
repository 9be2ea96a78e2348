/*
 * In `plain`, the end of a buffer that fills its block is the start of the next block. A vector
 * keeps such an address, and would seem to hold its neighbour. Other records can look like a
 * vector, so such a word still counts if that block has no other owner.
 */
#ifndef CLI_HEAP_ENDS_H
#define CLI_HEAP_ENDS_H

#include "cli/heap/graph.h"

/* When all edges are known: removes those that need not count. */
void ends_remove(struct graph *graph);

#endif
