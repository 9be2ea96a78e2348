#include "heap/cache/threads.h"

#include <errno.h>

#include "heap/base/jemalloc_options.h"
#include "heap/base/meta.h"
#include "heap/base/options.h"
#include "heap/cache/takeover.h"
#include "heap/page/address_limits.h"
#include "heap/page/footprint.h"
#include "heap/page/mappings.h"
#include "heap/page/retention.h"
#include "os/process.h"
#include "os/rebinding.h"

/* More than one, so that dead threads are found faster than they can come. */
enum { CACHES_PER_LOOK = 4 };

/* A cache takes 8 KiB, which is as much as all the blocks of many an idle thread. */
enum { CROWD = 64, CALLS_BEFORE_CACHE = 32 };

_Thread_local struct cache *thread_cache;
static _Thread_local bool thread_is_exiting;
static _Thread_local uint8_t uncached_calls;

STARTUP_DATA _Atomic(struct cache *) threads_newest_cache;

static struct {
    struct lock lock;
    _Atomic bool has_started;
    bool has_key;
    pthread_key_t key;
    _Atomic size_t caches, occupied;
    _Atomic(struct cache *) in_turn;
    struct cache *vacant;
    struct cache *next_to_look_at;
    size_t abandoned; /* caches of threads that a fork left behind */
} registry STARTUP_DATA;

struct cache *threads_first_cache(void)
{
    /* Acquire, pairs with add_vacant_cache(). */
    return atomic_load_explicit(&threads_newest_cache, memory_order_acquire);
}

struct cache *threads_cache_in_turn(void)
{
    /* Acquire and release, pair with each other: the cache was seen whole by whoever stored it. */
    struct cache *cache =
        atomic_load_explicit(&registry.in_turn, memory_order_acquire) ?: threads_first_cache();
    atomic_store_explicit(&registry.in_turn, cache ? threads_next_cache(cache) : NULL,
                          memory_order_release);
    return cache;
}

size_t threads_cache_count(void)
{
    return relaxed_load(&registry.caches);
}

static void list_as_vacant(struct cache *cache)
{
    ASSERT(lock_is_held(&registry.lock) && cache->is_occupied);
    cache->is_occupied = false;
    relaxed_add(&registry.occupied, -1);
    cache->next_vacant = registry.vacant;
    registry.vacant = cache;
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct cache *cache = thread_cache;
    bins_aim(closed_bins);
    thread_cache = NULL;
    thread_is_exiting = true;
    /* The key's value may be left from a thread that had this stack and attached too late. */
    if (!cache)
        return;
    cache_vacate(cache);
    cache_settle(cache);
    lock_acquire(&registry.lock);
    exit_detector_let_go(&cache->exit_detector);
    list_as_vacant(cache);
    lock_release(&registry.lock);
    heap_on_thread_exit();
}

/*
 * This takes no lock and no memory. We want the last key whose values need none either: the libc of
 * a namespace of dlmopen's hands out the first ones again, and shares their values.
 */
static bool create_key(pthread_key_t *key)
{
    enum { LAST_CHEAP_KEY = 31 };
    uint32_t spares = 0;
    int error;
    while (!(error = pthread_key_create(key, on_thread_exit)) && *key < LAST_CHEAP_KEY)
        spares |= 1U << *key;
    for (; spares; spares &= spares - 1)
        pthread_key_delete(lowest_bit(spares));
    return error == 0;
}

void heap_start(void)
{
    /* Acquire, pairs with the store below. */
    if (atomic_load_explicit(&registry.has_started, memory_order_acquire))
        return;
    lock_acquire(&registry.lock);
    if (!atomic_load_explicit(&registry.has_started, memory_order_relaxed)) {
        char *const *environment = os_trusted_environment();
        options = options_parse(environment, jemalloc_options_parse(environment));
        retention_set_time(decay_time_of(options.decay));
        limits_start();
        address_limits_read();
        registry.has_key = create_key(&registry.key);
        heap_on_start();
        atomic_store_explicit(&registry.has_started, true, memory_order_release);
    }
    lock_release(&registry.lock);
}

static void reap_if_dead(struct cache *cache)
{
    ASSERT(lock_is_held(&registry.lock));
    if (!cache->is_occupied ||
        !(cache->is_abandoned || exit_detector_holder_died(&cache->exit_detector)))
        return;
    registry.abandoned -= cache->is_abandoned;
    cache->is_abandoned = false;
    cache_vacate(cache);
    list_as_vacant(cache);
}

static void reap_all(void)
{
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        reap_if_dead(cache);
}

static void reap_some(void)
{
    if (registry.abandoned > 0)
        reap_all();
    struct cache *cache = registry.next_to_look_at;
    for (size_t i = 0; i < CACHES_PER_LOOK && (cache || (cache = threads_first_cache())); i++) {
        reap_if_dead(cache);
        cache = threads_next_cache(cache);
    }
    registry.next_to_look_at = cache;
}

void threads_reap_some(void)
{
    if (!lock_try(&registry.lock))
        return;
    reap_some();
    lock_release(&registry.lock);
}

