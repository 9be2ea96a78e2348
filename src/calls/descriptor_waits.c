#include "calls/descriptor_waits.h"

#include <sys/socket.h>

#include "os/clock.h"
#include "os/cpu.h"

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

/* If a shutdown has ended the attempt, the same call would begin another. */
static long take_connection_error(int fd)
{
    int error = socket_is_local(fd) ? 0 : socket_option(fd, SO_ERROR, 0);
    if (error)
        OS_CALL(connect, fd, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr));
    return -error;
}

/* The call with the same effect that takes flags. `message` is room for its argument. */
static struct system_call with_flags(struct system_call call, int type, struct msghdr *message)
{
    const uintptr_t *in = call.arguments;
    uintptr_t flags = type == SOCK_SEQPACKET ? MSG_EOR : 0;
    *message = (struct msghdr){.msg_iov = (struct iovec *)in[1], .msg_iovlen = (unsigned)in[2]};
    switch (call.number) {
    case SYS_read:
        return (struct system_call){.number = SYS_recvfrom, .arguments = {in[0], in[1], in[2]}};
    case SYS_write:
        return (struct system_call){.number = SYS_sendto,
                                    .arguments = {in[0], in[1], in[2], flags}};
    case SYS_readv:
        return (struct system_call){.number = SYS_recvmsg,
                                    .arguments = {in[0], (uintptr_t)message}};
    case SYS_writev:
        return (struct system_call){.number = SYS_sendmsg,
                                    .arguments = {in[0], (uintptr_t)message, flags}};
    default:
        return call;
    }
}

/* False unless it is a plain transfer on a socket, which has this type. */
static bool forbid_blocking(struct system_call *call, int type, struct msghdr *message)
{
    enum {
        PLAIN_FLAGS = MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_PEEK | MSG_TRUNC |
                      MSG_CMSG_CLOEXEC
    };
    *call = with_flags(*call, type, message);
    bool has_header = call->number == SYS_sendmsg || call->number == SYS_recvmsg;
    uintptr_t *flags = &call->arguments[has_header ? 2 : 3];
    bool is_plain = has_header || call->number == SYS_recvfrom || call->number == SYS_sendto ||
                    call->number == SYS_sendmmsg;
    if (type == 0 || !is_plain || (int)*flags & ~PLAIN_FLAGS)
        return false;
    *flags |= MSG_DONTWAIT;
    return true;
}

static int socket_type_of(const struct system_call *call)
{
    return socket_option((int)call->arguments[0], SO_TYPE, 0);
}

/*
 * Gives `otherwise` if the call would block, or cannot be kept from that. What it does move counts
 * as stopped, so that the transfer goes on.
 */
static struct attempt attempt_at_once(const struct system_call *call,
                                      const struct descriptors *used, struct attempt otherwise)
{
    struct system_call step = *call;
    struct msghdr message;
    long result = forbid_blocking(&step, socket_type_of(call), &message)
                      ? attempt_on(used, &step).result
                      : -EAGAIN;
    return result == -EAGAIN ? otherwise : (struct attempt){result, true};
}

/*
 * A socket may poll as ready for a datagram that it cannot take, or for bytes that have been peeked
 * at. And what comes with the bytes of a stream cannot always be gathered in steps.
 */
static bool may_go_in_steps(const struct system_call *call, int type, long events)
{
    int fd = (int)call->arguments[0];
    if (!(events & POLLIN))
        return events & POLLOUT && type == SOCK_STREAM;
    bool has_ancillary = call->number == SYS_recvmsg && type == SOCK_STREAM &&
                         (((const struct msghdr *)call->arguments[1])->msg_control ||
                          socket_option(fd, SO_PASSCRED, 0));
    return !has_ancillary && socket_option(fd, SO_PEEK_OFF, -1) <= 0;
}

/*
 * If the call blocked after all, it would have its whole timeout again. Only a call that may block
 * is told of the end of datagrams.
 */
