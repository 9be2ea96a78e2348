/*
 * Hides a stop from the thread whose system call it cut short.
 *
 * The thread finishes the call itself, in the handler of the reserved signal and with its own
 * signal mask, and then returns the result that the call would have had. A signal of the program's
 * that came during the stop still interrupts the call. If its stack has no room for that, a wait is
 * made again, and a transfer stays short.
 */
#ifndef CALLS_RESUMPTION_H
#define CALLS_RESUMPTION_H

#include "calls/call_snapshot.h"

/* What the stopper knows of the thread. */
struct stop {
    uint64_t time; /* by time_now() */
    uintptr_t thread_pointer;
    uintptr_t stack_floor; /* below which its stack does not reach, or 0 */
};

/* Last in the handler, with all signals blocked. */
void resumption_in_handler(const siginfo_t *info, ucontext_t *context, struct stop stop);

/*
 * For a tracer that shares the memory of a stopped thread, and saw it so before the stop. If the
 * kernel will not resume the thread's call as it was, this sends it the reserved signal.
 */
void resumption_by_tracer(int process, int thread, const struct user_regs_struct *registers,
                          struct call_snapshot before, struct stop stop);

#endif
