#include "calls/resumption.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

#include "calls/attempts.h"
#include "calls/batches.h"
#include "calls/notes.h"
#include "calls/rings.h"
#include "calls/transfers.h"
#include "os/cpu.h"
#include "os/files.h"
#include "os/signals.h"

/* For the frames of our handler, besides the kernel's. */
#define HANDLER_BYTES (2 * KIB)

enum handlers { NO_HANDLER, RESTARTING_HANDLER, INTERRUPTING_HANDLER };

static enum handlers handlers_of(uint64_t signals)
{
    enum handlers found = NO_HANDLER;
    for (signals &= ~signal_bit(RESERVED_SIGNAL); signals; signals &= signals - 1) {
        struct signal_action action = {0};
        if (!os_signal_action((int)lowest_bit(signals) + 1, NULL, &action))
            return INTERRUPTING_HANDLER;
        if ((uintptr_t)action.handler > (uintptr_t)SIG_IGN && !(action.flags & SA_RESTART))
            return INTERRUPTING_HANDLER;
        if ((uintptr_t)action.handler > (uintptr_t)SIG_IGN)
            found = RESTARTING_HANDLER;
    }
    return found;
}

/* What the thread blocks in this call. The kernel has put its own mask back for our handler. */
static uint64_t mask_in(const struct system_call *call, const ucontext_t *context)
{
    return context_signal_mask(context) |
           (wait_blocks(call) & blockable_signals() & ~signal_bit(RESERVED_SIGNAL));
}

/* Those that are due to run under this mask. */
static enum handlers coming_handlers(uint64_t mask)
{
    uint64_t pending = 0;
    if (OS_CALL(rt_sigpending, &pending, sizeof pending) != 0)
        return INTERRUPTING_HANDLER;
    return handlers_of(pending & ~mask);
}

static bool needs_finishing(const struct system_call *call, long result,
                            struct call_history history)
{
    if (result == CALL_AGAIN)
        return closings_include(history.descriptors) || wait_restarts_late(call);
    return result == -EINTR ? call_can_start_over(call)
                            : transfer_is_short(call, result) || batch_is_short(call, result) ||
                                  ring_wait_may_be_cut(call, result);
}

/* A thread that was not seen asleep may just be back from a handler, with an EINTR that is right.
 */
static bool may_be_back_from_handler(const struct system_call *call)
{
    return wait_is_for_signal(call) && handlers_of(UINT64_MAX) != NO_HANDLER;
}

/* Only a call that was seen asleep is surely of a sort that a signal would have interrupted. */
static void interrupt_if_due(ucontext_t *context, const struct system_call *call, bool was_asleep)
{
    enum handlers coming =
        wait_is_known(call) ? coming_handlers(mask_in(call, context)) : NO_HANDLER;
    if (wait_heeds_restart(call) ? coming == INTERRUPTING_HANDLER && was_asleep
                                 : coming != NO_HANDLER)
        context_set_result(context, call, -EINTR);
}

/* Its maker counts the time that is left anew, and so must not be put back. */
static void resume_attempt(ucontext_t *context, const struct interruption *seen)
{
    if (seen->result == CALL_AGAIN)
        context_set_result(context, &seen->call, -EINTR);
    context_mark_attempt(context, coming_handlers(context_signal_mask(context)) == NO_HANDLER);
}

/* A guard page need not be the last of them. */
static bool has_room(uintptr_t stack, uintptr_t floor, size_t signal_frames)
{
    size_t bytes = signal_frames * signal_frame_bytes + HANDLER_BYTES;
    for (size_t depth = bytes; depth > 0; depth = excess(depth, 4 * KIB))
        if (stack - depth < floor || !os_is_readable(stack - depth))
            return false;
    return true;
}

/* Any other result may stand, if the call cannot be finished. */
static bool must_end_or_repeat(long result, struct call_history history)
{
    return result == -EINTR || (result == CALL_AGAIN && closings_include(history.descriptors));
}

/* For a wait that cannot be finished. It starts over until it is seen to be overdue. */
static long repeat_or_end(const struct system_call *call, struct call_history history,
                          bool is_start_known)
{
    if (closings_include(history.descriptors))
        return -EBADF;
    uint64_t deadline = wait_deadline(call, history);
    if (deadline == NO_DEADLINE)
        return CALL_AGAIN;
    return !is_start_known ? -EINTR : time_left(deadline) > 0 ? CALL_AGAIN : wait_timed_out(call);
}

static long finish(const struct system_call *call, long result, struct call_history history)
{
    if (closings_include(history.descriptors))
        return result > 0 ? result : -EBADF;
    if (ring_wait_may_be_cut(call, result))
        return ring_wait_finish(call, result, history);
    if (result == -EINTR || result == CALL_AGAIN) {
        struct attempt last = wait_finish(call, history);
        if (last.result == -EINTR && result == CALL_AGAIN &&
            handlers_of(UINT64_MAX) != INTERRUPTING_HANDLER)
            return CALL_AGAIN;
        if (last.result <= 0 || !last.is_marked)
            return last.result;
        result = last.result;
        history.interruption = time_now();
    }
    return transfer_is_short(call, result) ? transfer_finish(call, result, history).result
                                           : batch_finish(call, result, history);
}

