#include "cli/heap/graph.h"

#include <stdlib.h>

#include "cli/heap/scan.h"
#include "cli/progress.h"
#include "cli/support.h"
#include "os/bits.h"

struct reading {
    struct graph *graph;
    struct scan scan;
    uint32_t block, last_target;
    uintptr_t start; /* of that block */
    size_t bytes;
    uint64_t *has_leader; /* a bit for each block whose first edge is its first word */
};

void graph_note_end(struct graph *graph, uint32_t node, size_t edge)
{
    *APPEND(graph->ends, graph->end_count) = (struct end){node, (uint32_t)edge, NO_BLOCK};
}

static void end_blocks_before(struct reading *reading, uintptr_t place)
{
    for (; reading->start + reading->bytes <= place; reading->start += reading->bytes) {
        reading->graph->first_edges[++reading->block] = (uint32_t)reading->graph->edge_count;
        reading->last_target = NO_BLOCK;
    }
}

static void add_edge(uintptr_t place, uint32_t target, bool may_be_end, void *context)
{
    struct reading *reading = context;
    struct graph *graph = reading->graph;
    end_blocks_before(reading, place);
    bool straddles = place + sizeof(uintptr_t) > reading->start + reading->bytes;
    if (straddles || target == reading->block || target == reading->last_target)
        return;
    if (graph->edge_count == UINT32_MAX)
        fail("the heap has more than %u pointers, which is all that this command can take",
             UINT32_MAX);
    if (place == reading->start)
        bits_put(reading->has_leader, reading->block, true);
    if (may_be_end)
        graph_note_end(graph, reading->block,
                       graph->edge_count - graph->first_edges[reading->block]);
    else
        reading->last_target = target;
    *APPEND(graph->targets, graph->edge_count) = target;
}

/* Live blocks that lie side by side. `copy` has all of small ones, and a large one's head. */
static void read_run(struct reading *reading, const struct region *region, struct extent run,
                     const char *copy)
{
    struct graph *graph = reading->graph;
    size_t bytes = reading->bytes = region->block_bytes;
    for (size_t at = 0, block = reading->block; at < extent_bytes(run); at += bytes, block++) {
        graph->block_types[block] = type_of(&graph->types, copy + at, bytes);
        graph->block_bytes[block] = bytes <= UINT16_MAX ? (uint16_t)bytes : 0;
    }
    reading->start = run.start;
    if (!region->is_leaf && bytes > MEDIUM_MAX)
        scan_memory(run, &reading->scan);
    else if (!region->is_leaf)
        scan_copy(&reading->scan, run.start, copy, extent_bytes(run));
    end_blocks_before(reading, run.end);
}

/* A large block may be mostly untouched, so only a slab is read whole. */
static void read_region(struct reading *reading, const struct region *region)
{
    static char copy[MAX_SLAB_SLICES * SLICE_BYTES];
    const uint64_t *live = reading->graph->blocks.live;
    size_t bytes = region->block_bytes, slots = region_slots(region);
    uintptr_t start = region->extent.start;
    remote_read(&reading->scan.image->remote, (void *)start, copy,
                bytes > MEDIUM_MAX ? TYPE_HEAD_BYTES : extent_bytes(region->extent));
    for (size_t first = 0, end = 0; first < slots; first = ++end) {
        while (end < slots && bits_have(live, region->first_slot + end))
            end++;
        if (first < end)
            read_run(reading, region, (struct extent){start + first * bytes, start + end * bytes},
                     copy + first * bytes);
    }
}

static void name_for_leaders(struct graph *graph, const uint64_t *has_leader)
{
    enum { AHEAD = 32 };
    uint32_t *types = graph->block_types;
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        if (!bits_have(has_leader, block))
            continue;
        uint32_t ahead = graph->first_edges[min_size(block + AHEAD, graph->blocks.count)];
        __builtin_prefetch(&types[graph->targets[min_size(ahead, graph->edge_count - 1)]]);
        types[block] =
            type_leading_to(&graph->types, types[block], types[*edges_of(graph, block).next]);
    }
}

void graph_read_blocks(struct graph *graph, const struct image *image)
{
    const struct blocks *blocks = &graph->blocks;
    struct reading reading = {
        .graph = graph, .last_target = NO_BLOCK, .scan = {image, blocks, add_edge, &reading}};
    graph->blocks = blocks_find(image);
    graph->block_types = allocate(blocks->count, sizeof *graph->block_types);
    graph->block_bytes = allocate(blocks->count, sizeof *graph->block_bytes);
    graph->first_edges = allocate(blocks->count + 1, sizeof *graph->first_edges);
    graph->targets = allocate(1, sizeof *graph->targets);
    reading.has_leader = allocate(blocks->count / 64 + 1, sizeof *reading.has_leader);
    for (size_t i = 0; i < blocks->region_count; i++) {
        progress_show("read %u of %u blocks", reading.block, blocks->count);
        read_region(&reading, &blocks->regions[i]);
    }
    name_for_leaders(graph, reading.has_leader);
    free(reading.has_leader);
}
