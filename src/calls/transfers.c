#include "calls/transfers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "calls/ancillary.h"
#include "calls/attempts.h"
#include "calls/transfer_plan.h"
#include "os/cpu.h"

struct transfer {
    short events; /* POLLIN, POLLOUT, or 0 for a call that is no transfer */
    int flags;
    struct iovec whole;         /* or else: */
    const struct iovec *pieces; /* in the program's memory */
    size_t piece_count;
    struct msghdr *receipt; /* the header of a recvmsg */
};

static struct transfer of_buffer(short events, uintptr_t flags, uintptr_t start, size_t bytes)
{
    return (struct transfer){
        .events = events, .flags = (int)flags, .whole = {(void *)start, bytes}};
}

static struct transfer of_pieces(short events, uintptr_t flags, const void *pieces, size_t count)
{
    return (struct transfer){
        .events = events, .flags = (int)flags, .pieces = pieces, .piece_count = (unsigned)count};
}

static struct transfer of_message(short events, uintptr_t flags, struct msghdr *message)
{
    struct transfer transfer = of_pieces(events, flags, message->msg_iov, message->msg_iovlen);
    transfer.receipt = events == POLLIN ? message : NULL;
    return transfer;
}

static struct transfer transfer_of(const struct system_call *call)
{
    const uintptr_t *in = call->arguments;
    switch (call->number) {
    case SYS_write:
        return of_buffer(POLLOUT, 0, in[1], in[2]);
    case SYS_read:
    case SYS_pread64: /* Those files that a signal cuts short have no use for the offset. */
        return of_buffer(POLLIN, 0, in[1], in[2]);
    case SYS_sendto:
        return of_buffer(POLLOUT, in[3], in[1], in[2]);
    case SYS_recvfrom:
        return of_buffer(POLLIN, in[3], in[1], in[2]);
    case SYS_writev:
        return of_pieces(POLLOUT, 0, (const void *)in[1], in[2]);
    case SYS_readv:
    case SYS_preadv:
        return of_pieces(POLLIN, 0, (const void *)in[1], in[2]);
    case SYS_preadv2: /* With flags, these two are for a file that no signal cuts short. */
        return of_pieces(POLLIN, 0, (const void *)in[1], (int)in[5] == 0 ? in[2] : 0);
    case SYS_pwritev2:
        return of_pieces(POLLOUT, 0, (const void *)in[1], (int)in[5] == 0 ? in[2] : 0);
    case SYS_sendmsg:
        return of_message(POLLOUT, in[2], (struct msghdr *)in[1]);
    case SYS_recvmsg:
        return of_message(POLLIN, in[2], (struct msghdr *)in[1]);
    case SYS_sendfile:
        return of_buffer(POLLOUT, 0, 0, in[3]);
    case SYS_copy_file_range:
    case SYS_splice:
        return of_buffer(POLLOUT, 0, 0, in[4]);
    case SYS_getrandom:
        return of_buffer(POLLIN, 0, in[0], in[1]);
    default:
        return (struct transfer){0};
    }
}

/* What is left of the piece that holds this offset; nothing past the end. */
static struct iovec piece_at(const struct transfer *transfer, size_t offset)
{
    const struct iovec *pieces = transfer->pieces ?: &transfer->whole;
    size_t most = excess(MOST_TRANSFERRED, offset);
    for (size_t i = 0; i < (transfer->pieces ? transfer->piece_count : 1); i++) {
        if (offset < pieces[i].iov_len)
            return (struct iovec){(void *)((uintptr_t)pieces[i].iov_base + offset),
                                  min_size(pieces[i].iov_len - offset, most)};
        offset -= pieces[i].iov_len;
    }
    return (struct iovec){0};
}

bool transfer_is_short(const struct system_call *call, long result)
{
    struct transfer transfer = result > 0 ? transfer_of(call) : (struct transfer){0};
    return piece_at(&transfer, result).iov_len > 0;
}

bool transfer_is_short_output(const struct system_call *call, long result)
{
    return transfer_is_short(call, result) && transfer_of(call).events == POLLOUT;
}

static struct system_call call_for(struct iovec piece, const struct system_call *call,
                                   const struct plan *plan)
{
    const uintptr_t *in = call->arguments;
    uintptr_t start = (uintptr_t)piece.iov_base;
    size_t bytes = piece.iov_len;
    if (call->number == SYS_getrandom)
        return (struct system_call){.number = SYS_getrandom, .arguments = {start, bytes, in[2]}};
    if (call_copies(call)) {
        struct system_call copy = *call;
        copy.arguments[call->number == SYS_sendfile ? 3 : 4] = bytes;
        copy.arguments[5] |= call->number == SYS_splice ? SPLICE_F_NONBLOCK : 0;
        return copy;
    }
    long to_input = plan->is_socket ? SYS_recvfrom : SYS_read;
    long to_output = plan->is_socket ? SYS_sendto : SYS_write;
    return (struct system_call){.number = plan->events == POLLIN ? to_input : to_output,
                                .arguments = {in[0], start, bytes, plan->flags}};
}

