#include "calls/transfers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "calls/ancillary.h"
#include "calls/attempts.h"
#include "calls/devices.h"
#include "calls/receipts.h"
#include "os/cpu.h"

struct transfer {
    short events; /* POLLIN, POLLOUT, or 0 for a call that is no transfer */
    int flags;
    struct iovec whole;         /* or else: */
    const struct iovec *pieces; /* in the program's memory */
    size_t piece_count;
    struct msghdr *receipt; /* if it takes ancillary data */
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
    if (events == POLLIN && has_ended_for_descriptors(message))
        return (struct transfer){0};
    struct transfer transfer = of_pieces(events, flags, message->msg_iov, message->msg_iovlen);
    transfer.receipt = events == POLLIN && message->msg_control ? message : NULL;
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

/* How the rest is to be moved. */
struct plan {
    size_t enough; /* bytes in all; 0 if the call was not cut short */
    bool is_socket, is_local_output, polls;
    int flags;
    uint64_t deadline, timeout_of_each_piece;
};

/* Polling for input would wait for the whole of a terminal's minimum again, unless it has a
 * timeout. */
static struct plan plan_to_read_terminal(int fd, uint64_t interruption)
{
    struct terminal_input input = terminal_input_of(fd);
    return (struct plan){.enough = input.fewest_bytes,
                         .polls = input.timeout > 0,
                         .deadline = interruption + input.timeout,
                         .timeout_of_each_piece = input.timeout};
}

/* From one descriptor to another. The kernel has moved the offsets on. */
static bool copies(const struct system_call *call)
{
    return call->number == SYS_sendfile || call->number == SYS_copy_file_range ||
           call->number == SYS_splice;
}

/* Only these look for signals between pieces. A copy to a pipe is short by right. */
static struct plan plan_for_file(const struct system_call *call, const struct stat *file,
                                 short events, uint64_t interruption)
{
    int fd = (int)call->arguments[0];
    bool is_device = S_ISCHR(file->st_mode);
    if (events == POLLIN && is_device && !device_moves_all(file->st_rdev))
        return plan_to_read_terminal(fd, interruption);
    bool is_cut = events == POLLIN ? is_device
                  : copies(call)   ? !S_ISFIFO(file->st_mode)
                                   : S_ISFIFO(file->st_mode) || is_terminal(fd);
    return (struct plan){.enough = is_cut ? SIZE_MAX : 0, .polls = true, .deadline = NO_DEADLINE};
}

/*
 * Polling would wait for the whole of the low-water mark again, and not at all after a peek. On a
 * local socket, a peek never waits for more than its first byte.
 */
static struct plan plan_to_receive(int fd, int flags, uint64_t start)
{
    if (flags & MSG_PEEK && socket_is_local(fd))
        return (struct plan){0};
    size_t low_water = socket_option(fd, SO_RCVLOWAT, 1);
    bool polls = low_water == 1 && !(flags & MSG_PEEK);
    return (struct plan){.enough = flags & MSG_WAITALL ? SIZE_MAX : low_water,
                         .is_socket = true,
                         .polls = polls,
                         .flags = flags | (polls ? MSG_DONTWAIT : MSG_WAITALL),
                         .deadline = socket_deadline(fd, POLLIN, start)};
}

/* A local socket gives each piece the whole timeout, and so does a copy. */
static struct plan plan_to_send(int fd, int flags, bool is_copy, struct call_history history)
{
    bool is_local = socket_is_local(fd), times_pieces = is_local || is_copy;
    uint64_t deadline =
        socket_deadline(fd, POLLOUT, times_pieces ? history.interruption : history.start);
    return (struct plan){.enough = SIZE_MAX,
                         .is_socket = true,
                         .is_local_output = is_local,
                         .polls = true,
                         .flags = flags_of_later_send(flags) | MSG_DONTWAIT,
                         .deadline = deadline,
                         .timeout_of_each_piece = times_pieces && deadline != NO_DEADLINE
                                                      ? deadline - history.interruption
                                                      : 0};
}

/* The one that the call waits for. Of a splice, we finish only that from a pipe into a socket. */
static int descriptor_of(const struct system_call *call)
{
    return (int)call->arguments[call->number == SYS_splice ? 2 : 0];
}

static struct plan plan_for(const struct system_call *call, const struct transfer *transfer,
                            struct call_history history)
{
    if (call->number == SYS_getrandom)
        return (struct plan){.enough = SIZE_MAX};
    int fd = descriptor_of(call);
    struct stat file = {0};
    if (OS_CALL(fstat, fd, &file) != 0 || !(S_ISREG(file.st_mode) || descriptor_blocks(fd)))
        return (struct plan){0};
    if (!S_ISSOCK(file.st_mode))
        return call->number == SYS_splice
                   ? (struct plan){0}
                   : plan_for_file(call, &file, transfer->events, history.interruption);
    if (transfer->flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE) ||
        socket_option(fd, SO_TYPE, 0) != SOCK_STREAM)
        return (struct plan){0};
    return transfer->events == POLLIN ? plan_to_receive(fd, transfer->flags, history.start)
                                      : plan_to_send(fd, transfer->flags, copies(call), history);
}

