/* Walks the graph depth first, with a stack that grows, since a list makes it as deep as it is
 * long. */
#ifndef CLI_HEAP_WALK_H
#define CLI_HEAP_WALK_H

#include "cli/heap/graph.h"

struct walk {
    const struct graph *graph;
    /* For each edge. It returns whether to go there, which it may do only once for a node. */
    bool (*enter)(uint32_t from, uint32_t to, void *context);
    void (*leave)(uint32_t node, void *context); /* may be NULL */
    void *context;
    const uint32_t *entered; /* by node, and 0 until it is. With NULL the walk is only slower */
    struct step *steps;      /* walk.c's. The caller frees them */
    size_t pause;            /* walk.c's: the edges to follow before it looks ahead again */
};

/* From a node that the caller has entered. */
void walk_from(struct walk *walk, uint32_t start);

#endif
