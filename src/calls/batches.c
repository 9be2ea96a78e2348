#include "calls/batches.h"

#include <linux/aio_abi.h>
#include <sys/socket.h>

#include "calls/attempts.h"
#include "calls/rings.h"
#include "calls/transfers.h"
#include "os/clock.h"
#include "os/cpu.h"

static struct mmsghdr *last_message(const struct system_call *call, long result)
{
    return (struct mmsghdr *)call->arguments[1] + result - 1;
}

/* On a stream, a message counts although only a part of it has moved. */
static struct system_call last_transfer(const struct system_call *call, long result)
{
    return (struct system_call){.number = call->number == SYS_sendmmsg ? SYS_sendmsg : SYS_recvmsg,
                                .arguments = {call->arguments[0],
                                              (uintptr_t)&last_message(call, result)->msg_hdr,
                                              call->arguments[3] & ~MSG_WAITFORONE}};
}

static bool has_moved_a_part(const struct system_call *call, long result)
{
    bool may_have_waited =
        call->number == SYS_recvmmsg && (result == 1 || !(call->arguments[3] & MSG_WAITFORONE));
    if (!(call->number == SYS_sendmmsg || may_have_waited) || result <= 0)
        return false;
    struct system_call last = last_transfer(call, result);
    return transfer_is_short(&last, last_message(call, result)->msg_len);
}

static bool lacks_items(const struct system_call *call, long result)
{
    const uintptr_t *in = call->arguments;
    switch (result > 0 ? call->number : -1) {
    case SYS_sendmmsg:
    case SYS_recvmmsg:
        return result < (unsigned)in[2] &&
               !(in[3] & (MSG_DONTWAIT | MSG_WAITFORONE | MSG_ERRQUEUE));
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return result < (long)in[1];
    case SYS_io_uring_enter: /* it counts what it submitted, however its wait ended */
        return result == (unsigned)in[1] && ring_waits_for(call) == 1;
    default:
        return false;
    }
}

bool batch_is_short(const struct system_call *call, long result)
{
    return lacks_items(call, result) || has_moved_a_part(call, result);
}

/* Returns whether the next message would have followed. A receipt may be short by right. */
static bool finish_last_message(const struct system_call *call, long result,
                                struct call_history history)
{
    if (!has_moved_a_part(call, result))
        return true;
    struct system_call transfer = last_transfer(call, result);
    struct mmsghdr *last = last_message(call, result);
    struct transfer_end end = transfer_finish(&transfer, last->msg_len, history);
    last->msg_len = end.result > 0 ? (unsigned)end.result : last->msg_len;
    return call->number == SYS_recvmmsg ? !end.was_interrupted : !has_moved_a_part(call, result);
}

static bool was_cut(const struct system_call *call)
{
    int fd = (int)call->arguments[0];
    if (call->number == SYS_recvmmsg) {
        const struct timespec *left = (const struct timespec *)call->arguments[4];
        if (!descriptor_blocks(fd) || (left && nanoseconds_of(*left) == 0))
            return false;
        return batch_error_is_interruption(socket_option(fd, SO_ERROR, 0));
    }
    return call->number != SYS_sendmmsg || descriptor_blocks(fd);
}

static void skip(struct system_call *call, size_t count)
{
    uintptr_t *in = call->arguments;
    if (call->number == SYS_sendmmsg || call->number == SYS_recvmmsg) {
        in[1] += count * sizeof(struct mmsghdr);
        in[2] -= count;
    } else if (call->number == SYS_io_uring_enter) {
        in[1] = 0;
    } else {
        in[1] -= count;
        in[2] -= count;
        in[3] += count * sizeof(struct io_event);
    }
}

/*
 * An error that ends a recvmmsg is kept for the next call. One that shows from the start is only a
 * notice in the socket's queue.
 */
static bool await_message(const struct system_call *rest, struct call_history history)
{
    int fd = (int)rest->arguments[0];
    if (await_descriptor(history.descriptors, fd, 0, 0) == POLLERR)
        return true;
    long came = await_descriptor(history.descriptors, fd, POLLIN, wait_deadline(rest, history));
    return came > 0 && !(came & POLLERR);
}

/* By a recvmmsg's own timeout, of which the kernel has written back what was left. */
static uint64_t end_of(const struct system_call *call, struct call_history history)
{
    const struct timespec *left = (const struct timespec *)call->arguments[4];
    if (call->number != SYS_recvmmsg || !left || left->tv_sec >= INT32_MAX)
        return NO_DEADLINE;
    return history.timeout ? history.start + history.timeout
                           : history.interruption + nanoseconds_of(*left);
}

/* Each message has the whole of the socket's timeout, as if it were a new call. */
static void begin_message(struct call_history *history, uint64_t start, uint64_t end)
{
    history->start = start;
    history->timeout = end == NO_DEADLINE ? 0 : max_size(excess(end, start), 1);
}

long batch_finish(const struct system_call *call, long result, struct call_history history)
{
    struct system_call rest = *call;
    bool has_messages = call->number == SYS_sendmmsg || call->number == SYS_recvmmsg;
    uint64_t end = end_of(call, history);
    for (struct attempt last = {result, true}; last.is_marked && last.result > 0;) {
        bool lacks = !closings_include(history.descriptors) && lacks_items(&rest, last.result) &&
                     was_cut(&rest);
        if (has_messages && last.result > 1)
            begin_message(&history, history.interruption, end);
        if (!finish_last_message(&rest, last.result, history) || !lacks ||
            closings_include(history.descriptors))
            break;
        skip(&rest, last.result);
        if (has_messages)
            begin_message(&history, time_now(), end);
        if (call->number == SYS_recvmmsg && !await_message(&rest, history))
            break;
        last = wait_to_end(&rest, history);
        history.interruption = time_now();
        result += last.result > 0 ? last.result : 0;
    }
    return result;
}
