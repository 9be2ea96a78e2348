#include "heap/check_parts.h"
#include "heap/free_pages.h"
#include "heap/threads.h"

/* The managers' side of struct span_totals. */
struct claims {
    struct check *check;
    size_t listed_blocks, weighted, large_spans, large_bytes, stashed_pages;
};

static bool is_block(const struct span *block, size_t class_id)
{
    /* Descriptors are never unmapped, so a stale link can be followed. */
    return block && block->class_id == class_id && span_find(block->start) == block;
}

static void check_shelf(struct claims *claims, const struct manager *manager, size_t class_id)
{
    const struct shelf *shelf = &manager->shelves[class_id];
    const struct span *block = shelf->partial;
    for (size_t seen = 0; block; block = block->next == shelf->partial ? NULL : block->next) {
        bool belongs = ++seen <= shelf->blocks && is_block(block, class_id) &&
                       block_owner(block) == manager && block_free_count(block) > 0 &&
                       block->next && block->next->previous == block;
        if (!check_that(claims->check, belongs, "M1: a shelf lists a wrong block", block->start))
            break;
        claims->listed_blocks++;
    }
    claims->weighted +=
        check_weigh(manager, class_id, shelf->blocks, shelf->used, shelf->hole_pages);
}

static bool overlaps_a_span(struct run run)
{
    /* A span is at least a unit long, so it cannot hide between these probes. */
    for (const char *at = run.start; at < run_end(run); at += UNIT_BYTES)
        if (span_find(at))
            return true;
    return span_find(run_end(run) - 1);
}

static void check_stash(struct claims *claims, const struct stash *stash)
{
    size_t pages = 0;
    for (size_t i = 0; i < min_size(stash->count, STASH_RUNS); i++) {
        struct run run = stash->runs[i];
        check_that(claims->check, check_is_taken(run) && !overlaps_a_span(run),
                   "S4: a stashed run overlaps other memory", run.start);
        pages += run.pages;
    }
    check_that(claims->check, pages == stash->pages && pages <= stash->limit,
               "T1: a stash's counts are wrong", stash);
    claims->stashed_pages += pages;
}

static void check_manager(struct manager *manager, void *context)
{
    struct claims *claims = context;
    size_t block_bytes = 0;
    size_t used_bytes = 0;
    size_t hole_bytes = 0;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        const struct shelf *shelf = &manager->shelves[class_id];
        check_shelf(claims, manager, class_id);
        block_bytes += (size_t)shelf->blocks * size_classes[class_id].block_bytes;
        used_bytes += shelf->used * class_size(class_id);
        hole_bytes += shelf->hole_pages * PAGE_BYTES;
    }
    check_that(claims->check,
               block_bytes == manager->block_bytes && used_bytes == manager->used_bytes &&
                   hole_bytes == manager->hole_bytes,
               "M2: a manager's counts differ from its shelves'", manager);
    check_stash(claims, &manager->stash);
    claims->large_spans += manager->large_spans;
    claims->large_bytes += manager->large_bytes;
}

struct bin_walk {
    struct check *check;
    size_t class_id;
    bool claims_items;
};

/* The block of `item`, if it is an item of this class. */
static struct span *block_with_item(const void *item, size_t class_id)
{
    struct span *block = span_find(item);
    if (!block || block->class_id != class_id)
        return NULL;
    size_t index = block_item_index(block, item);
    bool is_item = index < size_classes[class_id].capacity &&
                   item == block->start + index * class_size(class_id);
    return is_item ? block : NULL;
}

static void flip_free_bit(struct span *block, const void *item)
{
    size_t index = block_item_index(block, item);
    block->free_bits[index / 64] ^= (uint64_t)1 << index % 64;
}

/* Stops at the first fault, so that unclaim_item() can undo exactly the claims that were made. */
static bool check_item(void *item, void *context)
{
    struct bin_walk *walk = context;
    struct span *block = block_with_item(item, walk->class_id);
    bool is_held = block && !block_item_is_free(block, block_item_index(block, item));
    if (is_held && walk->claims_items)
        flip_free_bit(block, item);
    return !check_that(walk->check, is_held, "B1: a cached item is none, or is free twice", item);
}

/* This thread's bins stand still, so each item can be claimed, which shows one that is there twice.
 */
static void check_own_bin(struct check *check, const struct bin *bin, size_t class_id)
{
    struct bin_walk walk = {check, class_id, .claims_items = true};
    void **end = bin->bottom;
    while (end < bin_top(bin) && !check_item(*end, &walk))
        end++;
    for (void **slot = bin->bottom; slot < end; slot++)
        flip_free_bit(block_of(*slot), *slot);
}

static void check_bins(struct check *check, const struct cache *cache)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        const struct bin *bin = &cache->bins[class_id];
        void **top = bin_top(bin);
        if (!check_that(check,
                        bin->bottom <= top && top <= bin->limit &&
                            bin_capacity(bin) <= cache->history[class_id].slots &&
                            bin->multiplier == size_classes[class_id].multiplier,
                        "B1: a bin's bounds are wrong", bin))
            continue;
        if (cache == thread_cache)
            check_own_bin(check, bin, class_id);
        else
            bin_visit(bin, check_item, &(struct bin_walk){check, class_id, false});
        for (enum block_kind kind = KIND_SCANNED; kind < KIND_COUNT; kind++)
            bin_visit(cache_bin(cache, kind, class_id), check_item,
                      &(struct bin_walk){check, class_id, false});
    }
}

void check_managers(struct check *check)
{
    const struct span_totals *spans = &check->spans;
    struct claims claims = {.check = check};
    threads_each_manager(check_manager, &claims);
    check_that(check, claims.listed_blocks == spans->partial_blocks,
               "M1: a block with a free item is on no shelf", NULL);
    check_that(check, claims.weighted == spans->weighted,
               "M2: a shelf's counts differ from its blocks'", NULL);
    check_that(check,
               claims.large_spans == spans->large_spans &&
                   claims.large_bytes == spans->large_pages * PAGE_BYTES,
               "M2: the counts of large spans are wrong", NULL);
    check_that(check,
               spans->block_pages + spans->large_pages + claims.stashed_pages + page_counts.free ==
                   page_counts.mapped,
               "S4: some pages are lost, or in two places", NULL);
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        check_bins(check, cache);
}
