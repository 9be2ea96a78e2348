/*
 * Stops threads with the signal that glibc keeps for setuid, and so lets no program block or
 * handle. A thread's registers are then in the signal's frame on its stack.
 */
#ifndef GC_STOP_BY_SIGNAL_H
#define GC_STOP_BY_SIGNAL_H

#include "gc/roster.h"

enum stop_result signal_stop(void);

/* Lets go of whatever was stopped. */
void signal_resume(void);

#endif
