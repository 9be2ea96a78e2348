#include "os/lock.h"

#include <linux/futex.h>

#include "os/cpu.h"
#include "os/tasks.h"

/* A few microseconds: about what sleeping and waking would cost. */
enum { SPINS = 100 };

_Thread_local unsigned lock_exclusive_depth;
_Thread_local volatile unsigned locks_held;

static bool try_acquire(struct lock *lock)
{
    uint32_t state = atomic_load_explicit(&lock->state, memory_order_relaxed);
    /* Acquire, pairs with lock_release(). */
    return state == LOCK_OPEN &&
           atomic_compare_exchange_weak_explicit(&lock->state, &state, LOCK_HELD,
                                                 memory_order_acquire, memory_order_relaxed);
}

bool lock_spin(struct lock *lock)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (try_acquire(lock))
            return true;
        os_relax();
    }
    return false;
}

void lock_wait(struct lock *lock)
{
    if (lock_spin(lock))
        return;
    /* Acquire, pairs with lock_release(). */
    while (atomic_exchange_explicit(&lock->state, LOCK_AWAITED, memory_order_acquire) != LOCK_OPEN)
        os_wait(&lock->state, LOCK_AWAITED, UNTIL_WOKEN);
}

void lock_wake(struct lock *lock)
{
    OS_CALL(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
