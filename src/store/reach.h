/* Which blocks the roots lead to, by the collector's own marker. */
#ifndef STORE_REACH_H
#define STORE_REACH_H

#include "mark/map.h"
#include "store/table.h"

/*
 * Marks, and passes the result to `use`. A region's owner is its span. Allocated blocks that
 * nothing leads to are WHITE, and all others BLACK. One call runs at a time in a process.
 */
typedef void reach_user(const struct mark_map *map, void *context);
bool reach_find(const struct table *table, const char *path, reach_user *use, void *context);

#endif
