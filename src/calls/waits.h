/* Finishes a system call that a stop made return EINTR, with the time that it had left. */
#ifndef CALLS_WAITS_H
#define CALLS_WAITS_H

#include <sys/syscall.h>

#include "calls/timeouts.h"

/*
 * After EINTR, which a driver or a file server can give for nearly any call. An interrupted close
 * has freed its descriptor all the same.
 */
static inline bool call_can_start_over(const struct system_call *call)
{
    return call->number != SYS_close;
}

/* Returns its last attempt; or CALL_AGAIN as the result, if it can just as well start over. */
struct attempt wait_finish(const struct system_call *call, struct call_history history);

/*
 * Makes the rest of a call, and makes it again after each stop that it did nothing before. Since
 * the call has done something, a signal ends it even with SA_RESTART.
 */
struct attempt wait_to_end(const struct system_call *call, struct call_history history);

#endif
