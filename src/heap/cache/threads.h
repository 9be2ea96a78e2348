/*
 * Gives each thread a cache, takes it back when the thread is gone, and stops the whole heap for a
 * fork or a look at it.
 *
 * A key destructor vacates a cache. A thread can get its cache too late for that, in its last
 * destructor or after it; its exit detector then tells another thread to do it.
 *
 * The order of locks: the registry, an outer lock, an office or a thread's heap, a shared heap, an
 * arena, the page map, mappings, meta.
 */
#ifndef HEAP_CACHE_THREADS_H
#define HEAP_CACHE_THREADS_H

#include "heap/cache/cache.h"
#include "heap/cache/private_list.h"

extern INTERNAL _Thread_local struct cache *thread_cache;

/* Reads the options and sets the heap up, once. Any first use of the heap does this too. */
void heap_start(void);

/* Unless it insists, a thread gets no cache as it exits, or for its first calls in a crowd. */
struct cache *threads_attach(bool insists);

/* NULL also if this thread is exiting or forking, or memory is out. Shared heaps serve it then. */
static inline struct cache *current_cache(void)
{
    return likely(thread_cache) ? thread_cache : threads_attach(false);
}

/* For work that may make system calls, which it must not do under an outer lock that is shared. */
static inline struct cache *insist_on_cache(void)
{
    return likely(thread_cache) ? thread_cache : threads_attach(true);
}

/* Every cache ever made. The list needs no lock, since it only grows at its head. */
extern INTERNAL _Atomic(struct cache *) threads_newest_cache;
struct cache *threads_first_cache(void);

static inline struct cache *threads_next_cache(const struct cache *cache)
{
    return atomic_load_explicit(&cache->next, memory_order_relaxed);
}

/* The kernel's id of the thread that has the cache, or 0. */
int threads_id_of(const struct cache *cache);

/* Visits the threads' heaps, the shared ones and the private ones, with no lock taken. */
void threads_each_heap(void (*visit)(struct thread_heap *heap, void *context), void *context);

/* The caches one after another, round and round, and how many there are. Needs no lock. */
struct cache *threads_cache_in_turn(void);
size_t threads_cache_count(void);

/* Vacates the caches of threads that died unnoticed: looks at a few, if it can at once, or at all.
 */
void threads_reap_some(void);
void threads_reap_all(void);

/* Empties every office and queue. */
void threads_collect_remote_frees(void);

/* Takes every lock. Other threads go on until they need one; this one may still allocate. */
void heap_freeze(void);
void heap_thaw(void);

/* In the child of a fork, while frozen. */
void threads_forget_others(void);

#endif
