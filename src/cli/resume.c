#include "cli/resume.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "calls/batches.h"
#include "calls/rings.h"
#include "calls/transfers.h"
#include "cli/cut_calls.h"
#include "cli/rest_plan.h"
#include "cli/tracing.h"

/* Where the kernel shows a tracer the whole call, it sees to such a signal by itself. */
static bool has_handler_coming(pid_t thread, uint64_t *claimed)
{
    if (tracee_shows_whole_call)
        return false;
    struct short_path path = thread_path(thread, thread, "/status");
    uint64_t heeded =
        os_read_field(path.text, "SigCgt:", 16, 0) & ~os_read_field(path.text, "SigBlk:", 16, 0);
    uint64_t shared = os_read_field(path.text, "ShdPnd:", 16, 0) & heeded & ~*claimed;
    *claimed |= shared;
    return shared || os_read_field(path.text, "SigPnd:", 16, 0) & heeded;
}

/* Unlike a write to /proc, this stops at a guard page. */
static bool write_to(pid_t thread, void *place, void *source, size_t bytes)
{
    struct iovec from = {source, bytes}, to = {place, bytes};
    return process_vm_writev(thread, &from, 1, &to, 1, 0) == (ssize_t)bytes;
}

/*
 * A connection tells only once that it has broken, and would have told the program's next call. If
 * a step hears of it instead, this call has to tell, or the next would see a proper end. The thread
 * is unharmed if we are killed between any two of these writes.
 */
static bool carry_out(const struct remote *remote, pid_t thread, struct user_regs_struct *registers,
                      struct rest_plan *plan)
{
    size_t bytes = sizeof *plan->frame + plan->piece_count * sizeof(struct iovec);
    if (call_is_on_tcp(thread, &plan->first))
        plan->frame->told_errors = EHOSTUNREACH - ENETDOWN + 1;
    return write_to(thread, plan->place, plan->frame, bytes) &&
           (!plan->receipt.seal || write_to(thread, (void *)plan->first.arguments[1],
                                            &plan->receipt, sizeof plan->receipt)) &&
           rest_enter(thread, registers, (uintptr_t)remote->descriptor.rest, plan->place,
                      &plan->first);
}

/* Of a recvmmsg, which has written back what is left of its timeout. */
static bool receipts_were_cut(const struct remote *remote, const struct system_call *call)
{
    struct timespec left = {1, 0};
    if (call->arguments[4])
        remote_read(remote, (const void *)call->arguments[4], &left, sizeof left);
    return (left.tv_sec || left.tv_nsec) &&
           batch_error_is_interruption(socket_take_error(remote, call));
}

static bool peeks(struct system_call *call)
{
    return (call->number == SYS_recvfrom || call->number == SYS_recvmsg) &&
           *socket_flags(call) & MSG_PEEK;
}

static void finish(const struct remote *remote, pid_t thread, struct user_regs_struct *registers,
                   struct system_call *call, size_t done, uint64_t *claimed)
{
    size_t enough = call_waits_for(remote, thread, *call);
    struct rest_plan plan = {0};
    if (done >= enough || !call_can_go_on(remote, thread, *call))
        return;
    /* A peek has taken nothing, and starts over in one step. */
    if (rest_plan_make(&plan, remote, call, peeks(call) ? 0 : done,
                       peeks(call) ? MOST_TRANSFERRED : enough) &&
        !has_handler_coming(thread, claimed) &&
        (call->number != SYS_recvmmsg || receipts_were_cut(remote, call)))
        carry_out(remote, thread, registers, &plan);
    free(plan.frame);
}

void thread_resume_call(const struct remote *remote, pid_t thread,
                        struct user_regs_struct registers, struct call_snapshot snapshot,
                        uint64_t *claimed)
{
    struct interruption seen = tracee_return(&registers);
    struct system_call *call = &seen.call;
    if (call->number < 0 || !(tracee_shows_whole_call || call_snapshot_completes(snapshot, call)))
        return;
    if (seen.result > 0 || (seen.result == -EINTR && ring_waits_for(call) > 1))
        finish(remote, thread, &registers, call, seen.result > 0 ? seen.result : 0, claimed);
    else if (seen.result == -EINTR && !has_handler_coming(thread, claimed))
        tracee_set_result(thread, &registers, call, CALL_AGAIN);
}
