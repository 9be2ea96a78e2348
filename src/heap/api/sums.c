#include "heap/api/sums.h"

enum tier tier_of_class(size_t class_id)
{
    size_t size = class_size(class_id);
    return size <= MINI_MAX ? TIER_MINI : size <= SMALL_MAX ? TIER_SMALL : TIER_MEDIUM;
}

const char *tier_name(enum tier tier)
{
    static const char names[TIER_COUNT][8] = {"mini", "small", "medium", "large"};
    return names[tier];
}

static void add_usage(struct usage *sum, struct usage part)
{
    sum->live_blocks += part.live_blocks;
    sum->live_bytes += part.live_bytes;
    sum->resident_bytes += part.resident_bytes;
}

RACY void sums_add_heap(struct heap_stats *stats, const struct thread_heap *heap)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        const struct partial_list *list = &heap->partial_lists[class_id];
        stats->classes[class_id].live_blocks += list->used;
        stats->slabs[class_id] += list->slabs;
        stats->classes[class_id].resident_bytes +=
            excess((size_t)list->slabs * size_classes[class_id].slab_bytes,
                   list->purged_pages * PAGE_BYTES);
    }
    add_usage(&stats->tiers[TIER_LARGE],
              (struct usage){heap->large_spans, heap->large_bytes, heap->large_bytes});
    stats->free_page_bytes += heap->span_cache.pages * PAGE_BYTES;
}

void sums_subtract_bins(struct heap_stats *stats, const struct bin *bins, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stats->cached_blocks[i % CLASS_COUNT] += bin_glimpse(&bins[i]);
}

/* A block that changes bins meanwhile may be seen in both. */
static void note_cached(struct heap_stats *stats, size_t class_id)
{
    size_t blocks = min_size(stats->cached_blocks[class_id], stats->classes[class_id].live_blocks);
    stats->classes[class_id].live_blocks -= blocks;
    stats->cached_bytes[tier_of_class(class_id)] += blocks * class_size(class_id);
    stats->totals.cached_bytes += blocks * class_size(class_id);
}

void sums_finish(struct heap_stats *stats, const struct page_counts *pages)
{
    /* Thread heaps that were read at different times can show more large spans freed than made. */
    if (stats->tiers[TIER_LARGE].live_bytes > PTRDIFF_MAX ||
        stats->tiers[TIER_LARGE].live_blocks > PTRDIFF_MAX)
        stats->tiers[TIER_LARGE] = (struct usage){0};
    stats->mappings = pages->mappings;
    stats->mapping_bytes = pages->in_mappings * PAGE_BYTES;
    add_usage(&stats->tiers[TIER_LARGE],
              (struct usage){stats->mappings, stats->mapping_bytes, stats->mapping_bytes});
    stats->free_page_bytes += pages->dirty * PAGE_BYTES;
    stats->totals.huge_page_bytes = (pages->huge + pages->in_huge_mappings) * PAGE_BYTES;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        note_cached(stats, class_id);
        struct usage *usage = &stats->classes[class_id];
        usage->live_bytes = usage->live_blocks * class_size(class_id);
        usage->resident_bytes = max_size(usage->resident_bytes, usage->live_bytes);
        add_usage(&stats->tiers[tier_of_class(class_id)], *usage);
    }
    struct usage all = {0};
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        add_usage(&all, stats->tiers[tier]);
    stats->totals.live_blocks = all.live_blocks;
    stats->totals.live_bytes = all.live_bytes;
    stats->totals.resident_bytes = all.resident_bytes + stats->free_page_bytes;
    stats->totals.cached_bytes += stats->free_page_bytes;
    /* Pages that move between heaps meanwhile may be counted in both. */
    stats->totals.mapped_bytes =
        max_size(pages->mapped * PAGE_BYTES + stats->mapping_bytes, stats->totals.resident_bytes) +
        stats->bookkeeping_bytes;
}
