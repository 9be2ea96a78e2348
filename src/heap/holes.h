/* Purges the free pages around a block's survivors. Under the block's owner's lock. */
#ifndef HEAP_HOLES_H
#define HEAP_HOLES_H

#include "heap/block.h"

/* A bit for each page that no used item overlaps. */
uint64_t holes_possible(const struct span *block);

/* Each returns how many pages changed state. */
size_t holes_make(struct span *block);
size_t holes_fill(struct span *block);   /* before items are taken from the block */
size_t holes_forget(struct span *block); /* before the block is destroyed */

#endif
