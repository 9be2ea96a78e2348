/* Moves blocks between arrays and a thread heap's slabs, and slabs between heaps. */
#ifndef HEAP_SLAB_TRANSFER_H
#define HEAP_SLAB_TRANSFER_H

#include "heap/base/misuse.h"
#include "heap/slab/thread_heap.h"

/*
 * These two take the heap's lock. If they may grow the heap, the caller holds its outer lock and no
 * other. The first fills `blocks` with up to `most`, the first to use last, and returns how many.
 */
size_t thread_heap_take(struct thread_heap *heap, size_t class_id, void **blocks, size_t most,
                        bool may_grow);
struct run thread_heap_take_pages(struct thread_heap *heap, struct page_request *request);

/* Called when another thread's heap is mostly free. eviction.c defines it. */
void heap_before_growth(void);

/* The rest is called under the heap's lock. */

/* It fits in two registers. */
struct put_result {
    uint16_t foreign; /* blocks of other thread heaps, now at the front of the array */
    uint16_t slabs;   /* how often the blocks led to another slab */
    enum misuse misuse;
    void *unfreeable; /* NULL, or the block at which the work stopped */
};

/* `only_class` is 0 for blocks of any classes. */
struct put_result thread_heap_put(struct thread_heap *heap, size_t only_class, void **blocks,
                                  size_t count);

/* Accounts for `count` blocks of a slab whose free bits were just set, behind its owner's back. */
void thread_heap_note_swept(struct span *slab, size_t count);

/* A heap whose owner is not active keeps no runs, and passes partly used slabs on. */
void thread_heap_set_owner_state(struct thread_heap *heap, enum owner_state owner_state);

#endif
