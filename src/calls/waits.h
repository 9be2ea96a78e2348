/* Finishes a system call that a stop made return EINTR, with the time that it had left. */
#ifndef CALLS_WAITS_H
#define CALLS_WAITS_H

#include "calls/closings.h"
#include "os/interruption.h"

/* Times are on the monotonic clock. If a call's start is unknown, its interruption stands for it.
 */
struct call_history {
    uint64_t start, interruption;
    uint64_t timeout;                      /* if the kernel has since overwritten it, or else 0 */
    const struct descriptors *descriptors; /* if a wrapper has noted them, or else NULL */
};

/* Whether the call is one that waits, and has done nothing when it returns EINTR. */
bool wait_is_known(const struct system_call *call);

/* Whether the kernel would resume it by itself, but with more time than it has left. */
bool wait_restarts_late(const struct system_call *call);

/* Whether a handler with SA_RESTART may leave it waiting. */
bool wait_heeds_restart(const struct system_call *call);

/* Whether its caller counts on EINTR to learn that a signal was handled. */
bool wait_is_for_signal(const struct system_call *call);

/* The rest are for a known one. This may be NO_DEADLINE. */
uint64_t wait_deadline(const struct system_call *call, struct call_history history);

/* What it returns at its deadline. */
long wait_timed_out(const struct system_call *call);

/* Returns its last attempt; or CALL_AGAIN as the result, if it can just as well start over. */
struct attempt wait_finish(const struct system_call *call, struct call_history history);

/* Makes any call, and makes it again after each stop that it did nothing before. */
struct attempt wait_to_end(const struct system_call *call, struct call_history history);

#endif
