#include "cli/heap/ends.h"

#include <stdlib.h>

#include "cli/heap/walk.h"
#include "cli/support.h"

static uint32_t *place_of(const struct graph *graph, const struct end *end)
{
    return (uint32_t *)edges_of(graph, end->node).next + end->edge;
}

static bool enter(uint32_t from, uint32_t to, void *context)
{
    uint32_t *has_owner = context;
    bool is_new = !has_owner[to];
    (void)from;
    has_owner[to] = true;
    return is_new;
}

/* By node: whether the roots reach it without an end, or it is the buffer of another's vector. */
static uint32_t *find_owned(const struct graph *graph)
{
    uint32_t *has_owner = allocate(graph_nodes(graph), sizeof *has_owner);
    struct walk walk = {graph, enter, .context = has_owner, .entered = has_owner};
    for (uint32_t root = graph->blocks.count; root < graph_nodes(graph); root++) {
        has_owner[root] = true;
        walk_from(&walk, root);
    }
    free(walk.steps);
    for (const struct end *end = graph->ends; end < graph->ends + graph->end_count; end++)
        has_owner[end->target - 1] |= end->target - 1 != end->node;
    return has_owner;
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
        *place_of(graph, end) = end->node; /* where it leads to nothing new */
    }
    uint32_t *has_owner = find_owned(graph);
    for (const struct end *end = graph->ends; end < graph->ends + graph->end_count; end++)
        *place_of(graph, end) = has_owner[end->target] ? NO_BLOCK : end->target;
    close_gaps(graph);
    free(has_owner);
    free(graph->ends);
    graph->ends = NULL;
    graph->end_count = 0;
}
