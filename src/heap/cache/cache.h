/*
 * All that one thread has: its bins, and the thread heap and pool behind them.
 *
 * A thread holds its cache's lock throughout each slow path, as its outer lock, and makes its
 * system calls under that one alone. No other thread's malloc waits for it. So one who has all
 * outer locks finds no page or block on its way anywhere. One more outer lock is shared,
 * and serves when memory has run out.
 */
#ifndef HEAP_CACHE_CACHE_H
#define HEAP_CACHE_CACHE_H

#include "heap/cache/bin.h"
#include "heap/cache/private_list.h"
#include "heap/slab/remote_free.h"
#include "os/exit_detector.h"

struct bin_history {
    uint32_t flushed;  /* blocks, since the last refill */
    uint16_t slots;    /* in the bin's array, which may be more than its capacity */
    uint16_t borrowed; /* blocks that came from the shared heap, or went past a closed bin */
    uint16_t evicted;  /* slots below the bin's bottom; see eviction.h */
    bool is_scattered; /* the last flush went to many slabs */
    uint8_t refills;   /* since the last flush */
};

/* A thread's bins for one private heap. */
struct private_bins {
    _Atomic(const struct thread_heap *) heap; /* or NULL; changes under the cache's lock */
    struct bin bins[CLASS_COUNT];
};

/* Of a thread's usable bytes, from when it first asked for them. */
struct byte_counts {
    bool is_on;
    uint64_t allocated, freed;
    int64_t base, peak; /* of the difference: at the last reset, and at most since then */
};

static inline void count_allocated(struct byte_counts *counts, size_t bytes)
{
    counts->allocated += bytes;
    int64_t held = (int64_t)(counts->allocated - counts->freed);
    counts->peak = held > counts->peak ? held : counts->peak;
}

enum eviction { EVICTION_NONE, EVICTION_BEGUN, EVICTION_DONE };

struct heap_mode;

struct cache {
    struct bin bins[CLASS_COUNT];
    struct bin_history history[CLASS_COUNT];
    _Alignas(CACHE_LINE) struct lock lock;
    _Atomic size_t activity;         /* goes up with each slow path and each look at the clock */
    _Atomic int thread_id;           /* the kernel's, or 0; changes under the lock */
    bool never_borrows;              /* the first thread has nobody to share with */
    bool is_inlined;                 /* <scalemm/inline.h> may be using the mini bins */
    _Atomic(enum eviction) eviction; /* the same */
    const void *evictor;             /* who has begun it */
    struct cache_budget budget;

    /* For kinds.h. They change under the lock, and a heap is NULL until it is needed. */
    uint8_t kind_refills[OTHER_KINDS];
    struct bin *kind_bins;
    _Atomic(struct thread_heap *) kind_heaps[OTHER_KINDS];

    /* By a private heap's number, modulo the slots; NULL until needed. */
    _Atomic(struct private_bins *) private_bins[PRIVATE_SLOTS];
    uint8_t private_misses[PRIVATE_SLOTS];

    /* For detour.h. Only the thread changes them. */
    const struct heap_mode *detour;
    _Atomic(struct smm_heap *) bound_heap;
    struct byte_counts counts;

    size_t quarantined; /* bytes, for a mode to count in */

    /* For decay.c. */
    uint64_t next_decay;
    _Atomic size_t activity_seen;

    /* For threads.c, under its lock. */
    bool is_occupied, is_abandoned;
    _Atomic(struct cache *) next;
    struct cache *next_vacant;
    struct exit_detector exit_detector;

    struct batch_pool batch_pool;
    struct thread_heap heap;
};

extern INTERNAL struct lock uncached_lock;

/* Take and release the outer lock; `cache` may be NULL. Leaving does the purging that is due. */
void cache_enter(struct cache *cache);
void cache_leave(struct cache *cache);

/* Only that purging, if there is any. */
bool cache_has_purging_due(void);
void cache_settle(struct cache *cache);

/* For any thread that has taken the lock to look at the bins: undoes an eviction that has begun. */
void cache_restore_bins(struct cache *cache);

/* The rest is for the cache's thread, or any once that is gone, and takes the lock unless it says.
 */

/* NULL when out of memory. Caches are never freed; another thread takes over a vacant one. */
struct cache *cache_create(void);
void cache_occupy(struct cache *cache, int thread_id);
void cache_vacate(struct cache *cache);

/* Under the lock, before allocating through the thread heap: collects its batches, and wakes it. */
void cache_note_active(struct cache *cache);

/* Under the lock: frees blocks from outside the bins, or a bin's oldest. Each returns the slabs
 * met. */
size_t cache_release(struct cache *cache, size_t class_id, void **blocks, size_t count);
size_t cache_flush_bin(struct cache *cache, struct bin *bin, size_t class_id, size_t count);

/* Under the lock: empties them, and gives up the heap. The blocks are freed, or else forgotten. */
void private_bins_close(struct private_bins *bins, bool frees_blocks);

/* Frees everything in the bins. */
void cache_flush(struct cache *cache);

/* The same, but a class keeps its only slab: a little-used one is mostly untouched memory. */
void cache_unpin(struct cache *cache);

/* What a cache has until its thread first wants a block of another kind than malloc's. */
extern INTERNAL struct bin closed_kind_bins[OTHER_KINDS * CLASS_COUNT];

static inline struct bin *cache_bins(struct cache *cache, enum block_kind kind)
{
    return kind == KIND_MALLOC ? cache->bins
                               : cache->kind_bins + (size_t)(kind - KIND_SCANNED) * CLASS_COUNT;
}

#endif
