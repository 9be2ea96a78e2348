/*
 * What the marker knows of a heap: its regions, and a colour for each of their objects.
 *
 * A region is a row of equal objects, or one object of any size. Any address within an object
 * names it, whatever its unused top bits hold. The map is made anew for each marking.
 *
 *   R1  Regions do not overlap. Region 0 is empty, and stands for no region.
 *   R2  A unit's slot names the highest region that reaches into it; `below` leads to the others.
 *   R3  A region's colours are padded with BLACK to a multiple of 8.
 */
#ifndef MARK_MAP_H
#define MARK_MAP_H

#include <stdatomic.h>

#include "os/extent.h"

/*
 * A byte each, so that markers need no atomic instruction. Two may then both scan one object, which
 * does no harm. GREY is only for an object that is on no work list; one that is on a list is BLACK.
 */
enum colour { WHITE, BLACK, GREY };
typedef _Atomic uint8_t colour_cell;

enum { MAP_UNIT_BITS = 15, MAP_LEAF_BITS = 30, MAP_RECIPROCAL_BITS = 35 };

/* In a region of several objects: offset * size <= 2^35, which keeps the division exact. */
#define MAP_LARGEST_BLOCK (32 * KIB)
#define MAP_LONGEST_ROW (1 * MIB)

struct region {
    _Alignas(CACHE_LINE) uintptr_t start;
    size_t bytes;
    colour_cell *colours;
    uint64_t reciprocal; /* 0 for a single object */
    size_t object_bytes;
    size_t scanned_bytes; /* of each object: all of it, or 0 */
    uint32_t below;
    uint32_t objects;
    void *owner; /* the heap's to use */
};

/* What a lookup reads. It is small, so that a loop can keep a copy in registers. */
struct map_index {
    uintptr_t mask, lowest;
    size_t span;
    const uint32_t *const *leaves;
    const struct region *regions;
};

struct mark_map {
    struct map_index index;
    size_t count;   /* regions, the empty one included */
    size_t objects; /* cells, the padding included */
    bool is_short;  /* an addition failed for lack of memory */
    struct scratch region_memory, top_memory, leaf_memory, colour_memory;
};

void map_clear(struct mark_map *map);

/* Gives its memory back. It must be cleared before its next use. */
void map_release(struct mark_map *map);

/* In any order. Objects in a row have up to MAP_LARGEST_BLOCK bytes; all have a multiple of 16. */
void map_add(struct mark_map *map, const void *start, size_t object_bytes, size_t objects,
             bool is_scanned, void *owner);

/* False when out of memory. The colours are then to be set, region by region. */
bool map_finish(struct mark_map *map);

/* Makes an object BLACK if its bit is set, and else WHITE; all are WHITE without `bits`. */
void region_paint(const struct region *region, const uint64_t *bits);

/* A bit for each WHITE one of the 64 objects from 64 * `word` on. Needs no marker to be running. */
uint64_t region_white_bits(const struct region *region, size_t word);

/* The first GREY object from `index` on, or else the number of objects. */
size_t region_next_grey(const struct region *region, size_t index);

static inline enum colour colour_of(const colour_cell *cell)
{
    return atomic_load_explicit(cell, memory_order_relaxed);
}

static inline void colour_set(colour_cell *cell, enum colour colour)
{
    atomic_store_explicit(cell, colour, memory_order_relaxed);
}

/* Makes a WHITE object BLACK. */
static ALWAYS_INLINE bool colour_claim(colour_cell *cell)
{
    if (colour_of(cell) != WHITE)
        return false;
    colour_set(cell, BLACK);
    return true;
}

static ALWAYS_INLINE bool region_holds(const struct region *region, uintptr_t address)
{
    return address - region->start < region->bytes;
}

static ALWAYS_INLINE size_t region_index(const struct region *region, uintptr_t address)
{
    return (address - region->start) * region->reciprocal >> MAP_RECIPROCAL_BITS;
}

static ALWAYS_INLINE uintptr_t region_object(const struct region *region, size_t index)
{
    return region->start + index * region->object_bytes;
}

static ALWAYS_INLINE bool map_spans(const struct map_index *index, uintptr_t address)
{
    return address - index->lowest < index->span;
}

/* For an address that the map spans: the only region that can hold it. */
static ALWAYS_INLINE const struct region *map_nearest(const struct map_index *index,
                                                      uintptr_t address)
{
    size_t offset = address - index->lowest;
    const uint32_t *leaf = index->leaves[offset >> MAP_LEAF_BITS];
    const struct region *region =
        &index->regions[leaf[offset >> MAP_UNIT_BITS &
                             ((1 << (MAP_LEAF_BITS - MAP_UNIT_BITS)) - 1)]];
    while (unlikely(address < region->start))
        region = &index->regions[region->below];
    return region;
}

struct object {
    const struct region *region; /* NULL for none */
    uintptr_t start;
    colour_cell *colour;
};

void region_each_white(const struct region *region, void (*visit)(struct object, void *context),
                       void *context);

/* Takes any word. */
static ALWAYS_INLINE struct object map_find(const struct map_index *index, uintptr_t word)
{
    uintptr_t address = word & index->mask;
    const struct region *region = map_spans(index, address) ? map_nearest(index, address) : NULL;
    if (!region || !region_holds(region, address))
        return (struct object){0};
    size_t number = region_index(region, address);
    return (struct object){region, region_object(region, number), &region->colours[number]};
}

#endif
