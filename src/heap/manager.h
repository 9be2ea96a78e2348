/*
 * A manager owns blocks, and moves items between them and batches. Each thread has one. A few
 * shared ones, each for some classes, serve threads that have hardly used a class, and hold the
 * partly used blocks of threads that exited or sleep until another thread needs a block.
 *
 *   M1  A shelf lists exactly those of the manager's blocks of its class that have a free item,
 *       and none of them is empty. Below the hard limit, they are reused in the order in which they
 *       got one.
 *   M2  The counts are sums over the blocks that the manager owns.
 *
 * A thread holds at most one thread's manager's lock, and then at most one shared one's.
 */
#ifndef HEAP_MANAGER_H
#define HEAP_MANAGER_H

#include "heap/block.h"
#include "heap/misuse.h"
#include "heap/stash.h"
#include "os/lock.h"
#include "os/mailbox.h"

enum attendance {
    MANAGER_SHARED,
    MANAGER_ATTENDED, /* its thread collects its parcels */
    MANAGER_ASLEEP,   /* its thread let them pile up, and has not allocated since */
    MANAGER_VACANT,   /* its thread is gone */
};

struct shelf {
    struct span *partial; /* a ring */
    uint32_t blocks, hole_pages;
    size_t used; /* items */
};

struct manager {
    /* For other threads, without the lock; see parcels.h. */
    _Alignas(CACHE_LINE) struct mailbox inbox;
    _Atomic size_t inbox_weight;
    _Atomic(enum attendance) attendance; /* changes under the lock */

    _Alignas(CACHE_LINE) struct lock lock;
    size_t block_bytes, used_bytes, hole_bytes;
    size_t slack_when_swept;
    bool was_swept_fully;
    bool was_sparse; /* at the last decay */
    /* Large spans made here less those freed here, modulo 2^64: only the heap's sum has meaning. */
    size_t large_spans, large_bytes;
    struct allowance allowance;
    struct shelf shelves[CLASS_COUNT];
    struct stash stash;
};

/* The last ones each have all blocks of one of the other kinds. */
enum { CLASS_MANAGERS = 8, SHARED_MANAGERS = CLASS_MANAGERS + OTHER_KINDS };

extern INTERNAL struct manager shared_managers[SHARED_MANAGERS];

static inline struct manager *shared_manager(size_t class_id)
{
    return &shared_managers[class_id % CLASS_MANAGERS];
}

static inline struct manager *kind_manager(enum block_kind kind)
{
    return &shared_managers[CLASS_MANAGERS + kind - KIND_SCANNED];
}

static inline enum attendance manager_attendance(const struct manager *manager)
{
    return atomic_load_explicit(&manager->attendance, memory_order_relaxed);
}

/* The rest is called under the manager's lock. */

/* Fills `items` with up to `most`, the first to use last. Returns 0 only when out of memory. */
size_t manager_take(struct manager *manager, size_t class_id, void **items, size_t most);

struct put_result {
    size_t foreign;   /* items of other managers, now at the front of the array */
    void *unfreeable; /* NULL, or the item at which the work stopped */
    enum misuse misuse;
};

struct put_result manager_put(struct manager *manager, size_t class_id, void **items, size_t count);

/* Accounts for `count` items of a block whose free bits were just set, behind its owner's back. */
void manager_note_swept(struct span *block, size_t count);

/* Pages for a span, and back. */
struct page_grant manager_take_pages(struct manager *manager, struct page_request request,
                                     size_t *pages);

/* Unless attended, a manager keeps no runs, and passes partly used blocks to the shared ones. */
void manager_set_attendance(struct manager *manager, enum attendance attendance);

/* Free bytes within blocks that are still resident. */
static inline size_t manager_slack(const struct manager *manager)
{
    return manager->block_bytes - manager->used_bytes - manager->hole_bytes;
}

static inline size_t manager_free_bytes(const struct manager *manager, size_t class_id)
{
    const struct shelf *shelf = &manager->shelves[class_id];
    return (size_t)shelf->blocks * size_classes[class_id].block_bytes -
           shelf->used * class_size(class_id);
}

/* Whether holes may break up huge pages. */
enum splitting { SPLIT_NEVER, SPLIT_FOR_GAIN, SPLIT_ALWAYS };

/* Purges the free pages within blocks, and returns how many bytes that was. */
size_t manager_make_holes(struct manager *manager, enum splitting splitting);

#endif
