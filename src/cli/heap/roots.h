/* Finds and names what points into the heap from outside it. */
#ifndef CLI_HEAP_ROOTS_H
#define CLI_HEAP_ROOTS_H

#include "cli/heap/graph.h"

/* For a graph whose blocks have been read. Returns the bytes that it has searched in anonymous
 * mappings. */
size_t graph_read_roots(struct graph *graph, const struct loaded_files *files);

#endif
