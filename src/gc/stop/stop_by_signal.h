/*
 * Stops threads with the signal that glibc keeps for setuid, and so lets no program block or
 * handle. A thread's registers are then in the signal's frame on its stack.
 */
#ifndef GC_STOP_STOP_BY_SIGNAL_H
#define GC_STOP_STOP_BY_SIGNAL_H

#include <sys/single_threaded.h>

#include "gc/stop/thread_list.h"
#include "os/signals.h"

/* Puts our handler in front of glibc's, which the process's first new thread installs. */
bool signal_take_over(void);

/* The same for good, in a process that must take the signal at any time. */
bool signal_keep(void);

/* The handler. A tracer that installs it, as in os/entry.h, first has the old action read into
 * this. */
void signal_handle(int number, siginfo_t *info, void *context);
extern INTERNAL struct signal_action signal_displaced;

/* Written only while the process has one thread. */
extern INTERNAL bool signal_awaits_threads;

/* From calloc, which pthread_create calls between installing that handler and making the thread. */
static inline void signal_keep_past_first_thread(void)
{
    if (unlikely(signal_awaits_threads) && !__libc_single_threaded)
        signal_keep();
}

/* Defined by whoever wires the collector into a library. It runs in the handler. */
void gc_on_request(const ucontext_t *context);

/* After signal_take_over(). */
enum stop_result signal_stop(void);

/* Lets go of whatever was stopped. */
void signal_resume(void);

#endif
