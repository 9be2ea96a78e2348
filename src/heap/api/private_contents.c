#include "heap/api/private_contents.h"

#include <string.h>

#include "heap/api/private_heap.h"
#include "heap/api/slow_paths.h"
#include "heap/base/meta.h"
#include "heap/cache/takeover.h"
#include "heap/page/mappings.h"
#include "heap/page/retention.h"
#include "heap/slab/purged_pages.h"
#include "heap/slab/slab_purge.h"
#include "os/tasks.h"

enum { RINGS = 2 * CLASS_COUNT + 2, RUNS_GIVEN_AT_ONCE = 32 };

static size_t cached_blocks(const struct smm_heap *heap, size_t class_id)
{
    size_t count = 0;
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        const struct private_bins *bins = private_bins_of(cache, heap);
        count += bins ? bin_glimpse(&bins->bins[class_id]) : 0;
    }
    return count;
}

struct private_usage private_heap_usage(struct smm_heap *heap)
{
    struct private_usage usage = {0};
    /* A fork must not find its lock held, even if it has been destroyed. */
    cache_enter(thread_cache);
    lock_acquire(&heap->heap.lock);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        size_t blocks = heap->heap.partial_lists[class_id].used;
        blocks =
            blocks > 0 && heap->is_cached ? excess(blocks, cached_blocks(heap, class_id)) : blocks;
        usage.class_blocks[class_id] = blocks;
        usage.class_slabs[class_id] = heap->heap.partial_lists[class_id].slabs;
        usage.small_blocks += blocks;
        usage.small_bytes += blocks * class_size(class_id);
    }
    usage.large_blocks = heap->heap.large_spans;
    usage.large_bytes = heap->heap.large_bytes;
    usage.resident_bytes = heap->heap.slab_bytes - heap->heap.purged_bytes;
    lock_release(&heap->heap.lock);
    cache_leave(thread_cache);
    for (struct mapping mapping = {0};
         (mapping = mapping_next_of(&heap->heap, mapping.start)).start;) {
        usage.large_blocks++;
        usage.large_bytes += mapping.bytes;
    }
    usage.resident_bytes += usage.large_bytes;
    return usage;
}

/* The pages that it has freed are the page heap's, and so go back with all others. */
size_t private_heap_trim(struct smm_heap *heap)
{
    if (private_bins_of(thread_cache, heap))
        cache_flush(thread_cache);
    enter_for_pages();
    size_t bytes = slab_purge_all(&heap->heap) + retention_trim(false) * PAGE_BYTES;
    cache_leave(thread_cache);
    return bytes;
}

/* The last is that of the large spans. */
static struct span **ring_numbered(struct thread_heap *heap, size_t number)
{
    return number < RINGS - 2    ? &heap->partial_lists[number / 2].rings[number % 2]
           : number == RINGS - 2 ? &heap->full_slabs
                                 : &heap->large_ring;
}

/* Another thread may be purging for a trim of the whole heap, or for frees that it made earlier. */
static void lock_with_all_slabs(struct thread_heap *heap)
{
    for (lock_acquire(&heap->lock); heap->purges > 0; lock_acquire(&heap->lock)) {
        lock_release(&heap->lock);
        os_sleep(MILLISECOND / 20);
    }
}

struct visit {
    struct thread_heap *heap;
    block_visitor *visitor;
    void *context;
};

static bool visit_block(const struct visit *visit, void *block, size_t bytes)
{
    return visit->visitor(block, bytes - heap_padding(), visit->context);
}

/* A collection may release quarantined blocks, and with them the span, during any visit. */
static bool is_still_used(const struct visit *visit, char *start, size_t index, size_t *bytes)
{
    lock_acquire(&visit->heap->lock);
    const struct span *span = span_find(start);
    bool is_ours =
        span && span->start == start && span->is_private && slab_owner(span) == visit->heap;
    bool is_in_span =
        is_ours && index < (span->class_id ? size_classes[span->class_id].capacity : 1);
    *bytes = !is_in_span      ? 0
             : span->class_id ? class_size(span->class_id)
                              : run_bytes(span_run(span));
    bool is_used = is_in_span && (!span->class_id || !slab_block_is_free(span, index)) &&
                   !heap_mode_holds_back(start + index * *bytes, false);
    lock_release(&visit->heap->lock);
    return is_used;
}

static bool visit_span(const struct visit *visit, char *start)
{
    for (size_t index = 0, bytes = 1; bytes > 0; index++)
        if (is_still_used(visit, start, index, &bytes) &&
            !visit_block(visit, start + index * bytes, bytes))
            return false;
    return true;
}