void threads_reap_all(void)
{
    lock_acquire(&registry.lock);
    reap_all();
    lock_release(&registry.lock);
}

/* The registry is open while the cache is made, which may take a system call. */
static void add_vacant_cache(void)
{
    lock_release(&registry.lock);
    struct cache *cache = cache_create();
    lock_acquire(&registry.lock);
    if (!cache)
        return;
    relaxed_add(&registry.caches, 1);
    cache->never_borrows = !threads_first_cache();
    atomic_init(&cache->next, threads_first_cache());
    /* Release, pairs with threads_first_cache(). */
    atomic_store_explicit(&threads_newest_cache, cache, memory_order_release);
    cache->next_vacant = registry.vacant;
    registry.vacant = cache;
}

static struct cache *claim_cache(void)
{
    lock_acquire(&registry.lock);
    if (!registry.vacant)
        reap_some();
    if (!registry.vacant)
        add_vacant_cache();
    struct cache *cache = registry.vacant;
    if (cache) {
        registry.vacant = cache->next_vacant;
        cache->is_occupied = true;
        relaxed_add(&registry.occupied, 1);
        exit_detector_hold(&cache->exit_detector);
    }
    lock_release(&registry.lock);
    return cache;
}

struct cache *threads_attach(bool insists)
{
    ASSERT(!thread_cache);
    heap_start();
    /* A mode needs to hear of every thread's exit. */
    if (!insists && !heap_mode && uncached_calls < CALLS_BEFORE_CACHE &&
        relaxed_load(&registry.occupied) >= CROWD) {
        uncached_calls++;
        return NULL;
    }
    /* A fork handler that runs while the heap is frozen must not add a lock to those held. */
    struct cache *cache =
        (thread_is_exiting && !insists) || lock_exclusive_depth > 0 ? NULL : claim_cache();
    if (!cache)
        return NULL;
    cache_occupy(cache, exit_detector_holder(&cache->exit_detector));
    thread_cache = cache;
    if (!heap_mode)
        bins_aim(cache->bins);
    /* Last, since it calls calloc for a key past the 32nd. The exit detector covers a failure. */
    int saved_errno = errno;
    if (registry.has_key)
        pthread_setspecific(registry.key, cache);
    errno = saved_errno;
    return cache;
}

int threads_id_of(const struct cache *cache)
{
    lock_acquire(&registry.lock);
    int id = cache->is_occupied && !cache->is_abandoned
                 ? exit_detector_holder(&cache->exit_detector)
                 : 0;
    lock_release(&registry.lock);
    return id;
}

void threads_each_heap(void (*visit)(struct thread_heap *heap, void *context), void *context)
{
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        visit(&cache->heap, context);
        for (size_t i = 0; i < OTHER_KINDS; i++)
            if (cache->kind_heaps[i])
                visit(cache->kind_heaps[i], context);
    }
    for (size_t i = 0; i < SHARED_HEAPS; i++)
        visit(&shared_heaps[i], context);
    for (struct smm_heap *heap = newest_private_heap; heap; heap = heap->older)
        if (!heap->is_dormant)
            visit(&heap->heap, context);
}

void threads_collect_remote_frees(void)
{
    remote_frees_post_all();
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        if (!atomic_stack_seems_empty(&cache->heap.remote_queue))
            remote_frees_collect(&cache->heap);
}

static void act_on_lock_of(struct thread_heap *heap, void *act)
{
    (*(void (**)(struct lock *))act)(&heap->lock);
}

/* Taken first and released last, since a thread adds its heaps for other kinds under its own. */
static void each_outer_lock(void (*act)(struct lock *lock))
{
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        act(&cache->lock);
    act(&uncached_lock);
}

/* In the order of locks. The arenas' and the page map's are taken only under one of these. */
static void each_inner_lock(void (*act)(struct lock *lock))
{
    for (size_t i = 0; i < OFFICES; i++)
        act(&offices[i].lock);
    threads_each_heap(act_on_lock_of, (void *)&act);
    act(&mappings_lock);
    act(&meta_lock);
    act(&rebinding_lock);
}

void heap_freeze(void)
{
    lock_acquire(&registry.lock);
    lock_acquire(&private_list_lock);
    each_outer_lock(lock_acquire);
    each_inner_lock(lock_acquire);
    lock_exclusive_begin();
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        cache_restore_bins(cache);
}

void heap_thaw(void)
{
    lock_exclusive_end();
    each_inner_lock(lock_release);
    each_outer_lock(lock_release);
    lock_release(&private_list_lock);
    lock_release(&registry.lock);
}

/* The caches are vacated only when memory is wanted, since most children exec at once. */
void threads_forget_others(void)
{
    ASSERT(all_locks_are_held());
    registry.abandoned = 0;
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        cache->is_abandoned = cache->is_occupied && cache != thread_cache;
        registry.abandoned += cache->is_abandoned;
    }
    if (!thread_cache)
        return;
    exit_detector_hold(&thread_cache->exit_detector);
    thread_cache->thread_id = exit_detector_holder(&thread_cache->exit_detector);
}
