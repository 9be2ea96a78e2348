/*
 * Stops threads from a helper task that traces them. That reaches threads which block every signal,
 * and uses their stack only to finish a call that the kernel cannot resume.
 *
 * Yama refuses it. To name the helper with PR_SET_PTRACER would unseat the program's own choice.
 */
#ifndef GC_STOP_STOP_BY_PTRACE_H
#define GC_STOP_STOP_BY_PTRACE_H

#include "gc/stop/thread_list.h"

enum stop_result ptrace_stop(void);

/* Whether the helper was killed, which let the threads go. */
bool ptrace_has_lost_hold(void);

/* Lets go of whatever was stopped, and reaps the helper if there is one. */
void ptrace_resume(void);

#endif
