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

/* On a stream, sendmmsg counts a message of which it has sent only a part. */
static struct system_call last_send(const struct system_call *call, long result)
{
    return (struct system_call){.number = SYS_sendmsg,
                                .arguments = {call->arguments[0],
                                              (uintptr_t)&last_message(call, result)->msg_hdr,
                                              call->arguments[3]}};
}

static bool has_sent_a_part(const struct system_call *call, long result)
{
    if (call->number != SYS_sendmmsg || result <= 0)
        return false;
    struct system_call send = last_send(call, result);
    return transfer_is_short(&send, last_message(call, result)->msg_len);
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
    return lacks_items(call, result) || has_sent_a_part(call, result);
}

/* Returns whether the last message is whole now. */
static bool finish_last_message(const struct system_call *call, long result,
                                struct call_history history)
{
    if (has_sent_a_part(call, result)) {
        struct system_call send = last_send(call, result);
        struct mmsghdr *last = last_message(call, result);
        last->msg_len = (unsigned)transfer_finish(&send, last->msg_len, history);
    }
    return !has_sent_a_part(call, result);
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

long batch_finish(const struct system_call *call, long result, struct call_history history)
{
    struct system_call rest = *call;
    for (long last = result; finish_last_message(&rest, last, history) &&
                             !closings_include(history.descriptors) && lacks_items(&rest, last) &&
                             was_cut(&rest);) {
        skip(&rest, last);
        last = wait_to_end(&rest, history).result;
        result += last > 0 ? last : 0;
    }
    return result;
}
