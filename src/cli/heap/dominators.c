#include "cli/heap/dominators.h"

#include <stdlib.h>

#include "cli/heap/walk.h"
#include "cli/progress.h"
#include "cli/support.h"

enum { AHEAD = 32 }; /* edges, by which prefetching leads */

/* All arrays are by position. */
struct solver {
    const struct graph *graph;
    struct dominators result; /* `immediate` has the parents in the walk until the last step */
    uint32_t rank_starts[RANK_COUNT];  /* 0 for a rank with no root */
    uint32_t *first_sources, *sources; /* the edges, reversed */
    uint32_t *semi;                    /* overwrites `first_sources`, each once it has been used */
    uint32_t *ancestors, *best; /* a forest with compressed paths, and the least `semi` on each */
    uint32_t *path;
};

static void number(struct dominators *result, uint32_t node, uint32_t parent)
{
    result->positions[node] = result->count;
    result->nodes[result->count] = node;
    result->immediate[result->count++] = parent;
}

static bool enter(uint32_t from, uint32_t to, void *context)
{
    struct dominators *result = context;
    bool is_new = result->positions[to] == 0;
    if (is_new)
        number(result, to, result->positions[from]);
    return is_new;
}

static void number_nodes(struct solver *solver)
{
    const struct graph *graph = solver->graph;
    struct walk walk = {graph, enter, .context = &solver->result,
                        .entered = solver->result.positions};
    for (uint32_t i = 0; i < graph->root_count; i++) {
        uint32_t *start = &solver->rank_starts[graph->roots[i].rank];
        *start = *start ?: solver->result.count;
        number(&solver->result, graph->blocks.count + i, 0);
        walk_from(&walk, graph->blocks.count + i);
    }
    free(walk.steps);
}

/* An edge costs two cache misses in turn, so later ones are taken through them in steps. */
static ALWAYS_INLINE void prefetch_edges(const struct solver *solver, const uint32_t *edge)
{
    const struct graph *graph = solver->graph;
    size_t number = ((uintptr_t)edge - (uintptr_t)graph->targets) / sizeof *edge;
    if (number >= excess(graph->edge_count, 2 * (size_t)AHEAD))
        return;
    __builtin_prefetch(&solver->result.positions[edge[2 * (size_t)AHEAD]]);
    uint32_t to = solver->result.positions[edge[AHEAD]];
    __builtin_prefetch(&solver->result.immediate[to]);
    __builtin_prefetch(&solver->first_sources[to]);
}

/* The first pass counts each position's sources, and the second fills them in from the end. */
static void reverse_edges(struct solver *solver, bool fills)
{
    const struct graph *graph = solver->graph;
    const struct dominators *result = &solver->result;
    for (uint32_t node = 0; node < graph_nodes(graph); node++) {
        uint32_t from = result->positions[node], rank_start = 0;
        if (from == 0)
            continue;
        for (size_t rank = 0; rank < RANK_COUNT; rank++)
            if (solver->rank_starts[rank] - 1 < from)
                rank_start = solver->rank_starts[rank];
        for (struct edges edges = edges_of(graph, node); edges.next < edges.end; edges.next++) {
            uint32_t to = result->positions[*edges.next];
            prefetch_edges(solver, edges.next);
            if (to < rank_start || result->immediate[to] == from)
                continue;
            if (fills)
                solver->sources[--solver->first_sources[to]] = from;
            else
                solver->first_sources[to]++;
        }
    }
}

static void find_sources(struct solver *solver)
{
    size_t total = 0;
    solver->first_sources = allocate(solver->result.count + 1, sizeof(uint32_t));
    reverse_edges(solver, false);
    for (uint32_t position = 0; position <= solver->result.count; position++)
        solver->first_sources[position] = (uint32_t)(total += solver->first_sources[position]);
    if (total > UINT32_MAX)
        fail("the heap has more than %u pointers, which is all that this command can take",
             UINT32_MAX);
    solver->sources = allocate(total, sizeof(uint32_t));
    reverse_edges(solver, true);
}

/* The least semidominator on the way from `position` up, among the positions above `done`. */
static uint32_t least_above(struct solver *solver, uint32_t position, uint32_t done)
{
    uint32_t *ancestors = solver->ancestors, *best = solver->best;
    size_t length = 0;
    for (uint32_t at = position; ancestors[at] > done; at = ancestors[at])
        solver->path[length++] = at;
    while (length > 0) {
        uint32_t at = solver->path[--length];
        best[at] = (uint32_t)min_size(best[at], best[ancestors[at]]);
        ancestors[at] = ancestors[ancestors[at]];
    }
    return best[position];
}

static void find_semidominators(struct solver *solver)
{
    for (uint32_t to = solver->result.count - 1; to > 0; to--) {
        uint32_t semi = solver->ancestors[to] = solver->result.immediate[to];
        for (uint32_t i = solver->first_sources[to]; i < solver->first_sources[to + 1]; i++) {
            uint32_t from = solver->sources[i], ahead = solver->sources[excess(i, AHEAD)];
            __builtin_prefetch(&solver->ancestors[ahead]);
            __builtin_prefetch(&solver->best[ahead]);
            semi = (uint32_t)min_size(semi, from < to ? from : least_above(solver, from, to));
        }
        solver->semi[to] = solver->best[to] = semi;
    }
}

/*
 * The dominator is the nearest ancestor in the finished part of the tree that is not below the
 * semidominator. Each position also has a skew-binary jump upwards, which bounds that search by
 * the logarithm of the depth.
 */
static void find_immediate(struct solver *solver)
{
    uint32_t *immediate = solver->result.immediate, *jumps = solver->ancestors,
             *depths = solver->best;
    for (uint32_t position = 1; position < solver->result.count; position++) {
        uint32_t up = immediate[position], semi = solver->semi[position];
        while (up > semi)
            up = jumps[up] > semi ? jumps[up] : immediate[up];
        uint32_t jump = jumps[up];
        bool doubles = depths[up] - depths[jump] == depths[jump] - depths[jumps[jump]];
        immediate[position] = up;
        depths[position] = depths[up] + 1;
        jumps[position] = doubles ? jumps[jump] : up;
    }
}

struct dominators dominators_find(const struct graph *graph)
{
    size_t count = graph_nodes(graph) + 1;
    struct solver solver = {.graph = graph, .result.count = 1};
    uint32_t **kept[] = {&solver.result.positions, &solver.result.nodes, &solver.result.immediate};
    uint32_t **passing[] = {&solver.ancestors, &solver.best, &solver.path};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        *kept[i] = allocate(count, sizeof(uint32_t));
    progress_show("following the pointers from the roots");
    number_nodes(&solver);
    progress_show("finding what holds each block");
    find_sources(&solver);
    solver.semi = solver.first_sources + 1;
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        *passing[i] = allocate(count, sizeof(uint32_t));
    find_semidominators(&solver);
    find_immediate(&solver);
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        free(*passing[i]);
    free(solver.first_sources);
    free(solver.sources);
    return solver.result;
}
