/* Hides a stop from outside from a thread that gets no signal of ours. */
#ifndef CLI_RESUME_H
#define CLI_RESUME_H

#include <sys/user.h>

#include "calls/call_snapshot.h"
#include "cli/remote.h"

/*
 * Has the stopped thread make a wait again that the stop ended, or go on in os_rest with a call
 * that it cut short. If so, it returns true, and `registers` are those with which the call would
 * end instead.
 */
bool thread_resume_call(const struct remote *remote, pid_t thread,
                        struct user_regs_struct *registers, struct call_snapshot snapshot);

/*
 * After that, and just before the thread goes on: lets a signal that the program handles end the
 * call after all. One for the whole process ends only one call, and is then added to `claimed`.
 */
void thread_heed_signals(pid_t thread, const struct user_regs_struct *before, uint64_t *claimed);

#endif
