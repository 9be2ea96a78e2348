#include "cli/rest_plan.h"

#include <linux/aio_abi.h>
#include <string.h>
#include <sys/syscall.h>

#include "calls/transfer_plan.h"
#include "calls/transfers.h"
#include "cli/cut_calls.h"
#include "cli/support.h"

/* The pieces of a transfer that are left, of which the first may have been begun. */
struct pieces {
    struct iovec left[IOV_MAX];
    size_t count, bytes;
    const struct iovec *later; /* the program's own, from the second on */
};

struct planner {
    struct rest_plan *plan;
    const struct remote *remote;
    pid_t thread;
    const struct system_call *call;
    size_t done, enough, step_count;
    struct pieces pieces;
};

static bool find_pieces(struct planner *planner, const struct iovec *given, size_t count,
                        size_t done)
{
    struct pieces *pieces = &planner->pieces;
    size_t enough = min_size(planner->enough, MOST_TRANSFERRED), end = 0;
    count = min_size(count, IOV_MAX);
    remote_read(planner->remote, given, pieces->left, count * sizeof *given);
    for (size_t i = 0; i < count && end < enough; i++) {
        struct iovec piece = pieces->left[i];
        size_t skipped = excess(done, end), bytes = min_size(piece.iov_len, enough - end);
        end += bytes;
        if (end <= done)
            continue;
        pieces->later = pieces->later ?: given + i + 1;
        pieces->left[pieces->count++] =
            (struct iovec){(char *)piece.iov_base + skipped, bytes - skipped};
    }
    pieces->bytes = excess(end, done);
    return pieces->bytes > 0;
}

/* The frame should be small, since nobody knows how much room a fiber's stack has. */
static void place_frame(struct planner *planner, size_t piece_count)
{
    struct rest_plan *plan = planner->plan;
    plan->piece_count = piece_count;
    plan->place = rest_frame_place(planner->call, piece_count);
    memcpy(plan->frame->pieces, planner->pieces.left, piece_count * sizeof(struct iovec));
}

/* Its result counts towards the call's, unless the caller changes that. */
static struct rest_step *add_step(struct planner *planner, const uintptr_t arguments[3],
                                  size_t whole)
{
    struct rest_plan *plan = planner->plan;
    struct rest_step *step = &plan->frame->steps[planner->step_count++];
    memmove(planner->step_count == 1 ? &plan->first.arguments[1] : step[-1].next_arguments,
            arguments, sizeof step->next_arguments);
    *step = (struct rest_step){&plan->place->latest, &plan->place->done, whole, {0}};
    return step;
}

/* A step for these pieces, in the form that the call takes them in. */
static void add_pieces(struct planner *planner, const struct iovec *pieces, size_t count,
                       size_t bytes, uint32_t *message_length)
{
    struct rest_plan *plan = planner->plan;
    struct mmsghdr *message = &plan->place->messages[planner->step_count];
    const uintptr_t *flags = socket_flags(&plan->first), fourth = plan->first.arguments[3];
    plan->frame->messages[planner->step_count].msg_hdr =
        (struct msghdr){.msg_iov = (struct iovec *)pieces, .msg_iovlen = count};
    if (!flags) {
        add_step(planner, (uintptr_t[]){(uintptr_t)pieces, count, fourth}, bytes);
    } else if (!message_length) {
        add_step(planner, (uintptr_t[]){(uintptr_t)message, *flags, fourth}, bytes);
    } else {
        struct rest_step *step =
            add_step(planner, (uintptr_t[]){(uintptr_t)message, 1, *flags}, bytes);
        step->progress = &message->msg_len;
        step->sum = message_length;
    }
}

/* Later pieces stay where the program has them, unless only a part of them is waited for. */
static bool plan_pieces(struct planner *planner, const struct iovec *given, size_t count,
                        size_t done, uint32_t *message_length)
{
    const struct pieces *pieces = &planner->pieces;
    if (!find_pieces(planner, given, count, done))
        return false;
    bool is_split = planner->enough == SIZE_MAX && pieces->bytes > pieces->left[0].iov_len;
    size_t first_bytes = is_split ? pieces->left[0].iov_len : pieces->bytes;
    place_frame(planner, planner->enough == SIZE_MAX ? 1 : pieces->count);
    add_pieces(planner, planner->plan->place->pieces, planner->plan->piece_count, first_bytes,
               message_length);
    if (is_split)
        add_pieces(planner, pieces->later, pieces->count - 1, pieces->bytes - first_bytes,
                   message_length);
    return true;
}

/* A receipt ends with the byte that brings descriptors, whether or not it had room for them. */
static bool may_have_dropped_descriptors(const struct planner *planner, struct msghdr message)
{
    return planner->call->number == SYS_recvmsg && message.msg_flags & MSG_CTRUNC &&
           !call_is_on_tcp(planner->thread, planner->call);
}

/* Ancillary data has gone with the first byte that was sent. */
static bool plan_message(struct planner *planner, const struct msghdr *place, size_t done,
                         uint32_t *message_length)
{
    struct msghdr message;
    return remote_read(planner->remote, place, &message, sizeof message) &&
           !may_have_dropped_descriptors(planner, message) &&
           plan_pieces(planner, message.msg_iov, message.msg_iovlen, done, message_length);
}

