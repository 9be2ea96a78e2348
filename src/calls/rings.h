/*
 * Finishes a wait for several completions of an io_uring.
 *
 * Such a wait also ends when one of the ring's timers expires, but not for one that expired before
 * it began. So a wait that was just made again could miss a timer, and never end. We wait for one
 * completion at a time, and look at each.
 */
#ifndef CALLS_RINGS_H
#define CALLS_RINGS_H

#include <sys/syscall.h>

#include "calls/waits.h"

/* How many completions; 0 for any other call. */
static inline unsigned ring_waits_for(const struct system_call *call)
{
    enum { RING_WAITS = 1 };
    bool waits = call->number == SYS_io_uring_enter && call->arguments[3] & RING_WAITS;
    return waits ? (unsigned)call->arguments[2] : 0;
}

/* Whether it is such a wait, with this result after it has submitted all that it was to. */
bool ring_wait_may_be_cut(const struct system_call *call, long result);

/* For such a call. Returns the result that it would have had. */
long ring_wait_finish(const struct system_call *call, long result, struct call_history history);

#endif
