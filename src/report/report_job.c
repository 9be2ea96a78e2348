#include "report/report_job.h"

#include <errno.h>

#include "calls/call_snapshot.h"
#include "gc/core/collector.h"
#include "os/cpu.h"
#include "os/scratch.h"
#include "os/signals.h"
#include "os/tasks.h"

#define STACK_BYTES (128 * KIB)

static struct {
    struct scratch stack;
    _Atomic int process;   /* 0 until it is prepared */
    _Atomic bool is_taken; /* covers the rest, and what the jobs share */
    void (*job)(struct caller caller);
    const ucontext_t *context;
} runner;

/* A handler must not wait for the lock, whose holder may be waiting for this thread to stop. */
int report_job_prepare(void)
{
    if (runner.process)
        return 0;
    if (locks_held > 0)
        return EAGAIN;
    if (!locks_are_needed())
        lock_acquire(&collector_lock);
    else if (!lock_try(&collector_lock))
        return EAGAIN;
    if (scratch_reserve(&runner.stack, STACK_BYTES))
        runner.process = (int)OS_CALL(getpid, 0);
    lock_release(&collector_lock);
    return runner.process ? 0 : ENOMEM;
}

static bool take(void)
{
    /* Acquire, pairs with report_job_reopen(). */
    return !atomic_exchange_explicit(&runner.is_taken, true, memory_order_acquire);
}

/*
 * A job may wait for the collector, and so must be open to the signal that stops threads. Now that
 * we have left the signal stack, the kernel would put its frame there, over the handler's.
 */
static void run_job(uintptr_t programs_lowest)
{
    const stack_t *signal_stack = runner.context ? &runner.context->uc_stack : NULL;
    bool was_on_it =
        signal_stack && programs_lowest - (uintptr_t)signal_stack->ss_sp < signal_stack->ss_size;
    uint64_t reserved = signal_bit(RESERVED_SIGNAL);
    if (was_on_it)
        OS_CALL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    OS_CALL(rt_sigprocmask, SIG_UNBLOCK, &reserved, NULL, sizeof reserved);
    runner.job((struct caller){.lowest_live = programs_lowest, .context = runner.context});
    OS_CALL(rt_sigprocmask, SIG_BLOCK, &reserved, NULL, sizeof reserved);
    if (was_on_it)
        OS_CALL(sigaltstack, signal_stack, NULL);
}

static void run_on_own_stack(void (*job)(struct caller caller), const ucontext_t *context)
{
    int saved_errno = errno;
    runner.job = job;
    runner.context = context;
    os_leave_stack(run_job, (char *)runner.stack.start + STACK_BYTES);
    errno = saved_errno;
}

void report_job_reopen(void)
{
    /* Release, pairs with take(). */
    atomic_store_explicit(&runner.is_taken, false, memory_order_release);
}

bool report_job_is_possible(void)
{
    return locks_held == 0 && runner.stack.start && OS_CALL(getpid, 0) == runner.process;
}

/* As os_hold_back_signals(), but also in our handler, which begins with all of them blocked. */
static bool hold_back_signals(const ucontext_t *context, uint64_t *before)
{
    uint64_t wanted = blockable_signals() & ~os_ignored_signals();
    if (OS_CALL(rt_sigprocmask, SIG_BLOCK, &wanted, before, sizeof wanted) != 0)
        return false;
    wanted |= context ? context_signal_mask(context) : *before;
    os_restore_signal_mask(wanted | signal_bit(RESERVED_SIGNAL));
    return true;
}

bool report_job_run(void (*job)(struct caller caller), const ucontext_t *context)
{
    uint64_t mask;
    if (!report_job_is_possible() || !hold_back_signals(context, &mask))
        return false;
    bool is_ours = take();
    if (is_ours) {
        run_on_own_stack(job, context);
        report_job_reopen();
    }
    os_restore_signal_mask(mask);
    return is_ours;
}

bool report_job_close(const _Atomic bool *is_needless)
{
    for (size_t turn = 0; !*is_needless && OS_CALL(getpid, 0) == runner.process && !take(); turn++)
        os_back_off(turn);
    return !*is_needless;
}

void report_job_run_closed(void (*job)(struct caller caller), const ucontext_t *context)
{
    uint64_t mask;
    if (!hold_back_signals(context, &mask))
        return;
    run_on_own_stack(job, context);
    os_restore_signal_mask(mask);
}

void report_job_after_fork_in_child(void)
{
    if (!runner.stack.start)
        return;
    runner.process = (int)OS_CALL(getpid, 0);
    atomic_store_explicit(&runner.is_taken, false, memory_order_relaxed);
}
