#include "cli/remote_heap.h"

#include <stdlib.h>
#include <string.h>

#include "cli/remote_lists.h"
#include "cli/support.h"
#include "heap/api/sums.h"
#include "heap/cache/kinds.h"

static const struct cache *first_cache(const struct remote *remote)
{
    const void *first;
    remote_read(remote, remote->descriptor.first_cache, &first, sizeof first);
    return first;
}

bool remote_heap_is_active(const struct remote *remote)
{
    return remote->has_descriptor &&
           (remote->descriptor.bound_malloc == remote->descriptor.own_malloc ||
            first_cache(remote));
}

struct reading {
    const struct remote *remote;
    struct remote_heap *heap;
};

static void subtract_bins(const struct reading *reading, const struct bin *place, size_t count)
{
    struct bin bins[OTHER_KINDS * CLASS_COUNT];
    remote_read(reading->remote, place, bins, count * sizeof *bins);
    sums_subtract_bins(&reading->heap->stats, bins, count);
}

static void add_heap_at(const struct reading *reading, const struct thread_heap *place)
{
    static struct thread_heap heap;
    remote_read(reading->remote, place, &heap, sizeof heap);
    sums_add_heap(&reading->heap->stats, &heap);
}

static void add_cache(const void *node, void *context)
{
    const struct cache *cache = node;
    const struct reading *reading = context;
    struct heap_stats *stats = &reading->heap->stats;
    sums_add_heap(stats, &cache->heap);
    for (size_t i = 0; i < OTHER_KINDS; i++)
        if (cache->kind_heaps[i])
            add_heap_at(reading, cache->kind_heaps[i]);
    sums_subtract_bins(stats, cache->bins, CLASS_COUNT);
    subtract_bins(reading, cache->kind_bins, OTHER_KINDS * (size_t)CLASS_COUNT);
    for (size_t slot = 0; slot < PRIVATE_SLOTS; slot++)
        if (cache->private_bins[slot])
            subtract_bins(reading, cache->private_bins[slot]->bins, CLASS_COUNT);
    stats->totals.threads += cache->is_occupied && !cache->is_abandoned;
}

static void add_private_heap(const void *heap, void *stats)
{
    sums_add_heap(stats, &((const struct smm_heap *)heap)->heap);
}

static void add_thread_heaps(struct reading *reading)
{
    const struct remote *remote = reading->remote;
    remote_each_cache(remote, add_cache, reading);
    for (size_t i = 0; i < SHARED_HEAPS; i++)
        add_heap_at(reading, remote->descriptor.shared_heaps + i);
    remote_each_node(remote, remote->descriptor.newest_private_heap, sizeof(struct smm_heap),
                     offsetof(struct smm_heap, older), add_private_heap, &reading->heap->stats);
}

static void add_span(struct remote_heap *heap, const struct leaf *leaf, const struct span *span)
{
    if (span->class_id >= CLASS_COUNT)
        return;
    enum tier tier = span->class_id ? tier_of_class(span->class_id) : TIER_LARGE;
    size_t bytes =
        span->class_id ? size_classes[span->class_id].slab_bytes : span->large_pages * PAGE_BYTES;
    size_t start = (uintptr_t)span->start % LEAF_BYTES;
    size_t end = min_size(start + bytes, LEAF_BYTES);
    for (size_t next; start < end; start = next) {
        next = min_size(align_down(start, SEGMENT_BYTES) + SEGMENT_BYTES, end);
        if (segment_is_huge(&leaf->segments[start / SEGMENT_BYTES]))
            heap->huge_bytes[tier] += next - start;
    }
}

static void add_segment(const struct remote *remote, struct remote_heap *heap,
                        const struct leaf *leaf, const struct segment *segment)
{
    struct span spans[SLICES_PER_SEGMENT];
    bool is_read = false;
    for (size_t slice = 0; slice < SLICES_PER_SEGMENT; slice++) {
        size_t role = role_of(segment, slice);
        if (role != ROLE_LARGE && !(role == ROLE_FIRST_OF_SLAB && segment_is_huge(segment)))
            continue;
        if (!is_read && !(is_read = remote_read(remote, segment->table, spans, sizeof spans)))
            return;
        add_span(heap, leaf, &spans[slice]);
    }
}

static void add_huge_spans(const void *node, void *context)
{
    const struct leaf *leaf = node;
    const struct reading *reading = context;
    for (size_t number = 0; number < SEGMENTS_PER_LEAF; number++)
        add_segment(reading->remote, reading->heap, leaf, &leaf->segments[number]);
}

bool remote_heap_read(const struct remote *remote, struct remote_heap *heap)
{
    const struct debug_descriptor *descriptor = &remote->descriptor;
    if (!remote_has_our_layout(remote))
        return false;
    *heap = (struct remote_heap){0};
    struct page_counts pages;
    remote_read(remote, descriptor->limits, &heap->limits, sizeof heap->limits);
    remote_read(remote, descriptor->page_counts, &pages, sizeof pages);
    struct reading reading = {remote, heap};
    add_thread_heaps(&reading);
    heap->huge_bytes[TIER_LARGE] = pages.in_huge_mappings * PAGE_BYTES;
    if (pages.huge > 0)
        remote_each_leaf(remote, add_huge_spans, &reading);
    sums_finish(&heap->stats, &pages);
    return true;
}