static void gather(struct pieces *pieces, const struct transfer *transfer, size_t offset,
                   size_t end)
{
    size_t most = transfer->receipt ? COUNT_OF(pieces->each) : 1;
    for (pieces->count = pieces->bytes = 0; pieces->count < most;) {
        struct iovec piece = piece_at(transfer, offset + pieces->bytes);
        if (!(piece.iov_len = min_size(piece.iov_len, excess(end, offset + pieces->bytes))))
            break;
        pieces->each[pieces->count++] = piece;
        pieces->bytes += piece.iov_len;
    }
}

static bool has_emptied_pipe(const struct system_call *call)
{
    long came = call->number == SYS_splice
                    ? await_descriptor(NULL, (int)call->arguments[0], POLLIN, 0)
                    : POLLIN;
    return came <= 0 || !(came & POLLIN);
}

static bool may_go_on(struct attempt attempt, size_t bytes, bool has_blocked, uint64_t deadline)
{
    if (!has_blocked)
        return attempt.result > 0 || (attempt.result == -EAGAIN && time_left(deadline) > 0);
    return (size_t)attempt.result == bytes ||
           (attempt.is_marked && (attempt.result > 0 || attempt.result == -EINTR));
}

static struct attempt take_step(const struct system_call *call, const struct transfer *transfer,
                                const struct plan *plan, struct pieces *next)
{
    struct system_call step = call_for(next->each[0], call, plan);
    return transfer->receipt ? ancillary_receive(&step, next, transfer->receipt)
                             : os_attempt(&step);
}

/* The kernel has overwritten the size of the buffer for ancillary data. */
static void prepare_to_start_over(const struct transfer *transfer)
{
    if (transfer->receipt)
        transfer->receipt->msg_controllen = ancillary_room_of(transfer->receipt);
}

/* One that blocked would have its whole timeout again. */
static long finish_peek(const struct system_call *call, const struct transfer *transfer,
                        struct plan *plan, long seen)
{
    if (plan->deadline == NO_DEADLINE) {
        prepare_to_start_over(transfer);
        return CALL_AGAIN;
    }
    struct system_call look = *call;
    look.arguments[call->number == SYS_recvmsg ? 2 : 3] |= MSG_DONTWAIT;
    while ((size_t)seen < plan->enough && transfer_is_short(call, seen) && plan_await(plan)) {
        size_t control_bytes = transfer->receipt ? transfer->receipt->msg_controllen : 0;
        prepare_to_start_over(transfer);
        long result = attempt_on(plan->used, &look).result;
        if (result > 0)
            seen = result;
        else if (transfer->receipt)
            transfer->receipt->msg_controllen = control_bytes;
    }
    return seen;
}

static bool has_brought_descriptors(const struct transfer *transfer, const struct plan *plan)
{
    return transfer->receipt && ancillary_ends_receipt(plan->fd, transfer->receipt);
}

/* A step that cannot block may take more than is enough, as the call would have. */
struct transfer_end transfer_finish(const struct system_call *call, long result,
                                    struct call_history history)
{
    struct transfer transfer = transfer_of(call);
    struct plan plan = plan_for(call, transfer.events, transfer.flags, history);
    size_t done = result;
    if (done < plan.enough && plan.starts_over)
        return (struct transfer_end){.result = finish_peek(call, &transfer, &plan, result)};
    for (bool goes_on = true; goes_on && (done < plan.enough || plan.may_be_ready);) {
        if (piece_at(&transfer, done).iov_len == 0 || has_brought_descriptors(&transfer, &plan) ||
            has_emptied_pipe(call) || !plan_await(&plan) || closings_include(history.descriptors))
            break;
        struct pieces next;
        gather(&next, &transfer, done, plan.flags & MSG_DONTWAIT ? SIZE_MAX : plan.enough);
        if (next.bytes == 0)
            break;
        struct attempt attempt = take_step(call, &transfer, &plan, &next);
        done += attempt.result > 0 ? attempt.result : 0;
        bool blocks = !(plan.flags & MSG_DONTWAIT) || call_copies(call);
        plan.may_be_ready = !blocks && (size_t)attempt.result == next.bytes;
        goes_on = may_go_on(attempt, next.bytes, blocks, plan.deadline);
        if (plan.timeout_of_each_piece && attempt.result > 0)
            plan.deadline = time_now() + plan.timeout_of_each_piece;
    }
    return (struct transfer_end){(long)done, plan.was_interrupted};
}
