#include "mark/map.h"

#include <string.h>

#define LEAF_BYTES ((size_t)1 << MAP_LEAF_BITS)
#define UNITS_PER_LEAF (LEAF_BYTES >> MAP_UNIT_BITS)
#define LOW_BITS_OF_BYTES UINT64_C(0x0101010101010101)

/* Tags may take every bit that no address needs: 17 on x86-64. */
#define FEWEST_ADDRESSES ((uintptr_t)1 << 47)

enum { CELLS_PER_WORD = sizeof(uint64_t) };

typedef uint64_t __attribute__((may_alias)) cell_word;

static struct region *regions_of(const struct mark_map *map)
{
    return map->region_memory.start;
}

static void append(struct mark_map *map, const struct region *region)
{
    map->is_short |= !scratch_reserve(&map->region_memory, (map->count + 1) * sizeof *region);
    if (!map->is_short)
        regions_of(map)[map->count++] = *region;
}

/* Wipes only the slots that were used, so that the rest of the leaves stays untouched. */
static void wipe_slots(const struct mark_map *map)
{
    for (size_t i = 1; i < map->count; i++) {
        const struct region *region = &regions_of(map)[i];
        size_t first = (region->start - map->index.lowest) >> MAP_UNIT_BITS;
        size_t last = (region->start + region->bytes - 1 - map->index.lowest) >> MAP_UNIT_BITS;
        for (size_t unit = first; unit <= last; unit++)
            ((uint32_t *)map->index.leaves[unit / UNITS_PER_LEAF])[unit % UNITS_PER_LEAF] = 0;
    }
}

void map_clear(struct mark_map *map)
{
    if (map->index.span > 0)
        wipe_slots(map);
    map->index = (struct map_index){0};
    map->count = map->objects = 0;
    map->is_short = false;
    append(map, &(struct region){0});
}

void map_release(struct mark_map *map)
{
    map->index = (struct map_index){0};
    scratch_release(&map->region_memory);
    scratch_release(&map->top_memory);
    scratch_release(&map->leaf_memory);
    scratch_release(&map->colour_memory);
}

void map_add(struct mark_map *map, const void *start, size_t object_bytes, size_t objects,
             bool is_scanned, void *owner)
{
    uint64_t scale = (uint64_t)1 << MAP_RECIPROCAL_BITS;
    append(map, &(struct region){
                    .start = (uintptr_t)start,
                    .bytes = object_bytes * objects,
                    .reciprocal = objects > 1 ? divide_up(scale, object_bytes) : 0,
                    .object_bytes = object_bytes,
                    .scanned_bytes = is_scanned ? object_bytes : 0,
                    .objects = objects,
                    .owner = owner,
                });
    map->objects += align_up(objects, CELLS_PER_WORD);
}

static struct extent bounds_of(const struct mark_map *map)
{
    struct extent bounds = {map->count > 1 ? UINTPTR_MAX : 0, 0};
    for (size_t i = 1; i < map->count; i++) {
        const struct region *region = &regions_of(map)[i];
        bounds.start = min_size(bounds.start, align_down(region->start, LEAF_BYTES));
        bounds.end = max_size(bounds.end, region->start + region->bytes);
    }
    return bounds;
}

/* Each gibibyte that has a region gets a leaf, and the others share an empty one. */
static uint32_t **make_leaves(struct mark_map *map, struct extent bounds)
{
    size_t count = divide_up(extent_bytes(bounds), LEAF_BYTES);
    if (!scratch_fit(&map->top_memory, (count + 1) * sizeof(uint32_t *)))
        return NULL;
    size_t *numbers = memset(map->top_memory.start, 0, count * sizeof *numbers);
    size_t used = 0;
    for (size_t i = 1; i < map->count; i++) {
        size_t offset = regions_of(map)[i].start - bounds.start;
        size_t last = (offset + regions_of(map)[i].bytes - 1) / LEAF_BYTES;
        for (size_t leaf = offset / LEAF_BYTES; leaf <= last; leaf++)
            numbers[leaf] = numbers[leaf] ? numbers[leaf] : ++used;
    }
    if (!scratch_fit(&map->leaf_memory, (used + 1) * UNITS_PER_LEAF * sizeof(uint32_t)))
        return NULL;
    uint32_t **leaves = map->top_memory.start;
    for (size_t leaf = 0; leaf < count; leaf++) {
        uint32_t *slots = (uint32_t *)map->leaf_memory.start + numbers[leaf] * UNITS_PER_LEAF;
        memcpy(&leaves[leaf], &slots, sizeof slots);
    }
    return leaves;
}

