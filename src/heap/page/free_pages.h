/*
 * The record of which pages are free, and which of those are dirty. Under their arena's lock.
 *
 *   F1  Only mapped pages are free, and only free pages are dirty.
 *   F2  A free page that is not dirty is clean: it reads as zero and is not resident.
 *   F3  Every count, grade and index agrees with the segments' page sets. A segment that a purge
 *       could not improve may lack its grades until it next changes.
 */
#ifndef HEAP_PAGE_FREE_PAGES_H
#define HEAP_PAGE_FREE_PAGES_H

#include "heap/page/arena.h"

enum page_state { PAGES_FREE, PAGES_DIRTY };

void free_pages_add(struct run run, bool are_dirty);

/* Returns how many of them were dirty. */
size_t free_pages_remove(struct run run);

/* Those two grade their segments. This is for one whose request for a huge page has changed. */
void free_pages_grade(struct leaf *leaf, size_t number);

/* How many pages in `state` follow one another from `start` on in its leaf, up to `most`. */
size_t free_pages_at(const char *start, enum page_state state, size_t most);

/* From the first dirty page of a free run to the last. */
struct run free_pages_dirty_part(struct run run);

/* The lowest run in that state, or NULL. An alignment of 0 asks for slices; see run_index.h. */
char *free_pages_find(const struct arena *arena, enum page_state state, size_t pages,
                      size_t alignment);

static inline bool segment_is_clean(const struct segment *segment)
{
    return segment->free_count == PAGES_PER_SEGMENT && segment->dirty_count == 0;
}

bool free_pages_index_is_sound(struct leaf *leaf);

#endif
