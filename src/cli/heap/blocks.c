#include "cli/heap/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "cli/remote_lists.h"
#include "cli/support.h"
#include "heap/slab/remote_free.h"
#include "os/bits.h"

/* Leaves numbers for the roots. */
#define MOST_BLOCKS (NO_BLOCK - (1 << 26))

/* What is needed of a region only until its free slots are known. */
struct found_region {
    struct region region;
    const uint64_t *free_bits; /* NULL for a large block */
    const uint64_t *shadow;    /* its leaf's, in `quarantine` */
};

struct search {
    const struct remote *remote;
    struct blocks *blocks;
    struct found_region *found;
    size_t count;
};

#define FIELD_AT(address, type, field)                                                             \
    ((const void *)((uintptr_t)(address) + offsetof(type, field)))

static bool require(struct search *search, bool holds)
{
    search->blocks->is_damaged |= !holds;
    return holds;
}

static void add_span(struct search *search, const struct leaf *leaf, const struct span *span,
                     uintptr_t slice)
{
    const struct size_class *layout = &size_classes[span->class_id % CLASS_COUNT];
    size_t block_bytes = span->class_id ? layout->size : span->large_pages * PAGE_BYTES;
    size_t bytes = block_bytes * (span->class_id ? layout->capacity : 1);
    if (require(search, span->class_id < CLASS_COUNT && bytes > 0 && bytes <= LEAF_BYTES &&
                            (uintptr_t)span->start - slice < SLICE_BYTES))
        *APPEND(search->found, search->count) = (struct found_region){
            {extent_at(span->start, bytes), block_bytes, 0, kind_is_leaf(span->kind),
             span->is_private, kind_is_uncollectable(span->kind)},
            span->class_id ? span->free_bits : NULL,
            (const uint64_t *)leaf->shadow};
}

static void add_leaf(const void *node, void *context)
{
    const struct leaf *leaf = node;
    struct search *search = context;
    struct span spans[SLICES_PER_SEGMENT];
    for (size_t number = 0; number < SEGMENTS_PER_LEAF; number++) {
        const struct segment *segment = &leaf->segments[number];
        if (!remote_segment_is_mapped(segment) ||
            !require(search, remote_read(search->remote, segment->table, spans, sizeof spans)))
            continue;
        for (size_t slice = 0; slice < SLICES_PER_SEGMENT; slice++)
            if (role_of(segment, slice) == ROLE_FIRST_OF_SLAB ||
                role_of(segment, slice) == ROLE_LARGE)
                add_span(search, leaf, &spans[slice],
                         (uintptr_t)segment_start(leaf, number) + slice * SLICE_BYTES);
    }
}

static void add_mapping(const void *node, void *context)
{
    const struct mapping *mapping = node;
    struct search *search = context;
    *APPEND(search->found, search->count) =
        (struct found_region){.region = {extent_at(mapping->start, mapping->bytes), mapping->bytes,
                                         0, kind_is_leaf(mapping->kind), mapping->owner != NULL,
                                         kind_is_uncollectable(mapping->kind)}};
}

/* Returns the number of slots. */
static size_t list_regions(struct search *search)
{
    enum { ADDRESS_BITS = 56 };
    struct blocks *blocks = search->blocks;
    size_t slots = 0;
    extents_sort(search->found, search->count, sizeof *search->found);
    for (size_t i = 0; i < search->count; i++) {
        struct region *region = &search->found[i].region;
        struct extent extent = region->extent;
        if (!require(search, extent.start >= blocks->reach.end && extent.start < extent.end &&
                                 extent.end >> ADDRESS_BITS == 0))
            continue;
        region->first_slot = slots;
        slots += region_slots(region);
        search->found[blocks->region_count] = search->found[i];
        *APPEND(blocks->regions, blocks->region_count) = *region;
        blocks->reach = (struct extent){blocks->regions[0].extent.start, extent.end};
    }
    return slots;
}

/* The shadow has a bit for each 16 bytes of a leaf, which is set over a block in quarantine. */
static void note_live(struct search *search, const struct found_region *found)
{
    enum { MOST_GRANULES = MAX_SLAB_SLICES * SLICE_BYTES / MIN_ALIGNMENT };
    const struct region *region = &found->region;
    size_t slots = region_slots(region), step = region->block_bytes / MIN_ALIGNMENT;
    uint64_t free_bits[MOST_GRANULES / 64], shadow[MOST_GRANULES / 64];
    free_bits[0] = 0;
    if (found->free_bits &&
        !require(search, remote_read(search->remote, found->free_bits, free_bits,
                                     divide_up(slots, 64) * sizeof *free_bits)))
        return;
    uintptr_t granules =
        (uintptr_t)found->shadow + region->extent.start % LEAF_BYTES / MIN_ALIGNMENT / 8;
    if (found->shadow)
        remote_read(search->remote, (void *)granules, shadow, ((slots - 1) * step / 64 + 1) * 8);
    for (size_t slot = 0; slot < slots; slot++)
        bits_put(search->blocks->live, region->first_slot + slot,
                 !bits_have(free_bits, slot) && !(found->shadow && bits_have(shadow, slot * step)));
}

static uint32_t *guess_for(const struct blocks *blocks, uintptr_t address)
{
    return &blocks->guesses[address / SLICE_BYTES & (blocks->guess_count - 1)];
}

