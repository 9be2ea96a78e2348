#include "gc/core/collector_stack.h"

#include <errno.h>

#include "gc/base/collector_lock.h"
#include "heap/cache/threads.h"
#include "os/cpu.h"
#include "os/signals.h"
#include "profile/samples.h"

/* The program's stack may be small, and what we left on ours would keep blocks alive. */
#define STACK_BYTES (256 * KIB)

NOT_A_ROOT static struct {
    struct cycle *cycle;
    struct scratch stack;
    bool has_blocked_signals;
    uint64_t programs_mask;
} state;

static void run_on_own_stack(uintptr_t programs_lowest)
{
    if (!state.cycle->lowest_live)
        state.cycle->lowest_live = programs_lowest;
    cycle_run(state.cycle);
}

/* A thread that waits for the lock must be open to the signal that stops it. */
void collector_stack_enter(void)
{
    ASSERT(!lock_is_held(&collector_lock));
    threads_collect_remote_frees();
    lock_acquire(&collector_lock);
    state.has_blocked_signals = os_hold_back_signals(&state.programs_mask);
}

/* The handlers of signals that came during the pause run without the lock. */
void collector_stack_leave(void)
{
    bool has_blocked_signals = state.has_blocked_signals;
    uint64_t mask = state.programs_mask;
    lock_release(&collector_lock);
    if (has_blocked_signals)
        os_restore_signal_mask(mask);
}

void collector_stack_run(struct cycle *cycle)
{
    ASSERT(lock_is_held(&collector_lock));
    if (!state.has_blocked_signals) {
        cycle->failure = LACK_OF_SIGNALS;
        return;
    }
    int saved_errno = errno;
    state.cycle = cycle;
    lock_acquire(&profile_lock);
    heap_freeze();
    if (scratch_reserve(&state.stack, STACK_BYTES))
        os_leave_stack(run_on_own_stack, (char *)state.stack.start + STACK_BYTES);
    else
        cycle->failure = LACK_OF_MEMORY;
    heap_thaw();
    lock_release(&profile_lock);
    errno = saved_errno;
}

#define DEFINE_WIPE(name, bytes)                                                                   \
    NEVER_INLINE void name(void)                                                                   \
    {                                                                                              \
        char area[bytes] = "";                                                                     \
        __asm__ volatile("" : : "r"(area) : "memory");                                             \
    }

DEFINE_WIPE(wipe_a_little_stack, KIB)
DEFINE_WIPE(wipe_a_page_of_stack, 4 * KIB)