static bool has_brought_descriptors(const struct planner *planner, struct msghdr message)
{
    enum { MOST_BYTES = 64 * KIB };
    static _Alignas(struct cmsghdr) char control[MOST_BYTES];
    message.msg_controllen = min_size(message.msg_controllen, sizeof control);
    remote_read(planner->remote, message.msg_control, control, message.msg_controllen);
    message.msg_control = control;
    return has_descriptors(&message) || may_have_dropped_descriptors(planner, message);
}

/* Ancillary data may come with any byte, so this takes one step, on our wrapper's own header. */
static bool plan_receipt(struct planner *planner)
{
    struct rest_plan *plan = planner->plan;
    struct msghdr *message = &plan->receipt.message;
    if (has_brought_descriptors(planner, *message) ||
        !find_pieces(planner, message->msg_iov, message->msg_iovlen, planner->done))
        return false;
    place_frame(planner, planner->pieces.count);
    if (message->msg_controllen > 0)
        plan->receipt.earlier_control_bytes = message->msg_controllen;
    message->msg_name = NULL;
    message->msg_iov = plan->place->pieces;
    message->msg_iovlen = plan->piece_count;
    message->msg_controllen = plan->receipt.control_room;
    message->msg_flags = RECEIPT_UNUSED_FLAGS;
    return true;
}

/* On a stream, sendmmsg counts a message of which it has sent only a part. */
static bool plan_messages(struct planner *planner)
{
    const uintptr_t *in = planner->call->arguments;
    struct mmsghdr *next = (struct mmsghdr *)in[1] + planner->done, last;
    size_t left = excess(min_size((unsigned)in[2], IOV_MAX), planner->done);
    if (planner->call->number == SYS_sendmmsg &&
        remote_read(planner->remote, next - 1, &last, sizeof last))
        plan_message(planner, &next[-1].msg_hdr, last.msg_len, &next[-1].msg_len);
    if (left > 0)
        add_step(planner, (uintptr_t[]){(uintptr_t)next, left, in[3]}, left);
    return planner->step_count > 0;
}

static bool count_off(const struct planner *planner, uintptr_t *count)
{
    *count = excess(min_size(*count, min_size(planner->enough, MOST_TRANSFERRED)), planner->done);
    return *count > 0;
}

static bool skip_bytes(const struct planner *planner, uintptr_t start_and_count[2])
{
    start_and_count[0] += planner->done;
    return count_off(planner, &start_and_count[1]);
}

/*
 * A call that needs only one step just has its arguments changed. No step asks for the sender's
 * address, since the first call has overwritten the size of the buffer for it.
 */
static bool plan_steps(struct planner *planner)
{
    uintptr_t *in = planner->plan->first.arguments;
    switch (planner->call->number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_pwritev2:
        return plan_pieces(planner, (const void *)in[1], in[2], planner->done, NULL);
    case SYS_sendmsg:
    case SYS_recvmsg:
        return receipt_read(planner->remote, planner->call, &planner->plan->receipt)
                   ? plan_receipt(planner)
                   : plan_message(planner, (const void *)in[1], planner->done, NULL);
    case SYS_sendmmsg:
    case SYS_recvmmsg:
        return plan_messages(planner);
    case SYS_sendfile: /* the kernel has moved the offset on */
        return count_off(planner, &in[3]);
    case SYS_copy_file_range:
        return count_off(planner, &in[4]);
    case SYS_splice: /* it would have ended once the pipe was empty */
        in[4] = min_size(in[4], planner->done + pipe_holds(planner->remote, planner->call));
        return count_off(planner, &in[4]);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        in[2] -= planner->done;
        in[3] += planner->done * sizeof(struct io_event);
        return count_off(planner, &in[1]);
    case SYS_io_uring_enter: /* only the wait is left. For more than one, see calls/rings.h */
        in[1] = (unsigned)in[1] - planner->done;
        in[2] = 1;
        return in[1] == 0;
    case SYS_getrandom:
        return skip_bytes(planner, &in[0]);
    case SYS_recvfrom:
        in[4] = 0;
        return skip_bytes(planner, &in[1]);
    default:
        return skip_bytes(planner, &in[1]);
    }
}

bool rest_plan_make(struct rest_plan *plan, const struct remote *remote, pid_t thread,
                    const struct system_call *call, size_t done, size_t enough)
{
    struct planner planner = {.plan = plan,
                              .remote = remote,
                              .thread = thread,
                              .call = call,
                              .done = done,
                              .enough = enough};
    struct rest_frame *frame = allocate(1, sizeof *frame + sizeof planner.pieces.left);
    *plan = (struct rest_plan){.place = rest_frame_place(call, 0), .frame = frame, .first = *call};
    if (call->number == SYS_sendto || call->number == SYS_sendmsg || call->number == SYS_sendmmsg)
        *socket_flags(&plan->first) = flags_of_later_send(*socket_flags(&plan->first));
    if (!plan_steps(&planner))
        return false;
    if (planner.step_count == 0)
        add_step(&planner, &plan->first.arguments[1], 0);
    frame->steps[planner.step_count - 1].whole = SIZE_MAX;
    frame->done = (uint32_t)done;
    frame->step = plan->place->steps;
    frame->number = call->number;
    frame->stack = call->stack;
    frame->next_instruction = call->next_instruction;
    memcpy(frame->given, call->arguments, sizeof frame->given);
    return true;
}
