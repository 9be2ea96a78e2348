#include "gc/quarantine/dangling.h"

#include "gc/base/collector_lock.h"
#include "gc/core/verdict.h"
#include "gc/core/worker_pool.h"
#include "gc/quarantine/held_blocks.h"
#include "gc/quarantine/quarantine_pacing.h"
#include "gc/roots/roots.h"
#include "heap/page/retention.h"
#include "mark/sieve.h"

/* Roots and large blocks are dealt to the workers in pieces. */
#define PIECE_BYTES (256 * KIB)

enum { WORDS_AT_ONCE = 128 };

struct scan {
    const struct mark_map *map;
    const struct reader *reader;
    const struct extent *roots;
    size_t root_count;
    struct extent targets, mappings; /* cover all that is in quarantine, and the mappings there */
    const shadow_word *only_shadow;  /* of the targets' start, if one leaf's shadow tells all */
    sifter *sifter;
    struct sift sift;
    struct dealer regions, pieces;
};

static struct amount kept;

static size_t shadow_words_of(const struct region *region)
{
    return divide_up(region->bytes, SHADOW_WORD_COVERS);
}

/* NULL unless the region is a span that can have blocks in quarantine. */
static shadow_word *shadow_of(const struct region *region)
{
    return region_span(region) && region_kind(region) == KIND_MALLOC ? shadow_find(region->start)
                                                                     : NULL;
}

/* Paints each WHITE object: one colour if its first bit is set, and the other if not. */
static ALWAYS_INLINE void repaint(const struct region *region, enum colour held, enum colour others)
{
    const shadow_word *words = shadow_of(region);
    size_t step = region->object_bytes / MIN_ALIGNMENT;
    bool is_held = !region_span(region) && quarantine_has_mapping(region->start);
    colour_cell *cell = region->colours;
    for (size_t left = region->objects, bit = 0; left > 0; left--, cell++, bit += step) {
        if (words)
            is_held = shadow_load(&words[bit / 64]) >> bit % 64 & 1;
        colour_set(cell, colour_of(cell) | (is_held ? held : others));
    }
}

_Static_assert(WHITE == 0, "painting with an OR leaves BLACK as it is");

void dangling_hide(const struct mark_map *map)
{
    for (size_t i = 1; i < map->count; i++)
        repaint(&map->index.regions[i], BLACK, WHITE);
}

static void paint_region(const struct region *region, void *unused)
{
    const shadow_word *words = shadow_of(region);
    uint64_t any_bits = !words;
    (void)unused;
    for (size_t i = 0; words && i < shadow_words_of(region); i++)
        any_bits |= shadow_load(&words[i]);
    if (any_bits)
        repaint(region, WHITE, BLACK);
    else
        memset((void *)region->colours, BLACK, region->objects);
}

static COLD void pin(const struct scan *scan, uintptr_t address)
{
    struct object object = map_find(&scan->map->index, address);
    if (object.region && colour_of(object.colour) == WHITE)
        colour_set(object.colour, GREY);
}

static ALWAYS_INLINE void check(const struct scan *scan, uintptr_t address)
{
    if (unlikely(shadow_has(address) ||
                 address - scan->mappings.start < extent_bytes(scan->mappings)))
        pin(scan, address);
}

/*
 * Picking out the pointers first takes no branch, and lets the loads of their bits overlap. Most
 * heaps lie within one leaf, whose shadow then needs no lookup.
 */
static ALWAYS_INLINE void check_all(const struct scan *scan, const size_t *offsets, size_t count)
{
    const shadow_word *shadow = scan->only_shadow;
    for (size_t i = 0; !shadow && i < count; i++)
        check(scan, scan->targets.start + offsets[i]);
    if (!shadow)
        return;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        if (unlikely(shadow_load(&shadow[offsets[i] / SHADOW_WORD_COVERS]) >>
                         shadow_bit(offsets[i]) &
                     1))
            pin(scan, scan->targets.start + offsets[i]);
}

static ALWAYS_INLINE void scan_words(const struct scan *scan, const char *at, size_t count)
{
    uintptr_t mask = scan->map->index.mask;
    struct extent targets = scan->targets;
    size_t offsets[WORDS_AT_ONCE];
    size_t pointers = 0;
    for (size_t ahead = 0; ahead < count * sizeof at; ahead += CACHE_LINE)
        __builtin_prefetch(at + count * sizeof at + ahead);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t offset = (word_at(at + i * sizeof at) & mask) - targets.start;
        offsets[pointers] = offset;
        pointers += offset < extent_bytes(targets);
    }
    check_all(scan, offsets, pointers);
}