/* In this order, since a sweep may release a held one after it was listed. */
static bool is_mapping_used(const struct thread_heap *heap, const char *start)
{
    return !heap_mode_holds_back(start, true) && mapping_find(start).owner == heap;
}

RACY static size_t most_spans(const struct thread_heap *heap)
{
    return heap->slab_bytes / SLICE_BYTES + heap->large_spans;
}

bool private_heap_visit(struct smm_heap *heap, block_visitor *visitor, void *context)
{
    private_heap_close_bins(heap, true);
    size_t most = most_spans(&heap->heap), count = 0;
    size_t list_bytes = power_of_two_above(max_size(most * sizeof(char *), CACHE_LINE));
    char **starts = meta_borrow(list_bytes);
    if (!starts)
        return false;
    lock_with_all_slabs(&heap->heap);
    for (size_t number = 0; number < RINGS; number++) {
        const struct span *first = *ring_numbered(&heap->heap, number);
        for (const struct span *span = first; span && count < most;
             span = span->next == first ? NULL : span->next)
            starts[count++] = span->start;
    }
    lock_release(&heap->heap.lock);
    struct visit visit = {&heap->heap, visitor, context};
    bool goes_on = true;
    for (size_t i = 0; i < count && goes_on; i++)
        goes_on = visit_span(&visit, starts[i]);
    meta_return(starts, list_bytes);
    for (struct mapping mapping = {0};
         goes_on && (mapping = mapping_next_of(&heap->heap, mapping.start)).start;)
        goes_on = !is_mapping_used(&heap->heap, mapping.start) ||
                  visit_block(&visit, mapping.start, mapping.bytes);
    return true;
}

struct gift {
    size_t count;
    struct run runs[RUNS_GIVEN_AT_ONCE];
};

/* Slabs that were made one after another are mostly neighbours. */
static void add_to_gift(struct gift *gift, struct run run)
{
    struct run *last = gift->count > 0 ? &gift->runs[gift->count - 1] : NULL;
    if (last && leaf_of(last->start) == leaf_of(run.start) &&
        (run_end(*last) == run.start || run_end(run) == last->start)) {
        *last = (struct run){run.start < last->start ? run.start : last->start,
                             last->pages + run.pages};
        return;
    }
    if (gift->count == RUNS_GIVEN_AT_ONCE) {
        pages_give(gift->runs, gift->count);
        gift->count = 0;
    }
    gift->runs[gift->count++] = run;
}

static void drop_slabs(struct thread_heap *heap)
{
    struct gift gift = {0};
    for (size_t number = 0; number < RINGS - 1; number++) {
        struct span *first = *ring_numbered(heap, number);
        for (struct span *slab = first, *next; slab; slab = next) {
            next = slab->next == first ? NULL : slab->next;
            if (slab_purged_pages(slab))
                slab_forget_purged(slab);
            add_to_gift(&gift, slab_destroy(slab));
        }
    }
    pages_give(gift.runs, gift.count);
    memset(heap->partial_lists, 0, sizeof heap->partial_lists);
    heap->full_slabs = NULL;
    heap->slab_bytes = heap->used_bytes = heap->purged_bytes = 0;
}

static void drop_all(struct smm_heap *heap)
{
    private_heap_close_bins(heap, false);
    struct thread_heap *own = enter_for_pages();
    lock_with_all_slabs(&heap->heap);
    drop_slabs(&heap->heap);
    lock_release(&heap->heap.lock);
    for (struct span *span; (span = heap->heap.large_ring);)
        large_free(own, &(struct large){span->start, run_bytes(span_run(span)), span});
    for (struct mapping mapping; (mapping = mapping_next_of(&heap->heap, NULL)).start;)
        large_free(own, &(struct large){mapping.start, mapping.bytes, NULL});
    cache_leave(thread_cache);
}

static bool free_by_mode(void *block, size_t size, void *unused)
{
    (void)size, (void)unused;
    heap_mode->free(block);
    return true;
}

/* A mode has to see each block go. */
bool private_heap_reset(struct smm_heap *heap)
{
    if (heap->is_spare)
        misuse_stop(CALL_FREE, heap, MISUSE_FREED);
    if (heap_mode)
        return private_heap_visit(heap, free_by_mode, NULL);
    drop_all(heap);
    return true;
}

bool private_heap_destroy(struct smm_heap *heap)
{
    if (!private_heap_reset(heap))
        return false;
    size_t pinned_bytes = heap_mode ? private_heap_usage(heap).resident_bytes : 0;
    private_heap_prepare_with(heap, NULL);
    private_list_return(heap);
    if (pinned_bytes > 0)
        heap_on_heap_end(sizeof *heap + pinned_bytes);
    return true;
}
