#include "calls/waits.h"

#include <string.h>

#include "calls/descriptor_waits.h"
#include "os/clock.h"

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

struct attempt wait_finish(const struct system_call *call, struct call_history history)
{
    count_down_batch(call, history);
    struct timeout timeout = timeout_of(call);
    uint64_t deadline = wait_deadline(call, history);
    if (deadline == NO_DEADLINE)
        return (struct attempt){.result = CALL_AGAIN};
    if (timeout.form == INPUT || timeout.form == OUTPUT)
        return descriptor_wait_finish(call, history, deadline);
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
    enum timeout_form form = timeout_of(call).form;
    if (form == INPUT || form == OUTPUT)
        return descriptor_wait_anew(call, history);
    for (;;) {
        struct attempt attempt = wait_finish(call, history);
        if (attempt.result == CALL_AGAIN)
            attempt = attempt_on(history.descriptors, call);
        if (!was_stopped(attempt))
            return attempt;
    }
}
