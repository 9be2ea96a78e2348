#include "gc/stage.h"

#include <errno.h>
#include <ucontext.h>

#include "gc/collector.h"
#include "heap/threads.h"
#include "os/registers.h"
#include "os/signals.h"

/* The program's stack may be small, and what we left on ours would keep blocks alive. */
#define STACK_BYTES (256 * KIB)

NOT_A_ROOT static struct {
    struct cycle *cycle;
    struct scratch stack, contexts;
    bool has_blocked_signals;
    uint64_t programs_mask;
} stage;

static void run_on_own_stack(void)
{
    cycle_run(stage.cycle);
}

/* The program's registers are saved in this frame, which is scanned with the rest of its stack. */
static NEVER_INLINE void switch_stacks(struct cycle *cycle)
{
    __builtin_unwind_init();
    ucontext_t *ours = stage.contexts.start;
    cycle->failure = CYCLE_LACKS_SIGNALS; /* unless it runs: these calls set the mask too */
    if (getcontext(ours) != 0)
        return;
    if (!cycle->lowest_live)
        cycle->lowest_live = context_stack_pointer(ours);
    ours->uc_stack = (stack_t){.ss_sp = stage.stack.start, .ss_size = STACK_BYTES};
    ours->uc_link = ours + 1;
    makecontext(ours, run_on_own_stack, 0);
    stage.cycle = cycle;
    swapcontext(ours + 1, ours);
    __asm__ volatile("" ::: "memory"); /* no tail call */
}

/* A thread that waits for the lock must be open to the signal that stops it. */
void stage_enter(void)
{
    threads_collect_parcels();
    lock_acquire(&collector_lock);
    stage.has_blocked_signals = os_set_signal_mask(blockable_signals(), &stage.programs_mask);
}

/* The handlers of signals that came during the pause run without the lock. */
void stage_leave(void)
{
    bool has_blocked_signals = stage.has_blocked_signals;
    uint64_t mask = stage.programs_mask;
    lock_release(&collector_lock);
    if (has_blocked_signals)
        os_restore_signal_mask(mask);
}

void stage_run(struct cycle *cycle)
{
    if (!stage.has_blocked_signals) {
        cycle->failure = CYCLE_LACKS_SIGNALS;
        return;
    }
    int saved_errno = errno;
    heap_freeze();
    if (scratch_reserve(&stage.stack, STACK_BYTES) &&
        scratch_reserve(&stage.contexts, 2 * sizeof(ucontext_t)))
        switch_stacks(cycle);
    else
        cycle->failure = CYCLE_LACKS_MEMORY;
    heap_thaw();
    errno = saved_errno;
}

#define DEFINE_WIPE(name, bytes)                                                                   \
    NEVER_INLINE void name(void)                                                                   \
    {                                                                                              \
        char area[bytes] = "";                                                                     \
        __asm__ volatile("" : : "r"(area) : "memory");                                             \
    }

DEFINE_WIPE(stage_wipe_a_little_stack, KIB)
DEFINE_WIPE(stage_wipe_a_page_of_stack, 4 * KIB)