static void check_odd(uintptr_t address, void *scan)
{
    check(scan, address);
}

/* Returns the end of the memory, which is too short for the sifter. */
static struct extent sift(struct scan *scan, struct extent rest)
{
    size_t offsets[WORDS_AT_ONCE];
    while (extent_bytes(rest) >= SIFT_STEP + SIFT_OVERREACH) {
        size_t bytes =
            min_size(align_down(extent_bytes(rest) - SIFT_OVERREACH, SIFT_STEP), sizeof offsets);
        struct siftings found = scan->sifter(&scan->sift, (const char *)rest.start, bytes, offsets);
        check_all(scan, offsets, found.count);
        if (unlikely(found.passes))
            sieve_each(&scan->map->index, scan->reader,
                       extent_at((void *)rest.start, bytes + SIFT_OVERREACH), check_odd, scan);
        rest.start += bytes;
    }
    return rest;
}

static void scan_readable(struct scan *scan, struct extent memory)
{
    if (scan->sifter)
        memory = sift(scan, memory);
    const char *at = (const char *)memory.start;
    for (size_t left = extent_bytes(memory) / sizeof at; left > 0;) {
        size_t count = min_size(left, WORDS_AT_ONCE);
        scan_words(scan, at, count);
        at += count * sizeof at;
        left -= count;
    }
    sieve_each(&scan->map->index, scan->reader, memory, check_odd, scan);
}

static void scan_part(struct extent rest, void *context)
{
    struct scan *scan = context;
    struct reader_buffer buffer;
    while (rest.start < rest.end)
        scan_readable(scan, reader_take(scan->reader, &rest, &buffer));
}

static void scan_blocks(struct scan *scan, const struct region *region, struct extent memory)
{
    if (region->object_bytes < READER_PAGE)
        scan_readable(scan, memory);
    else
        scan_part(memory, scan);
}

/* A slab's pages that hold only free blocks may have been purged, and are best left alone. */
static void scan_slab(struct scan *scan, const struct region *region, const struct span *slab)
{
    struct extent stretch = {region->start, region->start};
    for (size_t word = 0; word * 64 < region->objects; word++) {
        uint64_t used = bit_run(0, min_size(region->objects - word * 64, 64));
        used &= slab->words_with_free ? ~slab->free_bits[word] : used;
        if (!used)
            continue;
        uintptr_t start = region_object(region, word * 64 + lowest_bit(used));
        if (start != stretch.end) {
            scan_blocks(scan, region, stretch);
            stretch.start = start;
        }
        stretch.end = region_object(region, word * 64 + highest_bit(used) + 1);
    }
    scan_blocks(scan, region, stretch);
}

/* Every worker numbers the pieces alike, and scans those whose numbers it is dealt. */
struct share {
    struct scan *scan;
    size_t next, dealt;
};

static void deal(struct share *share)
{
    share->dealt = atomic_fetch_add_explicit(&share->scan->pieces.next, 1, memory_order_relaxed);
}

static void scan_share_of(struct share *share, struct extent memory, size_t piece_bytes,
                          bool is_sparse)
{
    const struct reader *reader = share->scan->reader;
    size_t end = share->next + divide_up(extent_bytes(memory), piece_bytes);
    for (; share->dealt < end; deal(share)) {
        uintptr_t start = memory.start + (share->dealt - share->next) * piece_bytes;
        size_t overlap = sizeof start - reader_stride(reader);
        struct extent piece = {start, min_size(start + piece_bytes + overlap, memory.end)};
        if (is_sparse)
            reader->each_written(piece, scan_part, share->scan);
        else
            scan_part(piece, share->scan);
    }
    share->next = end;
}

static void scan_job(size_t worker, void *context)
{
    struct scan *scan = context;
    const struct region *regions = scan->map->index.regions;
    struct share share = {.scan = scan};
    (void)worker;
    deal(&share);
    for (size_t i = 0; i < scan->root_count; i++)
        scan_share_of(&share, scan->roots[i], PIECE_BYTES, false);
    for (const struct region *region = regions + 1; region < regions + scan->map->count; region++)
        if (!region_slab(region) && region->scanned_bytes > 0)
            scan_share_of(&share, extent_at((void *)region->start, region->bytes),
                          max_size(align_up(region->bytes / 64, PIECE_BYTES), PIECE_BYTES),
                          region->bytes >= SMALLEST_SPARSE_OBJECT);
    for (size_t first, end; dealer_deal(&scan->regions, 8, &first, &end);)
        for (const struct region *region = regions + first; region < regions + end; region++)
            if (region->scanned_bytes > 0 && region_slab(region))
                scan_slab(scan, region, region_slab(region));
}

