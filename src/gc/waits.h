/*
 * Hides a stop from a thread whose system call it interrupted.
 *
 * The call is made again, which restarts a relative timeout, so frequent stops could put that off
 * for ever. A thread that is found in the same call once its timeout has passed therefore gets the
 * result of a timeout. The call's start is unknown, so the time counts from the first stop.
 */
#ifndef GC_WAITS_H
#define GC_WAITS_H

#include "gc/roster.h"

/* How often the thread has given up its CPU, which tells one call from the next. */
size_t waits_count_sleeps(const struct thread *thread);

/* What the thread's call is to return: CALL_AGAIN, the result of a timeout, or -EINTR after all. */
long waits_judge(const struct thread *thread);

/* Last in each stop: forgets the calls that are over, or are about to be. */
void waits_end_stop(void);

#endif
