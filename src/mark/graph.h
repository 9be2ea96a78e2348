/*
 * The shape of a heap's graph, and the limit that it sets on parallel marking (F. Siebert, "Limits
 * of Parallel Marking Garbage Collection", ISMM 2008).
 *
 * An object's depth is the length of its shortest path from the roots. Whenever a marker stalls,
 * all objects of one more depth are done, so p markers stall at most (p - 1) * depth times.
 */
#ifndef MARK_GRAPH_H
#define MARK_GRAPH_H

#include "mark/map.h"
#include "mark/reader.h"

struct graph_shape {
    size_t objects; /* those that can be reached */
    size_t depth;   /* the greatest; an object that a root names has 1 */
};

/* Marks breadth first, alone and without prefetching. False when out of memory. */
bool graph_measure(const struct mark_map *map, const struct reader *reader,
                   const struct extent *roots, size_t count, struct graph_shape *shape);

/* The most steps, one after another, that marking takes. */
static inline double graph_worst_steps(struct graph_shape shape, size_t markers)
{
    return ((double)shape.objects + (double)(markers - 1) * (double)shape.depth) / (double)markers;
}

static inline double graph_worst_speedup(struct graph_shape shape, size_t markers)
{
    return shape.objects > 0 ? (double)shape.objects / graph_worst_steps(shape, markers) : 1;
}

#endif