static void widen(struct extent *cover, const struct region *region)
{
    cover->start = cover->end ? min_size(cover->start, region->start) : region->start;
    cover->end = max_size(cover->end, region->start + region->bytes);
}

static bool has_white(const struct region *region)
{
    return memchr((const void *)region->colours, WHITE, region->objects);
}

static void find_targets(struct scan *scan)
{
    for (size_t i = 1; i < scan->map->count; i++) {
        const struct region *region = &scan->map->index.regions[i];
        if (!has_white(region))
            continue;
        widen(&scan->targets, region);
        if (!region_span(region))
            widen(&scan->mappings, region);
    }
    if (!scan->mappings.end &&
        scan->targets.start / LEAF_BYTES == (scan->targets.end - 1) / LEAF_BYTES)
        scan->only_shadow = shadow_find(scan->targets.start);
}

/* Leaves the blocks that may be reused WHITE, makes those that must stay GREY, and the rest BLACK.
 */
static bool scan_all(const struct marking *marking)
{
    const struct mark_map *map = marking->map;
    if (!heap_map_paint(map, marking->workers) ||
        !workers_visit_regions(marking->workers, map, paint_region, NULL))
        return false;
    struct scan scan = {map, marking->reader, roots_array(), roots_count(),
                        .regions.count = map->count};
    find_targets(&scan);
    struct sieve sieve = sieve_for(&map->index, marking->reader);
    scan.sifter = os_sifter();
    scan.sift = sieve_sift(&sieve, map->index.mask, scan.targets);
    return marking->workers->run(scan_job, &scan);
}

static void release_region(const struct region *region)
{
    shadow_word *words = shadow_of(region);
    /* Reading first keeps the untouched parts of the shadow so. */
    for (size_t i = 0; words && i < shadow_words_of(region); i++)
        if (shadow_load(&words[i]))
            atomic_store_explicit(&words[i], 0, memory_order_relaxed);
    if (!region_span(region) && colour_of(region->colours) == WHITE)
        quarantine_forget_mapping(region->start);
    for (size_t index = 0; (index = region_next_grey(region, index)) < region->objects; index++) {
        uintptr_t start = region_object(region, index);
        if (words)
            shadow_set(shadow_find(start), start, region->object_bytes);
    }
}

void dangling_release_late(char *start, size_t bytes, bool is_a_mapping)
{
    if (is_a_mapping)
        quarantine_forget_mapping((uintptr_t)start);
    else
        shadow_clear((uintptr_t)start, bytes);
}

static struct amount count_pinned(const struct mark_map *map)
{
    struct amount pinned = {0};
    for (size_t i = 1; i < map->count; i++) {
        const struct region *region = &map->index.regions[i];
        for (size_t index = 0; (index = region_next_grey(region, index)) < region->objects;
             index++) {
            pinned.objects++;
            pinned.bytes += region->object_bytes - PADDING;
        }
    }
    return pinned;
}

void dangling_plan(const struct cycle *cycle)
{
    kept = cycle->release.kept;
    quarantine_pacing_plan(cycle);
    retention_expect(min_size(cycle->tally.dead_bytes, cycle->tally.live_bytes));
}

const char *dangling_work(struct cycle *cycle)
{
    ASSERT(!cycle->skips_dead_stack);
    const struct mark_map *map = cycle->marking->map;
    const char *failure = scan_all(cycle->marking) ? cycle_doubt() : MARKER_WAS_LOST;
    if (failure)
        return failure;
    cycle->release.kept = count_pinned(map);
    quarantine_pacing_measure(cycle);
    if (cycle->is_in_snapshot) {
        cycle->tally = verdict_list_dead(map, MALLOC_RELEASED);
        return NULL;
    }
    for (size_t i = 1; i < map->count; i++)
        release_region(&map->index.regions[i]);
    cycle->tally = sweep_count(map, cycle->marking->workers, MALLOC_RELEASED);
    worker_pool_stop();
    dangling_plan(cycle);
    sweep_reclaim(map);
    return NULL;
}

struct amount dangling_kept(void)
{
    ASSERT(lock_is_held(&collector_lock));
    return kept;
}
