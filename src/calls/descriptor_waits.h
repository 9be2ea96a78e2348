/*
 * Finishes a call that waits for a descriptor and has moved nothing yet. Its timeout is the file's,
 * and cannot be shortened for one call, so the thread polls until the deadline instead.
 */
#ifndef CALLS_DESCRIPTOR_WAITS_H
#define CALLS_DESCRIPTOR_WAITS_H

#include "calls/attempts.h"
#include "calls/timeouts.h"

/* Any signal of the program's ends these. */
struct attempt descriptor_wait_finish(const struct system_call *call, struct call_history history,
                                      uint64_t deadline);

/* For a call that has not been tried yet. */
struct attempt descriptor_wait_anew(const struct system_call *call, struct call_history history);

/* Before a recvmmsg is made again. Its own timeout ends no wait, but no message is awaited after
 * it. */
void count_down_batch(const struct system_call *call, struct call_history history);

#endif
