#include "gc/core/sweep.h"

#include <string.h>

#include "gc/core/altered.h"
#include "heap/base/options.h"
#include "heap/slab/block_table.h"

/* For each region, how many of its objects are WHITE, or NOT_COUNTED. */
static struct scratch whites;
static enum malloc_fate malloc_fate;

#define NOT_COUNTED UINT32_MAX

bool sweep_prepare(const struct mark_map *map)
{
    return scratch_fit(&whites, map->count * sizeof(uint32_t));
}

static uint32_t *whites_of(const struct mark_map *map, const struct region *region)
{
    return (uint32_t *)whites.start + (region - map->index.regions);
}

static bool is_reclaimed(const struct region *region)
{
    return malloc_fate != MALLOC_KEPT || region_kind(region) != KIND_MALLOC;
}

static bool stays_zero(const struct region *region)
{
    return malloc_fate == MALLOC_RELEASED && region_kind(region) == KIND_MALLOC;
}

static bool is_taken_from_program(const struct region *region)
{
    return is_reclaimed(region) && !stays_zero(region);
}

/* The mark makes a later free() of the block, through a hidden pointer, a clear double free. */
static void bury(const struct span *slab, size_t word, uint64_t bits)
{
    const struct size_class *layout = &size_classes[slab->class_id];
    for (; bits; bits &= bits - 1) {
        char *block = slab->start + (word * 64 + lowest_bit(bits)) * layout->size;
        if (options.collect_every)
            memset(block, POISON, layout->size);
        *mark_place(block) = block_mark(block, layout->multiplier);
    }
}

static bool needs_burial(const struct span *slab, size_t count)
{
    return count > 0 &&
           (options.collect_every || (count < slab->used && slab->kind == KIND_MALLOC));
}

static size_t count_word(uint64_t bits)
{
    return bits == UINT64_MAX ? 64 : count_bits(bits);
}

static void set_free(struct span *slab, size_t word, uint64_t bits)
{
    slab->free_bits[word] |= bits;
    slab->words_with_free |= (uint32_t)1 << word;
}

/* It can be repeated, if a worker was lost in the middle of it. */
static void sweep_region(const struct region *region, void *map)
{
    struct span *slab = is_reclaimed(region) ? region_slab(region) : NULL;
    size_t count = 0;
    for (size_t word = 0; word * 64 < region->objects; word++) {
        uint64_t white = region_white_bits(region, word);
        if (!white)
            continue;
        count += count_word(white);
        if (slab)
            set_free(slab, word, white);
    }
    if (slab && !stays_zero(region) && needs_burial(slab, count))
        for (size_t word = 0; word * 64 < region->objects; word++)
            bury(slab, word, region_white_bits(region, word));
    *whites_of(map, region) = count;
}

static void add_region(struct tally *tally, const struct region *region, size_t white)
{
    ASSERT(white <= (region_slab(region) ? region_slab(region)->used : 1U));
    const struct span *slab = region_slab(region);
    size_t live = (slab ? slab->used : 1) - white;
    size_t dead = is_reclaimed(region) ? white : 0;
    tally->live_objects += live;
    tally->live_bytes += live * region->object_bytes;
    tally->dead_objects += dead;
    tally->dead_bytes += dead * region->object_bytes;
    tally->has_other_kinds |= region_kind(region) != KIND_MALLOC;
}

/* Returns the tally before any region is added. */
static struct tally begin(const struct mark_map *map, enum malloc_fate fate)
{
    ASSERT(all_locks_are_held());
    struct amount cached = heap_map_cached();
    malloc_fate = fate;
    altered_keep(map, is_taken_from_program);
    return (struct tally){.live_objects = -cached.objects, .live_bytes = -cached.bytes};
}

struct tally sweep_count(const struct mark_map *map, const struct workers *workers,
                         enum malloc_fate fate)
{
    struct tally tally = begin(map, fate);
    memset(whites.start, 0xff, map->count * sizeof(uint32_t));
    workers_visit_regions(workers, map, sweep_region, (void *)map);
    for (size_t i = 1; i < map->count; i++) {
        const struct region *region = &map->index.regions[i];
        if (*whites_of(map, region) == NOT_COUNTED)
            sweep_region(region, (void *)map);
        add_region(&tally, region, *whites_of(map, region));
    }
    return tally;
}

struct tally sweep_list(const struct mark_map *map, enum malloc_fate fate,
                        void (*visit)(const struct region *region))
{
    struct tally tally = begin(map, fate);
    for (size_t i = 1; i < map->count; i++) {
        const struct region *region = &map->index.regions[i];
        size_t count = 0;
        for (size_t word = 0; word * 64 < region->objects; word++)
            count += count_word(region_white_bits(region, word));
        add_region(&tally, region, count);
        if (count > 0 && is_reclaimed(region))
            visit(region);
    }
    return tally;
}

/* A block may be free already, through a pointer that was hidden. */
void sweep_blocks(struct span *slab, const uint64_t *dead, bool is_zero)
{
    size_t words = bitmap_words(slab->class_id), count = 0;
    for (size_t word = 0; word < words; word++)
        count += count_word(dead[word] & ~slab->free_bits[word]);
    bool buries = !is_zero && needs_burial(slab, count);
    for (size_t word = 0; word < words; word++) {
        uint64_t bits = dead[word] & ~slab->free_bits[word];
        if (buries)
            bury(slab, word, bits);
        if (bits)
            set_free(slab, word, bits);
    }
    if (count > 0)
        thread_heap_note_swept(slab, count);
}

void sweep_large(struct large large, bool is_zero)
{
    if (options.collect_every && large.span && !is_zero)
        memset(large.start, POISON, large.bytes);
    large_free(shared_heap(0), &large);
}

void sweep_reclaim(const struct mark_map *map)
{
    for (size_t i = 1; i < map->count; i++) {
        const struct region *region = &map->index.regions[i];
        size_t count = *whites_of(map, region);
        if (count == 0 || !is_reclaimed(region))
            continue;
        if (region_slab(region))
            thread_heap_note_swept(region_slab(region), count);
        else
            sweep_large((struct large){(char *)region->start, region->bytes, region_span(region)},
                        stays_zero(region));
    }
}
