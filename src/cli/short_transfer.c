#include "cli/short_transfer.h"

#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "calls/transfers.h"
#include "cli/cut_calls.h"
#include "cli/tracing.h"
#include "os/entry.h"

/* A frame, and its first step. */
struct plan {
    struct rest_frame frame;
    struct rest_frame *place;
    struct system_call first;
};

/* The first step is the rest of the piece that was cut, and the second all the pieces after it. */
static bool plan_pieces(const struct remote *remote, struct plan *plan, const struct iovec *pieces,
                        size_t count)
{
    struct rest_frame *frame = &plan->frame;
    size_t end = 0;
    count = min_size(count, IOV_MAX);
    for (struct iovec piece; count > 0 && remote_read(remote, pieces, &piece, sizeof piece);) {
        pieces++, count--;
        if ((end += piece.iov_len) <= frame->done)
            continue;
        size_t left = end - frame->done;
        frame->piece = (struct iovec){(char *)piece.iov_base + piece.iov_len - left, left};
        plan->first.arguments[1] = (uintptr_t)&plan->place->piece;
        plan->first.arguments[2] = 1;
        frame->second[0] = (uintptr_t)pieces;
        frame->second[1] = count;
        frame->second_from = count > 0 ? end : 0;
        return true;
    }
    return false;
}

/* Turns a step's pieces and their count into a message and its flags. */
static void make_message(struct plan *plan, uintptr_t step[2], size_t number, uintptr_t flags)
{
    plan->frame.messages[number] =
        (struct msghdr){.msg_iov = (void *)step[0], .msg_iovlen = step[1]};
    step[0] = (uintptr_t)&plan->place->messages[number];
    step[1] = flags;
}

/* Ancillary data has gone with the first byte that was sent, but may come with any. */
static bool plan_message(const struct remote *remote, struct plan *plan)
{
    struct msghdr given;
    uintptr_t flags = *socket_flags(&plan->first);
    if (!remote_read(remote, (const void *)plan->frame.given[1], &given, sizeof given) ||
        (plan->frame.number == SYS_recvmsg && given.msg_control) ||
        !plan_pieces(remote, plan, given.msg_iov, given.msg_iovlen))
        return false;
    make_message(plan, &plan->first.arguments[1], 0, flags);
    make_message(plan, plan->frame.second, 1, flags);
    return true;
}

static bool count_off(uintptr_t *count, size_t done)
{
    *count = excess(min_size(*count, MOST_TRANSFERRED), done);
    return *count > 0;
}

static bool skip_bytes(uintptr_t start_and_count[2], size_t done)
{
    start_and_count[0] += done;
    return count_off(&start_and_count[1], done);
}

/* False if nothing is left. A send that has moved some bytes raises no SIGPIPE. */
static bool plan_rest(const struct remote *remote, struct plan *plan)
{
    uintptr_t *in = plan->first.arguments;
    size_t done = plan->frame.done;
    if (plan->frame.number == SYS_sendto || plan->frame.number == SYS_sendmsg)
        *socket_flags(&plan->first) |= MSG_NOSIGNAL;
    switch (plan->frame.number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_pwritev2:
        return plan_pieces(remote, plan, (const void *)in[1], in[2]);
    case SYS_sendmsg:
    case SYS_recvmsg:
        return plan_message(remote, plan);
    case SYS_sendfile: /* the kernel has moved the offset on */
        return count_off(&in[3], done);
    case SYS_copy_file_range:
        return count_off(&in[4], done);
    case SYS_io_uring_enter: /* only the wait is left, which returns 0 */
        in[1] = 0;
        return done == (unsigned)plan->frame.given[1];
    case SYS_getrandom:
        return skip_bytes(&in[0], done);
    default:
        return skip_bytes(&in[1], done);
    }
}

/* Another build of this release may lack it. */
static bool has_os_rest(const struct remote *remote)
{
    char code[MOST_ENTRY_BYTES];
    size_t bytes = os_rest_end - os_entry;
    return bytes <= sizeof code && remote_read(remote, remote->descriptor.entry, code, bytes) &&
           memcmp(code, os_entry, bytes) == 0;
}

/* Unlike a write to /proc, this stops at a guard page. */
static bool write_frame(pid_t thread, struct plan *plan)
{
    struct iovec from = {&plan->frame, sizeof plan->frame}, to = {plan->place, sizeof plan->frame};
    return process_vm_writev(thread, &from, 1, &to, 1, 0) == sizeof plan->frame;
}

void short_transfer_continue(const struct remote *remote, pid_t thread,
                             struct user_regs_struct *registers)
{
    struct interruption seen;
    const struct system_call *call = &seen.call;
    if (!os_has_rest || !tracee_interruption(registers, &seen) || seen.result <= 0 ||
        !call_moves_all(remote->pid, thread, *call))
        return;
    struct plan plan = {.frame = {.done = seen.result,
                                  .number = call->number,
                                  .next_instruction = call->next_instruction},
                        .place = rest_frame_place(call),
                        .first = *call};
    memcpy(plan.frame.given, call->arguments, sizeof plan.frame.given);
    if (!plan_rest(remote, &plan) || !has_os_rest(remote) || !write_frame(thread, &plan))
        return;
    rest_set_registers(registers, (uintptr_t)remote->descriptor.entry, &plan.first);
    tracee_write(thread, registers);
}
