/*
 * Marks all that can be reached in a heap that stands still, on several workers at once.
 *
 * Nothing here allocates, locks or recurses. If a work list cannot grow, objects wait as GREY in
 * the map, and marking ends all the same.
 */
#ifndef MARK_MARKING_H
#define MARK_MARKING_H

#include "mark/map.h"
#include "mark/reader.h"
#include "mark/workers.h"

struct mark_counts {
    size_t steals;    /* times that a marker took work from another */
    size_t stalls;    /* times that one had no work while another had */
    size_t shortcuts; /* stretches of lists that were skipped over, to be marked side by side */
    size_t overflows; /* searches for GREY objects after a work list was full */
};

struct marking {
    const struct mark_map *map;
    const struct reader *reader;
    const struct workers *workers;
    size_t most_work;          /* entries in a work list; 0 for as many as memory allows */
    struct mark_counts counts; /* each call adds to them */
    struct scratch memory;
};

/* Makes room for this many workers. It is the only call here that uses scratch memory. */
bool marking_prepare(struct marking *marking, size_t workers);

/* Each makes BLACK what it can reach through objects that were not. False if a worker was lost. */
bool mark_from_roots(struct marking *marking, const struct extent *roots, size_t count);
bool mark_from_grey(struct marking *marking);

#endif
