#include "cli/resume.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "calls/batches.h"
#include "calls/rings.h"
#include "cli/cut_calls.h"
#include "cli/rest_plan.h"
#include "cli/tracing.h"
#include "os/registers.h"

static bool has_handler_coming(pid_t thread, uint64_t *claimed)
{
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
 * a step hears of it instead, a send has to pass it on, or the next one would raise SIGPIPE.
 */
static size_t errors_to_tell(pid_t thread, const struct system_call *call)
{
    long number = call->number;
    bool sends = number == SYS_write || number == SYS_writev || number == SYS_pwritev2 ||
                 number == SYS_sendto || number == SYS_sendmsg || number == SYS_sendmmsg ||
                 number == SYS_sendfile;
    return sends && call_is_on_tcp(thread, call) ? EHOSTUNREACH - ENETDOWN + 1 : 0;
}

/* The thread is unharmed if we are killed between any two of these writes. */
static bool carry_out(const struct remote *remote, pid_t thread, struct user_regs_struct *registers,
                      struct rest_plan *plan)
{
    size_t bytes = sizeof *plan->frame + plan->piece_count * sizeof(struct iovec);
    plan->frame->told_errors = errors_to_tell(thread, &plan->first);
    return write_to(thread, plan->place, plan->frame, bytes) &&
           (!plan->receipt.seal || write_to(thread, (void *)plan->first.arguments[1],
                                            &plan->receipt, sizeof plan->receipt)) &&
           rest_enter(thread, *registers, (uintptr_t)remote->descriptor.rest, plan->place,
                      plan->first);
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

static bool finish(const struct remote *remote, pid_t thread, struct user_regs_struct *registers,
                   const struct system_call *call, size_t done)
{
    size_t enough = call_waits_for(remote, thread, *call);
    struct rest_plan plan = {0};
    bool goes_on = done < enough && call_can_go_on(remote, thread, *call) &&
                   rest_plan_make(&plan, remote, thread, call, done, enough) &&
                   (call->number != SYS_recvmmsg || receipts_were_cut(remote, call)) &&
                   carry_out(remote, thread, registers, &plan);
    free(plan.frame);
    return goes_on;
}

/* So that the frames of one stop after another do not pile up. */
static void leave_rest(const struct remote *remote, pid_t thread,
                       struct user_regs_struct *registers, struct interruption *seen)
{
    struct rest_frame frame;
    struct system_call given = seen->call;
    if (!remote_read(remote, (const void *)given.stack, &frame, sizeof frame))
        return;
    memcpy(given.arguments, frame.given, sizeof frame.given);
    given.stack = frame.stack;
    given.next_instruction = frame.next_instruction;
    if (rest_leave(thread, registers, &given, seen->result + frame.done))
        *seen = (struct interruption){given, seen->result + frame.done};
}

bool thread_resume_call(const struct remote *remote, pid_t thread,
                        struct user_regs_struct *registers, struct call_snapshot snapshot)
{
    struct interruption seen = tracee_return(registers);
    struct system_call *call = &seen.call;
    if (call->number < 0 || !(tracee_shows_whole_call || call_snapshot_completes(snapshot, call)))
        return false;
    if (seen.result > 0 && call_is_plain_step(remote, call))
        leave_rest(remote, thread, registers, &seen);
    if (seen.result > 0 || (seen.result == -EINTR && ring_waits_for(call) > 1))
        return finish(remote, thread, registers, call, seen.result > 0 ? seen.result : 0);
    if (seen.result != -EINTR || !call_can_start_over(call))
        return false;
    tracee_set_result(thread, *registers, call, CALL_AGAIN);
    return true;
}

/* Where the kernel shows a tracer the whole call, it sees to this by itself. */
void thread_heed_signals(pid_t thread, const struct user_regs_struct *before, uint64_t *claimed)
{
    if (!tracee_shows_whole_call && has_handler_coming(thread, claimed))
        registers_write(thread, before);
}