/* Only a region that starts in a unit can have another below it there, so one link serves it. */
static void enter(struct region *regions, uint32_t number, uint32_t **leaves, uintptr_t lowest)
{
    struct region *region = &regions[number];
    size_t first = (region->start - lowest) >> MAP_UNIT_BITS;
    size_t last = (region->start + region->bytes - 1 - lowest) >> MAP_UNIT_BITS;
    for (size_t unit = first; unit <= last; unit++) {
        uint32_t *link = &leaves[unit / UNITS_PER_LEAF][unit % UNITS_PER_LEAF];
        while (regions[*link].start > region->start)
            link = &regions[*link].below;
        if (unit == first)
            region->below = *link;
        *link = number;
    }
}

bool map_finish(struct mark_map *map)
{
    if (map->is_short || !scratch_fit(&map->colour_memory, map->objects + 1))
        return false;
    struct extent bounds = bounds_of(map);
    uint32_t **leaves = make_leaves(map, bounds);
    if (!leaves)
        return false;
    colour_cell *colours = map->colour_memory.start;
    for (uint32_t i = 1; i < map->count; i++) {
        regions_of(map)[i].colours = colours;
        colours += align_up(regions_of(map)[i].objects, CELLS_PER_WORD);
        enter(regions_of(map), i, leaves, bounds.start);
    }
    map->index = (struct map_index){
        .mask = max_size(power_of_two_above(bounds.end), FEWEST_ADDRESSES) - 1,
        .lowest = bounds.start,
        .span = extent_bytes(bounds),
        .leaves = (const uint32_t *const *)leaves,
        .regions = regions_of(map),
    };
    return true;
}

_Static_assert(WHITE == 0 && BLACK == 1, "a bit spreads into a colour");

static uint64_t spread(uint8_t bits)
{
    uint64_t chosen = bits * LOW_BITS_OF_BYTES & 0x8040201008040201;
    return (chosen + 0x7f * LOW_BITS_OF_BYTES) >> 7 & LOW_BITS_OF_BYTES;
}

void region_paint(const struct region *region, const uint64_t *bits)
{
    cell_word *words = (cell_word *)region->colours;
    size_t count = divide_up(region->objects, CELLS_PER_WORD);
    if (bits)
        for (size_t i = 0; i < count; i++)
            words[i] = spread(((const uint8_t *)bits)[i]);
    else
        memset(words, WHITE, count * sizeof *words);
    if (region->objects % CELLS_PER_WORD != 0)
        words[count - 1] |= spread(0xff << region->objects % CELLS_PER_WORD);
}

uint64_t region_white_bits(const struct region *region, size_t word)
{
    const cell_word *cells = (const cell_word *)region->colours + word * 8;
    size_t count = min_size(divide_up(region->objects, CELLS_PER_WORD) - word * 8, 8);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t white = ~(cells[i] | cells[i] >> 1) & LOW_BITS_OF_BYTES;
        bits |= (white * 0x0102040810204080 >> 56) << 8 * i;
    }
    return bits;
}

void region_each_white(const struct region *region, void (*visit)(struct object, void *context),
                       void *context)
{
    for (size_t word = 0; word * 64 < region->objects; word++) {
        for (uint64_t bits = region_white_bits(region, word); bits; bits &= bits - 1) {
            size_t index = word * 64 + lowest_bit(bits);
            visit((struct object){region, region_object(region, index), &region->colours[index]},
                  context);
        }
    }
}

size_t region_next_grey(const struct region *region, size_t index)
{
    for (; index < region->objects; index = align_down(index, CELLS_PER_WORD) + CELLS_PER_WORD) {
        const cell_word *word = (const cell_word *)region->colours + index / CELLS_PER_WORD;
        uint64_t grey = __atomic_load_n(word, __ATOMIC_RELAXED) & GREY * LOW_BITS_OF_BYTES;
        grey >>= index % CELLS_PER_WORD * 8;
        if (grey)
            return index + lowest_bit(grey) / 8;
    }
    return region->objects;
}
