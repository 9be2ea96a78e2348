#include "calls/waits.h"

#include <errno.h>
#include <fcntl.h>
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

/* It waits for room in a socket that it is not connected to, which polling does not show. */
static bool waits_for_stranger(const struct system_call *call)
{
    int fd = (int)call->arguments[0];
    bool sends = call->number == SYS_sendto || call->number == SYS_sendmsg;
    return (call->number == SYS_connect ||
            (sends && socket_option(fd, SO_TYPE, 0) == SOCK_DGRAM)) &&
           socket_option(fd, SO_DOMAIN, 0) == AF_UNIX;
}

/* No other thread has a use for a socket that is not connected yet. */
static struct attempt attempt_at_once(struct system_call call)
{
    if (call.number != SYS_connect) {
        call.arguments[call.number == SYS_sendto ? 3 : 2] |= MSG_DONTWAIT;
        return os_attempt(&call);
    }
    long flags = OS_CALL(fcntl, call.arguments[0], F_GETFL);
    if (os_failed(flags))
        return os_attempt(&call);
    OS_CALL(fcntl, call.arguments[0], F_SETFL, flags | O_NONBLOCK);
    struct attempt attempt = os_attempt(&call);
    OS_CALL(fcntl, call.arguments[0], F_SETFL, flags);
    return attempt;
}

static struct attempt finish_by_trying(const struct system_call *call,
                                       const struct descriptors *used, uint64_t deadline)
{
    for (;;) {
        struct attempt attempt = attempt_at_once(*call);
        if (attempt.result != -EAGAIN && !was_stopped(attempt))
            return attempt;
        if (time_left(deadline) == 0)
            return (struct attempt){.result = -EAGAIN};
        long came = await_descriptor(used, -1, 0, time_now() + MILLISECOND);
        if (came < 0 || closings_include(used))
            return (struct attempt){.result = came ?: -EBADF};
    }
}

/* Its timeout cannot be shortened for one call. A descriptor that seems ready may block after all.
 */
static struct attempt finish_on_descriptor(const struct system_call *call,
                                           const struct descriptors *used, struct timeout timeout,
                                           uint64_t deadline)
{
    do {
        long came = await_descriptor(used, (int)call->arguments[timeout.argument],
                                     events_of(timeout), deadline);
        if (came == 0)
            break;
        struct attempt attempt =
            came == -EINTR ? (struct attempt){.result = came} : attempt_on(used, call);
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
    if (waits_for_stranger(call))
        return finish_by_trying(call, history.descriptors, deadline);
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
