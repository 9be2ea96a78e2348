/*
 * A futex lock that needs no initialization: zero is unlocked.
 *
 * A thread skips locking while nobody can race with it: in a process that has never had a second
 * thread, and between lock_exclusive_begin() and _end(), when it holds every lock already. The
 * second case lets other fork handlers allocate.
 */
#ifndef OS_LOCK_H
#define OS_LOCK_H

#include <stdatomic.h>
#include <sys/single_threaded.h>

#include "os/assertion.h"

enum lock_state { LOCK_OPEN, LOCK_HELD, LOCK_AWAITED };

struct lock {
    _Atomic uint32_t state;
    uint32_t holder;       /* only for assertions */
    uint64_t acquisitions; /* for benchmarks */
};

extern INTERNAL _Thread_local unsigned lock_exclusive_depth;

/* Tells a signal handler's call to exit that it has interrupted work under a lock. */
extern INTERNAL _Thread_local volatile unsigned locks_held;

bool lock_spin(struct lock *lock);
void lock_wait(struct lock *lock);
void lock_wake(struct lock *lock);

static inline bool locks_are_needed(void)
{
    return !__libc_single_threaded && lock_exclusive_depth == 0;
}

static inline uint32_t lock_own_name(void)
{
    return (uint32_t)((uintptr_t)&locks_held >> 8) | 1;
}

/* These two are for assertions. A thread that holds every lock may call anything. */
static inline bool lock_is_held(const struct lock *lock)
{
    return lock_exclusive_depth > 0 || lock->holder == lock_own_name();
}

static inline bool no_lock_is_held(void)
{
    return lock_exclusive_depth > 0 || locks_held == 0;
}

static inline void lock_note_taken(struct lock *lock)
{
    lock->acquisitions++;
    if (ASSERTIONS && lock_exclusive_depth == 0)
        lock->holder = lock_own_name();
}

static inline void lock_acquire(struct lock *lock)
{
    uint32_t open = LOCK_OPEN;
    locks_held++;
    /* Acquire, pairs with lock_release(). */
    if (locks_are_needed() &&
        !atomic_compare_exchange_strong_explicit(&lock->state, &open, LOCK_HELD,
                                                 memory_order_acquire, memory_order_relaxed))
        lock_wait(lock);
    lock_note_taken(lock);
}

/* Never waits, and so may be used against the order of locks. */
static inline bool lock_try(struct lock *lock)
{
    uint32_t open = LOCK_OPEN;
    locks_held++; /* first, or a signal handler could wait for a lock that its thread holds */
    /* Acquire, pairs with lock_release(). */
    if (!locks_are_needed() ||
        !atomic_compare_exchange_strong_explicit(&lock->state, &open, LOCK_HELD,
                                                 memory_order_acquire, memory_order_relaxed)) {
        locks_held--;
        return false;
    }
    lock_note_taken(lock);
    return true;
}

/* Gives up where lock_acquire() would sleep. */
static inline bool lock_acquire_soon(struct lock *lock)
{
    locks_held++;
    if (locks_are_needed() && !lock_spin(lock)) {
        locks_held--;
        return false;
    }
    lock_note_taken(lock);
    return true;
}

static inline void lock_release(struct lock *lock)
{
    ASSERT(lock_is_held(lock));
    if (ASSERTIONS && lock_exclusive_depth == 0)
        lock->holder = 0;
    /* Release, pairs with lock_acquire() and lock_wait(). */
    if (locks_are_needed() &&
        atomic_exchange_explicit(&lock->state, LOCK_OPEN, memory_order_release) == LOCK_AWAITED)
        lock_wake(lock);
    locks_held--;
}

static inline bool all_locks_are_held(void)
{
    return lock_exclusive_depth > 0;
}

/* Takes a new lock that no other thread knows yet, while all others are held. */
static inline void lock_adopt(struct lock *lock)
{
    atomic_store_explicit(&lock->state, __libc_single_threaded ? LOCK_OPEN : LOCK_HELD,
                          memory_order_relaxed);
    lock->holder = lock_own_name();
    locks_held++;
}

static inline void lock_exclusive_begin(void)
{
    lock_exclusive_depth++;
}

static inline void lock_exclusive_end(void)
{
    ASSERT(all_locks_are_held());
    lock_exclusive_depth--;
}

#endif
