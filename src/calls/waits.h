/* Finishes a system call that a stop made return EINTR, with the time that it had left. */
#ifndef CALLS_WAITS_H
#define CALLS_WAITS_H

#include <sys/syscall.h>

#include "calls/closings.h"
#include "os/interruption.h"

/* Times are on the monotonic clock. If a call's start is unknown, its interruption stands for it.
 */
struct call_history {
    uint64_t start, interruption;
    uint64_t timeout;                      /* if the kernel has since overwritten it, or else 0 */
    const struct descriptors *descriptors; /* if a wrapper has noted them, or else NULL */
};

/*
 * After EINTR, which a driver or a file server can give for nearly any call. An interrupted close
 * has freed its descriptor all the same.
 */
static inline bool call_can_start_over(const struct system_call *call)
{
    return call->number != SYS_close;
}

/* Whether it is one of the calls that are made to wait, whose timeouts we know. */
bool wait_is_known(const struct system_call *call);

/* Whether the kernel would resume it by itself, but with more time than it has left. */
bool wait_restarts_late(const struct system_call *call);

/* Whether a handler with SA_RESTART may leave it waiting. */
bool wait_heeds_restart(const struct system_call *call);

/* Whether its caller counts on EINTR to learn that a signal was handled. */
bool wait_is_for_signal(const struct system_call *call);

/* This may be NO_DEADLINE, as for any call that is not known. */
uint64_t wait_deadline(const struct system_call *call, struct call_history history);

/* What it returns at its deadline. */
long wait_timed_out(const struct system_call *call);

/* Returns its last attempt; or CALL_AGAIN as the result, if it can just as well start over. */
struct attempt wait_finish(const struct system_call *call, struct call_history history);

/* Makes any call, and makes it again after each stop that it did nothing before. */
struct attempt wait_to_end(const struct system_call *call, struct call_history history);

#endif
