#include "check/kept_pointers.h"

#include "check/damage.h"
#include "check/guarded.h"
#include "gc/core/collector.h"
#include "gc/core/cycle.h"
#include "gc/core/inspection.h"
#include "gc/roots/dead_stack.h"
#include "gc/roots/roots.h"
#include "heap/base/meta.h"
#include "profile/samples.h"

const struct kept_pointers *kept_pointers;

NOT_A_ROOT static struct {
    struct extent target;
    const struct reader *reader;
    struct kept_pointers *found;
} search;

/* The dead part of a stack is no root, so a stack's root begins at its thread's lowest frame. */
static int thread_of(struct extent root, uintptr_t address)
{
    struct extent array = dead_stacks_threads();
    for (const struct stopped_thread *thread = (const void *)array.start;
         (uintptr_t)thread < array.end; thread++)
        if (thread->lowest_live + READER_PAGE > root.start && thread->lowest_live <= address)
            return thread->id;
    return 0;
}

static void place(struct kept_pointer *pointer, struct extent memory)
{
    const void *address = (const void *)pointer->address;
    if (damage_describe_around(address, &pointer->block) ||
        guarded_describe(address, &pointer->block))
        pointer->place = PLACE_BLOCK;
    else if (modules_place_of(pointer->address, &pointer->variable))
        pointer->place = PLACE_VARIABLE;
    else if ((pointer->thread = thread_of(memory, pointer->address)))
        pointer->place = PLACE_STACK;
    else
        pointer->place = PLACE_OTHER;
}

static void add(uintptr_t address, struct extent memory)
{
    size_t position = search.found->count++;
    if (position >= MOST_KEPT_POINTERS)
        return;
    search.found->list[position].address = address;
    place(&search.found->list[position], memory);
}

static void scan(struct extent memory, void *unused)
{
    char spare[READER_PAGE]; /* on the collector's stack, which is no root */
    (void)unused;
    for (uintptr_t at = align_up(memory.start, WORD_BYTES); at + WORD_BYTES <= memory.end;) {
        size_t bytes = min_size(align_up(at + 1, READER_PAGE), memory.end) - at;
        const char *view = search.reader->view(at, bytes, spare);
        for (size_t offset = 0; view && offset + WORD_BYTES <= bytes; offset += WORD_BYTES)
            if (word_at(view + offset) - search.target.start < extent_bytes(search.target))
                add(at + offset, memory);
        at += bytes;
    }
}

static void scan_object(struct object object, void *unused)
{
    struct extent memory = extent_at((const void *)object.start, object.region->scanned_bytes);
    if (extent_bytes(memory) < SMALLEST_SPARSE_OBJECT)
        scan(memory, unused);
    else
        search.reader->each_written(memory, scan, unused);
}

/* The painting leaves just the blocks in use WHITE. Registers have no place that could be named. */
static const char *work(struct cycle *cycle)
{
    const struct mark_map *map = cycle->marking->map;
    if (!cycle_paint(cycle))
        return MARKER_WAS_LOST;
    search.reader = cycle->marking->reader;
    for (size_t i = 1; i < map->count; i++)
        region_each_white(&map->index.regions[i], scan_object, NULL);
    for (size_t i = 0; i < roots_count(); i++) {
        struct extent root = roots_array()[i], registers = roots_words();
        scan((struct extent){root.start, clamp_size(registers.start, root.start, root.end)}, NULL);
        scan((struct extent){clamp_size(registers.end, root.start, root.end), root.end}, NULL);
    }
    return cycle_doubt();
}

void kept_pointers_find(const struct suspect *block, uintptr_t lowest_live,
                        const ucontext_t *context)
{
    search.target = extent_at(block->start, max_size(block->size, 1));
    if (!(search.found = meta_allocate(sizeof *search.found)))
        return;
    collector_start();
    search.found->is_complete = inspect_with(&(struct cycle){.work = work,
                                                             .skips_dead_stack = true,
                                                             .caller_stack = (void *)lowest_live,
                                                             .lowest_live = lowest_live,
                                                             .context = context});
    lock_acquire(&profile_lock);
    kept_pointers = search.found;
    lock_release(&profile_lock);
}