static struct attempt attempt_when_ready(const struct system_call *call,
                                         const struct descriptors *used, long events)
{
    struct system_call step = *call;
    struct msghdr message;
    int fd = (int)call->arguments[0], type = socket_type_of(call);
    if (!may_go_in_steps(call, type, events) || !forbid_blocking(&step, type, &message))
        return attempt_on(used, call);
    long result = attempt_on(used, &step).result;
    if (result == -EAGAIN && await_descriptor(used, fd, POLLRDHUP, 0) > 0)
        return attempt_on(used, call);
    return (struct attempt){result == -EAGAIN ? -EINTR : result, true};
}

/* It takes the bytes that were too few to wake it. The end of input may be the handler's work. */
static struct attempt attempt_at_signal(const struct system_call *call,
                                        const struct descriptors *used, struct timeout timeout)
{
    bool has_low_water =
        timeout.form == INPUT && socket_option((int)call->arguments[0], SO_RCVLOWAT, 1) > 1;
    long result = has_low_water ? attempt_at_once(call, used, (struct attempt){0}).result : 0;
    return (struct attempt){.result = result ?: -EINTR};
}

/* The kernel writes there first, in case the program cannot. */
void count_down_batch(const struct system_call *call, struct call_history history)
{
    if (call->number == SYS_recvmmsg && history.timeout &&
        OS_CALL(clock_gettime, CLOCK_MONOTONIC, call->arguments[4]) == 0)
        *(struct timespec *)call->arguments[4] =
            timespec_of(time_left(history.start + history.timeout));
}

/*
 * A full local socket does not poll as ready when only its sending is shut down. One that cannot be
 * probed with no bytes gives 0 from time to time, so that the call itself is tried.
 */
static long await_turn(const struct descriptors *used, int fd, short events, uint64_t deadline)
{
    if (events == POLLIN || !socket_is_local(fd))
        return await_descriptor(used, fd, events, deadline);
    return socket_option(fd, SO_TYPE, 0) == SOCK_STREAM
               ? await_local_room(used, fd, deadline)
               : await_descriptor(used, fd, events, next_probe(0, deadline));
}

/* The kernel too looks once more at the deadline. */
static struct attempt await_and_attempt(const struct system_call *call, struct call_history history,
                                        struct timeout timeout, uint64_t deadline)
{
    const struct descriptors *used = history.descriptors;
    int fd = (int)call->arguments[timeout.argument];
    if (call->number == SYS_connect && socket_is_local(fd))
        return connect_locally(call, used, deadline);
    long came = await_turn(used, fd, events_of(timeout), deadline), error;
    if (came == -EINTR)
        return attempt_at_signal(call, used, timeout);
    if (closings_include(used))
        return (struct attempt){.result = -EBADF};
    if (came == -EPIPE) /* A new call would raise SIGPIPE, which one that waited does not. */
        return (struct attempt){.result = -(socket_option(fd, SO_ERROR, 0) ?: EPIPE)};
    if (came == 0)
        return attempt_at_once(call, used, (struct attempt){-EINTR, true});
    came = came > 0 ? came : 0;
    if (came & POLLHUP && wait_connects(call) && (error = take_connection_error(fd)))
        return (struct attempt){.result = error};
    count_down_batch(call, history);
    return attempt_when_ready(call, used, came);
}

struct attempt descriptor_wait_finish(const struct system_call *call, struct call_history history,
                                      uint64_t deadline)
{
    struct timeout timeout = timeout_of(call);
    do {
        struct attempt attempt = await_and_attempt(call, history, timeout, deadline);
        if (!was_stopped(attempt))
            return attempt;
    } while (time_left(deadline) > 0);
    return (struct attempt){.result = wait_timed_out(call)};
}

/* A socket may take a message long before it polls as ready. */
struct attempt descriptor_wait_anew(const struct system_call *call, struct call_history history)
{
    struct attempt first = {-EINTR, true};
    if (timeout_of(call).form == OUTPUT)
        first = attempt_at_once(call, history.descriptors, first);
    return was_stopped(first) ? descriptor_wait_finish(call, history, wait_deadline(call, history))
                              : first;
}
