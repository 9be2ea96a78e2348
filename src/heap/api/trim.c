#include "heap/api/trim.h"

#include "heap/cache/eviction.h"
#include "heap/cache/threads.h"
#include "heap/page/retention.h"
#include "heap/slab/slab_purge.h"

/* Without `purged_bytes`, it does only what a heap at a new height would. */
static void trim_heap(struct thread_heap *heap, void *purged_bytes)
{
    lock_acquire(&heap->lock);
    span_cache_empty(&heap->span_cache);
    if (!purged_bytes)
        slab_purge_note_rise(heap, heap->slab_bytes / PAGE_BYTES);
    lock_release(&heap->lock);
    if (purged_bytes)
        *(size_t *)purged_bytes += slab_purge_all(heap);
    while (slab_work.slabs > 0)
        slab_purge_settle();
}

static size_t trim(bool purges_all_slabs, bool also_unmap)
{
    ASSERT(no_lock_is_held());
    size_t bytes = 0;
    if (insist_on_cache())
        cache_flush(thread_cache);
    threads_reap_all();
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        if (cache != thread_cache)
            cache_evict(cache);
    threads_collect_remote_frees();
    cache_enter(thread_cache);
    threads_each_heap(trim_heap, purges_all_slabs ? &bytes : NULL);
    bytes += retention_trim(also_unmap) * PAGE_BYTES;
    cache_leave(thread_cache);
    return bytes;
}

size_t heap_trim(void)
{
    return trim(true, false);
}

void heap_make_way(void)
{
    trim(false, true);
}

/* Entering its own cache may change the thread's bins. */
void heap_unmap_free_pages(void)
{
    cache_enter(NULL);
    threads_each_heap(trim_heap, NULL);
    retention_trim(true);
    cache_leave(NULL);
}

void heap_squeeze(void)
{
    cache_enter(insist_on_cache());
    threads_each_heap(trim_heap, NULL);
    cache_leave(thread_cache);
}
