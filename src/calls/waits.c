#include "calls/waits.h"

#include <errno.h>
#include <string.h>

#include "calls/alarms.h"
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

/* A descriptor that polls as ready may block after all, and then for its whole timeout. */
static struct attempt attempt_until(const struct system_call *call, const struct descriptors *used,
                                    uint64_t deadline)
{
    int alarm = alarm_set(deadline);
    struct attempt attempt = attempt_on(used, call);
    alarm_cancel(alarm);
    return attempt;
}

/*
 * It polls first, since a handler that jumped out of a long attempt would leave the alarm behind.
 * But polling does not show all that ends a send on a local socket.
 */
static struct attempt finish_on_descriptor(const struct system_call *call,
                                           const struct descriptors *used, struct timeout timeout,
                                           uint64_t deadline)
{
    int fd = (int)call->arguments[timeout.argument];
    bool polls = timeout.form == INPUT || !socket_is_local(fd);
    do {
        long came = polls ? await_descriptor(used, fd, events_of(timeout), deadline) : POLLOUT;
        if (came == 0)
            break;
        struct attempt attempt =
            came == -EINTR ? (struct attempt){.result = came} : attempt_until(call, used, deadline);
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
