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
        return result < (unsigned)in[2] && !(in[3] & (MSG_DONTWAIT | MSG_WAITFORONE));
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

/* Each message has the whole timeout. An error that ends a batch is kept for the next call. */
static struct attempt move_more(const struct system_call *rest, struct call_history history)
{
    if (rest->number == SYS_sendmmsg || rest->number == SYS_recvmmsg)
        history.start = time_now();
    if (rest->number == SYS_recvmmsg) {
        long came = await_descriptor(history.descriptors, (int)rest->arguments[0], POLLIN,
                                     wait_deadline(rest, history));
        if (came <= 0 || came & POLLERR)
            return (struct attempt){0};
    }
    return wait_to_end(rest, history);
}

long batch_finish(const struct system_call *call, long result, struct call_history history)
{
    struct system_call rest = *call;
    for (struct attempt last = {result, true}; last.is_marked && last.result > 0;) {
        bool lacks = !closings_include(history.descriptors) && lacks_items(&rest, last.result) &&
                     was_cut(&rest);
        if (!finish_last_message(&rest, last.result, history) || !lacks ||
            closings_include(history.descriptors))
            break;
        skip(&rest, last.result);
        last = move_more(&rest, history);
        result += last.result > 0 ? last.result : 0;
    }
    return result;
}
