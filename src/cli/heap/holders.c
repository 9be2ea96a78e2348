#include "cli/heap/holders.h"

#include <stdlib.h>

#include "cli/heap/groups.h"
#include "cli/support.h"

#define SOUGHT UINT32_MAX

static const char *const rank_names[RANK_COUNT] = {"global",   "thread-local", "stack",
                                                   "register", "mapping",      "private heap"};

/* A node costs three cache misses in turn, so later ones are taken through them in steps. */
static ALWAYS_INLINE void prefetch_queue(const struct graph *graph, const uint32_t *nearest,
                                         const uint32_t *next, const uint32_t *end)
{
    enum { FIRST_STEP = 24, SECOND_STEP = 16, THIRD_STEP = 8 };
    if (end - next <= FIRST_STEP)
        return;
    __builtin_prefetch(&graph->first_edges[next[FIRST_STEP]]);
    __builtin_prefetch(edges_of(graph, next[SECOND_STEP]).next);
    for (struct edges edges = edges_of(graph, next[THIRD_STEP]); edges.next < edges.end;
         edges.next++)
        __builtin_prefetch(&nearest[*edges.next]);
}

/* Marks the blocks that the roots of one rank share, and returns their count. */
static size_t seek_shared(const struct graph *graph, const struct dominators *dominators,
                          uint32_t *nearest, uint32_t first_root, uint32_t end_root)
{
    uint32_t end =
        end_root < graph_nodes(graph) ? dominators->positions[end_root] : dominators->count;
    size_t count = 0;
    for (uint32_t position = dominators->positions[first_root]; position < end; position++)
        if (dominators->immediate[position] == 0 &&
            dominators->nodes[position] < graph->blocks.count) {
            nearest[dominators->nodes[position]] = SOUGHT;
            count++;
        }
    return count;
}

/*
 * Breadth first from the roots in the queue. It may stray among the blocks of an earlier rank, but
 * those lead to none that is sought.
 */
static void find_sought(const struct graph *graph, uint32_t *nearest, const uint32_t *next,
                        uint32_t *end, size_t sought)
{
    for (; sought > 0; next++) {
        prefetch_queue(graph, nearest, next, end);
        for (struct edges edges = edges_of(graph, *next); edges.next < edges.end; edges.next++) {
            uint32_t known = nearest[*edges.next];
            sought -= known == SOUGHT;
            if (known == 0 || known == SOUGHT)
                nearest[ *end++ = *edges.next] = nearest[*next];
        }
    }
}

/* By node, for the shared blocks. No root's node is 0 if there is any block. */
static uint32_t *nearest_roots(const struct graph *graph, const struct dominators *dominators)
{
    uint32_t *nearest = allocate(graph_nodes(graph), sizeof *nearest);
    uint32_t *queue = allocate(graph_nodes(graph), sizeof *queue), *end = queue;
    for (uint32_t i = 0; i < graph->root_count; i++) {
        uint32_t root = *end++ = graph->blocks.count + i;
        nearest[root] = root;
        if (i + 1 < graph->root_count && graph->roots[i + 1].rank == graph->roots[i].rank)
            continue;
        size_t sought = seek_shared(graph, dominators, nearest, queue[0], root + 1);
        find_sought(graph, nearest, queue, end, sought);
        end = queue;
    }
    free(queue);
    return nearest;
}

json_t *holders_as_json(const struct graph *graph, const struct dominators *dominators)
{
    struct groups groups = {.graph = graph};
    uint32_t *nearest = nearest_roots(graph, dominators);
    uint32_t *by_position = allocate(dominators->count, sizeof *by_position);
    for (size_t i = 0; i < 2 * graph->root_count; i++)
        groups_add_top(&groups,
                       json_pack("{ss ss sb}", "name", graph->roots[i / 2].name, "root",
                                 rank_names[graph->roots[i / 2].rank], "shared", i % 2 == 1));
    for (uint32_t position = 1; position < dominators->count; position++) {
        uint32_t node = dominators->nodes[position], above = dominators->immediate[position];
        uint32_t ahead = dominators->nodes[min_size(position + 48, dominators->count - 1)];
        __builtin_prefetch(&graph->block_types[ahead]);
        __builtin_prefetch(&graph->block_bytes[ahead]);
        /* Each root has two groups: its own, and that of what it shares. */
        uint32_t parent =
            above ? by_position[above] : 2 * (nearest[node] - graph->blocks.count) + 1;
        by_position[position] =
            node < graph->blocks.count ? groups_add_block(&groups, parent, node) : parent - 1;
    }
    free(by_position);
    free(nearest);
    return groups_as_json(&groups);
}
