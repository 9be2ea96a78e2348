/*
 * Cuts one of the calling thread's attempts at a deadline, as a stop would. That is for a call
 * whose timeout belongs to its descriptor, and so cannot be shortened for this call alone.
 */
#ifndef CALLS_ALARMS_H
#define CALLS_ALARMS_H

#include <stdint.h>

/* Negative if the kernel refuses. */
int alarm_set(uint64_t deadline);
void alarm_cancel(int alarm);

#endif
