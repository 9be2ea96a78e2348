/*
 * The heap as a graph. Its nodes are the blocks, by their numbers, and after them the roots.
 *
 * Roots come in ranks, from the most lasting down. A block belongs to the first rank that reaches
 * it, so that a passing or stale word on a stack takes nothing away from the global that owns it.
 */
#ifndef CLI_HEAP_GRAPH_H
#define CLI_HEAP_GRAPH_H

#include "cli/heap/blocks.h"
#include "cli/heap/types.h"

enum rank {
    RANK_GLOBAL,
    RANK_THREAD_LOCAL,
    RANK_STACK,
    RANK_REGISTER,
    RANK_MAPPING,
    RANK_PRIVATE_HEAP,
    RANK_COUNT
};

struct root {
    const char *name;
    enum rank rank;
    uint32_t *targets;
    size_t count;
};

/* An edge, by its number in its node, that may be only the end of a buffer. See ends.h. */
struct end {
    uint32_t node, edge, target;
};

struct graph {
    struct blocks blocks;
    struct types types;
    uint32_t *block_types;
    uint16_t *block_bytes; /* 0 where they do not fit */
    uint32_t *first_edges; /* of each block, and one more */
    uint32_t *targets;
    size_t edge_count;
    struct root *roots; /* by rank */
    size_t root_count;
    struct end *ends;
    size_t end_count;
};

struct edges {
    const uint32_t *next, *end;
};

/* All but the roots. No block has an edge to itself. */
void graph_read_blocks(struct graph *graph, const struct image *image);

void graph_note_end(struct graph *graph, uint32_t node, size_t edge);

static inline size_t graph_nodes(const struct graph *graph)
{
    return graph->blocks.count + graph->root_count;
}

static inline size_t bytes_of(const struct graph *graph, uint32_t block)
{
    return graph->block_bytes[block] ?: region_of(&graph->blocks, block)->block_bytes;
}

static inline struct edges edges_of(const struct graph *graph, uint32_t node)
{
    if (node < graph->blocks.count)
        return (struct edges){graph->targets + graph->first_edges[node],
                              graph->targets + graph->first_edges[node + 1]};
    const struct root *root = &graph->roots[node - graph->blocks.count];
    return (struct edges){root->targets, root->targets + root->count};
}

#endif