/* After a short count, a program would send the rest to whichever file has the number now. */
static long outcome_of(const struct system_call *call, long result, struct call_history history)
{
    return closings_include(history.descriptors) && transfer_is_short_output(call, result) ? -EBADF
                                                                                           : result;
}

static void resume(ucontext_t *context, struct interruption *seen, struct call_snapshot snapshot,
                   struct stop stop)
{
    struct system_call *call = &seen->call;
    bool was_asleep = call_snapshot_completes(snapshot, call);
    bool is_put_back = seen->result == CALL_AGAIN;
    if (is_put_back)
        interrupt_if_due(context, call, was_asleep);
    else if (seen->result != -EINTR && seen->result < 0)
        return;
    struct call_history history = {.start = stop.time, .interruption = stop.time};
    bool is_known = was_asleep || is_put_back || call_complete_from_code(call);
    bool is_noted = note_recognize(stop.thread_pointer, call, &history);
    if (!(is_noted || is_known) || !needs_finishing(call, seen->result, history) ||
        (!was_asleep && may_be_back_from_handler(call)) ||
        coming_handlers(mask_in(call, context)) != NO_HANDLER)
        return;
    if (has_room((uintptr_t)&history, stop.stack_floor, 1) &&
        os_set_signal_mask(mask_in(call, context), NULL))
        context_set_result(context, call,
                           outcome_of(call, finish(call, seen->result, history), history));
    else if (must_end_or_repeat(seen->result, history))
        context_set_result(context, call, repeat_or_end(call, history, is_noted));
}

void resumption_in_handler(const siginfo_t *info, ucontext_t *context, struct stop stop)
{
    if (reserved_signal_purpose(info) == PURPOSE_BLOCK_AGAIN) {
        uint64_t blocked = context_signal_mask(context) | signal_bit(RESERVED_SIGNAL);
        memcpy(&context->uc_sigmask, &blocked, sizeof blocked);
    }
    struct interruption seen;
    if (!context_interruption(context, &seen))
        return;
    if (call_is_attempt(&seen.call))
        resume_attempt(context, &seen);
    else
        resume(context, &seen, reserved_signal_call_snapshot(info), stop);
}

/* A raw system call can block even the reserved signal. */
static bool send_signal(int process, int thread, struct call_snapshot snapshot)
{
    uint64_t mask = 0;
    OS_CALL(ptrace, PTRACE_GETSIGMASK, thread, sizeof mask, &mask);
    uint64_t open = mask & ~signal_bit(RESERVED_SIGNAL);
    siginfo_t info =
        reserved_signal_for(snapshot, open == mask ? PURPOSE_NONE : PURPOSE_BLOCK_AGAIN);
    if (OS_CALL(rt_tgsigqueueinfo, process, thread, RESERVED_SIGNAL, &info) != 0)
        return false;
    if (open != mask)
        OS_CALL(ptrace, PTRACE_SETSIGMASK, thread, sizeof open, &open);
    return true;
}

/* A fault does not interrupt a call. */
static bool may_have_used_signal_stack(void)
{
    uint64_t signals = ~(signal_bit(RESERVED_SIGNAL) | signal_bit(SIGSEGV) | signal_bit(SIGBUS));
    for (; signals; signals &= signals - 1) {
        struct signal_action action = {0};
        if (!os_signal_action((int)lowest_bit(signals) + 1, NULL, &action) ||
            action.flags & SA_ONSTACK)
            return true;
    }
    return false;
}

static bool complete_from_kernel(int thread, const struct user_regs_struct *registers,
                                 struct system_call *call)
{
    return tracee_is_back_from_call(thread, registers) && !may_have_used_signal_stack() &&
           call_complete_from_kernel(thread, path_with_number("/proc/", thread, "/syscall").text,
                                     call);
}

void resumption_by_tracer(int process, int thread, const struct user_regs_struct *registers,
                          struct call_snapshot before, struct stop stop)
{
    struct interruption seen;
    struct system_call *call = &seen.call;
    if (!tracee_interruption(registers, &seen) ||
        (seen.result < 0 && seen.result != -EINTR && seen.result != CALL_AGAIN))
        return;
    struct call_history history = {.start = stop.time, .interruption = stop.time};
    bool is_known = seen.result == CALL_AGAIN || tracee_shows_whole_call ||
                    call_snapshot_completes(before, call);
    bool is_attempt = call_is_attempt(call);
    bool is_noted = !is_attempt && note_recognize(stop.thread_pointer, call, &history);
    if (!is_attempt && !needs_finishing(call, seen.result, history))
        return;
    if (!(is_attempt || is_known || is_noted) &&
        !(is_known = complete_from_kernel(thread, registers, call)))
        return;
    /* The thread made sure of room for this signal before its first attempt. */
    if ((is_attempt || has_room(call->stack, stop.stack_floor, 2)) &&
        send_signal(process, thread, is_known ? call_snapshot_of(call) : before))
        return;
    if (must_end_or_repeat(seen.result, history) && (is_known || is_noted))
        tracee_set_result(thread, *registers, call, repeat_or_end(call, history, is_noted));
}