static size_t slot_at(const struct blocks *blocks, uintptr_t address)
{
    uint32_t *guess = guess_for(blocks, address);
    const struct region *region = *guess < blocks->region_count ? &blocks->regions[*guess] : NULL;
    if (!region || address - region->extent.start >= extent_bytes(region->extent))
        region = element_around(blocks->regions, blocks->region_count, sizeof *region, address);
    if (!region)
        return SIZE_MAX;
    *guess = (uint32_t)(region - blocks->regions);
    return region->first_slot + (address - region->extent.start) / region->block_bytes;
}

static void note_free(struct search *search, void *const *cached, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t slot = slot_at(search->blocks, (uintptr_t)cached[i]);
        if (slot != SIZE_MAX)
            bits_put(search->blocks->live, slot, false);
    }
}

static void note_bins(struct search *search, const struct bin *bins, size_t count)
{
    void *cached[MOST_BLOCKS_IN_BIN];
    for (const struct bin *bin = bins; bin < bins + count; bin++) {
        size_t length = bin_glimpse(bin);
        if (length > 0 && require(search, remote_read(search->remote, bin->bottom, cached,
                                                      length * sizeof *cached)))
            note_free(search, cached, length);
    }
}

static void note_bins_at(struct search *search, const void *place, size_t count)
{
    struct bin bins[OTHER_KINDS * CLASS_COUNT];
    remote_read(search->remote, place, bins, count * sizeof *bins);
    note_bins(search, bins, count);
}

static void note_batch(const void *node, void *search)
{
    const struct remote_batch *batch = node;
    note_free(search, batch->blocks, min_size(batch->count, BATCH_BLOCKS));
}

static void note_batches(struct search *search, const struct batch_pool *pool)
{
    require(search,
            remote_each_node_from(search->remote, pool->newest, sizeof *pool->newest,
                                  offsetof(struct remote_batch, older), note_batch, search));
}

static void note_cache(const void *node, void *search)
{
    const struct cache *cache = node;
    note_bins(search, cache->bins, CLASS_COUNT);
    note_bins_at(search, cache->kind_bins, OTHER_KINDS * (size_t)CLASS_COUNT);
    for (size_t slot = 0; slot < PRIVATE_SLOTS; slot++)
        if (cache->private_bins[slot])
            note_bins_at(search, FIELD_AT(cache->private_bins[slot], struct private_bins, bins),
                         CLASS_COUNT);
    note_batches(search, &cache->batch_pool);
}

static void note_cached(struct search *search)
{
    struct office copies[OFFICES];
    require(search, remote_each_cache(search->remote, note_cache, search));
    remote_read(search->remote, search->remote->descriptor.offices, copies, sizeof copies);
    for (size_t i = 0; i < OFFICES; i++)
        note_batches(search, &copies[i].pool);
}

static void rank(struct blocks *blocks, size_t words)
{
    size_t count = 0;
    blocks->ranks = allocate(words, sizeof *blocks->ranks);
    for (size_t word = 0; word < words; count += count_bits(blocks->live[word++]))
        blocks->ranks[word] = (uint32_t)count;
    if (count > MOST_BLOCKS)
        fail("the heap has %zu blocks, and this command can take %u", count, MOST_BLOCKS);
    blocks->count = (uint32_t)count;
}

struct blocks blocks_find(const struct image *image)
{
    struct blocks blocks = {0};
    struct search search = {&image->remote, &blocks, NULL, 0};
    require(&search, remote_each_leaf(search.remote, add_leaf, &search));
    require(&search, remote_each_mapping(search.remote, add_mapping, &search));
    size_t words = list_regions(&search) / 64 + 1;
    blocks.guess_count = power_of_two_above(4 * blocks.region_count + 1);
    blocks.guesses = allocate(blocks.guess_count, sizeof *blocks.guesses);
    blocks.live = allocate(words, sizeof *blocks.live);
    for (size_t i = 0; i < blocks.region_count; i++)
        note_live(&search, &search.found[i]);
    free(search.found);
    note_cached(&search);
    rank(&blocks, words);
    return blocks;
}

static uint32_t blocks_before(const struct blocks *blocks, size_t slot)
{
    return blocks->ranks[slot / 64] +
           (uint32_t)count_bits(blocks->live[slot / 64] & (((uint64_t)1 << slot % 64) - 1));
}

/* An address costs several cache misses in turn, so all are taken through each step together. */
void blocks_at(const struct blocks *blocks, const uintptr_t *addresses, size_t count,
               uint32_t *found)
{
    size_t slots[LOOKUP_BATCH];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&blocks->regions[*guess_for(blocks, addresses[i])]);
    for (size_t i = 0; i < count; i++) {
        if ((slots[i] = slot_at(blocks, addresses[i])) == SIZE_MAX)
            continue;
        __builtin_prefetch(&blocks->live[slots[i] / 64]);
        __builtin_prefetch(&blocks->ranks[slots[i] / 64]);
    }
    for (size_t i = 0; i < count; i++)
        found[i] = slots[i] != SIZE_MAX && bits_have(blocks->live, slots[i])
                       ? blocks_before(blocks, slots[i])
                       : NO_BLOCK;
}

uint32_t region_first_block(const struct blocks *blocks, const struct region *region)
{
    return blocks_before(blocks, region->first_slot);
}

const struct region *region_of(const struct blocks *blocks, uint32_t block)
{
    const struct region *region = blocks->regions;
    for (size_t count = blocks->region_count; count > 1; count -= count / 2)
        if (region_first_block(blocks, region + count / 2) <= block)
            region += count / 2;
    return region;
}
