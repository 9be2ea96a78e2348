#include "calls/waits.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "calls/attempts.h"
#include "os/clock.h"
#include "os/cpu.h"

static bool was_stopped(struct attempt attempt)
{
    return attempt.result == -EINTR && attempt.is_marked;
}

/* `timeout` is the part of `call` that gives its time, in milliseconds or as a timespec. */
static struct attempt wait_until(const struct system_call *call, const struct descriptors *used,
                                 uintptr_t *timeout, bool is_in_milliseconds, uint64_t deadline)
{
    struct attempt attempt;
    do {
        struct timespec left = timespec_of(time_left(deadline));
        *timeout =
            is_in_milliseconds ? divide_up(nanoseconds_of(left), MILLISECOND) : (uintptr_t)&left;
        attempt = attempt_on(used, call);
    } while (was_stopped(attempt));
    *timeout = 0;
    return attempt;
}

static struct attempt finish_on_ring(struct system_call call, size_t argument, uint64_t deadline)
{
    uint64_t extra[RING_EXTRA_WORDS];
    memcpy(extra, (const void *)call.arguments[argument], sizeof extra);
    call.arguments[argument] = (uintptr_t)extra;
    return wait_until(&call, NULL, &extra[RING_TIMEOUT_WORD], false, deadline);
}

/* Such a socket always polls as ready. Nobody else uses it yet, so we may shorten its timeout. */
static struct attempt connect_locally(const struct system_call *call,
                                      const struct descriptors *used, uint64_t deadline)
{
    int fd = (int)call->arguments[0];
    struct timespec left = timespec_of(time_left(deadline) + MILLISECOND);
    struct timeval own, shorter = {left.tv_sec, left.tv_nsec / 1000};
    bool is_changed =
        !closings_include(used) &&
        OS_CALL(getsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &own, &(socklen_t){sizeof own}) == 0 &&
        OS_CALL(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &shorter, sizeof shorter) == 0;
    struct attempt attempt = attempt_on(used, call);
    if (is_changed && !closings_include(used))
        OS_CALL(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &own, sizeof own);
    return attempt;
}

/* The call with the same effect that takes flags. `message` is room for its argument. */
static struct system_call with_flags(struct system_call call, int type, struct msghdr *message)
{
    const uintptr_t *in = call.arguments;
    uintptr_t flags = type == SOCK_SEQPACKET ? MSG_EOR : 0;
    switch (call.number) {
    case SYS_read:
        return (struct system_call){.number = SYS_recvfrom, .arguments = {in[0], in[1], in[2]}};
    case SYS_write:
        return (struct system_call){.number = SYS_sendto,
                                    .arguments = {in[0], in[1], in[2], flags}};
    case SYS_writev:
        *message = (struct msghdr){.msg_iov = (struct iovec *)in[1], .msg_iovlen = (unsigned)in[2]};
        return (struct system_call){.number = SYS_sendmsg,
                                    .arguments = {in[0], (uintptr_t)message, flags}};
    default:
        return call;
    }
}

/* False unless it is a plain transfer on a socket, which has this type. */
static bool forbid_blocking(struct system_call *call, int type, struct msghdr *message)
{
    *call = with_flags(*call, type, message);
    uintptr_t *flags = &call->arguments[call->number == SYS_sendmsg ? 2 : 3];
    bool is_plain =
        call->number == SYS_recvfrom || call->number == SYS_sendto || call->number == SYS_sendmsg;
    if (type == 0 || !is_plain || (int)*flags & ~(MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_EOR))
        return false;
    *flags |= MSG_DONTWAIT;
    return true;
}

static int socket_type_of(const struct system_call *call)
{
    return socket_option((int)call->arguments[0], SO_TYPE, 0);
}

/*
 * If the call blocked after all, it would have its whole timeout again. One that is kept from
 * blocking counts as stopped, so that the wait or the transfer goes on. Only a call that may block
 * is told of the end of datagrams, and a socket may poll as ready for one that it cannot take.
 */
