#include "cli/heap/walk.h"

#include "cli/support.h"

struct step {
    uint32_t node, edges_done;
};

enum { BATCH = 64, MOST_AHEAD = 4096 }; /* edges */

/*
 * Depth first, each cache miss waits for the one before. So what a batch of edges leads to is first
 * fetched breadth first, where the misses of a level overlap. Returns how many edges that took.
 */
static size_t look_ahead(const struct walk *walk, const uint32_t *batch)
{
    static uint32_t nodes[MOST_AHEAD];
    static struct edges level[MOST_AHEAD];
    size_t count = 0;
    level[0] = (struct edges){batch, batch + BATCH};
    for (size_t width = 1, done = 0; width > 0;) {
        for (struct edges *edges = level; edges < level + width; edges++)
            for (const uint32_t *edge = edges->next; edge < edges->end && count < MOST_AHEAD;
                 edge++) {
                __builtin_prefetch(&walk->entered[*edge]);
                __builtin_prefetch(&walk->graph->first_edges[*edge]);
                nodes[count++] = *edge;
            }
        for (width = 0; done < count; done++)
            if (!walk->entered[nodes[done]]) {
                level[width] = edges_of(walk->graph, nodes[done]);
                __builtin_prefetch(level[width++].next);
            }
    }
    return count;
}

/* The pause keeps a chain of arrays from being fetched again for each of them. */
static bool follow(struct walk *walk, uint32_t from, const uint32_t *edge, const uint32_t *end)
{
    if (walk->pause > 0)
        walk->pause--;
    else if ((end - edge) % BATCH == 0 && walk->entered)
        walk->pause = look_ahead(walk, edge) / 2;
    return walk->enter(from, *edge, walk->context);
}

/* Only the pages of the stack that are used take memory. */
void walk_from(struct walk *walk, uint32_t start)
{
    walk->steps = walk->steps ?: allocate(graph_nodes(walk->graph), sizeof *walk->steps);
    walk->steps[0] = (struct step){start, 0};
    for (size_t depth = 1; depth > 0;) {
        struct step *step = &walk->steps[depth - 1];
        struct edges edges = edges_of(walk->graph, step->node);
        const uint32_t *edge = edges.next + step->edges_done;
        for (const uint32_t *ahead = edge; ahead < edges.end && ahead < edge + 2; ahead++)
            __builtin_prefetch(&walk->graph->first_edges[*ahead]);
        while (edge < edges.end && !follow(walk, step->node, edge, edges.end))
            edge++;
        if (edge < edges.end) {
            step->edges_done = (uint32_t)(edge + 1 - edges.next);
            walk->steps[depth++] = (struct step){*edge, 0};
            continue;
        }
        if (walk->leave)
            walk->leave(step->node, walk->context);
        depth--;
    }
}
