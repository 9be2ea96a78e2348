/* Finishes a system call that a stop made return with only a part of its bytes moved. */
#ifndef CALLS_TRANSFERS_H
#define CALLS_TRANSFERS_H

#include "calls/waits.h"

/* No call moves more bytes than this. */
#define MOST_TRANSFERRED ((size_t)0x7ffff000)

/* By the arguments alone, and so also for some calls that would have come back short anyway. */
bool transfer_is_short(const struct system_call *call, long result);
bool transfer_is_short_output(const struct system_call *call, long result);

struct transfer_end {
    long result;          /* that the call would have had */
    bool was_interrupted; /* a signal of the program's has ended a wait for input */
};

/* For such a call. */
struct transfer_end transfer_finish(const struct system_call *call, long result,
                                    struct call_history history);

#endif
