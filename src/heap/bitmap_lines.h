/*
 * Room for blocks' bitmaps. A range's blocks share the cache lines of its table, lowest first, so
 * that the table's untouched end costs no memory. Needs no lock.
 *
 *   L1  A bitmap of several words has one, two or four lines, aligned to their number, and their
 *       bits are set in `lines_taken`. There are four lines for each unit, so room never runs out.
 */
#ifndef HEAP_BITMAP_LINES_H
#define HEAP_BITMAP_LINES_H

#include "heap/span.h"

uint64_t *bitmap_lines_take(struct range *range, size_t words);
void bitmap_lines_give(struct range *range, const uint64_t *bitmap, size_t words);

/* Whether L1 holds for this bitmap. */
bool bitmap_lines_are_taken(const struct range *range, const uint64_t *bitmap, size_t words);

#endif
