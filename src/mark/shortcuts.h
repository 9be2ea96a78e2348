/*
 * Breaks up a long, scattered list, on which a marker waits for one cache miss at a time.
 *
 * Every 512th object of the list's size is a station. All markers walk the link field from every
 * station to the next, many walks at once, whether the stations are reachable or not. The real list
 * is then followed from station to station, and those become work that can overlap. Each hop stands
 * for a real path of WHITE objects, so nothing is marked that would not have been.
 */
#ifndef MARK_SHORTCUTS_H
#define MARK_SHORTCUTS_H

#include "mark/marker.h"

/* The walks for one shape of list. Zero is none. */
struct shortcuts {
    const struct mark_map *map;
    size_t object_bytes, link_offset;
    uintptr_t *next; /* by station: the station that its walk came to, or 0 */
    size_t next_bytes;
    struct dealer stations;
};

/*
 * By worker 0 between rounds. If a list starts at `head`, its stations go on the marker's work
 * list. Only the first shape of list is served. False if a worker was lost.
 */
bool shortcuts_take(struct shortcuts *shortcuts, struct marker *marker, struct work head);

void shortcuts_close(struct shortcuts *shortcuts);

#endif