static struct system_call call_for(struct iovec piece, const struct system_call *call, short events,
                                   const struct plan *plan)
{
    const uintptr_t *in = call->arguments;
    uintptr_t start = (uintptr_t)piece.iov_base;
    size_t bytes = piece.iov_len;
    if (call->number == SYS_getrandom)
        return (struct system_call){.number = SYS_getrandom, .arguments = {start, bytes, in[2]}};
    if (copies(call)) {
        struct system_call copy = *call;
        copy.arguments[call->number == SYS_sendfile ? 3 : 4] = bytes;
        copy.arguments[5] |= call->number == SYS_splice ? SPLICE_F_NONBLOCK : 0;
        return copy;
    }
    long to_input = plan->is_socket ? SYS_recvfrom : SYS_read;
    long to_output = plan->is_socket ? SYS_sendto : SYS_write;
    return (struct system_call){.number = events == POLLIN ? to_input : to_output,
                                .arguments = {in[0], start, bytes, plan->flags}};
}

static void gather(struct pieces *pieces, const struct transfer *transfer, size_t offset,
                   size_t end)
{
    size_t most = transfer->receipt ? COUNT_OF(pieces->each) : 1;
    for (pieces->count = pieces->bytes = 0; pieces->count < most;) {
        struct iovec piece = piece_at(transfer, offset + pieces->bytes);
        if (!(piece.iov_len = min_size(piece.iov_len, end - offset - pieces->bytes)))
            break;
        pieces->each[pieces->count++] = piece;
        pieces->bytes += piece.iov_len;
    }
}

/*
 * A socket tells of an error only once, and that has to be to the program's next call. Without a
 * hang-up, the error is only a notice in its queue, and polling is of no more use. At its deadline,
 * a local send takes room that was too little to wake it, and goes on.
 */
static bool becomes_ready(const struct system_call *call, const struct descriptors *used,
                          short events, struct plan *plan)
{
    int fd = descriptor_of(call);
    long came = plan->is_local_output ? await_local_room(used, fd, plan->deadline)
                                      : await_descriptor(used, fd, events, plan->deadline);
    if (came == 0)
        return plan->is_local_output && !copies(call);
    if (came < 0 || !plan->is_socket || !(came & POLLERR))
        return came > 0;
    plan->polls = false;
    plan->flags = (plan->flags & ~MSG_DONTWAIT) | (events == POLLIN ? MSG_WAITALL : 0);
    return !(came & POLLHUP);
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

long transfer_finish(const struct system_call *call, long result, struct call_history history)
{
    struct transfer transfer = transfer_of(call);
    struct plan plan = plan_for(call, &transfer, history);
    bool may_be_ready = false;
    size_t done = result;
    /* A peek starts over, unless the socket counts how far it has got. */
    if (done < plan.enough && transfer.flags & MSG_PEEK &&
        socket_option((int)call->arguments[0], SO_PEEK_OFF, -1) < 0) {
        if (transfer.receipt)
            transfer.receipt->msg_controllen = ancillary_room_of(transfer.receipt);
        return CALL_AGAIN;
    }
    for (bool goes_on = true; goes_on && done < plan.enough;) {
        struct pieces next;
        gather(&next, &transfer, done, plan.enough);
        if (next.bytes == 0 || has_emptied_pipe(call) ||
            (plan.polls && !may_be_ready &&
             !becomes_ready(call, history.descriptors, transfer.events, &plan)) ||
            closings_include(history.descriptors))
            break;
        struct system_call step = call_for(next.each[0], call, transfer.events, &plan);
        struct attempt attempt = transfer.receipt
                                     ? ancillary_receive(&step, &next, transfer.receipt)
                                     : os_attempt(&step);
        done += attempt.result > 0 ? attempt.result : 0;
        bool blocks = !(plan.flags & MSG_DONTWAIT) || copies(call);
        /* A socket may take the next piece long before it polls as ready. */
        may_be_ready = !blocks && (size_t)attempt.result == next.bytes;
        goes_on = may_go_on(attempt, next.bytes, blocks, plan.deadline) &&
                  !(transfer.receipt && has_ended_for_descriptors(transfer.receipt));
        if (plan.timeout_of_each_piece && attempt.result > 0)
            plan.deadline = time_now() + plan.timeout_of_each_piece;
    }
    return (long)done;
}
