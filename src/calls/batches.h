/* Finishes a system call that a stop made return with only some of its messages or events. */
#ifndef CALLS_BATCHES_H
#define CALLS_BATCHES_H

#include <errno.h>

#include "calls/waits.h"

/* Some kernels leave the interruption of recvmmsg in the socket, as an error for the next call. */
static inline bool batch_error_is_interruption(int error)
{
    enum { KERNELS_ERESTARTSYS = 512 };
    return error == 0 || error == EINTR || error == KERNELS_ERESTARTSYS;
}

/* By the arguments alone, and so also for some calls that would have come back short anyway. */
bool batch_is_short(const struct system_call *call, long result);

/* For such a call. Returns the result that it would have had. */
long batch_finish(const struct system_call *call, long result, struct call_history history);

#endif
