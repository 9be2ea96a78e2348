/*
 * Lets a heap that is running be sampled for a while, and costs the fast paths nothing.
 *
 * The watcher sets each thread's countdown at its next miss, and so gets the block at which that
 * runs out. The slab of a block that it watches has no entry in the block table, so that freeing
 * the block misses.
 */
#ifndef HEAP_SLAB_WATCHER_H
#define HEAP_SLAB_WATCHER_H

#include "heap/page/span.h"

/* With no lock held, but for the last, which takes none. */
struct heap_watcher {
    /* Returns the next countdown, or 0 to leave it. */
    size_t (*on_miss)(void *block, size_t size, bool has_run_out, const void *caller);
    void (*on_free)(const void *block);
    void (*on_resize)(const void *block, size_t size); /* within its size class */
    bool (*watches_in)(struct run run);
};

extern INTERNAL _Atomic(const struct heap_watcher *) heap_watcher;

static inline bool slab_is_watched(const struct span *slab)
{
    const struct heap_watcher *watcher = heap_watcher;
    return unlikely(watcher) && watcher->watches_in(span_run(slab));
}

static inline void watcher_note_free(const void *block)
{
    const struct heap_watcher *watcher = heap_watcher;
    if (unlikely(watcher))
        watcher->on_free(block);
}

static inline void watcher_note_resize(const void *block, size_t size)
{
    const struct heap_watcher *watcher = heap_watcher;
    if (unlikely(watcher))
        watcher->on_resize(block, size);
}

#endif
