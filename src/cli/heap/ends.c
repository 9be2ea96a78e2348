#include "cli/heap/ends.h"

#include <stdlib.h>

#include "cli/support.h"
#include "os/bits.h"

static uint32_t *place_of(const struct graph *graph, const struct end *end)
{
    return (uint32_t *)edges_of(graph, end->node).next + end->edge;
}

static uint64_t *find_targets(const struct graph *graph)
{
    uint64_t *is_target = allocate(graph->blocks.count / 64 + 1, sizeof *is_target);
    for (size_t node = 0; node < graph_nodes(graph); node++)
        for (struct edges edges = edges_of(graph, node); edges.next < edges.end; edges.next++)
            if (*edges.next != NO_BLOCK)
                bits_put(is_target, *edges.next, true);
    return is_target;
}

/* Returns how many it has copied. */
static size_t copy_without_gaps(uint32_t *to, struct edges edges)
{
    size_t count = 0;
    for (; edges.next < edges.end; edges.next++)
        if (*edges.next != NO_BLOCK)
            to[count++] = *edges.next;
    return count;
}

static void close_gaps(struct graph *graph)
{
    graph->edge_count = 0;
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        struct edges edges = edges_of(graph, block);
        graph->first_edges[block] = (uint32_t)graph->edge_count;
        graph->edge_count += copy_without_gaps(graph->targets + graph->edge_count, edges);
    }
    graph->first_edges[graph->blocks.count] = (uint32_t)graph->edge_count;
    for (size_t i = 0; i < graph->root_count; i++)
        graph->roots[i].count =
            copy_without_gaps(graph->roots[i].targets, edges_of(graph, graph->blocks.count + i));
}

void ends_remove(struct graph *graph)
{
    if (graph->end_count == 0)
        return;
    for (struct end *end = graph->ends; end < graph->ends + graph->end_count; end++) {
        end->target = *place_of(graph, end);
        *place_of(graph, end) = NO_BLOCK;
    }
    uint64_t *is_target = find_targets(graph);
    for (const struct end *end = graph->ends; end < graph->ends + graph->end_count; end++)
        if (!bits_have(is_target, end->target))
            *place_of(graph, end) = end->target;
    close_gaps(graph);
    free(is_target);
    free(graph->ends);
    graph->ends = NULL;
    graph->end_count = 0;
}