static struct attempt attempt_when_ready(const struct system_call *call,
                                         const struct descriptors *used, long events)
{
    struct system_call step = *call;
    struct msghdr message;
    int type = socket_type_of(call);
    bool is_promised = events & POLLIN || (events & POLLOUT && type == SOCK_STREAM);
    if (!is_promised || !forbid_blocking(&step, type, &message))
        return attempt_on(used, call);
    long result = attempt_on(used, &step).result;
    if (result == -EAGAIN && await_descriptor(used, (int)step.arguments[0], POLLRDHUP, 0) > 0)
        return attempt_on(used, call);
    return (struct attempt){result == -EAGAIN ? -EINTR : result, true};
}

/* The kernel too looks once more, and takes what was too little to wake the thread. */
static struct attempt attempt_at_deadline(const struct system_call *call,
                                          const struct descriptors *used)
{
    struct system_call step = *call;
    struct msghdr message;
    return forbid_blocking(&step, socket_type_of(call), &message)
               ? (struct attempt){attempt_on(used, &step).result, true}
               : (struct attempt){.result = wait_timed_out(call)};
}

static struct attempt await_and_attempt(const struct system_call *call,
                                        const struct descriptors *used, struct timeout timeout,
                                        uint64_t deadline)
{
    int fd = (int)call->arguments[timeout.argument];
    bool is_local = timeout.form == OUTPUT && socket_is_local(fd);
    if (is_local && call->number == SYS_connect)
        return connect_locally(call, used, deadline);
    long came = is_local && socket_option(fd, SO_TYPE, 0) == SOCK_STREAM
                    ? await_local_room(used, fd, deadline)
                    : await_descriptor(used, fd, events_of(timeout), deadline);
    if (came == -EPIPE) /* A new call would raise SIGPIPE, which one that waited does not. */
        return (struct attempt){.result = -(socket_option(fd, SO_ERROR, 0) ?: EPIPE)};
    if (came == -EINTR)
        return (struct attempt){.result = came};
    return came == 0 ? attempt_at_deadline(call, used)
                     : attempt_when_ready(call, used, came > 0 ? came : 0);
}

static struct attempt finish_on_descriptor(const struct system_call *call,
                                           const struct descriptors *used, struct timeout timeout,
                                           uint64_t deadline)
{
    do {
        struct attempt attempt = await_and_attempt(call, used, timeout, deadline);
        if (!was_stopped(attempt))
            return attempt;
    } while (time_left(deadline) > 0);
    return (struct attempt){.result = wait_timed_out(call)};
}

struct attempt wait_finish(const struct system_call *call, struct call_history history)
{
    struct timeout timeout = timeout_of(call);
    uint64_t deadline = wait_deadline(call, history);
    if (deadline == NO_DEADLINE)
        return (struct attempt){.result = CALL_AGAIN};
    if (timeout.form == INPUT || timeout.form == OUTPUT)
        return finish_on_descriptor(call, history.descriptors, timeout, deadline);
    if (timeout.form == RING)
        return finish_on_ring(*call, timeout.argument, deadline);
    struct system_call rest = *call;
    struct attempt attempt =
        wait_until(&rest, history.descriptors, &rest.arguments[timeout.argument],
                   timeout.form == MILLISECONDS, deadline);
    if (timeout.form == COUNTED_DOWN)
        *(struct timespec *)call->arguments[timeout.argument] = timespec_of(time_left(deadline));
    return attempt;
}

struct attempt wait_to_end(const struct system_call *call, struct call_history history)
{
    for (;;) {
        struct attempt attempt = wait_finish(call, history);
        if (attempt.result == CALL_AGAIN)
            attempt = attempt_on(history.descriptors, call);
        if (!was_stopped(attempt))
            return attempt;
    }
}
