#include "cli/heap/roots.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/heap/own_memory.h"
#include "cli/heap/scan.h"
#include "cli/support.h"
#include "cli/symbols.h"
#include "os/bits.h"

/* glibc's thread descriptor is smaller than this. */
#define DESCRIPTOR_BYTES (3 * KIB)

/* Pointers that no symbol covers are taken for parts of one variable if they are this close. */
enum { WIDEST_GAP = 64 };

struct search {
    struct graph *graph;
    const struct loaded_files *files;
    struct scan scan;
    struct extents searched; /* or not to be */
    enum rank rank;
    const char *name;             /* of the root that is being searched; NULL among globals */
    json_t *numbers;              /* of the roots of this rank, by name */
    const struct range *variable; /* that the last pointer among globals was in */
    uintptr_t last_place;         /* of that pointer */
    const char *variable_name;
    size_t mapped_bytes;
};

static void add_target(struct search *search, const char *name, uint32_t block, bool may_be_end)
{
    struct graph *graph = search->graph;
    size_t number = number_for(search->numbers, name, graph->root_count);
    if (number == graph->root_count)
        *APPEND(graph->roots, graph->root_count) = (struct root){name, search->rank, NULL, 0};
    struct root *root = &graph->roots[number];
    if (may_be_end)
        graph_note_end(graph, graph->blocks.count + (uint32_t)number, root->count);
    *APPEND(root->targets, root->count) = block;
}

static const char *global_name(struct search *search, uintptr_t place)
{
    const struct loaded_file *file = loaded_file_at(search->files, place);
    if (!file)
        return "memory among the libraries"; /* in a damaged core */
    const struct range *variable = loaded_variable_at(file, place);
    if (variable != search->variable || (!variable && place - search->last_place > WIDEST_GAP))
        search->variable_name = variable ? readable_name(variable->symbol)
                                         : formatted("%s+0x%" PRIxPTR, basename(file->module->path),
                                                     place - file->bias);
    search->variable = variable;
    search->last_place = place;
    return search->variable_name ?: "";
}

static void add_pointer(uintptr_t place, uint32_t block, bool may_be_end, void *context)
{
    struct search *search = context;
    add_target(search, search->name ?: global_name(search, place), block, may_be_end);
}

static void begin_rank(struct search *search, enum rank rank)
{
    extents_merge(&search->searched);
    json_object_clear(search->numbers);
    search->rank = rank;
}

static void search_in(struct search *search, struct extent extent, const char *name)
{
    search->name = name;
    extents_each_outside(&search->searched, extent, scan_memory, &search->scan);
}

static struct extent thread_local_storage(const struct search *search,
                                          const struct stopped_thread *thread)
{
    size_t bytes = search->files->thread_local_bytes;
#if defined(__x86_64__)
    return (struct extent){excess(thread->thread_pointer, bytes),
                           thread->thread_pointer + DESCRIPTOR_BYTES};
#else
    return (struct extent){excess(thread->thread_pointer, DESCRIPTOR_BYTES),
                           thread->thread_pointer + bytes};
#endif
}

/*
 * The stack that the thread was given. It is empty if the thread runs on another, as a fiber does.
 * Without a guard below it, the mapping may hold more than the stack, and only the frames count.
 */
static struct extent own_stack(const struct search *search, const struct stopped_thread *thread)
{
    const struct area *area = image_area_at(search->scan.image, thread->lowest_live);
    uintptr_t end = thread_local_storage(search, thread).start;
    if (area && strcmp(area->path, "[stack]") == 0)
        return area->extent;
    if (!area || end <= thread->lowest_live || end >= area->extent.end)
        return (struct extent){0};
    const struct area *below = image_area_at(search->scan.image, area->extent.start - 1);
    return (struct extent){below && !below->is_readable ? area->extent.start : thread->lowest_live,
                           end};
}

/*
 * A breakpoint or a redirected symbol makes a page of constants count as written. It holds no
 * pointer, and its many small numbers would pass for addresses within a block of some GiB.
 */
static void search_globals(struct search *search)
{
    const struct loaded_files *files = search->files;
    for (size_t i = 0; i < files->constants.count; i++)
        extents_add(files->constants.items[i], &search->searched);
    begin_rank(search, RANK_GLOBAL);
    for (size_t i = 0; i < files->count; i++)
        search_in(search, files->all[i].extent, NULL);
    for (size_t i = 0; i < files->count; i++)
        extents_add(files->all[i].extent, &search->searched);
}

/* What lies below a thread's frames is dead, and is searched by no rank. */
static void search_threads(struct search *search)
{
    const struct image *image = search->scan.image;
    const struct stopped_thread *thread, *end = image->threads + image->thread_count;
    begin_rank(search, RANK_THREAD_LOCAL);
    for (thread = image->threads; thread < end; thread++)
        search_in(search, thread_local_storage(search, thread),
                  formatted("thread-local storage of thread %d", thread->id));
    begin_rank(search, RANK_STACK);
    for (thread = image->threads; thread < end; thread++)
        search_in(search, (struct extent){thread->lowest_live, own_stack(search, thread).end},
                  formatted("stack of thread %d", thread->id));
    for (thread = image->threads; thread < end; thread++) {
        extents_add(thread_local_storage(search, thread), &search->searched);
        extents_add(own_stack(search, thread), &search->searched);
    }
    begin_rank(search, RANK_REGISTER);
    search->name = "registers";
    for (size_t i = 0; i < image->register_count; i++)
        scan_copy(&search->scan, 0, (const char *)&image->registers[i], sizeof(uintptr_t));
}

static void count_mapped(struct extent extent, void *context)
{
    ((struct search *)context)->mapped_bytes += extent_bytes(extent);
}

static void count_written(struct extent extent, void *context)
{
    image_each_written(((struct search *)context)->scan.image, extent, count_mapped, context);
}

static void search_mappings(struct search *search)
{
    const struct image *image = search->scan.image;
    begin_rank(search, RANK_MAPPING);
    for (const struct area *area = image->areas; area < image->areas + image->area_count; area++) {
        search_in(search, area->extent,
                  *area->path ? formatted("mapping %s", as_utf8(area->path))
                              : "memory that the program mapped itself");
        if (!*area->path)
            extents_each_outside(&search->searched, area->extent, count_written, search);
    }
}

/* A private heap's blocks are freed with it, so they need no pointer. Nor do uncollectable ones. */
static void search_private_heaps(struct search *search)
{
    const struct blocks *blocks = &search->graph->blocks;
    begin_rank(search, RANK_PRIVATE_HEAP);
    for (const struct region *region = blocks->regions;
         region < blocks->regions + blocks->region_count; region++) {
        uint32_t block = region_first_block(blocks, region);
        const char *holder = region->is_private         ? "private heaps"
                             : region->is_uncollectable ? "uncollectable blocks"
                                                        : NULL;
        for (size_t slot = 0; holder && slot < region_slots(region); slot++)
            if (bits_have(blocks->live, region->first_slot + slot))
                add_target(search, holder, block++, false);
    }
}

size_t graph_read_roots(struct graph *graph, const struct loaded_files *files)
{
    struct search search = {.graph = graph,
                            .files = files,
                            .scan = {files->image, &graph->blocks, add_pointer, &search},
                            .searched = own_memory_of(&files->image->remote),
                            .numbers = json_object()};
    search_globals(&search);
    search_threads(&search);
    search_mappings(&search);
    search_private_heaps(&search);
    json_decref(search.numbers);
    free(search.searched.items);
    return search.mapped_bytes;
}
